import signal
import socket
from datetime import UTC, datetime, timedelta

import pytest
import urllib3

from deskmate.playground.model.script import Use
from tests.playground.running import refusal, slack_variables


def connected(setup):
    setup.slack.events_url = f"{setup.running.url}/slack/events"
    return setup


@pytest.fixture
def outside(started):
    return connected(started.all_outside)


def reply(slack, root, number=1):
    version = None
    while len(finished := [each for each in root.replies if each.footer]) < number:
        seen, version = version, slack.changed.wait(version, 40)
        assert version != seen, f"No reply. Deliveries: {[d.status for d in slack.deliveries]}"
    return finished[number - 1]


def ask(slack, text, person="ines"):
    return reply(slack, slack.say(person, "#help", text))


def test_starting_asks_nothing_of_an_outside_model_and_posts_nothing(outside):
    assert urllib3.request("GET", f"{outside.running.url}/healthz").status == 200
    assert outside.model.requests == []
    assert outside.slack.messages("#help") == []


def test_a_broken_connection_is_a_warning_at_the_start(outside):
    assert 'The connection "broken" of @helper' in outside.running.banner


def test_with_an_outside_slack_the_page_only_says_how_to_connect_it(outside):
    assert b"/slack/events" in urllib3.request("GET", outside.running.url).data
    assert urllib3.request("GET", f"{outside.running.url}/playground/view").status == 404


def test_an_outside_model_answers_with_the_files_skills_and_documents(outside):
    outside.model.script("From the outside model.")
    answer = ask(outside.slack, "@helper hello")
    assert (answer.author, answer.body) == ("Helper", "From the outside model.")
    assert "claude-sonnet" in answer.footer
    assert "https://desk.example/admin" in answer.footer
    assert "greeting: How to greet." in outside.model.requests[-1].system
    assert "policy.md" in outside.model.requests[-1].system


def test_a_refund_on_an_outside_server_waits_for_a_signed_press_and_runs_once(outside):
    slack, model, order = outside.slack, outside.model, {"order_id": "4821"}
    model.script(Use("orders__lookup_order", order), Use("orders__refund_order", order), "Done.")
    root = slack.say("ines", "#help", "@helper can we refund order 4821?")
    request = reply(slack, root)
    assert "Approval needed" in request.body
    assert outside.orders.calls == [("lookup_order", order)]

    press = slack.press("ines", request, "Approve")
    assert reply(slack, root, 2).body == "Done."
    assert slack.redeliver(press) == 200
    slack.say("ines", "#help", "thanks", root)
    reply(slack, root, 3)
    assert outside.orders.calls == [("lookup_order", order), ("refund_order", order)]


def test_slacks_owner_is_deskmates_and_has_the_files_schedule(outside):
    outside.model.script(Use("schedule", {"action": "pause", "id": "new-year"}), "Very well.")
    ask(outside.slack, "@helper pause it", "boss")
    assert outside.model.requests[-1].results[0].text.startswith("Paused")


def test_a_schedule_fires_without_anyone_ticking(outside):
    def soon(_request):
        at = datetime.now(UTC) + timedelta(seconds=3)
        return Use("schedule", {"action": "create", "prompt": "Ring.", "at": at.isoformat()})

    outside.model.script(soon, "Later.", "Ringing.")
    root = outside.slack.say("ines", "#help", "@helper ring soon")
    assert reply(outside.slack, root).body == "Later."
    assert not outside.model.requests[-1].results[0].is_error
    assert reply(outside.slack, root, 2).body == "Ringing."


def test_a_slack_that_lists_nobody_gets_the_demo_team_and_a_labelled_stand_in(started):
    setup = connected(started.own_slack)
    assert "Deskmate has no owner" in setup.running.banner
    assert {"support", "finance", "ops"} <= {group.handle for group in setup.slack.groups}
    assert "scripted stand-in" in ask(setup.slack, "@Deskmate hello").footer


def test_half_set_variables_are_refused_in_one_line():
    [line] = refusal(SLACK_BOT_TOKEN="xoxb-1").splitlines()
    assert "SLACK_BOT_TOKEN is set but SLACK_SIGNING_SECRET is not" in line


def test_a_taken_port_is_refused_in_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        [line] = refusal("--port", str(port)).splitlines()
    assert f"port {port}: it is in use" in line


def test_a_bad_file_is_refused_with_its_place(tmp_path):
    (tmp_path / "bad.yaml").write_text("agents: 3\n")
    [line] = refusal("--config", str(tmp_path / "bad.yaml"), code=2).splitlines()
    assert "bad.yaml:1:1: agents: Expected a list" in line


def test_a_refused_token_is_named_and_not_shown(started):
    variables = slack_variables(started.own_slack.slack)
    [line] = refusal(**variables | {"SLACK_BOT_TOKEN": "xoxb-wrong"}).splitlines()
    assert "Slack refused SLACK_BOT_TOKEN" in line
    assert "xoxb-wrong" not in line


def test_sigterm_ends_a_run_that_kept_the_terminal_quiet(outside):
    assert outside.running.stop(signal.SIGTERM) == (0, "")
    assert outside.slack.violations == outside.model.violations == []


def test_ctrl_c_ends_a_run(started):
    code, printed = started.own_slack.running.stop(signal.SIGINT)
    assert code == 0, printed

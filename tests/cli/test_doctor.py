import re

import pytest
from werkzeug import Response

from deskmate.manage import install
from deskmate.manage.doctor.finding import Level
from deskmate.manage.doctor.live import try_live
from deskmate.manage.errors import ManageError
from deskmate.manage.patience import quietly
from deskmate.playground.cloud.serving import serve
from deskmate.slack.api import SlackApi
from tests.cli.conftest import BEDROCK, deploy
from tests.cli.test_redrive import bury
from tests.manage.office import ORIGIN, office
from tests.scenarios.workspace import Clock


def problems(result):
    """Each warning's and failure's subject, with its words and the fix on the next line."""
    found = re.findall(r"^(?:warn|fail) +(.{15})(.*\n {21}\S.*)$", result.stdout, re.MULTILINE)
    assert len(found) == len(re.findall(r"^(warn|fail)", result.stdout, re.MULTILINE))
    return {
        subject.strip(): " ".join(words for same, words in found if same == subject)
        for subject, _ in found
    }


def test_a_healthy_stack_passes_and_a_live_trial_leaves_nothing_behind(running):
    running.cli("setup", "--monthly-cap", "10")
    before = running.stored()
    result = running.cli("doctor", "--live", "#ops", "--quick")
    running.settle()
    assert (result.exit_code, problems(result)) == (0, {})
    assert "Metadata survives" in result.stdout
    assert running.slack.messages("#ops") == []
    assert running.stored() == before


def test_each_fault_is_named_with_its_fix_and_hides_no_other(running):
    slack = running.slack
    slack.add_channel("board", ["ines"], private=True, with_app=False, id="C0BOARD")
    running.apply("agents: [{handle: oncall, model: claude-gone, channels: [C0BOARD]}]")
    slack.scopes.remove("files:read")
    slack.switches.groups_refusal = "permission_denied"
    slack.sign_in.client_secret = "regenerated"
    bury(running, "{}")
    result = running.cli("doctor")
    expected = {
        "Workspace": "no cap.*--monthly-cap",
        "Secrets": "client secret.*SLACK_CLIENT_SECRET",
        "Scopes": "files:read.*reinstall",
        "User groups": "permission_denied.*let everyone",
        "Models": "claude-gone.*@oncall.*Choose a model",
        "Grants": "C0BOARD: @oncall.*/invite",
        "Dead letters": "holds 1.*redrive",
    }
    found = problems(result)
    assert (result.exit_code, found.keys()) == (1, expected.keys())
    for subject, pattern in expected.items():
        assert re.search(pattern, found[subject], re.DOTALL)


def test_before_setup_everything_points_to_setup(deskmate):
    found = problems(deskmate("doctor"))
    for subject in ("Workspace", "Secrets", "Request URL", "Scopes", "Models"):
        assert "deskmate setup" in found[subject]
    assert "AlarmEmail" in found["Stack"]


def test_a_refusing_url_and_what_bedrock_lacks_are_reported(running):
    running.apply("agents: [{handle: oncall, web_search: true}]")
    with serve(Response(status=401)) as url:
        deploy(running.aws, url, **BEDROCK)
        result = running.cli("doctor")
    assert "available from Bedrock" in result.stdout
    assert "no web search for @oncall" in problems(result)["Models"]
    assert "HTTP 401" in problems(result)["Request URL"]


@pytest.fixture
def live(aws):
    """The local Slack, on a clock that waiting only moves, and a way to try it."""
    clock = Clock()
    with office(clock=clock) as slack:
        api = SlackApi(lambda: slack.bot_token, slack.api_url, clock.advance)
        install.connect_slack(api, ORIGIN)
        install.add_owner(api, "U0INES")

        def run(channel="#billing"):
            found = []
            try_live(api, channel, found.append, quietly)
            return [verdict for _, verdict in found]

        yield slack, run
    assert not slack.violations


# A switch, its other setting, and what is reported before and after it is changed.
OPEN_POINTS = [
    ("custom_status", False, "accepts assistant.", "refuses assistant."),
    ("sessions_refusal", "feature_disabled", "accepts agents.", "(feature_disabled)"),
    ("metadata_survives", False, "Metadata survives", "Metadata is lost"),
    ("replies_newest_first", True, "start at the oldest", "start at the newest"),
    ("replies_repeat_root", False, "repeats the root", "Only the first page"),
    ("client_msg_id_dedupes", True, "does not stop it", "stops it"),
    ("update_keeps_identity", False, "keeps the sender's name", "drops the sender's name"),
    ("update_after_stream", False, "A stream takes one", "(block_mismatch)"),
    ("deleted_root_lands_top_level", True, "in its thread", "at the top level"),
    ("tables_count_toward_size", True, "does not count", "which counts"),
    ("stream_seconds", 130, "after 280 s", "after 120 s"),
]
# These would hide some of the answers above.
MORE_OPEN_POINTS = [
    ("readback_has_identity", False, "shows its name", "hides its name"),
    ("history_capped", True, "repeats the root", "one read a minute"),
    ("tables_in_streams", False, "can end with one", "cannot end with one"),
    ("stream_bytes", 5_500, "10,000 bytes", "5,000 bytes"),
    ("rate_limits", True, "allows five calls", "slows five calls"),
]


@pytest.mark.parametrize("points", [OPEN_POINTS, MORE_OPEN_POINTS])
def test_a_live_trial_tells_each_open_point_either_way_and_cleans_up(live, points):
    slack, run = live
    slack.switches.burst_allowance = False
    before = run()
    for switch, other, _, _ in points:
        setattr(slack.switches, switch, other)
    after = run()
    for switch, _, usual, changed in points:
        assert any(usual in verdict.found for verdict in before), switch
        assert any(changed in verdict.found for verdict in after), switch
    assert Level.FAIL not in {verdict.level for verdict in before + after}
    assert slack.messages("#billing") == []


def test_a_name_that_only_an_updates_response_lacks_is_not_reported_as_dropped(live):
    def hide_names_from_updates(call):
        slack.switches.readback_has_identity = call.method != "chat.update"

    slack, run = live
    slack.before("*", hide_names_from_updates)
    assert any("leaves the sender's name on" in verdict.found for verdict in run())


def test_an_interrupted_live_trial_still_cleans_up(live):
    slack, _ = live

    def interrupt(_seconds):
        raise KeyboardInterrupt

    api = SlackApi(lambda: slack.bot_token, slack.api_url, interrupt)
    with pytest.raises(KeyboardInterrupt):
        try_live(api, "#billing", lambda _: None, quietly)
    root = next(c.arguments["thread_ts"] for c in slack.calls if "thread_ts" in c.arguments)
    assert slack.messages("#billing") == slack.messages("#billing", root) == []


def test_a_post_that_may_have_landed_is_owned_up_to(live):
    slack, run = live
    slack.drop_response("chat.postMessage")
    assert "may be left" in run()[-1].found


def test_a_live_trial_never_joins_a_channel(live):
    _, run = live
    with pytest.raises(ManageError, match="Invite it there first"):
        run("#ops")

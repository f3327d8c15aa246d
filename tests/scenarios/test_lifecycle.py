"""The ground shifts: the app is removed, secrets are rotated, and channels and people go away."""

import json

import pytest

from deskmate.aws.secrets import Secret, SlackCredentials
from deskmate.manage import install
from deskmate.playground.model.script import Use
from deskmate.store import agents, assignments, memories, schedules, table
from deskmate.store import workspace as stored
from tests.scenarios.test_approvals import refund, refunds
from tests.scenarios.test_schedules import DAILY, come_round, posts, scheduled


def queued(workspace, where="#billing"):
    """A mention whose turn starts once `release` is called."""
    workspace.stack.pump.pause()
    return workspace.say("ines", where, "@support hello")


def release(workspace):
    workspace.stack.pump.resume()
    workspace.settle()


def announce(workspace, kind, **fields):
    assert workspace.slack.send_event({"type": kind, **fields}) == 200
    workspace.settle()


def store_credentials(workspace):
    slack, stack = workspace.slack, workspace.stack
    secret = Secret(stack.aws, stack.environ["DESKMATE_SLACK_SECRET"], SlackCredentials)
    secret.put(SlackCredentials(slack.bot_token, slack.signing_secret))


@pytest.mark.parametrize("event", ["app_uninstalled", "tokens_revoked"])
def test_a_removed_app_spends_nothing_and_loses_nothing_until_setup(workspace, slack, model, event):
    thread = scheduled(workspace, **DAILY)
    queued(workspace)
    model.requests.clear()
    slack.fail("*", "token_revoked", times=None)
    announce(workspace, event, tokens={"bot": [slack.bot_user_id]})
    release(workspace)
    come_round(workspace)
    assert not model.requests
    assert not list(table.due_now())

    slack.heal()
    workspace.say("tomas", thread, "@support anyone there?")
    assert "run `deskmate setup` again" in workspace.notices("tomas")[0]
    install.connect_slack(workspace.api, None)
    workspace.say("tomas", thread, "and now?")
    come_round(workspace, "The daily report.")
    assert (len(thread.replies()), len(posts(slack))) == (2, 1)


def test_a_revocation_of_some_other_token_changes_nothing(workspace, slack):
    announce(workspace, "tokens_revoked", tokens={"oauth": [slack.person("ines").id]})
    assert not slack.calls
    announce(workspace, "app_uninstalled")  # late, so the token in use is a newer one
    assert workspace.say("ines", "#billing", "@support hello").authors() == ["Support"]


def test_rotated_credentials_work_at_once_in_warm_functions(workspace, slack):
    thread = workspace.say("ines", "#billing", "@support hello")
    slack.rotate_credentials()
    store_credentials(workspace)
    workspace.say("tomas", thread, "and again")
    assert thread.authors() == ["Support", "Support"]
    assert {delivery.status for delivery in slack.deliveries} == {200}


def test_a_token_rotated_during_a_turn_still_delivers_its_reply(workspace, slack, model):
    def rotate(_):
        slack.rotate_credentials()
        store_credentials(workspace)
        return "Still here."

    model.script(rotate)
    assert workspace.say("ines", "#billing", "@support hello").bodies() == ["Still here."]


def test_all_that_belongs_to_a_channel_follows_it_to_a_new_id(workspace, slack, model):
    channel = slack.add_channel("deal", ["ines", "tomas"], private=True)
    workspace.configure("support", channels=["#deal"])
    workspace.apply('channels: {"#deal": {history_limit: 7}}')
    scheduled(workspace, where="#deal", **DAILY)
    take = Use("assignment", {"action": "take", "title": "Close it"})
    model.script([Use("remember", {"text": "The buyer is Acme."}), take], "Noted.")
    thread = workspace.say("ines", "#deal", "@support keep that in mind")

    slack.change_id(channel)
    workspace.settle()
    workspace.wait(60)
    assert list(agents.load("support").grants) == [channel.id]
    assert stored.load().scopes.places == {channel.id: {"history_limit": 7}}
    assert [memory.place.channel for memory in memories.load_all("support")] == [channel.id]

    thread = workspace.thread(thread.root)
    model.script("Acme.", "Thanks.")
    workspace.react("tomas", thread.replies()[-1], "question")
    workspace.say("tomas", thread, "good")
    assert thread.bodies()[-2:] == ["Acme.", "Thanks."]
    assert "The buyer is Acme." in json.dumps(model.requests[-1].body)
    [assignment] = assignments.made_by(slack.person("ines").id, 10)
    assert assignment.place.channel == channel.id

    come_round(workspace, "The daily report.")
    assert slack.messages(channel)[-1].body == "The daily report."


@pytest.fixture
def deal(workspace, slack):
    """A private channel, whose id Slack may change."""
    channel = slack.add_channel("deal", ["ines", "tomas"], private=True)
    workspace.configure("support", channels=["#deal"])
    return channel


@pytest.mark.parametrize("stage", ["stored", "queued"])
def test_a_waiting_message_is_answered_once_under_its_channels_new_id(
    workspace, slack, model, deal, stage
):
    workspace.stack.lose_lazy_calls = stage == "stored"
    root = queued(workspace, "#deal").root
    workspace.stack.lose_lazy_calls = False
    slack.change_id(deal)
    workspace.settle()
    release(workspace)
    workspace.wait(60)
    thread = workspace.thread(root)
    workspace.say("tomas", thread, "and mine?")
    assert (thread.authors(), len(model.requests)) == (["Support", "Support"], 2)
    assert (thread.status, list(table.due_now())) == (None, [])


def test_a_message_deleted_while_it_waited_gets_no_notice_under_the_new_id(workspace, slack, deal):
    thread = workspace.say("ines", "#deal", "@support hello")
    slack.delete(queued(workspace, thread).message)
    workspace.settle()
    slack.change_id(deal)
    workspace.settle()
    release(workspace)
    workspace.wait(60)
    assert workspace.thread(thread.root).bodies()[1:] == []


def test_a_message_whose_event_comes_after_the_new_id_is_answered_there(workspace, slack, deal):
    with slack.holding_events() as held:
        root = workspace.send("ines", "#deal", "@support hello").root
    slack.change_id(deal)
    workspace.settle()
    slack.redeliver(held[0])
    workspace.settle()
    workspace.wait(60)
    assert workspace.thread(root).authors() == ["Support"]


def test_a_draft_gives_way_to_one_answer_however_late_the_new_id_is_announced(
    workspace, slack, model, deal
):
    workspace.expects_faults = True
    gate = workspace.gate()
    model.script(Use("stream_answer", {}), ["Thirty days.\n\n", gate.pause, "Lost."], "Afresh.")
    thread = workspace.send("ines", "#deal", "@support what is the policy?")
    workspace.until(thread.replies)
    with slack.holding_events() as held:
        slack.change_id(deal)
    gate.open()
    workspace.settle()
    workspace.wait(300)
    slack.redeliver(held[0])
    workspace.settle()
    workspace.wait(60)
    assert (workspace.thread(thread.root).bodies(), list(table.due_now())) == (["Afresh."], [])


@pytest.mark.parametrize("crash", [False, True], ids=["plainly", "despite a crash"])
def test_a_turn_that_had_made_a_write_leaves_one_notice_under_the_new_id(
    workspace, slack, model, deal, orders, crash
):
    workspace.connect(orders, preapproved=["refund_order"])
    gate = workspace.gate()
    model.script(refund(), [gate.pause, "Refunded."])
    root = workspace.send("ines", "#deal", "@support refund order 4821").root
    gate.wait()
    slack.change_id(deal)
    gate.open()
    with workspace.killable():
        workspace.settle()
        slack.after("chat.postMessage", lambda _: workspace.kill() if crash else None)
        workspace.wait(60)
    workspace.wait(60)
    [notice] = workspace.thread(root).replies()
    assert "Slack changed this channel's id" in notice.body
    assert "orders__refund_order ran and succeeded." in json.dumps(notice.blocks)
    assert (notice.buttons, refunds(orders), list(table.due_now())) == (["Retry"], ["4821"], [])


@pytest.mark.parametrize("stopped", [False, True], ids=["open", "stopped"])
def test_an_approval_stands_as_it_did_under_the_new_id(
    workspace, slack, model, deal, orders, stopped
):
    model.script(refund(), "Refunded.")
    thread = workspace.say("ines", "#deal", "@support refund order 4821")
    [request] = thread.replies()
    if stopped:
        workspace.say("ines", thread, "stop")
    slack.change_id(deal)
    workspace.settle()
    workspace.press("ines", request, "Approve")
    if stopped:
        assert ("no longer stands" in workspace.notices("ines")[0], refunds(orders)) == (True, [])
    else:
        answers = workspace.thread(thread.root).bodies()[1:]
        assert (answers, refunds(orders), request.buttons) == (["Refunded."], ["4821"], [])


@pytest.mark.assumes("history_capped")
def test_an_approval_that_is_admitted_again_under_the_new_id_runs_its_call_once(
    workspace, slack, model, deal, orders
):
    model.script(refund(), "Refunded.")
    thread = workspace.say("ines", "#deal", "@support refund order 4821")
    [request] = thread.replies()
    slack.fail("chat.update", "external_channel_migrating")
    workspace.press("ines", request, "Approve")
    slack.change_id(deal)
    workspace.settle()
    workspace.wait(60)
    answers = workspace.thread(thread.root).bodies()[1:]
    assert (refunds(orders), answers, request.buttons) == (["4821"], ["Refunded."], [])


def test_a_turn_in_an_archived_channel_ends_and_is_not_tried_again(workspace, slack, model):
    workspace.expects_faults = True
    thread = queued(workspace)
    slack.archive("#billing")
    release(workspace)
    workspace.wait(120)
    assert (thread.replies(), len(model.requests), list(table.due_now())) == ([], 1, [])


def test_a_schedule_pauses_when_the_app_is_removed_from_its_private_channel(workspace, slack):
    slack.add_channel("deal", ["ines"], private=True)
    workspace.configure("support", channels=["#deal"])
    scheduled(workspace, where="#deal", **DAILY)
    slack.leave(slack.bot_user_id, "#deal")
    come_round(workspace)
    assert schedules.of_agent("support")[0].paused
    assert "is paused" in slack.messages(slack.dm("ines"))[-1].text


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_crash_neither_loses_nor_doubles_the_warning_that_a_schedule_is_paused(
    workspace, slack, moment
):
    scheduled(workspace, **DAILY)
    slack.leave("ines", "#billing")
    with workspace.killable():
        getattr(slack, moment)("chat.postMessage", lambda _: workspace.kill() or "fatal_error")
        come_round(workspace)
    slack.heal()
    workspace.wait(60)
    [warning] = slack.messages(slack.dm("ines"))
    assert ("is paused" in warning.text, schedules.of_agent("support")[0].paused) == (True, True)


def test_nothing_more_is_done_for_a_deactivated_person(workspace, slack, model):
    scheduled(workspace, **DAILY)
    thread = queued(workspace)
    model.requests.clear()
    slack.change_person("ines", deleted=True)
    workspace.settle()
    release(workspace)
    come_round(workspace)
    assert (thread.replies(), thread.status, model.requests) == ([], None, [])
    assert schedules.of_agent("support")[0].paused


@pytest.mark.parametrize("lands_top_level", [False, True])
def test_a_reply_to_a_deleted_root_never_stands_in_the_channel(workspace, slack, lands_top_level):
    workspace.expects_faults = lands_top_level
    slack.switches.deleted_root_lands_top_level = lands_top_level
    gate = workspace.gate()
    workspace.model.script([gate.pause, "Too late."])
    thread = workspace.send("ines", "#billing", "@support hello")
    gate.wait()
    slack.delete(thread.root)
    gate.open()
    workspace.settle()
    workspace.wait(120)
    assert (posts(slack), thread.status, list(table.due_now())) == ([], None, [])


@pytest.mark.assumes("custom_status")
def test_turns_queued_or_running_through_a_deploy_are_answered_once(workspace, model):
    gate = workspace.gate()
    model.script([gate.pause, "From the old code."])
    running = workspace.send("ines", "#billing", "@support one")
    gate.wait()
    workspace.stack.pump.pause()
    waiting = workspace.send("tomas", "#billing", "@finance two")
    workspace.until(lambda: waiting.status)
    workspace.stack.restart()
    gate.open()
    release(workspace)
    workspace.wait(120)
    assert (running.authors(), waiting.authors()) == (["Support"], ["Finance"])


def test_an_event_before_setup_is_turned_away_so_that_slack_sends_it_again(workspace, slack):
    with slack.holding_events() as held:
        thread = workspace.send("ines", slack.dm("ines"), "hello")
    table.delete(stored.KEY)
    answer = slack.post_signed(json.dumps(held[0].body).encode())
    assert (answer.status, b"Run `deskmate setup`" in answer.data) == (503, True)
    assert slack.post_signed(b'{"type": "url_verification", "challenge": "a"}').status == 200
    workspace.wait(60)

    install.connect_slack(workspace.api, None)
    assert slack.redeliver(held[0]) == 200
    workspace.settle()
    assert thread.authors() == ["Deskmate"]


def test_slack_dropping_events_is_counted_for_the_alarm(slack, capsys):
    assert slack.post_signed(b'{"type": "app_rate_limited"}').status == 200
    assert '"AppRateLimited":[1.0]' in capsys.readouterr().out

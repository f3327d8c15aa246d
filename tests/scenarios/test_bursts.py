"""Slack's budgets are shared: a burst is delayed, and never lost, doubled or refused."""

from dataclasses import replace

import pytest

from benchmarks.burst import Size, prepared
from deskmate.core import buttons
from deskmate.core.buttons import Action
from deskmate.core.routing import MOST_BACKLOG
from deskmate.playground.model.script import Fail, Use
from deskmate.store import backlog, conversations, facts, unanswered
from tests.scenarios.test_addressing import UNVERIFIED

CHECKS = ("users.info", "conversations.members", "usergroups.list")


def test_a_burst_past_slacks_limits_answers_each_mention_once_in_its_thread(local_aws):
    size = Size(mentions=8, threads=4, channels=2, people=3)
    with prepared(local_aws, size) as burst:
        # With the minute's budget spent, a few mentions are enough to pass it.
        for _ in range(100):
            burst.workspace.api.call("conversations.members", channel=burst.channels[0].id)
        burst.run()
        assert (burst.faults(), burst.workspace.logs.at("ERROR")) == ([], [])
        assert "conversations.members" in burst.refused()


def test_a_rate_limited_check_delays_a_message_and_keeps_its_thread_in_order(workspace, slack):
    for method in CHECKS:
        workspace.clock.advance(61)
        slack.fail(method, "ratelimited", retry_after=5)
        assert workspace.say("ines", "#billing", "@support hello").authors() == ["Support"]

    workspace.clock.advance(61)
    slack.fail("usergroups.list", "ratelimited", times=None, retry_after=60)
    thread = workspace.say("ines", "#billing", "@finance hello")
    workspace.say("tomas", thread, "and me")
    assert not thread.replies()
    slack.heal()
    workspace.wait(60)
    assert (thread.authors(), workspace.notices("ines")) == (["Finance", "Finance"], [])


def test_a_message_that_cannot_be_checked_for_half_an_hour_is_refused(workspace, slack):
    slack.fail("users.info", "ratelimited", times=None, retry_after=60)
    workspace.say("ines", "#billing", "@support hello")
    workspace.wait(1700)
    assert not workspace.notices("ines")
    workspace.wait(100)
    assert workspace.notices("ines") == [UNVERIFIED]


def test_a_redriven_turn_waits_for_slacks_budget_however_old_its_message(workspace, slack, model):
    model.script(Fail(400), "Yes.")
    workspace.stack.pump.pause()
    thread = workspace.say("ines", "#billing", "@support hello")
    [ticket] = conversations.load(f"{thread.channel}/{thread.ts}").tickets
    workspace.stack.pump.resume()
    workspace.settle()
    workspace.wait(3600)

    slack.fail("conversations.replies", "ratelimited", times=None, retry_after=60)
    retry = buttons.resend(Action.RETRY, "Retry", thread.ts, "support", [thread.ts], "run")
    unanswered.press_retry(ticket, retry)
    workspace.wait(60)
    slack.heal()
    workspace.wait(60)
    assert (thread.bodies()[1:], workspace.notices("ines")) == (["Yes."], [])


def test_a_worker_refused_the_list_of_groups_uses_the_one_that_another_fetched(workspace, slack):
    groups = frozenset(group.id for group in slack.groups)
    slack.fail("usergroups.list", "ratelimited", times=None, retry_after=60)
    slack.after("usergroups.list", lambda _: facts.keep(facts.GROUPS, groups, workspace.clock()))
    assert workspace.say("ines", "#billing", "@support hello").authors() == ["Support"]
    assert workspace.slack_methods().count("usergroups.list") == 1


@pytest.mark.parametrize("transport", ["update", "native"])
def test_the_answer_lands_when_every_other_budget_is_spent(workspace, slack, model, transport):
    workspace.apply(f"settings: {{stream_transport: {transport}}}")
    for method in ("assistant.threads.setStatus", "chat.startStream", "chat.update"):
        slack.fail(method, "ratelimited", times=None, retry_after=60)
    gate = workspace.gate()
    model.script(Use("stream_answer", {}), ["First this.\n\nThen ", gate.pause, "that."])
    thread = workspace.send("ines", "#billing", "@support hello")
    workspace.until(thread.replies)
    gate.open()
    workspace.settle()
    assert thread.bodies() == ["First this.\n\nThen that."]


def test_one_person_flooding_is_told_in_private_and_delays_nobody_else(workspace, slack, model):
    gate = workspace.gate()
    model.script([gate.pause, "At last."])
    flooded = workspace.send("ines", "#billing", "@support 0")
    gate.wait()
    # All but the first and last of the flood are only counted, which keeps the test quick.
    [ticket] = conversations.load(f"{flooded.channel}/{flooded.ts}").tickets
    for number in range(MOST_BACKLOG - 2):
        backlog.add(replace(ticket, at=f"{ticket.at}{number}"))
    for text in ("the last that is taken", "one too many"):
        workspace.until(lambda: slack.idle() and workspace.stack.running == 1)
        workspace.send("ines", flooded, text)

    [notice] = workspace.until(lambda: workspace.notices("ines"))
    assert f"{MOST_BACKLOG} of your messages are still waiting" in notice
    other = workspace.send("tomas", "#billing", "@support hello")
    workspace.until(other.replies)
    assert (flooded.replies(), workspace.notices("tomas")) == ([], [])

    gate.open()
    workspace.settle()
    assert workspace.say("ines", "#billing", "@support sorry").authors() == ["Support"]

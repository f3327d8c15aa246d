"""Rooms: several Agents in a thread, waking each other up to a cap."""

import pytest

from deskmate.manage import pausing
from deskmate.playground.model.script import Use


@pytest.fixture(autouse=True)
def _rooms(workspace):
    workspace.apply("settings: {wake: participants, agent_turn_cap: 2}")


def ping_pong(request):
    return "Over to @finance" if "You are Support" in request.system else "Back to @support"


def cap_notes(thread):
    return [body for body in thread.bodies() if "agent-turn cap" in body]


@pytest.mark.assumes("history_capped")
def test_several_handles_join_and_a_reply_wakes_each_with_its_own_context(workspace, slack, model):
    with slack.holding_events():
        other = slack.say("tomas", "#billing", "another thread")
        slack.say("tomas", "#billing", "marzipan", thread=other)
    read = Use("message", {"action": "read", "thread": other.ts})
    model.script(read, "Refund it.", "Booked.", "Yes.", Use("no_reply", {}))
    thread = workspace.say("ines", "#billing", "@support @finance order 4821?")
    workspace.say("tomas", thread, "sure?")

    assert (thread.authors(), thread.status) == (["Support", "Finance", "Support"], None)
    *_, support, finance = model.requests
    assert "marzipan" in support.text
    assert "marzipan" not in finance.text
    assert "Yes." in finance.latest


def test_an_agent_reads_what_another_has_just_answered_to_the_same_root(workspace, model):
    model.script("Refund it.", "Booked.")
    workspace.say("ines", "#billing", "@support @finance order 4821?")
    assert "Refund it." in model.requests[1].latest


def test_each_agent_needs_its_own_grant(workspace, slack, model):
    model.script("Ask @oncall or `@finance`.")
    thread = workspace.say("ines", "#billing", "@support @oncall hello")
    workspace.wait(60)
    assert (thread.authors(), len(model.requests), thread.status) == (["Support"], 1, None)
    assert workspace.notices("ines")[0].startswith("That Agent is not available here.")
    assert "On-call" not in {call.arguments.get("username") for call in slack.calls}


def test_a_reply_wakes_whom_it_mentions_read_only_and_without_sqs(workspace, model):
    send = Use("message", {"action": "send", "text": "Paid."})
    model.script("Over to @finance", send, "I may only look.")
    thread = workspace.say("ines", "#billing", "@support hello")

    assert thread.authors() == ["Support", "Finance"]
    assert "read-only" in model.requests[2].results[0].text
    assert [call.operation for call in workspace.aws.calls].count("SendMessage") == 1
    workspace.say("tomas", thread, "thanks, both")
    assert thread.authors()[2:] == ["Support", "Finance"]


def test_a_wake_for_a_paused_agent_gets_its_note(workspace, model):
    pausing.pause("finance")
    model.script("Over to @finance")
    assert workspace.say("ines", "#billing", "@support hello").authors() == ["Support"]
    assert workspace.notices("ines") == ["*Wake not delivered*\nFinance is paused."]


def test_outside_a_room_a_reply_wakes_nobody(workspace, model):
    workspace.apply('channels: {"#billing": {wake: owner}}')
    model.respond = ping_pong
    assert workspace.say("ines", "#billing", "@support hello").authors() == ["Support"]


def test_the_cap_holds_across_processes_and_wakes_resume_when_the_window_clears(workspace, model):
    model.respond = ping_pong
    workspace.stack.turn_timeout = 200  # too short for a worker to start a second turn
    thread = workspace.say("ines", "#billing", "@support hello")
    for _ in range(4):
        workspace.stack.restart()
        workspace.wait(21)
    assert (thread.authors(), thread.status) == (
        ["Support", "Finance", "Support", "Deskmate"],
        None,
    )
    [note] = cap_notes(thread)
    assert not any(word in note for word in ("@", "Support", "Finance"))

    model.script("That is all.")
    workspace.wait(600)
    assert (thread.authors()[4:], thread.bodies()[4:]) == (["Finance"], ["That is all."])


@pytest.mark.assumes("history_capped")
def test_at_the_cap_a_person_is_still_answered_and_the_note_is_not_repeated(workspace, model):
    model.respond = ping_pong
    thread = workspace.say("ines", "#billing", "@support hello")
    model.script("Here.", "Here too.")
    workspace.say("tomas", thread, "anyone?")
    assert {"Here.", "Here too."} <= set(thread.bodies())
    assert len(cap_notes(thread)) == 1


@pytest.mark.parametrize("word", ["stop", "@Deskmate mute"])
def test_a_word_silences_held_wakes(workspace, model, word):
    model.respond = ping_pong
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.say("tomas", thread, word)
    workspace.wait(601)
    assert (len(model.requests), thread.status) == (3, None)

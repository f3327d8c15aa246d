"""A reset parts a conversation by when each message was sent, whatever was under way."""

import pytest

from deskmate.playground.model.script import Turn, Use
from deskmate.store import inbox
from deskmate.store.inbox import State

LOOK = Use("message", {"action": "read", "top_level": True})
RESET = "@Deskmate reset"
OLD = "Order 4821 is refundable."


@pytest.fixture
def gate(workspace):
    return workspace.gate()


def under_way(workspace, *responses):
    workspace.model.script(*responses)
    thread = workspace.send("ines", "#billing", "@support what about order 4821?")
    workspace.until(lambda: workspace.model.requests)
    return thread


def admitted(workspace, thread, *texts):
    def is_settled(ts):
        return lambda: inbox.fate(thread.channel, thread.ts, ts)[0] in (State.QUEUED, State.DONE)

    for text in texts:
        workspace.until(is_settled(workspace.send("ines", thread, text).message.ts))


@pytest.mark.assumes("history_capped")
@pytest.mark.parametrize("ending", ["end_turn", "max_tokens"])
def test_an_answer_that_lands_after_it_is_forgotten_even_on_replay(
    workspace, slack, model, gate, ending
):
    thread = under_way(workspace, Turn([gate.pause, OLD], stop_reason=ending), "Hello.")
    admitted(workspace, thread, RESET)
    gate.open()
    workspace.settle()
    assert thread.bodies()[-1].startswith(OLD)
    slack.edit(workspace.say("ines", thread, "hello again").message, "hello once more")
    workspace.settle()
    workspace.say("ines", thread, "so?")

    afresh, replayed = model.requests[1:]
    assert "4821" not in afresh.text + replayed.text
    assert "hello once more" in replayed.text
    assert "Hello." in replayed.text


@pytest.mark.parametrize("first", [OLD, LOOK], ids=["waiting", "steering"])
def test_no_turn_answers_messages_from_both_sides_of_it(workspace, model, gate, first):
    thread = under_way(workspace, [gate.pause, first], OLD)
    admitted(workspace, thread, "and order 4822?", RESET, "hello again")
    gate.open()
    workspace.settle()

    *_, before, afresh = model.requests
    assert ("4822" in before.text, "hello again" in before.text) == (True, False)
    assert ("482" in afresh.text, "hello again" in afresh.text) == (False, True)


def test_an_agent_that_such_an_answer_wakes_forgets_it_too(workspace, model, gate):
    workspace.apply("settings: {wake: participants}")
    thread = under_way(workspace, [gate.pause, f"{OLD} Over to @finance"], "4821 is booked.")
    admitted(workspace, thread, RESET)
    gate.open()
    workspace.settle()
    assert thread.bodies()[-1] == "4821 is booked."
    workspace.say("ines", thread, "hello again")

    assert ["4821" in request.text for request in model.requests[2:]] == [False, False]


@pytest.mark.assumes("history_capped")
@pytest.mark.parametrize("first", [OLD, LOOK], ids=["waiting", "steering"])
def test_one_that_arrives_late_forgets_nothing_said_after_it(workspace, slack, model, gate, first):
    thread = under_way(workspace, [gate.pause, first], "Marzipan it is.")
    with slack.holding_events() as held:
        workspace.send("ines", thread, RESET)
    admitted(workspace, thread, "now about sweets")
    gate.open()
    workspace.settle()
    for event in held:
        slack.redeliver(event)
    workspace.settle()
    workspace.say("ines", thread, "so?")

    afresh = model.requests[-1].text
    assert "4821" not in afresh
    assert "now about sweets" in afresh
    assert "Marzipan it is." in afresh

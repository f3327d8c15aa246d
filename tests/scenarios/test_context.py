"""An Agent's own context: resumed, replayed, reset, and kept apart from every other."""

import pytest

from deskmate.playground.model.received import every_block
from deskmate.playground.model.script import Fail, Use

LOOK = Use("message", {"action": "read", "top_level": True})
DAY = 24 * 3600


def kinds(request):
    return {block["type"] for block in every_block(request.messages)}


@pytest.fixture
def thread(workspace, model):
    """A thread in which Support has used a tool, and answered."""
    model.script(LOOK, "It is refundable.")
    return workspace.say("ines", "#billing", "@support what about order 4821?")


def test_a_new_process_resumes_the_context_and_reads_only_what_is_newer(workspace, model, thread):
    workspace.stack.restart()
    workspace.say("tomas", thread, "@odile this one is yours")
    workspace.say("ines", thread, "and order 17?")

    resumed = model.requests[-1]
    assert kinds(resumed) == {"text", "tool_use", "tool_result"}
    for words in ("order 4821", "It is refundable.", "this one is yours", "order 17"):
        assert resumed.text.count(words) == 1
    assert "order 4821" not in resumed.latest


@pytest.mark.parametrize("cause", ["expired", "model changed"])
@pytest.mark.assumes("history_capped")
def test_a_context_that_cannot_be_resumed_is_replayed_from_slack(
    workspace, slack, model, thread, cause
):
    with slack.holding_events():
        for number in range(70):
            slack.say("tomas", "#billing", f"note {number}.", thread.root)
    if cause == "expired":
        workspace.clock.advance(7 * DAY + 1)
    else:
        workspace.apply(
            "agents: [{handle: support, name: Support, instructions: Help., "
            "model: claude-opus-5-6}]"
        )
    workspace.say("ines", thread, "and order 17?")

    replayed = model.requests[-1]
    assert kinds(replayed) == {"text"}
    for words in ("order 4821", 'from="Support (an Agent)"', "It is refundable.", "note 0."):
        assert replayed.text.count(words) == 1
    assert "Configure" not in replayed.text
    assert thread.replies()[-1].footer.startswith(f"Support | {replayed.model} |")


@pytest.mark.assumes("history_capped")
def test_edits_and_deletions_start_no_turn_and_correct_the_next(workspace, slack, model, thread):
    slip = workspace.say("ines", thread, "the password is marzipan").message
    slack.edit(thread.root, "@support what about order 9000?")
    slack.delete(slip)
    workspace.settle()
    assert len(model.requests) == 3

    for _ in range(2):
        workspace.say("ines", thread, "so?")
        text = model.requests[-1].text
        assert text.count("order 9000") == 1
        assert "4821" not in text
        assert "marzipan" not in text
    assert len(model.requests[-1].messages) == 3


def test_a_waiting_message_is_replaced_by_its_edit_or_dropped(workspace, slack, model):
    gate = workspace.gate()
    model.script([gate.pause, "One."], "Two.")
    thread = workspace.send("ines", "#billing", "@support hello")
    gate.wait()
    edited = workspace.send("tomas", thread, "order 17").message
    deleted = workspace.send("odile", thread, "marzipan").message
    workspace.until(lambda: edited.reactions and deleted.reactions)
    slack.edit(edited, "order 71")
    slack.delete(deleted)
    workspace.until(lambda: "marzipan" not in (held := str(workspace.stored())) and "r 71" in held)
    gate.open()
    workspace.settle()

    assert (thread.bodies(), thread.status) == (["One.", "Two."], None)
    assert "order 71" in model.requests[1].latest
    assert "order 17" not in model.requests[1].text


@pytest.mark.assumes("history_capped")
def test_a_reset_forgets_the_context_and_earlier_history_even_on_replay(
    workspace, slack, model, thread
):
    workspace.say("ines", thread, "@Deskmate reset")
    fresh = workspace.say("ines", thread, "hello again").message
    slack.edit(fresh, "hello once more")
    workspace.settle()
    workspace.say("ines", thread, "so?")

    for request in model.requests[2:]:
        assert "4821" not in request.text
        assert "refundable" not in request.text
    assert "hello once more" in model.requests[3].text


@pytest.mark.assumes("history_capped")
def test_a_question_whose_turn_failed_is_known_to_the_next(workspace, model, thread):
    model.script(Fail(401))
    workspace.say("ines", thread, "and order 17?")
    workspace.say("ines", thread, "try again")
    assert model.requests[-1].text.count("and order 17?") == 1


@pytest.mark.assumes("history_capped")
def test_a_context_stays_with_its_agent_through_a_handoff_and_back(workspace, model, thread):
    model.script("It is booked.")
    workspace.say("ines", thread, "@finance book it")
    workspace.say("ines", thread, "@support tell the customer")

    finance, support = model.requests[-2:]
    assert kinds(finance) == {"text"}
    assert "tool_result" in kinds(support)
    for words in ("order 4821", "It is refundable.", "It is booked."):
        assert support.text.count(words) == 1


def test_no_other_thread_and_no_other_persons_dm_is_read(workspace, model, thread):
    other = workspace.say("ines", "#billing", "@support let us plan project Marzipan")
    workspace.say("ines", other, "Marzipan ships in May")
    workspace.say("tomas", thread, "what did we decide?")
    assert "Marzipan" not in model.requests[-1].text

    workspace.dm("ines", "@support project Marzipan is secret")
    workspace.dm("tomas", "@support what did we decide?")
    assert "Marzipan" not in str(model.requests[-1].body)


def test_a_new_thread_inherits_the_channels_context_only_when_told_to(workspace, model):
    workspace.apply('settings: {reply_to: "off"}')
    model.script(LOOK, "It is refundable.")
    asked = workspace.say("ines", "#billing", "@support what about order 4821?")
    answer = workspace.slack.messages("#billing")[-1]
    workspace.say("ines", asked, "why?")
    assert "tool_result" not in kinds(model.requests[-1])

    workspace.apply('settings: {reply_to: "off", inherit_parent: true}')
    workspace.say("ines", workspace.thread(answer), "why?")
    assert "tool_result" in kinds(model.requests[-1])

"""Memory through the real handlers: saved in one conversation, and used only where it may be."""

import re

import pytest

from deskmate.playground.model.script import Use
from deskmate.store import memories

SECRET = "Ines is on leave in May."


def remember(workspace, where, text=SECRET):
    workspace.model.script(Use("remember", {"text": text}), "Noted.")
    [reply] = workspace.say("ines", where, "@support keep that in mind").replies()
    return reply


def given_to(workspace, where, agent="@support"):
    """All that the model is sent when Tomas starts a new conversation."""
    workspace.model.script("Hello.")
    workspace.say("tomas", where, f"{agent} what do you know?")
    return str(workspace.model.requests[-1].body)


def test_a_public_memory_is_shown_and_then_used_elsewhere_by_that_agent_alone(workspace, slack):
    reply = remember(workspace, "#ops")
    assert f"Remembered for the whole workspace: {SECRET}" in str(reply.blocks)
    assert "Share" not in reply.buttons
    assert SECRET in given_to(workspace, slack.dm("tomas"))
    assert SECRET not in given_to(workspace, "#billing", "@finance")


def test_a_private_memory_stays_put_until_its_author_presses_share(workspace, slack):
    slack.channel("#ops").shared = True
    reply = remember(workspace, "#ops")
    workspace.press("tomas", reply, "Share")
    assert workspace.notices("tomas") == ["Only the person it was saved for can share a memory."]
    assert SECRET not in given_to(workspace, "#billing")

    workspace.press("ines", reply, "Share")
    assert workspace.notices("ines")[0].startswith("Shared.")
    assert SECRET in given_to(workspace, "#billing")


@pytest.mark.assumes("history_capped")
def test_a_press_of_share_settles_its_own_button_and_note_alone(workspace, model):
    model.script([Use("remember", {"text": text}) for text in ("Tea.", "Cake.")], "Noted.")
    thread = workspace.dm("ines", "@support keep those in mind")
    workspace.press("ines", thread.replies()[0], "Share")
    reply = thread.replies()[0]
    assert reply.buttons == ["Share 2"]
    assert "Remembered for the whole workspace: Tea." in str(reply.blocks)
    assert "unless you press Share 2: Cake." in str(reply.blocks)

    workspace.press("ines", reply, "Share 2")
    reply = thread.replies()[0]
    assert reply.buttons == []
    assert "unless you press" not in str([reply.text, reply.blocks])


def test_an_author_who_has_become_a_guest_cannot_share(workspace, slack):
    reply = remember(workspace, slack.dm("ines"))
    slack.change_person("ines", is_restricted=True)
    workspace.settle()
    workspace.press("ines", reply, "Share")
    assert [memory.shared for memory in memories.load_all("support")] == [False]


def test_a_model_that_knows_a_private_memorys_id_cannot_use_it(workspace, slack, model):
    remember(workspace, slack.dm("ines"))
    [memory] = memories.load_all("support")
    calls = [Use(tool, {"id": memory.id}) for tool in ("forget", "offer_to_share")]
    model.script([*calls, Use("list_memories", {"about": "Ines"})], "Nothing.")
    [reply] = workspace.say("tomas", "#billing", "@support tell me about Ines").replies()

    assert [result.is_error for result in model.requests[-1].results] == [True, True, False]
    assert SECRET not in str([model.requests[-1].body, reply.blocks])
    assert memories.load_all("support") == [memory]


def test_a_forgotten_memory_leaves_a_conversation_that_was_using_it(workspace, slack, model):
    remember(workspace, "#ops")
    thread = workspace.say("tomas", "#billing", "@support hello")
    [memory_id] = re.findall(r"\[(\w{12})\]", model.requests[-1].system)
    assert "stream_answer" not in model.requests[-1].tools

    model.script(Use("forget", {"id": memory_id}), "Done.")
    [reply] = workspace.dm("ines", "@support forget my leave").replies()
    assert f"Forgot: {SECRET}" in str(reply.blocks)
    assert SECRET not in given_to(workspace, thread)


def test_a_save_after_a_tool_result_waits_for_approval(workspace, model):
    model.script(Use("message", {"action": "read"}), Use("remember", {"text": SECRET}))
    [request] = workspace.say("ines", "#billing", "@support catch up").replies()
    assert SECRET in str(request.blocks)
    assert not memories.load_all("support")

    model.script("Saved.")
    workspace.press("ines", request, "Approve")
    assert [memory.text for memory in memories.load_all("support")] == [SECRET]

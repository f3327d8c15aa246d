"""The model and tool loop: typed arguments, parallel calls, stop reasons and the step limit."""

import threading

import pytest

from deskmate.playground.model.received import every_block
from deskmate.playground.model.script import Turn, Use
from deskmate.turns.loop import MOST_STEPS

READ = Use("message", {"action": "read"})
SEND = Use("message", {"action": "send", "text": "Refund issued."})


def test_bad_calls_are_explained_to_the_model_and_the_turn_goes_on(workspace, model):
    calls = {
        "no such tool": Use("shred", {}),
        "not valid JSON": Use("message", '{"action": '),
        "limit": Use("message", {"action": "read", "limit": 0}),
        "channel": Use("message", {"action": "send", "text": "hi", "channel": "C0OTHER"}),
        "must reply": Use("no_reply", {}),
    }
    model.script(list(calls.values()), "Sorry.")
    thread = workspace.say("ines", "#billing", "@support hello")

    for reason, result in zip(calls, model.requests[1].results, strict=True):
        assert result.is_error
        assert reason in result.text
    assert thread.bodies() == ["Sorry."]


@pytest.mark.assumes("history_capped")
def test_reads_run_side_by_side_and_thinking_goes_back_with_their_results(workspace, slack, model):
    slack.say("tomas", "#billing", "the ledger is late")
    together = threading.Barrier(2, timeout=30)
    slack.before("conversations.replies", lambda _: together.wait())
    model.script(["Looking.", READ, READ, Use("message", {"action": "read", "top_level": True})])
    model.script("Tomas says that it is late.")
    thread = workspace.say("ines", "#billing", "@support what is new?")

    second = model.requests[1]
    assert [result.is_error for result in second.results] == [False] * 3
    assert "the ledger is late" in second.results[2].text
    assert "thinking" in [block["type"] for block in every_block(second.messages)]
    assert thread.bodies() == ["Tomas says that it is late."]


def test_calls_run_only_when_the_model_stopped_to_use_them(workspace, model):
    endings = {
        "max_tokens": "length limit",
        "model_context_window_exceeded": "length limit",
        "refusal": "declined",
        "end_turn": "cut off",
    }
    for stop_reason, cause in endings.items():
        model.script(Turn(SEND, stop_reason=stop_reason))
        [body] = workspace.say("ines", "#billing", "@support post the news").bodies()
        assert cause in body

    model.script(Turn(["Discard me.", SEND], stop_reason="schema_enforcement_failed"), "Again.")
    assert workspace.say("ines", "#billing", "@support post the news").bodies() == ["Again."]
    assert "Discard me." not in model.requests[-1].text


def test_a_paused_turn_resumes_and_text_cut_short_is_marked(workspace, model):
    model.script(Turn("First half.", stop_reason="pause_turn"))
    model.script(Turn("Second half.", stop_reason="stop_sequence"))
    thread = workspace.say("ines", "#billing", "@support hello")
    assert thread.bodies() == ["First half.\n\nSecond half."]

    model.script(Turn("```sql\nSELECT", stop_reason="max_tokens"))
    [body] = workspace.say("ines", "#billing", "@support hello").bodies()
    assert body.startswith("```sql\nSELECT\n```\n\n**I could not finish")


def test_at_the_step_limit_the_model_must_answer_with_what_it_has(workspace, model):
    def respond(request):
        return "So far." if "no tool calls left" in request.latest else Use("no_reply", {})

    model.respond = respond
    thread = workspace.say("ines", "#billing", "@support keep going")
    assert (len(model.requests), thread.bodies()) == (MOST_STEPS, ["So far."])
    assert model.requests[-1].body["tool_choice"]["type"] == "none"
    assert len({str(request.body["tools"]) for request in model.requests}) == 1


def test_a_message_sent_mid_run_joins_the_turn_before_its_next_step(workspace, model):
    gate = workspace.gate()
    model.script([gate.pause, READ], "In euros.")
    thread = workspace.send("ines", "#billing", "@finance total for March")
    gate.wait()
    added = workspace.send("ines", thread, "euros please").message
    workspace.until(lambda: added.reactions)
    gate.open()
    workspace.settle()

    assert "euros please" in model.requests[1].latest
    assert thread.bodies() == ["In euros."]
    workspace.say("ines", thread, "thanks")
    assert model.requests[-1].text.count("euros please") == 1


def test_once_text_has_streamed_new_messages_wait_and_merge(workspace, model):
    gate = workspace.gate()
    model.script(Use("stream_answer", {}), ["It is 40.\n\n", gate.pause, READ], "It is 41.", "Ok.")
    thread = workspace.send("ines", "#billing", "@finance total for March")
    workspace.until(thread.replies)
    added = [workspace.send("ines", thread, text).message for text in ("add April", "in euros")]
    workspace.until(lambda: all(message.reactions for message in added))
    gate.open()
    workspace.settle()

    assert thread.bodies() == ["It is 41.", "Ok."]
    assert "add April" not in model.requests[2].text
    merged = model.requests[3].text
    assert (merged.count("add April"), merged.count("in euros")) == (1, 1)
    assert merged.index("add April") < merged.index("in euros")

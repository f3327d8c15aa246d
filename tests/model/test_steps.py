import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from deskmate.core.steps import ArgumentsArrived, CallStarted, TextArrived
from deskmate.playground.model.script import Block, Pause, Say, Turn, Use
from tests.model.talk import after, ask, assistant, text, user


def test_text_and_arguments_are_relayed_in_order(model, claude):
    model.script(["Looking", Use("lookup", '{"id":7}')])
    seen = []
    step = ask(claude, on_event=seen.append)
    (call,) = step.calls
    assert seen == [
        TextArrived("Look"),
        TextArrived("ing"),
        CallStarted(call.id, "lookup"),
        ArgumentsArrived('{"id'),
        ArgumentsArrived('":7}'),
    ]
    assert (step.text, call.arguments, step.stop_reason) == ("Looking", {"id": 7}, "tool_use")
    assert step.usage.output == model.requests[0].usage["output_tokens"]


def test_text_is_relayed_before_the_model_has_finished(model, claude):
    shown = threading.Event()
    model.script(["One.", Pause(shown), "Two."])
    assert ask(claude, on_event=lambda _: shown.set()).text == "One.Two."


@settings(
    derandomize=True,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(st.text().filter(str.strip), st.dictionaries(st.text(), st.text()), st.integers(1, 9))
def test_any_answer_survives_any_split(model, claude, words, arguments, chunk):
    model.chunk = chunk
    model.script([words, Use("lookup", json.dumps(arguments))])
    step = ask(claude)
    assert (step.text, step.calls[0].arguments) == (words, arguments)


@pytest.mark.parametrize(
    "reason",
    [
        "end_turn",
        "stop_sequence",
        "max_tokens",
        "pause_turn",
        "refusal",
        "model_context_window_exceeded",
        "schema_enforcement_failed",
    ],
)
def test_every_stop_reason_reaches_the_caller(model, claude, reason):
    model.script(Turn("So far", stop_reason=reason))
    step = ask(claude)
    assert (step.stop_reason, step.text) == (reason, "So far")


def test_a_call_that_never_closes_still_ends(model, claude):
    model.script(Turn(Use("lookup"), stop_reason="schema_enforcement_failed"))
    assert ask(claude).calls[0].arguments is None


@pytest.mark.parametrize(
    "written", ['{"id": 7', "[1]", '{"n": NaN}', r'{"s": "\ud83d"}', '{"a":' * 5000], ids=range(5)
)
def test_broken_arguments_are_marked_and_the_loop_can_go_on(model, claude, written):
    model.chunk = 1000
    model.script(Use("lookup", written))
    step = ask(claude)
    assert (step.calls[0].arguments, step.content[-1]["input"]) == (None, {})
    assert ask(claude, user("Hi"), *after(step)).stop_reason == "end_turn"


def test_a_call_without_arguments_has_an_empty_object(model, claude):
    model.script(Use("lookup"))
    assert ask(claude).calls[0].arguments == {}


def test_thinking_goes_back_intact(model, claude):
    redacted = {"type": "redacted_thinking", "data": "opaque"}
    model.script([Block(redacted), "", Use("lookup"), Use("lookup")])
    step = ask(claude)
    ask(claude, user("Hi"), *after(step))
    returned = model.requests[1].messages[1]["content"]
    assert [b["type"] for b in returned] == ["thinking", "redacted_thinking", *["tool_use"] * 2]
    assert model.requests[1].results == [("lookup", "found", False)] * 2


def test_a_paused_search_resumes_with_its_blocks_and_citations(model, claude):
    search = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "q"}}
    found = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": []}
    citation = {"type": "web_search_result_location", "url": "https://example.com"}
    items = [Block(search), Block(found), Say("One.", [citation]), "\n\n", "Two."]
    model.script(Turn(items, stop_reason="pause_turn"), "Done.")
    seen = []
    step = ask(claude, on_event=seen.append)
    cited = text("One.\n\n") | {"citations": [citation]}
    assert step.content[1:] == [search, found, cited, text("Two.")]
    assert step.calls == ()
    assert {type(event) for event in seen} == {TextArrived}
    assert ask(claude, user("Hi"), assistant(*step.content)).text == "Done."


def test_tools_can_be_withheld_without_breaking_signatures(model, claude):
    model.respond = lambda _: ["Here.", Use("lookup")]
    last = ask(claude, user("Hi"), *after(ask(claude)), use_tools=False)
    assert (last.calls, model.requests[1].tools) == ((), ["lookup"])


def test_only_the_options_in_use_are_sent(model, claude):
    ask(claude, system="", tools=[], use_tools=False)
    ask(claude, effort="low")
    assert model.requests[0].body.keys() == {"model", "max_tokens", "stream", "messages"}
    assert model.requests[1].body["output_config"] == {"effort": "low"}


def test_half_an_emoji_does_not_lose_the_request(model, claude):
    ask(claude, user("cut \ud83d, whole 😀"))
    assert model.requests[0].latest == "cut ?, whole 😀"


def test_one_connection_serves_successive_calls_across_a_key_rotation(model, claude):
    ask(claude)
    model.api_key = "sk-ant-rotated"
    ask(claude)
    assert (len(model.requests), model.connections) == (2, 1)


def test_threads_can_call_at_the_same_time(model, claude):
    together = threading.Barrier(3, timeout=30)
    model.respond = lambda request: [Pause(together.wait), request.latest]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda word: ask(claude, user(word)).text, "abc")) == ["a", "b", "c"]

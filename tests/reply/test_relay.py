import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from deskmate.core.reply.relay import Relay, eligible
from deskmate.core.reply.tags import Tag, take_tag
from deskmate.core.spend import Usage
from deskmate.core.steps import ArgumentsArrived, Call, CallStarted, Step, TextArrived

DECLARE = CallStarted("c1", "stream_answer")
SEARCH = Call("c2", "search", {})


def declaration(text=None):
    return Call("c1", "stream_answer", {} if text is None else {"text": text})


def step(*calls, text="", stop_reason=None):
    content = [{"type": "text", "text": text}] if text else []
    return Step(content, calls, stop_reason or ("tool_use" if calls else "end_turn"), Usage())


def fed(*events, eligible=True):
    relay = Relay(eligible)
    for event in events:
        relay.feed(event)
    return relay


def unfinished(text):
    return ArgumentsArrived(json.dumps({"text": text})[:-2])


def each_shown(answer, sizes):
    """Relay the answer in fragments of these sizes, and return all that showed on the way."""
    relay, source, shown = fed(DECLARE), json.dumps({"text": answer}), []
    while source:
        for size in sizes:
            if relay.feed(ArgumentsArrived(source[:size])):
                shown.append(relay.shown)
            source = source[size:]
    relay.end_step(step(declaration(answer)))
    return relay, shown


@pytest.mark.parametrize(
    ("arrived", "shown"),
    [
        ("See [the doc", "See "),
        ("See [the doc]", "See "),
        ("See [the doc](https://example.com/a_(b)", "See "),
        ("See [the doc](https://example.com) now", "See [the doc](https://example.com) now"),
        ("Item [1] is", "Item [1] is"),
        ("It is **very", "It is "),
        ("It is **very** go", "It is **very** go"),
        ("It is *", "It is "),
        ("A **bold [link", "A "),
        ("Run `", "Run "),
        ("Run `ls -", "Run "),
        ("Run `ls`", "Run "),
        ("Run `a[**<` now", "Run `a[**<` now"),
        ("Ask <@U1", "Ask "),
        ("If a < b then", "If a < b then"),
        ("| a | b |\n|---|---|\n| 1 | 2", "| a | b |\n|---|---|\n"),
        ("a | b\n--|--\n1 | 2", "a | b\n--|--\n"),
        ("```py\nx = a[**\ny =", "```py\nx = a[**\n"),
        ("An odd ** here\n\nNext", "An odd ** here\n\nNext"),
    ],
)
def test_only_complete_markdown_is_shown(arrived, shown):
    assert fed(DECLARE, unfinished(arrived)).shown == shown


def test_a_lone_declaration_is_the_finished_answer():
    answer = 'Ship it 🚀 "today"\\\n中文.'
    relay, shown = each_shown(answer, [1])
    assert (relay.answer, shown[-1], relay.streaming) == (answer, answer, True)


def test_with_no_text_the_next_step_is_streamed():
    relay = fed(DECLARE, ArgumentsArrived("{}"))
    relay.end_step(step(declaration()))
    assert relay.answer is None
    assert relay.feed(TextArrived("Hello there"))
    relay.end_step(step(text="Hello there."))
    assert (relay.shown, relay.answer) == ("Hello there", "Hello there.")


def test_a_call_after_an_empty_declaration_denies_it():
    relay = fed(DECLARE)
    relay.end_step(step(declaration()))
    relay.feed(CallStarted("c2", "search"))
    assert not relay.feed(TextArrived("Hello"))


def test_a_declaration_may_follow_an_earlier_step_of_tools():
    relay = fed(TextArrived("Let me look."), CallStarted("c2", "search"))
    relay.end_step(step(SEARCH, text="Let me look."))
    relay.feed(DECLARE)
    assert relay.feed(unfinished("Found it"))


@pytest.mark.parametrize(
    ("events", "ending", "answer"),
    [
        ([DECLARE, CallStarted("c2", "search")], step(declaration("Hi"), SEARCH), None),
        ([CallStarted("c2", "search"), DECLARE], step(SEARCH, declaration("Hi")), None),
        ([DECLARE, DECLARE], step(declaration("Ho"), declaration("Hi")), "Hi"),
        ([TextArrived("Well,"), DECLARE], step(declaration("Hi"), text="Well,"), "Hi"),
        ([DECLARE, TextArrived("Also")], step(declaration("Hi"), text="Also"), "Hi"),
        ([DECLARE, ArgumentsArrived(r'{"text": "\q')], step(Call("c1", DECLARE.name, None)), None),
    ],
    ids=["then a call", "after a call", "repeated", "late", "then text", "bad escape"],
)
def test_a_denied_declaration_shows_nothing_more(events, ending, answer):
    relay = fed(*events, unfinished("Hi"))
    relay.end_step(ending)
    assert (relay.shown, relay.streaming, relay.answer) == ("", False, answer)


@pytest.mark.parametrize("stop_reason", ["max_tokens", "refusal", "schema_enforcement_failed", ""])
def test_an_answer_cut_short_is_never_finished(stop_reason):
    relay = fed(DECLARE, unfinished("Half of"))
    relay.end_step(Step([], (declaration("Half of"),), stop_reason, Usage()))
    assert (relay.answer, relay.streaming) == (None, False)


def test_a_reset_stops_the_relay():
    relay = fed(DECLARE, unfinished("First"))
    relay.deny()
    assert not relay.feed(ArgumentsArrived(" try"))


def test_an_ineligible_turn_still_gets_its_whole_answer():
    relay = fed(DECLARE, unfinished("Hi"), eligible=False)
    relay.end_step(step(declaration("Hi")))
    assert (relay.shown, relay.answer) == ("", "Hi")


FACTS = {
    "switched_on": True,
    "memory_selected": False,
    "has_connections": False,
    "has_repositories": False,
    "turn_id": "t1",
}


@pytest.mark.parametrize("fact", FACTS)
def test_eligibility_fails_closed(fact):
    assert eligible(**FACTS)
    assert not eligible(**FACTS | {fact: not FACTS[fact]})
    assert not eligible(**FACTS | {fact: None})


@pytest.mark.parametrize(
    ("written", "text", "tag"),
    [
        ("[[reply_to_current]] Yes", "Yes", Tag()),
        ("Yes [[ reply_to: 17.5 ]]", "Yes ", Tag("17.5")),
        ("Use `[[reply_to_current]]`", "Use `[[reply_to_current]]`", None),
        ("```\n[[reply_to:1]]\n```", "```\n[[reply_to:1]]\n```", None),
    ],
)
def test_tags_outside_code_are_taken_out(written, text, tag):
    assert take_tag(written) == (text, tag)


def test_an_opening_tag_is_known_when_the_first_text_shows():
    relay = fed(DECLARE, unfinished("[[reply_to:17.5]]\nY"))
    assert (relay.shown, relay.tag) == ("Y", Tag("17.5"))


def answers(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=40).map("".join)


SIZES = st.lists(st.integers(1, 12), min_size=1, max_size=6)
SOUP = answers(
    *'`*[]()<>|\\\n\r\t -~#é😀"',
    *("**", "\n\n", "```", "~~~", "word ", "- ", "1. ", "|---|", "    ", "[[reply_to_current]]"),
)
WELL_FORMED = answers(
    *("word ", "中文😀 ", "**bold text** ", "`a[**<` ", "[a **b** c](https://e.com/(1)) ", "\n\n"),
    *("<https://e.com> ", "[[reply_to:1.2]] ", "\n\n```\nx = [**`<\n\n```\n\n", "\n- item "),
    "\n\n| a | b |\n|---|---|\n| **1** | end |\n\n",
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(SOUP, SIZES)
def test_what_was_shown_is_a_prefix_of_any_answer(answer, sizes):
    relay, shown = each_shown(answer, sizes)
    assert all((relay.answer or "").startswith(text) for text in shown)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(WELL_FORMED, SIZES)
def test_what_was_shown_never_ends_in_open_markup(answer, sizes):
    parser = MarkdownIt().enable("table")
    relay, shown = each_shown(answer, sizes)
    for text in shown:
        assert relay.answer.startswith(text)
        inline = (child for token in parser.parse(text) for child in token.children or ())
        literal = "".join(child.content for child in inline if child.type == "text")
        assert not set(literal) & set("*[]`<")
        assert not text.rpartition("\n")[2].startswith("|")

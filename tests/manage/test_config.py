import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deskmate.manage.config import MOST_BYTES, ConfigError, load, parse

AGENT = "agents:\n  - handle: support\n"


def problems(text):
    with pytest.raises(ConfigError) as raised:
        parse(text, "team.yaml")
    return str(raised.value).splitlines()


def test_every_problem_is_listed_with_its_place_and_cause():
    text = (
        "settings:\n  histroy_limit: 5\n  max_files: 21\n  max_files: 2\n"
        "agents:\n  - handle: support\n    effort: huge\n  - handle: Support\n  - name: Nobody\n"
    )
    assert problems(text) == [
        'team.yaml:2:3: settings.histroy_limit: Unknown key. Did you mean "history_limit"?',
        "team.yaml:4:3: settings.max_files: This key is already given on line 3.",
        "team.yaml:7:5: agents[0].effort: Expected 'low', 'medium', 'high', 'xhigh' or 'max'.",
        "team.yaml:8:5: agents[1].handle: This handle is already used on line 6.",
        "team.yaml:9:5: agents[2].handle: This key is required.",
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ("# only a comment\n", 1, "empty"),
        ("- handle: support\n", 1, "keys and values"),
        ("agent: []\n", 1, 'Did you mean "agents"'),
        ("history_limit: 5\n", 1, "Put it under settings"),
        ("agents: {handle: support}\n", 1, "Expected a list"),
        ("settings: {history_limit: 201}\n", 1, "at most 200"),
        ("settings: {max_files: 0}\n", 1, "at least 1"),
        ("settings: {history_limit: true}\n", 1, "whole number"),
        ("settings: {reactions_wake: maybe}\n", 1, "true or false"),
        ("chat_types: {dm: {}}\n", 1, "'direct', 'group' or 'channel'"),
        ("channels: {ops: {}}\n", 1, '"#name"'),
        ("agents:\n\t- handle: support\n", 2, "spaces, not tabs"),
        ("agents:\n  - handle: @support\n", 2, "cannot start with @"),
        ("agents:\n  - handle: help desk\n", 2, "A handle is"),
        ("agents:\n  - handle: Deskmate\n", 2, "reserved"),
        (AGENT + "    channels: #ops\n", 3, "in quotes"),
        (AGENT + "    channels:\n      - #ops\n", 4, "in quotes"),
        (AGENT + "    channels: [C1, #ops]\n", 3, "in quotes"),
        (AGENT + "    channels: [C1, #ops]\n    name: Support\n", 3, "in quotes"),
        (AGENT + "    channels: [C1, #ops\n      ]\n", 3, "in quotes"),
        (AGENT + "    channels:\n", 3, "No value"),
        (AGENT + "    channels: [U0INES]\n", 3, "channel id"),
        (AGENT + "    instructions: Send people to #ops for outages.\n", 3, "as a comment"),
        (AGENT + "    instructions: Rule one: be kind\n", 3, "in quotes"),
        (AGENT + "    instructions: !include rules.md\n", 3, "tags"),
        (AGENT + "    instructions: " + "x" * 40_001, 3, "40,000 characters"),
        (AGENT + '    name: "two\\nlines"\n', 3, "one line"),
        (AGENT + "    name: bell\x07\n", 3, "U+0007"),
        (AGENT + "    avatar: cat.png\n", 3, "URL"),
        (AGENT + "    creator: ines\n", 3, "member id"),
        ("channels:\n  C1: {}\n  #ops: {wake: participants}\n", 3, "in quotes"),
        ("agents: []\n---\nagents: []\n", 2, "single document"),
        ("agents: &a [*a]\n", 1, "nested"),
        ("agents: " + "[" * 100_000, 1, "nest"),
        ("#" * (MOST_BYTES + 1), 1, "4 MiB"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_mistake_is_named_where_it_was_made(text, line, cause):
    [problem] = problems(text)
    assert problem.startswith(f"team.yaml:{line}:")
    assert cause in problem


@pytest.mark.parametrize("shape", ["[{}]", "{{<<: [{}]}}"])
def test_aliases_cannot_multiply_a_small_file(shape):
    levels = [f"l{n}: &l{n} " + shape.format(", ".join([f"*l{n - 1}"] * 9)) for n in range(1, 12)]
    [problem] = problems("\n".join(["l0: &l0 {a: b}", *levels]))
    assert "more than 200,000 values" in problem


def test_words_that_yaml_would_convert_mean_what_they_say():
    file = parse("settings: {reply_to: off}\nagents: [{handle: 007, name: No}]", "f").file
    assert file.settings.reply_to == "off"
    assert (file.agents[0].handle, file.agents[0].name) == ("007", "No")


def test_off_survives_a_tool_that_rewrote_it_as_false():
    assert parse('{"settings": {"reply_to": false}}', "f").file.settings.reply_to == "off"


def test_anchors_and_merges_share_keys_between_agents():
    text = "agents:\n  - &base {handle: a, effort: low}\n  - {<<: *base, handle: b}\n"
    assert [(a.handle, a.effort) for a in parse(text, "f").file.agents] == [
        ("a", "low"),
        ("b", "low"),
    ]


def test_ordinary_comments_are_left_alone():
    text = (
        "channels:\n  # ops: later\n  C1:\n    #wake: participants\n    max_files: 2 #few\n"
        f"{AGENT}    name: Support # for now\n    channels:\n      - C1 #billing\n"
    )
    [agent] = parse(text, "f").file.agents
    assert (agent.name, agent.channels) == ("Support", ["C1"])


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = AGENT + "    instructions: |\n      Olá\n      again\n"
    path = tmp_path / "team.yaml"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load(path).file == parse(text, "f").file


def test_a_file_in_another_encoding_is_refused_at_the_line(tmp_path):
    path = tmp_path / "team.yaml"
    path.write_text(AGENT + "    name: Olá\n", encoding="cp1252")
    with pytest.raises(ConfigError, match=":3:1: file: Not UTF-8"):
        load(path)


def test_a_byte_order_mark_does_not_move_the_line_of_a_bad_byte(tmp_path):
    path = tmp_path / "team.yaml"
    path.write_bytes(AGENT.encode("utf-8-sig") + "# é\n".encode("cp1252"))
    with pytest.raises(ConfigError, match=":3:1: file: Not UTF-8"):
        load(path)


PIECES = [
    *("agents:", "settings:", "channels:", "handle:", "name:", "reply_to:", "C1:", "<<:", "null"),
    *("\n", "\n  ", "\r", "\t", " ", "- ", "? ", "[", "]", "{", "}", ",", '"', "|", "#a", "@"),
    *("&a ", "*a", "!", "!!null ", "!!set ", "---", "é", "\ufeff", "\x00", "x"),
]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_either_read_or_refused_with_a_place(text):
    try:
        parse(text, "f")
    except ConfigError as error:
        said = str(error)
    else:
        return
    assert re.match(r"f:\d+:\d+: .+: \S", said)

"""A request as the Messages API takes it, with its four cache breakpoints.

The cache is only searched for 20 blocks behind a breakpoint, and one step with many calls is
longer than that. So the places where earlier requests ended are marked as well as the end:

1. the system prompt, which an Agent's threads share;
2. the last answered message that holds no tool result. Thinking is dropped between turns, so
   this is as far as the previous turn's cache still matches;
3. the last answered message, where the previous step ended;
4. the end, for the next request to find.
"""

import json
from collections.abc import Sequence
from itertools import pairwise

from deskmate.core.json_types import Json
from deskmate.model.request import Request

_MAX_TOKENS = 64_000  # thinking counts toward it, and every listed model allows this many
_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
_UNMARKABLE = ("thinking", "redacted_thinking")


def encode(request: Request) -> bytes:
    body: Json = {
        "model": request.model,
        "max_tokens": _MAX_TOKENS,
        "stream": True,
        "messages": _with_breakpoints(request.messages),
    }
    if request.system.strip():
        body["system"] = [{"type": "text", "text": request.system} | _BREAKPOINT]
    if request.effort:
        body["output_config"] = {"effort": request.effort}
    if request.tools:
        body["tools"] = list(request.tools)
        if not request.use_tools:
            body["tool_choice"] = {"type": "none"}
    # Half an emoji anywhere in the history would have the API refuse the whole request.
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _with_breakpoints(messages: Sequence[Json]) -> list[Json]:
    answered = [
        index
        for index, (message, following) in enumerate(pairwise(messages))
        if message["role"] == "user" and following["role"] == "assistant"
    ]
    openings = [
        index
        for index in answered
        if all(block["type"] != "tool_result" for block in messages[index]["content"])
    ]
    ends = {*openings[-1:], *answered[-1:], len(messages) - 1}
    return [_marked(message) if i in ends else message for i, message in enumerate(messages)]


def _marked(message: Json) -> Json:
    blocks = list(message["content"])
    for index in reversed(range(len(blocks))):
        if blocks[index]["type"] not in _UNMARKABLE:
            blocks[index] = blocks[index] | _BREAKPOINT
            break
    return message | {"content": blocks}

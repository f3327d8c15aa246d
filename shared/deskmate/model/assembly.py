"""Builds a step from the API's raw stream events, in time linear in their size."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import msgspec

from deskmate.core.json_types import Json
from deskmate.core.spend import Usage
from deskmate.core.steps import ArgumentsArrived, Call, CallStarted, Step, StepEvent, TextArrived

_CHARACTERS_PER_TOKEN = 4


@dataclass
class _Block:
    fields: Json
    fragments: list[str] = field(default_factory=list)
    closed: bool = False

    @property
    def is_call(self) -> bool:
        return bool(self.fields["type"] == "tool_use")

    def arguments(self) -> Json | None:
        written = "".join(self.fragments)
        if not written:
            return dict(self.fields["input"]) if self.closed else None
        try:
            # Unlike `json`, this refuses NaN and lone surrogates, which could not be sent back.
            return msgspec.json.decode(written, type=Json)
        except (msgspec.DecodeError, RecursionError):
            return None


class Assembly:
    def __init__(self) -> None:
        self._blocks: dict[int, _Block] = {}
        self._usage: dict[str, int] = {}
        self._stop_reason: str | None = None
        self._stopped = False

    def feed(self, event: Json) -> Iterator[StepEvent]:
        """Take in one event. Kinds that the API may add later are passed over."""
        match event["type"]:
            case "message_start":
                self._count(event["message"]["usage"])
            case "content_block_start":
                block = self._blocks[event["index"]] = _Block(event["content_block"])
                yield from _begin(block)
            case "content_block_delta":
                yield from _extend(self._blocks[event["index"]], event["delta"])
            case "content_block_stop":
                self._blocks[event["index"]].closed = True
            case "message_delta":
                self._stop_reason = event["delta"].get("stop_reason") or self._stop_reason
                self._count(event.get("usage", {}))
            case "message_stop":
                self._stopped = True

    def step(self) -> Step | None:
        """The finished step, or None if the stream never reached its end."""
        if not self._stopped or self._stop_reason is None:
            return None
        content: list[Json] = []
        calls = []
        for block in self._blocks.values():
            fields = block.fields
            if "input" in fields:
                arguments = block.arguments()
                fields = fields | {"input": arguments or {}}
                if block.is_call:
                    calls.append(Call(fields["id"], fields["name"], arguments))
            elif (kind := fields["type"]) in ("text", "thinking"):
                fields = fields | {kind: fields[kind] + "".join(block.fragments)}
            _keep(fields, content)
        return Step(content, tuple(calls), self._stop_reason, self._reported())

    def usage_so_far(self) -> Usage:
        """The API counts output only at the end, so until then it is judged by its length."""
        written = sum(len(each) for block in self._blocks.values() for each in block.fragments)
        reported = self._reported()
        return replace(reported, output=max(reported.output, written // _CHARACTERS_PER_TOKEN))

    def _reported(self) -> Usage:
        return Usage(
            input=self._usage.get("input_tokens", 0),
            output=self._usage.get("output_tokens", 0),
            cache_read=self._usage.get("cache_read_input_tokens", 0),
            cache_write=self._usage.get("cache_creation_input_tokens", 0),
        )

    def _count(self, usage: Json) -> None:
        # Counts are running totals, and a null one has not changed.
        self._usage |= {name: count for name, count in usage.items() if isinstance(count, int)}


def _begin(block: _Block) -> Iterator[StepEvent]:
    if block.is_call:
        yield CallStarted(block.fields["id"], block.fields["name"])
    elif block.fields["type"] == "text" and block.fields["text"]:
        yield TextArrived(block.fields["text"])


def _extend(block: _Block, delta: Json) -> Iterator[StepEvent]:
    match delta["type"]:
        case "text_delta" if delta["text"]:
            block.fragments.append(delta["text"])
            yield TextArrived(delta["text"])
        case "input_json_delta" if delta["partial_json"]:
            block.fragments.append(delta["partial_json"])
            if block.is_call:
                yield ArgumentsArrived(delta["partial_json"])
        case "thinking_delta":
            block.fragments.append(delta["thinking"])
        case "signature_delta":
            block.fields["signature"] = delta["signature"]
        case "citations_delta":
            block.fields["citations"] = block.fields.get("citations") or []
            block.fields["citations"].append(delta["citation"])


def _keep(block: Json, content: list[Json]) -> None:
    """Add a block, unless the API would refuse it back: blank text, or unsigned thinking."""
    if block["type"] == "text" and not block["text"].strip():
        # The gap between two cited passages comes as a block of its own, and is part of the text.
        if content and content[-1]["type"] == "text":
            content[-1]["text"] += block["text"]
    elif block["type"] != "thinking" or block.get("signature"):
        content.append(block)

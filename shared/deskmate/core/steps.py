"""One call to the model: what arrives while it runs, and what it comes to."""

from dataclasses import dataclass

from deskmate.core.json_types import Json
from deskmate.core.spend import Usage


@dataclass(frozen=True)
class TextArrived:
    text: str


@dataclass(frozen=True)
class CallStarted:
    id: str
    name: str


@dataclass(frozen=True)
class ArgumentsArrived:
    """More of the JSON of the call that started last. It may end anywhere."""

    fragment: str


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Json | None
    """None when what the model wrote is not a JSON object."""


@dataclass(frozen=True)
class Abandoned:
    """The response will never be whole, but what came of it is still paid for."""

    usage: Usage


StepEvent = TextArrived | CallStarted | ArgumentsArrived | Abandoned


@dataclass(frozen=True)
class Step:
    content: list[Json]
    """The assistant's blocks, thinking included, exactly as they must be sent back."""
    calls: tuple[Call, ...]
    stop_reason: str
    usage: Usage

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")

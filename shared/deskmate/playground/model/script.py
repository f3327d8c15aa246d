"""What the stand-in can be told to answer."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Union

from deskmate.playground.model.received import Json, Received


@dataclass(frozen=True)
class Say:
    text: str
    citations: Sequence[Json] = ()


@dataclass(frozen=True)
class Use:
    """A tool call. A string is sent as the arguments unchanged, valid JSON or not."""

    name: str
    arguments: Json | str = ""


@dataclass(frozen=True)
class Block:
    """Any other content block, such as a server tool's call or its result."""

    fields: Json


@dataclass(frozen=True)
class Pause:
    """Falls silent for some seconds, until an event is set, or while a function runs."""

    until: float | threading.Event | Callable[[], object]


Item = str | Say | Use | Block | Pause


@dataclass(frozen=True)
class Turn:
    items: Item | Sequence[Item] = ()
    stop_reason: str | None = None
    """By default `tool_use` if there is a call, and `end_turn` if not."""
    ending: Literal["clean", "cut", "closed", "overloaded"] = "clean"
    """Short of a clean end, the connection drops, the body just ends, or an error event comes."""


@dataclass(frozen=True)
class Fail:
    """An HTTP error. With `retry`, the SDK is told to ask again, which takes the next response."""

    status: int
    error_code: str | None = None
    retry: bool = False
    retry_after: float = 0.001
    message: str = "The stand-in model was told to fail."


Response = Union[Item, Sequence[Item], Turn, Fail, Callable[[Received], "Response"]]  # noqa: UP007 - recursive

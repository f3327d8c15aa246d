"""What is asked of the model and how asking can end badly, importable without the SDK."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from deskmate.core.json_types import Json


@dataclass(frozen=True)
class Request:
    model: str
    effort: str | None
    system: str
    tools: Sequence[Json]
    messages: Sequence[Json]
    """Each message's content is a list of blocks."""
    use_tools: bool = True
    """False forbids calls yet keeps the tools listed, since thinking is signed against them."""


class ModelCause(StrEnum):
    OVERLOADED = auto()
    RATE_LIMITED = auto()
    SPEND_LIMIT = auto()
    CREDENTIALS = auto()
    UNKNOWN_MODEL = auto()
    TOO_LARGE = auto()
    REJECTED = auto()
    UNREACHABLE = auto()
    CUT_OFF = auto()


class ModelError(Exception):
    """A failed call. It holds only the cause, because the provider's words can quote a message."""

    def __init__(self, cause: ModelCause) -> None:
        super().__init__(cause)
        self.cause = cause


class Interrupted(Exception):  # noqa: N818 - the caller asked for it, so it is no error
    """The call was abandoned at the caller's wish."""

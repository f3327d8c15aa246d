"""An Agent's own context in one conversation: what is kept, and when it can be resumed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from deskmate.core.json_types import Json
from deskmate.core.messages import order

RETENTION_SECONDS = 7 * 24 * 3600
MOST_CHARACTERS = 400_000
_MOST_STORED_CHARACTERS = 4 * MOST_CHARACTERS
_MOST_TURNS = 300
_DROPPED_RESULT = "This result was dropped to save space. Call the tool again if you need it."


@dataclass(frozen=True)
class Chain:
    """An unbroken run of stored turns."""

    began: float
    latest: float
    """When its newest turn started."""
    turns: int
    characters: int
    model: str
    read_through: str | None
    """Slack's messages up to here are in it."""
    seen: tuple[str, ...] = ()
    """Later messages that are in it too, such as the Agent's own replies."""
    reset_at: str | None = None
    """The reset that it began after."""
    exposed: bool = False
    """Whether it holds tool results, or text from outside the workspace's members."""

    def can_resume(self, model: str, edited_at: float, now: float) -> bool:
        return (
            self.model == model
            and edited_at < self.latest
            and now < self.began + RETENTION_SECONDS
            and self.turns < _MOST_TURNS
            and self.characters < _MOST_STORED_CHARACTERS
        )


def unread(seen: Sequence[str], read_through: str | None) -> tuple[str, ...]:
    """The part of `seen` that the next read of Slack will still return."""
    return tuple(ts for ts in seen if read_through is None or order(ts) > order(read_through))


def storable(messages: Sequence[Json]) -> list[Json]:
    """A turn without its thinking, whose signatures hold only within that turn."""
    kept = (
        {**message, "content": [b for b in message["content"] if "thinking" not in b["type"]]}
        for message in messages
    )
    return [message for message in kept if message["content"]]


def size(messages: Sequence[Json]) -> int:
    return len(json.dumps(messages, ensure_ascii=False))


def within_bound(messages: list[Json], characters: int) -> list[Json] | None:
    """Drop the oldest tool results until the context fits. None if it still does not."""
    excess = characters - MOST_CHARACTERS
    if excess <= 0:
        return messages
    bounded = []
    for message in messages:
        content = []
        for block in message["content"]:
            if excess > 0 and block["type"] == "tool_result":
                shorter = {**block, "content": _DROPPED_RESULT}
                excess -= size([block]) - size([shorter])
                content.append(shorter)
            else:
                content.append(block)
        bounded.append({**message, "content": content})
    return bounded if excess <= 0 else None

"""An Agent's memories, as one full member may see and change them. No role sees more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from deskmate.core.access import Channel
from deskmate.core.memory import Memory, is_public
from deskmate.core.messages import Place
from deskmate.manage.errors import ManageError
from deskmate.manage.lookups import those_passing
from deskmate.store import memories

_GONE = "There is no such memory. It may have been forgotten."


@dataclass(frozen=True)
class Viewer:
    person: str
    is_member: Callable[[str], bool]
    """Whether they are in a channel or group DM. False if Slack cannot say."""
    channel: Callable[[str], Channel | None]
    """A channel as it is now. None if Slack cannot say."""


def visible_to(agent_id: str, viewer: Viewer) -> list[Memory]:
    """Newest first."""
    return sorted(_seen(viewer, memories.load_all(agent_id)), key=lambda memory: -memory.at)


def forget(agent_id: str, memory_id: str, viewer: Viewer) -> Memory:
    memory = memories.load(agent_id, memory_id)
    if memory is None or not _seen(viewer, [memory]):
        raise ManageError(_GONE)
    memories.forget(agent_id, memory)
    return memory


def share(agent_id: str, memory_id: str, person: str) -> None:
    """Let the Agent use it across the workspace."""
    memory = memories.load(agent_id, memory_id)
    if memory and memory.author != person:
        raise ManageError("Only the person it was saved for can share a memory.")
    if memory is None or not memories.share(agent_id, memory):
        raise ManageError(_GONE)


def _seen(viewer: Viewer, among: Sequence[Memory]) -> list[Memory]:
    places = (m.place for m in among if not m.shared and m.place.chat_type != "direct")
    readable = those_passing(partial(_can_read, viewer), places)

    def is_own(memory: Memory) -> bool:
        return memory.place.chat_type == "direct" and memory.author == viewer.person

    return [m for m in among if m.shared or m.place in readable or is_own(m)]


def _can_read(viewer: Viewer, place: Place) -> bool:
    is_open = place.chat_type != "group" and is_public(viewer.channel(place.channel))
    return is_open or viewer.is_member(place.channel)

"""An Agent's memories, as one full member may see and change them. No role sees more."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

from deskmate.core.access import Channel
from deskmate.core.memory import Memory, is_public
from deskmate.manage.errors import ManageError
from deskmate.store import memories

_LOOKUPS_AT_ONCE = 16
_GONE = "There is no such memory. It may have been forgotten."


@dataclass(frozen=True)
class Viewer:
    person: str
    is_member: Callable[[str], bool]
    """Whether they are in a channel or group DM. False if Slack cannot say."""
    channel: Callable[[str], Channel | None]
    """A channel as it is now. None if Slack cannot say."""


def visible_to(agent_id: str, viewer: Viewer) -> list[Memory]:
    """Newest first. Slack is asked about each place once, and about them side by side."""
    asking_once = Viewer(viewer.person, cache(viewer.is_member), cache(viewer.channel))
    sees, every = partial(_sees, asking_once), memories.load_all(agent_id)
    with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as pool:
        pool.map(sees, {memory.place: memory for memory in every if not memory.shared}.values())
    return sorted(filter(sees, every), key=lambda memory: -memory.at)


def forget(agent_id: str, memory_id: str, viewer: Viewer) -> Memory:
    memory = memories.load(agent_id, memory_id)
    if memory is None or not _sees(viewer, memory):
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


def _sees(viewer: Viewer, memory: Memory) -> bool:
    if memory.shared:
        return True
    if memory.place.chat_type == "direct":
        return memory.author == viewer.person
    source = memory.place.channel
    return (not memory.from_dm and is_public(viewer.channel(source))) or viewer.is_member(source)

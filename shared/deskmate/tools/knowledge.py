"""What an Agent knows on one turn: its skills, its documents and the memories it may use there."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from deskmate.core.library import Shelf
from deskmate.core.memory import Memory
from deskmate.store import library, memories
from deskmate.store.table import Found, Key
from deskmate.tools import documents, memory, skills
from deskmate.tools.recall import Recall
from deskmate.tools.situation import Situation
from deskmate.tools.tool import Tool

_COPIES_KEPT = 32


@dataclass(frozen=True)
class Offer:
    tools: list[Tool]
    system: str
    """For the end of the system prompt, which is never stored. It may be empty."""
    memory_selected: bool


def keys(agent_id: str) -> list[Key[Any]]:
    """All that an offer reads, unless the Agent's memories have changed."""
    return [library.catalogue_key(agent_id), memories.stamp_key(agent_id)]


class Knowledge:
    """Kept for the life of the process. Safe to share between threads."""

    def __init__(self) -> None:
        self._recall = Recall()
        self._copy = lru_cache(_COPIES_KEPT)(lambda agent_id, _stamp: memories.load_all(agent_id))

    def offer(self, situation: Situation, asked: str, found: Found) -> Offer:
        agent_id = situation.agent.id
        found.add(keys(agent_id))
        tools = memory.MemoryTools(
            situation, self._recall, lambda: self._memories(Found(), agent_id)
        ).tools()
        sections = []
        if listed := library.entries(found, agent_id, Shelf.SKILLS):
            tools.append(skills.tool(agent_id, listed))
            sections.append(skills.section(listed))
        if listed := library.entries(found, agent_id, Shelf.DOCUMENTS):
            tools += documents.DocumentTools(agent_id, listed, situation.draft).tools()
            sections.append(documents.section(listed))
        chosen, left_out = self._recall.select(situation, self._memories(found, agent_id), asked)
        if chosen:
            sections.append(memory.section(chosen, left_out))
        return Offer(tools, "\n\n".join(sections), memory_selected=bool(chosen))

    def _memories(self, found: Found, agent_id: str) -> Sequence[Memory]:
        stamp = memories.stamp(found, agent_id)
        return self._copy(agent_id, stamp) if stamp else ()

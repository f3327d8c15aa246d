"""Agents with their grants. Kept until the table is deleted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pynamodb.attributes import NumberAttribute

from deskmate.core.agents import SYSTEM_AGENT, Agent
from deskmate.store import table
from deskmate.store.codec import Document
from deskmate.store.table import Found, Item, Key

_PARTITION = "agents"


class AgentItem(Item, discriminator="agent"):
    agent = Document(Agent)
    revision = NumberAttribute()


def key(agent_id: str) -> Key[AgentItem]:
    return Key(AgentItem, _PARTITION, agent_id)


def among(found: Found, agent_id: str) -> Agent | None:
    if agent_id == SYSTEM_AGENT.id:
        return SYSTEM_AGENT
    item = found.get(key(agent_id))
    return item.agent if item else None


def load(agent_id: str) -> Agent | None:
    return among(Found(), agent_id)


def load_each(agent_ids: Sequence[str], at_once: int = 100) -> Iterator[Agent]:
    """In that order, and read only as far as they are asked for."""
    for start in range(0, len(agent_ids), at_once):
        batch = agent_ids[start : start + at_once]
        found = Found(map(key, batch))
        yield from (agent for each in batch if (agent := among(found, each)))


def load_all() -> list[Agent]:
    """Every Agent but the system Agent."""
    return [item.agent for item in table.query(AgentItem, _PARTITION)]


def save(agent: Agent) -> Agent | None:
    """Store the revision after `agent.revision` (0 for a new Agent). None if that one is stale."""
    saved = replace(agent, revision=agent.revision + 1)
    current = AgentItem.revision == agent.revision if agent.revision else Item.pk.does_not_exist()
    own_retry = AgentItem.agent == saved
    item = key(agent.id).new(agent=saved, revision=saved.revision)
    return saved if table.put(item, current | own_retry) else None

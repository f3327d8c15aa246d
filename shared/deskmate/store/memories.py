"""Each Agent's memories. Kept until they are forgotten.

Every change also replaces the Agent's stamp, in one transaction. So one small read tells a
process whether its copy is current, and no crash can leave a forgotten memory in use.
"""

import uuid
from collections.abc import Callable
from dataclasses import replace

from pynamodb.attributes import UnicodeAttribute
from pynamodb.transactions import TransactWrite

from deskmate.core.json_types import Json
from deskmate.core.memory import Memory
from deskmate.store import table
from deskmate.store.codec import Document
from deskmate.store.table import Found, Item, Key
from deskmate.store.transactions import together


class MemoryItem(Item, discriminator="memory"):
    memory = Document(Memory)


class StampItem(Item, discriminator="memory_stamp"):
    stamp = UnicodeAttribute()


def stamp_key(agent_id: str) -> Key[StampItem]:
    return Key(StampItem, f"knowledge#{agent_id}", "stamp")


def stamp(found: Found, agent_id: str) -> str | None:
    """None if the Agent has never remembered anything."""
    item = found.get(stamp_key(agent_id))
    return item.stamp if item else None


def load(agent_id: str, memory_id: str) -> Memory | None:
    item = table.get(key(agent_id, memory_id))
    return item.memory if item else None


def load_all(agent_id: str) -> list[Memory]:
    # Parsing every attribute and building a model from them would more than double the time.
    wanted = ["format", "memory"]
    items = MemoryItem.query(_partition(agent_id), consistent_read=True, attributes_to_get=wanted)
    return [_memory_in(row) for page in items.page_iter for row in page["Items"]]


def add(agent_id: str, memory: Memory) -> None:
    """Changes nothing if it is already there."""
    item = key(agent_id, memory.id).new(memory=memory)
    _change(agent_id, lambda write: write.save(item, Item.pk.does_not_exist()))


def share(agent_id: str, memory: Memory) -> bool:
    """False if it has been forgotten meanwhile."""
    return rewrite(agent_id, replace(memory, shared=True))


def rewrite(agent_id: str, memory: Memory) -> bool:
    """Replace the one with its id. False if there is none."""
    item = key(agent_id, memory.id).new(memory=memory)
    return _change(agent_id, lambda write: write.save(item, Item.pk.exists()))


def forget(agent_id: str, memory: Memory) -> None:
    _change(agent_id, lambda write: write.delete(key(agent_id, memory.id).new()))


def _memory_in(row: Json) -> Memory:
    Item.format.deserialize(row["format"]["N"])  # refuses what a later release wrote
    return MemoryItem.memory.deserialize(row["memory"]["S"])


def _change(agent_id: str, change: Callable[[TransactWrite], None]) -> bool:
    def stamped(write: TransactWrite) -> None:
        change(write)
        write.save(stamp_key(agent_id).new(stamp=uuid.uuid4().hex))

    return together(stamped)


def key(agent_id: str, memory_id: str) -> Key[MemoryItem]:
    return Key(MemoryItem, _partition(agent_id), f"id#{memory_id}")


def _partition(agent_id: str) -> str:
    return f"memories#{agent_id}"

"""Each Agent's context in each conversation: append-only, one item per turn, kept for 7 days."""

import threading
from collections import OrderedDict

from deskmate.core.context import RETENTION_SECONDS, Chain
from deskmate.core.json_types import Json
from deskmate.store import blobs, table
from deskmate.store.blobs import Blob
from deskmate.store.codec import Document
from deskmate.store.table import Item, Key

_CACHED_CONTEXTS = 32

_Turns = dict[str, list[Json]]


class ContextItem(Item, discriminator="context"):
    messages = Document(Blob)


class Contexts:
    """Stored turns never change, so a warm worker reads only those that it has not seen."""

    def __init__(self) -> None:
        self._cache: OrderedDict[tuple[str, float], _Turns] = OrderedDict()
        self._lock = threading.Lock()

    def load(self, conversation: str, agent: str, chain: Chain) -> list[Json] | None:
        """None if any of the chain's turns is missing."""
        partition = _partition(conversation, agent)
        with self._lock:
            turns = dict(self._cache.get((partition, chain.began), {}))
        if len(turns) != chain.turns:
            newer = Item.sk.between(max(turns, default=_at(chain.began)), _at(chain.latest))
            for item in table.query(ContextItem, partition, newer):
                if (messages := blobs.unpack(item.messages, list[Json])) is not None:
                    turns[item.sk] = messages
        if len(turns) != chain.turns:
            return None
        with self._lock:
            self._cache[partition, chain.began] = turns
            self._cache.move_to_end((partition, chain.began))
            if len(self._cache) > _CACHED_CONTEXTS:
                self._cache.popitem(last=False)
        return [message for messages in turns.values() for message in messages]


def append(conversation: str, agent: str, started: float, messages: list[Json]) -> None:
    expires = int(started + RETENTION_SECONDS) + 1
    key = Key(ContextItem, _partition(conversation, agent), _at(started))
    table.put(key.new(messages=blobs.pack(messages, expires), expires=expires))


def _partition(conversation: str, agent: str) -> str:
    return f"context#{conversation}#{agent}"


def _at(time: float) -> str:
    return f"{time:018.6f}"

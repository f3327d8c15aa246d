"""Values of any size. A small one sits in the item that owns it, and a large one in chunks."""

import uuid
from dataclasses import dataclass
from typing import TypeVar

from pynamodb.attributes import BinaryAttribute

from deskmate.store import codec, table
from deskmate.store.table import Found, Item, Key

_INLINE_BYTES = 32_000
_CHUNK_BYTES = 350_000

T = TypeVar("T")


class ChunkItem(Item, discriminator="chunk"):
    data = BinaryAttribute(legacy_encoding=False)


@dataclass(frozen=True)
class Blob:
    inline: str = ""
    id: str = ""
    chunks: int = 0


def pack(value: object, expires: int) -> Blob:
    """Chunks are written before anything points at them, and never change."""
    text = codec.encode(value)
    data = text.encode()
    if len(data) <= _INLINE_BYTES:
        return Blob(inline=text)
    starts = range(0, len(data), _CHUNK_BYTES)
    blob = Blob(id=uuid.uuid4().hex, chunks=len(starts))
    for key, start in zip(_keys(blob), starts, strict=True):
        table.put(key.new(data=data[start : start + _CHUNK_BYTES], expires=expires))
    return blob


def unpack(blob: Blob | None, shape: type[T]) -> T | None:
    """None when there is no value, or its chunks have expired."""
    if blob is None:
        return None
    if blob.inline:
        return codec.decode(blob.inline, shape)
    found = Found(_keys(blob))
    chunks = [chunk.data for key in _keys(blob) if (chunk := found.get(key))]
    return codec.decode(b"".join(chunks), shape) if len(chunks) == blob.chunks else None


def _keys(blob: Blob) -> list[Key[ChunkItem]]:
    return [Key(ChunkItem, f"blob#{blob.id}", str(index)) for index in range(blob.chunks)]

"""Who changed what. Kept for 400 days. A record names fields and never holds their values."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from deskmate.core.spend import month, months_back
from deskmate.store import table
from deskmate.store.codec import Document
from deskmate.store.table import DAY, Item, Key

RETENTION_DAYS = 400

Via = Literal["slack", "admin", "cli"]


@dataclass(frozen=True)
class Record:
    at: float
    person: str | None
    """None for the CLI, whose user is known to AWS alone."""
    via: Via
    action: str
    """As in `agent.edit`."""
    agent: str | None = None
    """An Agent's id. None for a change to the workspace."""
    target: str | None = None
    """The id or name of the channel, person, connection, skill or the like that was changed."""
    fields: tuple[str, ...] = ()


class AuditItem(Item, discriminator="audit"):
    record = Document(Record)


def write(record: Record) -> None:
    key = Key(AuditItem, f"audit#{month(record.at)}", f"{record.at:017.6f}-{uuid.uuid4().hex[:8]}")
    table.put(key.new(record=record, expires=int(record.at + RETENTION_DAYS * DAY)))


def newest_first(before: str | None, page_size: int) -> Iterator[tuple[str, Record]]:
    """Each record with its cursor, read a page at a time, as far as the caller goes."""
    now = table.now()
    older = Item.sk < before if before else None
    newest = month(float(before.partition("-")[0]) if before else now)
    options = {"scan_index_forward": False, "page_size": page_size}
    for name in (name for name in months_back(now, RETENTION_DAYS * DAY) if name <= newest):
        yield from (
            (i.sk, i.record) for i in table.query(AuditItem, f"audit#{name}", older, **options)
        )

"""Runs, kept for 90 days, and the thumbs that people give their replies."""

from collections.abc import Iterator
from dataclasses import dataclass

from pynamodb.attributes import BooleanAttribute, NumberAttribute

from deskmate.core.runs import Run, run_ref
from deskmate.core.spend import month, months_back
from deskmate.store import table
from deskmate.store.codec import Document
from deskmate.store.table import DAY, Item, Key

RETENTION_SECONDS = 90 * DAY


class RunItem(Item, discriminator="run"):
    run = Document(Run)


class VoteItem(Item, discriminator="vote"):
    up = BooleanAttribute()


class TallyItem(Item, discriminator="tally"):
    """Kept until the table is deleted."""

    up = NumberAttribute(default=0)
    down = NumberAttribute(default=0)


@dataclass(frozen=True)
class Tally:
    up: int = 0
    down: int = 0


def record(run: Run) -> bool:
    """False if an earlier attempt at the turn already recorded it."""
    return table.put_new(_key(run.ref).new(run=run, expires=int(run.started + RETENTION_SECONDS)))


def load(ref: str) -> Run | None:
    item = table.get(_key(ref))
    return item.run if item else None


def newest_first(before: str | None = None, page_size: int = 100) -> Iterator[Run]:
    """Read a page at a time, as far as the caller goes. `before` is a run's `ref`."""
    now = table.now()
    before = before or run_ref(now + DAY, "")
    options = {"scan_index_forward": False, "page_size": page_size}
    for name in months_back(now, RETENTION_SECONDS):
        yield from (
            i.run for i in table.query(RunItem, f"runs#{name}", Item.sk < before, **options)
        )


def tally_key(agent: str) -> Key[TallyItem]:
    return Key(TallyItem, "tallies", agent)


def vote(ref: str, agent: str, person: str, *, up: bool) -> None:
    """One vote per person and reply, which they can change."""
    key = Key(VoteItem, f"votes#{ref}", person)
    earlier = table.get(key)
    if earlier and earlier.up == up:
        return
    item = key.new(up=up, expires=table.after(RETENTION_SECONDS))
    if table.put(item, VoteItem.up == earlier.up) if earlier else table.put_new(item):
        gains, loses = (TallyItem.up, TallyItem.down) if up else (TallyItem.down, TallyItem.up)
        table.update(tally_key(agent), [gains.add(1), loses.add(-bool(earlier))])


def tallies() -> dict[str, Tally]:
    """By Agent id."""
    return {i.sk: Tally(int(i.up), int(i.down)) for i in table.query(TallyItem, "tallies")}


def _key(ref: str) -> Key[RunItem]:
    # A partition a month, because one with a local index cannot outgrow 10 GB.
    return Key(RunItem, f"runs#{month(float(ref.partition('-')[0]))}", ref)

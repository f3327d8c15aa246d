"""Giving a due item to one tick of the refresher, when nothing else keeps two from both acting."""

from deskmate.store import table
from deskmate.store.table import Item, ItemT, Key

# Longer than a tick may run, and short enough that the tick after next finds the item due.
HELD_SECONDS = 90


def take(key: Key[ItemT]) -> ItemT | None:
    """None if it is not due. It falls due again unless the caller finishes with it."""
    now = table.now()
    item = table.amend(key, table.due_at(now + HELD_SECONDS), Item.due_at <= now)
    if item and item.expired:
        table.delete(key)
        return None
    return item

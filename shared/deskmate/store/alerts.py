"""Warnings that someone is owed in a DM. The text goes once it is sent, and the id in two days."""

from dataclasses import dataclass

from deskmate.store import due, table
from deskmate.store.codec import Document
from deskmate.store.table import DAY, Item, Key


@dataclass(frozen=True)
class Alert:
    id: str
    person: str
    text: str
    at: float


class AlertItem(Item, discriminator="alert"):
    alert = Document(Alert, null=True)


def add(alert: Alert) -> bool:
    """False if it has been raised before. Otherwise the caller has the first try at sending it."""
    item = _key(alert).new(alert=alert, expires=table.after(2 * DAY))
    item.make_due(table.now() + due.HELD_SECONDS)
    return table.put_new(item)


def close(alert: Alert) -> None:
    table.amend(_key(alert), [AlertItem.alert.remove(), *table.due_at(None)], Item.pk.exists())


def _key(alert: Alert) -> Key[AlertItem]:
    return Key(AlertItem, f"alert#{alert.id}", alert.person)

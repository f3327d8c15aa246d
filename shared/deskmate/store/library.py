"""Each Agent's skills and documents: one catalogue, and an item for each text.

Kept until they are removed.
"""

from collections.abc import Iterable
from functools import partial

from pynamodb.attributes import NumberAttribute, UnicodeAttribute
from pynamodb.transactions import TransactWrite

from deskmate.core.library import MOST_PER_SHELF, Entry, Shelf
from deskmate.store.codec import Document
from deskmate.store.table import Found, Item, Key
from deskmate.store.transactions import together


class CatalogueItem(Item, discriminator="catalogue"):
    entries = Document(list[Entry])
    revision = NumberAttribute()


class TextItem(Item, discriminator="library_text"):
    text = UnicodeAttribute()


def catalogue_key(agent_id: str) -> Key[CatalogueItem]:
    return Key(CatalogueItem, f"knowledge#{agent_id}", "catalogue")


def entries(found: Found, agent_id: str, shelf: Shelf) -> list[Entry]:
    """By name."""
    return [entry for entry in _catalogue(found, agent_id).entries if entry.shelf is shelf]


def texts(agent_id: str, shelf: Shelf, names: Iterable[str]) -> dict[str, str]:
    """Those that are still there."""
    keys = {name: _text_key(agent_id, shelf, name) for name in names}
    found = Found(keys.values())
    return {name: item.text for name, key in keys.items() if (item := found.get(key))}


def put(agent_id: str, entry: Entry, text: str) -> bool:
    """Add it, or replace the one of that name. False if the shelf is full."""
    return _change(agent_id, entry.shelf, entry.name, [entry], text)


def remove(agent_id: str, shelf: Shelf, name: str) -> None:
    _change(agent_id, shelf, name, [], None)


def _change(agent_id: str, shelf: Shelf, name: str, added: list[Entry], text: str | None) -> bool:
    key = _text_key(agent_id, shelf, name)

    def write(revision: float, listed: list[Entry], transaction: TransactWrite) -> None:
        unchanged = Item.pk.does_not_exist() | (CatalogueItem.revision == revision)
        catalogue = catalogue_key(agent_id).new(entries=listed, revision=revision + 1)
        transaction.save(catalogue, unchanged)
        if text is None:
            transaction.delete(key.new())
        else:
            transaction.save(key.new(text=text))

    while True:
        before = _catalogue(Found(), agent_id)
        others = [each for each in before.entries if (each.shelf, each.name) != (shelf, name)]
        listed = sorted(others + added, key=lambda entry: entry.name)
        if sum(entry.shelf is shelf for entry in listed) > MOST_PER_SHELF:
            return False
        if together(partial(write, before.revision, listed)):
            return True


def _catalogue(found: Found, agent_id: str) -> CatalogueItem:
    key = catalogue_key(agent_id)
    return found.get(key) or key.new(entries=[], revision=0)


def _text_key(agent_id: str, shelf: Shelf, name: str) -> Key[TextItem]:
    return Key(TextItem, f"knowledge#{agent_id}", f"{shelf}#{name}")

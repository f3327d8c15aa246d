"""What is known about a thread: who owns it, and which messages belong to it."""

from collections.abc import Iterable

from pynamodb.attributes import UnicodeAttribute, UnicodeSetAttribute

from deskmate.core.threads import Change
from deskmate.store import codec, table
from deskmate.store.table import DAY, Found, Item, Key

POINTER_SECONDS = 90 * DAY


class ThreadItem(Item, discriminator="thread"):
    """Ids only, and kept until the table is deleted: a follow-up may come at any time."""

    changes = UnicodeSetAttribute()

    def history(self) -> list[Change]:
        return [codec.decode(change, Change) for change in self.changes]


class PointerItem(Item, discriminator="pointer"):
    """Leads from a message to its thread, because a reaction names only the message."""

    root = UnicodeAttribute()
    author = UnicodeAttribute(null=True)
    """The name of the Agent that wrote it, which Slack may leave out when it is read back."""
    run = UnicodeAttribute(null=True)


def partition(channel: str, ts: str) -> str:
    return f"thread#{channel}#{ts}"


def record(channel: str, root: str, changes: Iterable[Change]) -> None:
    if encoded := {codec.encode(change) for change in changes}:
        key = Key(ThreadItem, partition(channel, root), "thread")
        # In the open index, so that routing reads it together with the thread's entries.
        table.update(key, [ThreadItem.changes.add(encoded), Item.open.set("thread")])


def root_of(channel: str, ts: str) -> str | None:
    """The known thread that a message starts or is in. Any item makes a thread known."""
    item = next(table.of_any_kind(partition(channel, ts), page_size=1), None)
    if isinstance(item, PointerItem):
        return item.root
    return ts if item else None


def point(
    channel: str,
    root: str,
    messages: Iterable[str],
    author: str | None = None,
    run: str | None = None,
) -> None:
    expires = table.after(POINTER_SECONDS)
    with Item.batch_write() as batch:
        for ts in set(messages):
            batch.save(
                _pointer(channel, ts).new(root=root, author=author, run=run, expires=expires)
            )


def authors(channel: str, messages: Iterable[str]) -> dict[str, str]:
    keys = {ts: _pointer(channel, ts) for ts in messages}
    found = Found(keys.values())
    return {ts: item.author for ts, key in keys.items() if (item := found.get(key)) and item.author}


def run_behind(channel: str, ts: str) -> str | None:
    item = table.get(_pointer(channel, ts))
    return item.run if item else None


def _pointer(channel: str, ts: str) -> Key[PointerItem]:
    return Key(PointerItem, partition(channel, ts), "pointer")

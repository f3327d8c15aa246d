"""Assignments, each in its thread's partition. Kept for 90 days once done or cancelled."""

from collections.abc import Callable

from pynamodb.attributes import UnicodeAttribute

from deskmate.core.assignments import Assignment
from deskmate.store import table, threads
from deskmate.store.codec import Document
from deskmate.store.table import DAY, Found, Item, Key, Revisable


class AssignmentItem(Revisable, discriminator="assignment"):
    assignment = Document(Assignment)


class ListedItem(Item, discriminator="listed_assignment"):
    """Leads from a person to an assignment that they made, until it ends."""

    channel = UnicodeAttribute()
    root = UnicodeAttribute()


def key(channel: str, root: str) -> Key[AssignmentItem]:
    return Key(AssignmentItem, threads.partition(channel, root), "assignment")


def load(at: Key[AssignmentItem]) -> Assignment | None:
    item = table.get(at)
    return item.assignment if item else None


def save(assignment: Assignment) -> None:
    table.put(_item(assignment))
    _list(assignment)


def change(channel: str, root: str, edit: Callable[[Assignment], Assignment]) -> Assignment | None:
    edited = table.revise(key(channel, root), lambda item: _item(edit(item.assignment)))
    if edited:
        _list(edited.assignment)
    return edited.assignment if edited else None


def delete(assignment: Assignment) -> None:
    table.delete(_listed_key(assignment))
    table.delete(key(assignment.place.channel, assignment.root))


def made_by(person: str, limit: int) -> list[Assignment]:
    """The active ones, newest first."""
    listed = table.query(ListedItem, f"assignments#{person}", scan_index_forward=False)
    keys = [key(item.channel, item.root) for _, item in zip(range(limit), listed, strict=False)]
    found = Found(keys)
    return [i.assignment for at in keys if (i := found.get(at)) and i.assignment.is_active]


def _item(assignment: Assignment) -> AssignmentItem:
    # In the open index, so that routing reads it together with the thread's entries.
    item = key(assignment.place.channel, assignment.root).new(assignment=assignment, open="task")
    if not assignment.is_active:
        item.expires = table.after(90 * DAY)
    elif assignment.start_at is not None:
        item.make_due(assignment.start_at)
    return item


def _list(assignment: Assignment) -> None:
    at = _listed_key(assignment)
    if assignment.is_active:
        table.put(at.new(channel=assignment.place.channel, root=assignment.root))
    else:
        table.delete(at)


def _listed_key(assignment: Assignment) -> Key[ListedItem]:
    where = f"{assignment.root}#{assignment.place.channel}"
    return Key(ListedItem, f"assignments#{assignment.creator}", where)

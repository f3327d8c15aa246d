"""The inbox: every event that needs work, stored before Slack is acknowledged.

An entry moves only forward, by conditional writes:

    received  stored, and nothing else has happened
    routed    its decision is fixed; anyone may now carry that decision out
    queued    it has a ticket for each Agent that it woke, which a turn then claims
    done      every Agent has answered, or none will. The text is erased

The tombstone that remains turns away Slack's retries.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from pynamodb.attributes import UnicodeAttribute, UnicodeSetAttribute

from deskmate.core.assignments import Assignment
from deskmate.core.buttons import is_press
from deskmate.core.conversations import Ticket
from deskmate.core.messages import Cause, Event, Message, order
from deskmate.core.routing import Decision, Wake
from deskmate.core.threads import Change
from deskmate.store import table, threads
from deskmate.store.assignments import AssignmentItem
from deskmate.store.codec import OneOf
from deskmate.store.table import DAY, HOUR, Found, Item, Key

# The lazy call nearly always comes within a second, so after this long it counts as lost.
OVERDUE_SECONDS = 20
OPEN_SECONDS = 7 * DAY
TOMBSTONE_SECONDS = 48 * HOUR


class State(StrEnum):
    RECEIVED = "received"
    ROUTED = "routed"
    QUEUED = "queued"
    DONE = "done"


class EntryItem(Item, discriminator="entry"):
    state = UnicodeAttribute()
    event = OneOf[Event](Event)
    decision = OneOf[Decision](Decision)
    token = UnicodeAttribute()
    """Names the last write, so that a write whose response was lost accepts its own retry."""
    answered = UnicodeSetAttribute(null=True)
    """The Agents that are done with it."""


@dataclass(frozen=True)
class Entry:
    event: Event
    state: State
    decision: Decision | None
    token: str
    overdue: bool
    waited: float
    """Seconds since it was stored. The event may be much older, if it is being run again."""


@dataclass(frozen=True)
class OpenThread:
    entries: list[Entry]
    """Those that are not done, in order."""
    changes: Sequence[Change] = ()
    assignment: Assignment | None = None


def key(channel: str, root: str, entry_id: str) -> Key[EntryItem]:
    return Key(EntryItem, threads.partition(channel, root), f"entry#{entry_id}")


def key_of(event: Event) -> Key[EntryItem]:
    return key(event.place.channel, event.root, event.id)


def ticket_key(ticket: Ticket) -> Key[EntryItem]:
    return key(ticket.place.channel, ticket.root, ticket.entry)


def receive(event: Event, decision: Wake | None = None, state: State = State.RECEIVED) -> bool:
    """Store an event. One of our own making comes with its decision. False for a duplicate."""
    token = uuid.uuid4().hex
    item = key_of(event).new(
        state=state,
        event=event,
        decision=decision,
        token=token,
        open=event.id,
        expires=table.after(OPEN_SECONDS),
    )
    if state is not State.QUEUED:
        item.make_due(table.now() + OVERDUE_SECONDS)
    return table.put_new(item, also=EntryItem.token == token)


def open_in(channel: str, root: str) -> OpenThread:
    entries, changes, assignment = [], [], None
    for item in table.of_any_kind(threads.partition(channel, root), only_open=True):
        if isinstance(item, threads.ThreadItem):
            changes = item.history()
        elif isinstance(item, AssignmentItem):
            assignment = item.assignment
        elif isinstance(item, EntryItem):
            entries.append(_entry(item))
    entries.sort(key=lambda entry: order(entry.event.at))
    return OpenThread(entries, changes, assignment)


def among(found: Found, event: Event) -> Entry | None:
    """None if it is done."""
    item = found.get(key_of(event))
    return _entry(item) if item and item.open else None


def route(entry: Entry, event: Event, decision: Decision | None) -> bool:
    """Fix the decision, and with it the duty to announce it. False if someone else was first."""
    token = uuid.uuid4().hex
    actions = [
        EntryItem.state.set(State.ROUTED),
        EntryItem.token.set(token),
        *([EntryItem.event.set(event)] if event != entry.event else []),
        *([EntryItem.decision.set(decision)] if decision else []),
        *table.due_at(table.now() + OVERDUE_SECONDS),
    ]
    unsettled = EntryItem.state.is_in(State.RECEIVED, State.ROUTED)
    unchanged = EntryItem.token.is_in(entry.token, token)
    return table.amend(key_of(event), actions, unchanged & unsettled) is not None


def mark_queued(event: Event) -> None:
    actions = [EntryItem.state.set(State.QUEUED), *table.due_at(None)]
    table.amend(key_of(event), actions, EntryItem.state == State.ROUTED)


def close(event: Event, *, may_recur: bool = False) -> None:
    """Finish an entry that no turn will answer. One that may recur leaves no tombstone."""
    _close(key_of(event), 0 if may_recur else _tombstone_seconds(event))


def owed(found: Found, ticket: Ticket) -> Message | None:
    """The ticket's message, unless it has been answered or deleted."""
    item = found.get(ticket_key(ticket))
    if item is None or ticket.agent in (item.answered or ()):
        return None
    return item.event if isinstance(item.event, Message) else None


def mark_answered(ticket: Ticket) -> None:
    at = ticket_key(ticket)
    item = table.amend(at, [EntryItem.answered.add({ticket.agent})], EntryItem.event.exists())
    wake = item.decision if item and isinstance(item.decision, Wake) else None
    if item is None or (wake and {each.agent for each in wake.tickets} - item.answered):
        return
    if wake and item.state == State.ROUTED:
        # Whoever routed it may have died, and nobody carries out a closed entry's decision.
        threads.record(ticket.place.channel, ticket.root, wake.changes)
    _close(at, _tombstone_seconds(item.event))


def revise(message: Message) -> None:
    """Replace a message that has not been answered yet."""
    table.amend(key_of(message), [EntryItem.event.set(message)], EntryItem.event.exists())


def event_at(at: Key[EntryItem]) -> Event | None:
    item = table.get(at)
    if item is None:
        # The entry has expired, but stays in the index until DynamoDB deletes it.
        table.amend(at, table.due_at(None), Item.expires <= table.now())
    return item.event if item else None


def fate(channel: str, root: str, entry_id: str) -> tuple[State | None, Decision | None]:
    """How far a message got, while its entry or tombstone lasts."""
    item = table.get(key(channel, root, entry_id))
    return (State(item.state), item.decision) if item else (None, None)


def _entry(item: EntryItem) -> Entry:
    now = table.now()
    overdue = item.due_at is not None and item.due_at <= now
    waited = now - (item.expires - OPEN_SECONDS)
    return Entry(item.event, State(item.state), item.decision, item.token, overdue, waited)


def _close(at: Key[EntryItem], seconds: int) -> None:
    actions = [
        EntryItem.state.set(State.DONE),
        EntryItem.event.remove(),
        Item.open.remove(),
        Item.expires.set(table.after(seconds)),
        *table.due_at(None),
    ]
    table.amend(at, actions, Item.pk.exists())


def _tombstone_seconds(event: Event) -> int:
    # A reaction, or a message that a button sends again, counts once however late it is repeated.
    once = isinstance(event, Message) and (event.cause is Cause.REACTED or is_press(event.id))
    return threads.POINTER_SECONDS if once else TOMBSTONE_SECONDS

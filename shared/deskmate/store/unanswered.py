"""Turns that ended with no answer, through no fault of the request. Ids only."""

from dataclasses import dataclass

from pynamodb.attributes import UnicodeAttribute

from deskmate.core import buttons
from deskmate.core.buttons import Button
from deskmate.core.conversations import Ticket
from deskmate.core.messages import Press
from deskmate.store import inbox, table
from deskmate.store.codec import Document
from deskmate.store.table import DAY, Item, Key

# As long as a dead letter lasts.
_RETENTION_SECONDS = 14 * DAY


@dataclass(frozen=True)
class Unanswered:
    id: str
    """The turn's."""
    conversation: str
    ticket: Ticket
    ended: float
    retry: Button | None
    """None if no person's message lies behind it."""
    writes: tuple[str, ...]
    """Each names a tool, and how its call ended."""


class UnansweredItem(Item, discriminator="unanswered"):
    turn = Document(Unanswered)
    sending = UnicodeAttribute(null=True)
    """If its channel had gone: how far its reply had got there."""


def save(turn: Unanswered, sending: str | None = None) -> None:
    """With `sending`, it is for the refresher to follow up. Without, for `deskmate redrive`."""
    item = _key(turn).new(turn=turn, sending=sending, expires=table.after(_RETENTION_SECONDS))
    if sending:
        item.make_due(turn.ended)
    table.put_new(item)


def given_up(conversation: str) -> list[Unanswered]:
    items = table.query(UnansweredItem, _partition(conversation))
    return [item.turn for item in items if not item.sending]


def note_sending(turn: Unanswered, sending: str) -> None:
    table.amend(_key(turn), [UnansweredItem.sending.set(sending)], Item.pk.exists())


def look_again(turn: Unanswered) -> None:
    table.amend(_key(turn), table.due_at(table.now()), Item.pk.exists())


def press_retry(ticket: Ticket, retry: Button) -> bool:
    """Store the very event that the sender's own press is, so that the inbox takes only one.

    It takes effect when the message did, and so undoes no handoff since. False for the second.
    """
    root, _, value = retry.value.partition(" ")
    entry = buttons.press_id(ticket.sender, retry.action_id, retry.value, ticket.at)
    sender, action = ticket.sender, retry.action_id
    return inbox.receive(
        Press(entry, ticket.at, ticket.place, root, sender, action, value, thread=ticket.thread)
    )


def delete(turn: Unanswered) -> None:
    table.delete(_key(turn))


def _partition(conversation: str) -> str:
    return f"unanswered#{conversation}"


def _key(turn: Unanswered) -> Key[UnansweredItem]:
    return Key(UnansweredItem, _partition(turn.conversation), turn.id)

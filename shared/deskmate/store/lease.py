"""The right to run one conversation's turns, and the journal that only its holder may write.

Every write is conditional on the epoch, so a worker that stalled past its lease learns of it at
its next write. Every write sets absolute values, so its own retry is harmless.
"""

import threading
import uuid
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal, TypeVar, get_args

from pynamodb.expressions.condition import Condition
from pynamodb.expressions.update import Action

from deskmate.core.conversations import Claim, Conversation, Memo, Ticket
from deskmate.store import blobs, codec, conversations, table
from deskmate.store.conversations import ConversationItem, encoded
from deskmate.store.table import DAY, Found, Key

LEASE_SECONDS = 60
_JOURNAL_SECONDS = 2 * DAY

Page = Literal["effects", "draft", "outcome", "sending"]
"""The parts of a turn's journal."""

T = TypeVar("T")


class LeaseLostError(Exception):
    """Another worker has taken the conversation over."""


class Lease:
    """Safe to share between a worker's threads. `conversation` is as of the last write or poll."""

    def __init__(self, item: ConversationItem) -> None:
        self._item = item
        self._epoch = item.epoch
        self._lock = threading.RLock()
        self.conversation: Conversation = item.value()
        self.lost = False

    @classmethod
    def acquire(cls, conversation: str) -> "Lease | None":
        """None while someone else holds it, or if there is no such conversation."""
        epoch = uuid.uuid4().hex
        actions = [
            ConversationItem.epoch.set(epoch),
            ConversationItem.leased_until.set(table.now() + LEASE_SECONDS),
            ConversationItem.attempts.add(1),
            ConversationItem.revivals.set(0),
        ]
        free = ConversationItem.epoch.does_not_exist() | (
            ConversationItem.leased_until <= table.now()
        )
        own_retry = ConversationItem.epoch == epoch
        condition = ConversationItem.pk.exists() & (free | own_retry)
        item = table.amend(conversations.key(conversation), actions, condition)
        return cls(item) if item else None

    def poll(self) -> Conversation:
        """Read the conversation again, and renew the lease once a third of it has passed."""
        self.poll_with(())
        return self.conversation

    def is_held(self) -> bool:
        """The table is asked only if the lease has run out, as it has after a stall."""
        if not self.lost and self.conversation.leased_until <= table.now():
            with suppress(LeaseLostError):
                self.poll()
        return not self.lost

    def poll_with(self, others: Iterable[Key[Any]]) -> Found:
        """Poll, and read other items in the same round trip."""
        key = conversations.key(self.conversation.id)
        with self._lock:
            if self.conversation.leased_until - table.now() < LEASE_SECONDS * 2 / 3:
                self._write([])
            found = Found([key, *others])
            self._keep(found.get(key))
            return found

    def claim(self, claim: Claim) -> None:
        """Must precede the turn's first outside effect. Writes nothing if already claimed."""
        if claim == self.conversation.claim:
            return
        actions: list[Action] = [ConversationItem.claim.set(claim)]
        if claim.tickets[0].shows_status:
            actions.append(ConversationItem.spots.add(encoded([claim.tickets[0].spot])))
        self._write(actions)

    def narrate(self, phrase: str) -> None:
        self._write([ConversationItem.phrase.set(phrase)])

    def remember(self, memo: Memo) -> None:
        self._write([ConversationItem.memo.set(memo)])

    def record(self, **pages: object) -> None:
        """Write pages of the journal, together."""
        expires = table.after(_JOURNAL_SECONDS)
        packed = {name: blobs.pack(value, expires) for name, value in pages.items()}
        self._write([getattr(ConversationItem, name).set(blob) for name, blob in packed.items()])

    def recorded(self, page: Page, shape: type[T]) -> T | None:
        return blobs.unpack(getattr(self._item, page), shape)

    def finish(self, tickets: Collection[Ticket], memo: Memo) -> None:
        """End the turn: its tickets leave the queue and its journal is erased."""
        journal = ("claim", "phrase", *get_args(Page))
        actions = [getattr(ConversationItem, name).remove() for name in journal]
        actions += [ConversationItem.memo.set(memo), ConversationItem.attempts.set(1)]
        # Matched by value, since another release may have spelled the same ticket differently.
        stored = self._item.tickets or ()
        if done := {each for each in stored if codec.decode(each, Ticket) in tickets}:
            actions.append(ConversationItem.tickets.delete(done))
        self._write(actions)

    def release(self, seen: Conversation, due_at: float | None, *, statuses_clear: bool) -> bool:
        """Let go, unless something has arrived since `seen`."""
        actions = [*self._letting_go(), ConversationItem.attempts.set(0), *table.due_at(due_at)]
        if statuses_clear:
            actions += [ConversationItem.spots.remove(), ConversationItem.native.remove()]
        wakes = ConversationItem.wakes
        return self._let_go(actions, wakes == seen.wakes if seen.wakes else wakes.does_not_exist())

    def abandon(self) -> None:
        """Let go after a fault, so that the next attempt need not wait for the lease to lapse."""
        self._let_go(self._letting_go(), None)

    def _letting_go(self) -> list[Action]:
        return [ConversationItem.epoch.remove(), ConversationItem.leased_until.set(0)]

    def _let_go(self, actions: Sequence[Action], condition: Condition | None) -> bool:
        with self._lock:
            key = conversations.key(self.conversation.id)
            held = ConversationItem.epoch == self._epoch
            item = table.amend(
                key, actions, held if condition is None else held & condition
            ) or table.get(key)
            self.lost = item is None or item.epoch != self._epoch
            if not self.lost:
                self._keep(item)
            return self.lost

    def _write(self, actions: Sequence[Action]) -> None:
        renewal = ConversationItem.leased_until.set(table.now() + LEASE_SECONDS)
        held = ConversationItem.epoch == self._epoch
        with self._lock:
            key = conversations.key(self.conversation.id)
            self._keep(table.amend(key, [*actions, renewal], held))
            if self.conversation.leased_until <= table.now():
                # The answer came so late that it no longer proves anything.
                self._write([])

    def _keep(self, item: ConversationItem | None) -> None:
        if item is None or item.epoch != self._epoch:
            self.lost = True
            raise LeaseLostError
        self._item, self.conversation = item, item.value()

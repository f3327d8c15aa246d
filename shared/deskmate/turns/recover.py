"""The refresher's work: whatever is due and has nobody working on it."""

from typing import Any

from deskmate.aws.telemetry import count
from deskmate.core.conversations import Conversation
from deskmate.store import assignments, conversations, inbox, schedules, table
from deskmate.store.alerts import AlertItem
from deskmate.store.assignments import AssignmentItem
from deskmate.store.conversations import ConversationItem
from deskmate.store.inbox import EntryItem
from deskmate.store.lease import Lease
from deskmate.store.schedules import ScheduleItem
from deskmate.store.table import Key
from deskmate.store.unanswered import UnansweredItem
from deskmate.turns import alerting, assigned, moves, scheduled, status, stranded
from deskmate.turns.admit import admit
from deskmate.turns.drain import drain
from deskmate.turns.outcome import Failure, HaltError, Outcome
from deskmate.turns.run import MOST_ATTEMPTS
from deskmate.turns.services import Services

# A wake-up that was sent this recently is most likely on its way to a worker.
_GRACE_SECONDS = 20
_MOST_REVIVALS = 8


def recover(services: Services, key: Key[Any]) -> None:
    if key.model is EntryItem:
        _admit_overdue(services, key)
    elif key.model is ScheduleItem:
        if schedule := schedules.load(key):
            scheduled.start(services, schedule)
    elif key.model is AssignmentItem:
        if assignment := assignments.load(key):
            assigned.start(services, assignment)
    elif key.model is UnansweredItem:
        stranded.follow(services, key)
    elif key.model is AlertItem:
        alerting.try_again(services, key)
    elif key.model is ConversationItem:
        item = table.get(key)
        if item and item.due_at is not None and item.due_at <= services.clock():
            _tend(services, item.value())


def _admit_overdue(services: Services, key: Key[EntryItem]) -> None:
    if event := inbox.event_at(key):
        count("EntriesRecovered")
        channel = event.place.channel
        if new := moves.new_id(channel):
            moves.forward_requests(channel, new, event.root)
            admit(services, new, event.root)
        admit(services, channel, event.root)


def _tend(services: Services, conversation: Conversation) -> None:
    now = services.clock()
    is_idle = conversation.leased_until <= now and conversation.touched_at < now - _GRACE_SECONDS
    never_starts = conversation.revivals >= _MOST_REVIVALS
    is_spent = never_starts or conversation.attempts >= MOST_ATTEMPTS
    if is_idle and is_spent and (lease := Lease.acquire(conversation.id)):
        count("TurnsGivenUp")
        drain(services, lease, _give_up, lambda: float("inf"), lambda: never_starts)
        conversation = lease.conversation
        is_idle = bool(conversation.next_turn(now))
    else:
        status.correct(services, conversation, conversation.spots)
    if is_idle:
        count("TurnsRevived")
        services.queue.send(
            conversation.id, conversations.revive(conversation.id).wakes, alone=True
        )


def _give_up(*_: object) -> Outcome:
    raise HaltError(Failure.CRASHED)

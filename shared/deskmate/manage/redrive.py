"""Running dead-lettered turns again.

A dead letter holds only a conversation's id, and the refresher has usually been there since. So a
turn may still be owed, or may have been given up with a notice and a Retry button.
"""

from collections.abc import Iterator
from enum import StrEnum, auto

from deskmate.aws.dead_letters import DeadLetters, Letter
from deskmate.aws.queue import TurnQueue
from deskmate.core.conversations import Conversation
from deskmate.core.messages import order
from deskmate.manage.operations.acting import CLI
from deskmate.store import conversations, table, unanswered
from deskmate.store.lease import Lease
from deskmate.store.unanswered import Unanswered

# A turn that was given up longer than this before a letter died is from some other trouble.
_LEAD_SECONDS = table.DAY


class Fate(StrEnum):
    WOKEN = auto()
    RUNNING = auto()
    HELD = auto()
    RETRIED = auto()
    ALREADY_RETRIED = auto()
    WROTE = auto()
    OVERTAKEN = auto()
    SETTLED = auto()
    UNREADABLE = auto()


def redrive(letters: DeadLetters, queue: TurnQueue) -> Iterator[tuple[str | None, Fate]]:
    """Empty the dead-letter queue, giving what became of each conversation's turns."""
    seen: set[str] = set()
    for letter in letters.drain():
        if letter is None:
            yield None, Fate.UNREADABLE
            continue
        fates = list(_retry_given_up(letter))
        if letter.conversation not in seen:
            seen.add(letter.conversation)
            if (owed := _wake(letter.conversation, queue)) is not Fate.SETTLED or not fates:
                fates.append(owed)
        yield from ((letter.conversation, fate) for fate in fates)


def _retry_given_up(letter: Letter) -> Iterator[Fate]:
    for turn in unanswered.given_up(letter.conversation):
        if turn.ended > letter.sent_at - _LEAD_SECONDS:
            yield _retry(turn, conversations.load(letter.conversation))
            unanswered.delete(turn)


def _retry(turn: Unanswered, conversation: Conversation) -> Fate:
    """The refresher admits the press, which reads the message back and checks access afresh."""
    if turn.writes or turn.retry is None:
        return Fate.WROTE
    breaks = (conversation.stopped_at, conversation.reset_at, conversation.muted_at)
    if any(order(at) > order(turn.ticket.at) for at in breaks if at):
        return Fate.OVERTAKEN
    if not unanswered.press_retry(turn.ticket, turn.retry):
        return Fate.ALREADY_RETRIED
    CLI.record("turn.redrive", target=conversation.id)
    return Fate.RETRIED


def _wake(conversation_id: str, queue: TurnQueue) -> Fate:
    conversation = conversations.load(conversation_id)
    if not conversation.next_turn(table.now()):
        return Fate.HELD if conversation.live else Fate.SETTLED
    if (lease := Lease.acquire(conversation_id)) is None:
        return Fate.RUNNING
    # Releasing gives back the attempts. With those spent, a worker would only post a failure.
    while not lease.release(lease.conversation, table.now(), statuses_clear=False):
        pass
    queue.send(conversation_id, conversations.revive(conversation_id).wakes, alone=True)
    CLI.record("turn.redrive", target=conversation_id)
    return Fate.WOKEN

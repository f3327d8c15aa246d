"""Carrying out a wake: the thread's owner, the queue, the wake-up and the status line."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from deskmate.core.access import Clearance
from deskmate.core.conversations import Conversation
from deskmate.core.messages import Cause, Message
from deskmate.core.routing import Wake
from deskmate.slack.api import SlackError
from deskmate.store import backlog, conversations, inbox, threads
from deskmate.store.inbox import State
from deskmate.turns import status
from deskmate.turns.services import Services


def start(services: Services, message: Message, wake: Wake) -> None:
    """Wake an Agent for something that Slack did not send, once for each message id."""
    if inbox.receive(message, wake, State.ROUTED):
        carry_out(services, message, wake)
        inbox.mark_queued(message)


def commit(services: Services, message: Message, wake: Wake) -> Conversation:
    """Safe to repeat: a ticket that was already answered is dropped by the worker it wakes."""
    conversation = _enqueue(services, wake)
    threads.record(message.place.channel, message.root, wake.changes)
    return conversation


def carry_out(
    services: Services, message: Message, wake: Wake, clearance: Clearance | None = None
) -> Conversation:
    ticket = wake.tickets[0]
    with ThreadPoolExecutor(1) as pool:
        enqueued = pool.submit(_enqueue, services, wake)
        if ticket.is_awaited:
            # Shown while the ticket is still being written, and corrected once it has been.
            expected = Conversation(wake.conversation, frozenset(wake.tickets))
            status.correct(services, expected, [ticket.spot], clearance, until=enqueued.result)
    conversation = enqueued.result()
    # Last, as the turn has no need of it. If the turn ends first, `inbox.mark_answered` does it.
    threads.record(message.place.channel, message.root, wake.changes)
    if message.cause is Cause.SAID:
        backlog.add(ticket)
        if any(other.entry != message.id for other in conversation.live):
            _show_as_seen(services, message)
    return conversation


def _enqueue(services: Services, wake: Wake) -> Conversation:
    conversation = conversations.enqueue(wake.conversation, wake.tickets)
    services.queue.send(conversation.id, conversation.wakes)
    return conversation


def _show_as_seen(services: Services, message: Message) -> None:
    with suppress(SlackError):
        where = {"channel": message.place.channel, "timestamp": message.ts}
        services.slack.call("reactions.add", **where, name="eyes")

"""Turns that ended unanswered, and following those whose channel went to a new id.

A worker can find the old id dead before Slack's event says what the new one is. So it only leaves
a record, and the refresher acts on that once the move is known.
"""

from dataclasses import replace

from deskmate.aws.telemetry import count, log_fault
from deskmate.core import buttons
from deskmate.core.access import Why
from deskmate.core.agents import SYSTEM_AGENT
from deskmate.core.buttons import Action, Button
from deskmate.core.conversations import Ticket
from deskmate.core.messages import Cause
from deskmate.core.reply.reply import Reply
from deskmate.core.threads import Change, Move
from deskmate.slack import channels
from deskmate.slack.api import SlackError
from deskmate.store import agents, codec, due, threads, unanswered, workspace
from deskmate.store.table import Key
from deskmate.store.unanswered import Unanswered, UnansweredItem
from deskmate.turns import moves, status
from deskmate.turns.admit import admit
from deskmate.turns.authors import author_of
from deskmate.turns.deliver.delivery import Delivery, Progress, Target
from deskmate.turns.outcome import Failure, Outcome, halted
from deskmate.turns.presenter import Sending
from deskmate.turns.services import Services
from deskmate.turns.turn import Turn
from deskmate.turns.writes import Writes

_GIVEN_UP = (Failure.CRASHED, Failure.NOT_POSTED)
_AS_IF_MOVED = (Why.NO_GRANT, Why.NOT_IN_CHANNEL, Failure.NOT_POSTED)
# Slack's last retry of an event comes after about six minutes.
_LONGEST_WAIT_SECONDS = 600


def keep(turn: Turn, outcome: Outcome) -> None:
    """Leave enough to run the turn again, if it may come to that."""
    if not turn.messages:
        return  # they were deleted, or have been answered already
    ticket = turn.ticket
    offered = next((b for b in outcome.reply.buttons if b.action_id == Action.RETRY), None)
    if outcome.cause in _AS_IF_MOVED and _may_have_moved(turn):
        unsent = Sending(Target(ticket.place.channel, ticket.thread), Progress())
        sending = turn.lease.recorded("sending", Sending) or unsent
        unanswered.save(_record(turn, offered or retry_button(turn)), codec.encode(sending))
    elif outcome.cause in _GIVEN_UP and offered:
        unanswered.save(_record(turn, offered))


def retry_button(turn: Turn) -> Button | None:
    ticket, run_id = turn.ticket, turn.claim.id
    if said := [message.ts for message in turn.messages if message.cause is Cause.SAID]:
        return buttons.resend(Action.RETRY, "Retry", ticket.root, ticket.agent, said, run_id)
    return None


def follow(services: Services, key: Key[UnansweredItem]) -> None:
    """Run the turn again under the channel's new id, or say there why it was not."""
    if (item := due.take(key)) is None:
        return
    turn, old = item.turn, item.turn.ticket.place.channel
    if (new := moves.new_id(old)) is None:
        has_waited = services.clock() > turn.ended + _LONGEST_WAIT_SECONDS
        (unanswered.delete if has_waited else unanswered.look_again)(turn)
        return
    ticket = moves.carry_over(turn.ticket, turn.conversation, new)[0]
    # A request that it had stored was never shown, so the thread must not wait on it.
    threads.record(new, ticket.root, [Change(ticket.at, Move.SETTLE, ref=turn.id)])
    sending = codec.decode(item.sending, Sending)
    if turn.retry and not turn.writes:
        _show(services, turn, ticket, sending, Reply())
        unanswered.press_retry(ticket, turn.retry)
    else:
        notice = halted(Failure.MOVED, Reply(), turn.writes, turn.id, turn.retry).reply
        _show(services, turn, ticket, sending, notice)
        if ticket.shows_status:
            status.end_processing(services, ticket.spot)
    unanswered.delete(turn)
    count("TurnsMoved")
    admit(services, new, ticket.root)


def _may_have_moved(turn: Turn) -> bool:
    place = turn.ticket.place
    if place.chat_type != "channel":
        return False
    if moves.new_id(place.channel):
        return True
    try:
        return channels.find(turn.services.slack, place.channel) is None
    except SlackError as error:
        # One more attempt is enough, since the turns behind this one are waiting.
        if error.passing and not turn.is_retry:
            raise
        return False


def _record(turn: Turn, retry: Button | None) -> Unanswered:
    conversation, now = turn.lease.conversation.id, turn.services.clock()
    writes = Writes(turn.lease).reports()
    return Unanswered(turn.claim.id, conversation, turn.ticket, now, retry, writes)


def _show(
    services: Services, turn: Unanswered, ticket: Ticket, sending: Sending, reply: Reply
) -> None:
    """In place of any draft, which kept its timestamp when the channel moved."""
    stored, target = workspace.load(), replace(sending.target, channel=ticket.place.channel)
    author = author_of(services, agents.load(ticket.agent) or SYSTEM_AGENT, stored)

    def record(progress: Progress) -> None:
        unanswered.note_sending(turn, codec.encode(Sending(target, progress)))

    slack, bot_id, progress = services.slack, stored.install.bot_id, sending.progress
    delivery = Delivery(slack, bot_id, turn.id, author, target, progress, record, services.clock)
    try:
        delivery.finish(reply)
    except SlackError as error:
        if error.passing:
            raise
        log_fault("reply_refused", error, turn=turn.id)

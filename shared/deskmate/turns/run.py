"""Running one turn to its end, on the first attempt or after a crash.

The outcome is journaled in the same write as the intent to post it. So a later attempt either finds
no outcome, and thinks again, or finds one and only finishes delivering it.
"""

import uuid
from collections.abc import Callable
from contextlib import closing as closed_after
from contextlib import suppress
from dataclasses import replace

from deskmate.aws.telemetry import count, log_fault, logger
from deskmate.core.access import Why
from deskmate.core.agents import SYSTEM_AGENT
from deskmate.core.conversations import Claim, Ticket
from deskmate.core.messages import Cause
from deskmate.core.reply.reply import Reply
from deskmate.core.routing import Refuse
from deskmate.model.request import ModelCause
from deskmate.slack.api import SlackError, Trouble
from deskmate.store import backlog, inbox
from deskmate.store.lease import Lease
from deskmate.store.table import Found
from deskmate.tools import knowledge
from deskmate.turns import (
    access,
    accounting,
    asking,
    closing,
    refusals,
    scheduled,
    status,
    stranded,
)
from deskmate.turns.outcome import Ending, Failure, HaltError, Outcome, halted
from deskmate.turns.presenter import Presenter, Sending
from deskmate.turns.services import Services
from deskmate.turns.turn import Turn, verified
from deskmate.turns.writes import Writes

MOST_ATTEMPTS = 3
"""At thinking. An answer that is ready costs nothing to keep, so delivery gets many more."""
_MOST_DELIVERIES = 30

Think = Callable[[Turn, Presenter, Writes], Outcome]


def run_turn(
    services: Services,
    lease: Lease,
    tickets: tuple[Ticket, ...],
    think: Think,
    seconds_left: Callable[[], float],
) -> None:
    turn = _begin(services, lease, tickets, seconds_left)
    memo = lease.conversation.memo
    with closed_after(Presenter(turn)) as presenter:
        writes = Writes(lease)
        outcome = _outcome(turn, presenter, writes, think)
        lease.claim(turn.claim)
        if outcome.ask:
            asking.store(turn, outcome.ask)
        outcome, sending = _deliver(turn, presenter, writes, outcome)
    if sending and lease.conversation.attempts - sending.delivered_on >= MOST_ATTEMPTS:
        # The reply is out, and records that keep failing must not block the next one.
        logger.error("closing_given_up", extra={"turn": turn.claim.id})
    else:
        memo = closing.close(turn, outcome, sending) if sending else memo
        _report(turn, outcome)

    done = turn.claim.tickets
    if outcome.ending is Ending.STOPPED and turn.stopped:
        # A message sent after the stop is still owed an answer, even if this turn took it in.
        done = tuple(filter(lease.conversation.is_stopped, done))
    for ticket in done:
        inbox.mark_answered(ticket)
    backlog.remove(turn.ticket.sender, done)
    lease.finish(done, memo)
    count(f"Turns{outcome.ending.title()}")
    if outcome.ending is Ending.FAILED:
        count("Faults")
    facts = {"turn": turn.claim.id, "agent": turn.agent.id, "cause": outcome.cause}
    logger.info("turn_ended", extra={"ending": outcome.ending, **facts})


def _report(turn: Turn, outcome: Outcome) -> None:
    services, ticket = turn.services, turn.ticket
    stranded.keep(turn, outcome)
    accounting.account_for(turn, outcome)
    if ticket.schedule and ticket.cause is Cause.SCHEDULED:
        failed = outcome.ending in (Ending.FAILED, Ending.WITHHELD)
        scheduled.ran(services, ticket.agent, ticket.schedule, turn.claim.id, failed=failed)
    elif outcome.ending is Ending.WITHHELD and ticket.shows_status and turn.messages:
        with suppress(SlackError):
            refusal = Refuse(Why(str(outcome.cause)), ticket.agent)
            refusals.tell(services, turn.messages[-1], refusal)


def _begin(
    services: Services, lease: Lease, tickets: tuple[Ticket, ...], seconds_left: Callable[[], float]
) -> Turn:
    last = tickets[-1]
    # Timed before the messages are read, so that a later edit is known to have missed them.
    claim = lease.conversation.claim or Claim(uuid.uuid4().hex[:10], services.clock(), tickets)
    keys = access.keys(last.sender, last.place, [last.agent])
    found = Found([*keys, *knowledge.keys(last.agent), *map(inbox.ticket_key, tickets)])
    clearance = access.clearance(services.directory(found), last.sender, last.place, [last.agent])
    messages = [message for ticket in tickets if (message := inbox.owed(found, ticket))]
    agent = clearance.agents.get(last.agent) or replace(SYSTEM_AGENT, id=last.agent)
    if last.shows_status and not last.is_awaited and not clearance.denial(last.agent):
        lease.claim(claim)
        status.correct(services, lease.conversation, [last.spot], clearance)
    return Turn(services, lease, claim, agent, clearance, messages, found, seconds_left)


def _outcome(turn: Turn, presenter: Presenter, writes: Writes, think: Think) -> Outcome:
    try:
        if recorded := turn.lease.recorded("outcome", Outcome):
            return _resumed(turn, presenter, recorded)
        return _thought(turn, presenter, writes, think)
    except HaltError as halt:
        # A stop has its own note, so a failure that it overtook needs none.
        turn.lease.poll()
        is_moot = turn.stopped and not isinstance(halt.cause, Why)
        return _halted(turn, presenter, writes, None if is_moot else halt.cause)


def _thought(turn: Turn, presenter: Presenter, writes: Writes, think: Think) -> Outcome:
    if turn.lease.conversation.attempts > MOST_ATTEMPTS:
        raise HaltError(Failure.CRASHED)
    if why := verified(turn.clearance, turn.ticket):
        raise HaltError(why)
    if turn.stopped or not turn.messages:
        raise HaltError
    outcome = think(turn, presenter, writes)
    if (why := turn.denial()) or turn.stopped:
        raise HaltError(why)
    return outcome


def _resumed(turn: Turn, presenter: Presenter, outcome: Outcome) -> Outcome:
    """An earlier attempt's outcome stands, unless it is an answer that can still be held back."""
    turn.resume(outcome.meter)
    if outcome.ending is not Ending.ANSWERED or presenter.has_delivered(outcome.reply):
        return outcome
    if turn.lease.conversation.attempts > _MOST_DELIVERIES // 2:
        raise HaltError(Failure.NOT_POSTED)
    if why := turn.denial():
        presenter.shown = outcome.reply if presenter.has_posted else Reply()
        raise HaltError(why)
    # An answer that has begun to show is past stopping.
    if turn.stopped and not presenter.has_posted:
        raise HaltError
    return outcome


def _halted(
    turn: Turn, presenter: Presenter, writes: Writes, cause: Why | ModelCause | Failure | None
) -> Outcome:
    presenter.stop_showing()
    retry = stranded.retry_button(turn)
    outcome = halted(cause, presenter.shown, writes.reports(), turn.claim.id, retry)
    return replace(outcome, meter=turn.meter)


def _deliver(
    turn: Turn, presenter: Presenter, writes: Writes, outcome: Outcome
) -> tuple[Outcome, Sending | None]:
    """Raises while it is worth trying again. With no Sending, Slack will never take the reply."""
    try:
        return outcome, presenter.finish(outcome)
    except SlackError as error:
        may_clear = error.passing or error.trouble is Trouble.DISCONNECTED
        if may_clear and turn.lease.conversation.attempts < _MOST_DELIVERIES:
            raise
        log_fault("reply_refused", error, turn=turn.claim.id)
        has_nowhere_to_go = error.trouble is not Trouble.REFUSED or error.code == "thread_not_found"
    if has_nowhere_to_go or outcome.ending is Ending.FAILED:
        count("RepliesUndeliverable")
        return replace(outcome, ending=Ending.FAILED, cause=Failure.NOT_POSTED), None
    presenter.shown = Reply(rows=presenter.shown.rows)
    return _deliver(turn, presenter, writes, _halted(turn, presenter, writes, Failure.NOT_POSTED))

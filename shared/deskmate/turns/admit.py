"""Admitting a thread's stored events, in order. The lazy call and the refresher both come here.

Any number of workers may admit one thread at once. The first to write an entry's decision fixes
it. Each of them then commits that decision, which is idempotent, before it routes the next entry,
so a follow-up cannot overtake a handoff. Only the first announces it.
"""

from collections.abc import Collection

from deskmate.aws.telemetry import count, log_fault, logger
from deskmate.core.access import Clearance, Why
from deskmate.core.buttons import is_press
from deskmate.core.messages import Event, Message
from deskmate.core.routing import Command, Decision, Refuse, Wake
from deskmate.core.threads import Thread
from deskmate.slack.api import SlackError
from deskmate.store import inbox, threads
from deskmate.store.inbox import Entry, OpenThread, State
from deskmate.store.table import Found
from deskmate.turns.decide import PostponedError, decide, keys_for
from deskmate.turns.effects import carry_out, changes_of, commit
from deskmate.turns.services import Services

# A notice that Slack would not take for this long is no longer worth showing.
_NOTICE_SECONDS = 600


def admit(services: Services, channel: str, root: str) -> None:
    while not _admit_in_order(services, inbox.open_in(channel, root)):
        logger.debug("admit_overtaken")


def admit_root(services: Services, message: Message, likely: Collection[str]) -> None:
    """Nothing comes before a thread's root, so it and its facts are read in one round trip.

    `likely` guesses which Agents it addresses.
    """
    found = Found([inbox.key_of(message), *keys_for(message, likely)])
    if entry := inbox.among(found, message):
        _admit_in_order(services, OpenThread([entry]), found)


def _admit_in_order(services: Services, thread: OpenThread, found: Found | None = None) -> bool:
    """False if another worker routed an entry first, so the thread must be read again."""
    changes = list(thread.changes)
    for entry in thread.entries:
        if entry.state is State.QUEUED:
            continue
        if entry.state is State.ROUTED and not entry.overdue:
            commit(services, entry.event, entry.decision)
            changes += changes_of(entry.event, entry.decision)
            continue
        standing = Thread.before(entry.event.at, changes, thread.assignment)
        try:
            event, decision, clearance = _decision_for(services, entry, standing, found or Found())
        except PostponedError:
            logger.info("admit_postponed", extra=_ids(entry.event))
            return True
        if not inbox.route(entry, event, decision):
            return False
        changes += changes_of(event, decision)
        if _announced(services, event, decision, clearance) or entry.waited >= _NOTICE_SECONDS:
            _settle(event, decision)
    return True


def _decision_for(
    services: Services, entry: Entry, thread: Thread, found: Found
) -> tuple[Event, Decision | None, Clearance | None]:
    if entry.state is State.ROUTED:
        return entry.event, entry.decision, None
    try:
        return decide(services, entry, thread, found)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # A fault in our own logic would recur, and hold up every later message in the thread.
        log_fault("routing_failed", error)
        count("Faults")
        return entry.event, Refuse(Why.FAULT), None


def _announced(
    services: Services, event: Event, decision: Decision | None, clearance: Clearance | None
) -> bool:
    """False if it could succeed when the refresher tries again."""
    try:
        carry_out(services, event, decision, clearance)
    except SlackError as error:
        logger.warning("notice_not_sent", extra={"method": error.method, "code": error.code})
        # If the channel has a new id, the refresher will move the entry there.
        return not (error.passing or error.code == "channel_not_found")
    return True


def _settle(event: Event, decision: Decision | None) -> None:
    if isinstance(event, Message) and event.id == event.ts and event.thread_ts:
        threads.point(event.place.channel, event.root, [event.ts])
    if isinstance(decision, Wake):
        inbox.mark_queued(event)
    else:
        # A button that was refused can be pressed again once the cause is mended.
        refused_press = is_press(event.id) and isinstance(decision, Refuse)
        inbox.close(event, may_recur=refused_press)
    outcome = decision.word if isinstance(decision, Command) else getattr(decision, "why", None)
    logger.info("admitted", extra={**_ids(event), "outcome": outcome or "ok"})


def _ids(event: Event) -> dict[str, str]:
    return {"channel": event.place.channel, "root": event.root}

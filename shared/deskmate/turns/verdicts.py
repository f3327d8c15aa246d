"""A press on an approval or a question: who may decide, once, and what that wakes."""

from dataclasses import replace

from deskmate.core.access import Why
from deskmate.core.agents import Agent
from deskmate.core.approvals import APPROVE, Pending, Verdict
from deskmate.core.messages import Cause, Message, Press
from deskmate.core.routing import Refuse, Wake
from deskmate.core.threads import WAITING_SECONDS, Change, Move, Thread
from deskmate.slack import notices
from deskmate.slack.api import SlackError
from deskmate.store import approvals, conversations, inbox, threads
from deskmate.store.approvals import Stored
from deskmate.turns import access, moves, waking
from deskmate.turns.services import Services


def pressed(services: Services, press: Press) -> Refuse | None:
    pending_id, _, index = press.value.partition(" ")
    as_asked = approvals.load(pending_id)
    if as_asked is None:
        return Refuse(Why.REQUEST_EXPIRED)
    stored = _where_it_is_now(as_asked)
    pending, verdict = stored.pending, stored.verdict
    if press.sender not in pending.ask.deciders:
        return Refuse(Why.NOT_A_DECIDER)
    if verdict is None:
        person = services.directory().person(press.sender)
        if why := person.barred or _obstacle(services, stored, press):
            return Refuse(why, pending.ticket.agent)
        verdict = Verdict(pending.ask.choices[int(index)], press.sender, person.name, press.id)
    # A verdict from this same press means that a crash cut it short, so it is carried on.
    if verdict.press != press.id or not approvals.decide(pending.id, verdict):
        return Refuse(Why.ALREADY_DECIDED)
    # The inbox takes a verdict once under each id, so it cannot know what the old id has done.
    if stored is as_asked or not _has_resumed(as_asked):
        _resume(services, stored, press)
    _show(services, stored, press, _outcome(pending, verdict))
    return None


def _where_it_is_now(stored: Stored) -> Stored:
    """A request follows its channel to a new id."""
    pending, old = stored.pending, stored.pending.ticket.place.channel
    if (new := moves.new_id(old)) is None:
        return stored
    ticket, conversation = moves.carry_over(pending.ticket, pending.conversation, new)
    for root in _roots(stored) - {ticket.root}:
        moves.move_thread(old, new, root)
    return replace(stored, pending=replace(pending, ticket=ticket, conversation=conversation))


def _roots(stored: Stored) -> set[str]:
    """The thread that it was asked for in, and the one that it was posted in."""
    return {each.root for each in (stored.pending.ticket, stored.posted) if each}


def _obstacle(services: Services, stored: Stored, press: Press) -> Why | None:
    pending, ticket = stored.pending, stored.pending.ticket
    if services.clock() > pending.asked_at + WAITING_SECONDS:
        return Why.REQUEST_EXPIRED
    histories = (inbox.open_in(ticket.place.channel, root).changes for root in _roots(stored))
    waits = [Thread.before(press.at, changes) for changes in histories]
    if pending.is_void(waits, conversations.load(pending.conversation)):
        return Why.REQUEST_VOID
    # Checked now, so that a verdict is not spent on a turn that cannot run.
    clearance = access.check(services, ticket.sender, ticket.place, ticket.agent)
    if why := clearance.refusal(ticket.agent):
        return why if why is Why.UNVERIFIED else Why.REQUEST_VOID
    agent = clearance.agents[ticket.agent]
    return _reconfigured(pending, agent, press.sender) or clearance.hindrance(ticket.agent)


def _reconfigured(pending: Pending, agent: Agent, person: str) -> Why | None:
    """Whether an edit of the Agent has taken the call, or the say over it, away."""
    if (call := pending.ask.call) is None:
        return None
    remaining = set(pending.ask.deciders) & set(call.deciders(agent, pending.ticket.sender))
    if not (remaining and call.still_reaches(agent)):
        return Why.REQUEST_VOID
    return None if person in remaining else Why.NOT_A_DECIDER


def _entry_id(pending: Pending) -> str:
    return f"verdict:{pending.id}"


def _has_resumed(stored: Stored) -> bool:
    channel, entry = stored.pending.ticket.place.channel, _entry_id(stored.pending)
    return any(inbox.fate(channel, root, entry)[0] for root in _roots(stored))


def _resume(services: Services, stored: Stored, press: Press) -> None:
    """On the first requester's access, wherever the verdict came from."""
    pending, asked = stored.pending, stored.pending.ticket
    if stored.posted and not asked.anchored:
        # A schedule's request is the first that anyone saw of the run, so the rest goes under it.
        asked = replace(asked, root=stored.posted.root, thread=stored.posted.root, anchored=True)
    message = Message(
        id=_entry_id(pending),
        at=press.at,
        place=asked.place,
        ts=asked.root,
        thread_ts=asked.thread and asked.root,
        sender=asked.sender,
        cause=Cause.DECIDED,
        ref=pending.id,
    )
    ticket = replace(
        asked, entry=message.id, at=press.at, cause=Cause.DECIDED, handoff=False, has_files=False
    )
    ticket = replace(ticket, origin=None, cap=None)
    for root in _roots(stored):
        threads.record(
            asked.place.channel, root, [Change(press.at, Move.SETTLE, ref=pending.turn_id)]
        )
    waking.start(services, message, Wake(pending.conversation, (ticket,)))


def _show(services: Services, stored: Stored, press: Press, outcome: str) -> None:
    """Under the request too, when an approver decided from their own DM."""
    shown = [press]
    if stored.posted and stored.posted.ts != press.ts:
        shown.append(replace(press, place=stored.pending.ticket.place, ts=stored.posted.ts))
    for each in shown:
        try:
            notices.replace_buttons(services.slack, each, outcome)
        except SlackError as error:
            # The press is then admitted again, so that spent buttons do not stay.
            if error.passing:
                raise


def _outcome(pending: Pending, verdict: Verdict) -> str:
    if pending.ask.call is None:
        return f"{verdict.name} chose: {verdict.choice}"
    return f"{'Approved' if verdict.choice == APPROVE else 'Denied'} by {verdict.name}."

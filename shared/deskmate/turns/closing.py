"""What follows a delivered reply. Each write is idempotent, since a crash repeats them all."""

import html
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from deskmate.core import context, rooms
from deskmate.core.conversations import Memo, ticket_for
from deskmate.core.messages import Cause, Message
from deskmate.core.reply.disarm import disarm_plain
from deskmate.core.routing import Wake
from deskmate.core.threads import Change, Move
from deskmate.slack.api import SlackError
from deskmate.store import contexts, conversations, inbox, talks, threads
from deskmate.store.inbox import State
from deskmate.store.talks import Talk
from deskmate.turns import asking
from deskmate.turns.deliver.delivery import Target
from deskmate.turns.outcome import Ending, Outcome
from deskmate.turns.presenter import Sending
from deskmate.turns.turn import Turn

_RELAYED_CHARACTERS = 12_000


def close(turn: Turn, outcome: Outcome, sending: Sending) -> Memo:
    """Store what the turn leaves behind, and return the conversation's next memo."""
    conversation, ticket = turn.lease.conversation, turn.ticket
    posted = sending.progress.posted
    memo = conversation.memo.after(turn.claim)
    memo = replace(memo, replies=conversation.replies_with(ticket, posted))
    remember_posts(turn, sending.target, posted)
    if outcome.chain:
        contexts.append(conversation.id, turn.agent.id, turn.claim.started, outcome.transcript)
        seen = context.unread((*outcome.chain.seen, *posted), outcome.chain.read_through)
        chains = {**memo.chains, turn.agent.id: replace(outcome.chain, seen=seen)}
        memo = replace(memo, chains=chains)
    threads.point(ticket.place.channel, ticket.root, outcome.replies_read)
    if outcome.ending is Ending.ANSWERED and posted:
        direct = ticket.place.chat_type == "direct"
        root = sending.target.thread_ts or posted[0]
        talk = Talk(turn.agent.id, ticket.place.channel, root, direct, turn.claim.started)
        talks.note(ticket.sender, talk)
        if turn.wakes_others and ticket.anchored:
            _wake_mentioned(turn, outcome.reply.text, sending)
    if outcome.ask:
        asking.tell_approvers(turn, outcome.ask)
    if outcome.title:
        _set_title(turn, outcome.title)
    return memo


def remember_posts(turn: Turn, target: Target, posted: Sequence[str]) -> None:
    """So that a follow-up or a reaction under any of these messages reaches the Agent."""
    channel, agent, thread = target.channel, turn.agent, target.thread_ts
    threaded = [ts for index, ts in enumerate(posted) if target.thread_for(index)]
    for ts in posted[len(threaded) :]:
        threads.record(channel, ts, [Change(ts, Move.START, agent.id)])
        threads.point(channel, ts, [ts], agent.name, turn.run_ref)
    if thread and threaded:
        threads.point(channel, thread, threaded, agent.name, turn.run_ref)
        if thread != turn.ticket.root or turn.ticket.cause is not Cause.SAID:
            threads.record(channel, thread, [Change(threaded[0], Move.JOIN, agent.id)])


def _wake_mentioned(turn: Turn, text: str, sending: Sending) -> None:
    """Only the queue is written: this worker drains it, and the refresher covers for it."""
    conversation, ticket, stored = turn.lease.conversation, turn.ticket, turn.clearance.workspace
    # An Agent that is already due to answer will read this reply anyway.
    due = {turn.agent.id, *(each.agent for each in conversation.waiting)}
    woken = [agent for agent in rooms.mentioned(text, stored) if agent not in due]
    if not woken:
        return
    ts = sending.progress.posted[0]
    message = Message(
        id=f"relay:{turn.claim.id}",
        at=ts,
        place=ticket.place,
        ts=ts,
        thread_ts=ticket.thread,
        sender=ticket.sender,
        text=html.escape(text[-_RELAYED_CHARACTERS:], quote=False),
        cause=Cause.RELAYED,
        agent=turn.agent.handle,
    )
    origin, cap = ticket.asked_at, turn.settings.agent_turn_cap
    tickets = tuple(
        replace(
            ticket_for(message, agent, stored, rank),
            thread=ticket.thread,
            origin=origin,
            cap=cap,
            assigned=ticket.assigned,
        )
        for rank, agent in enumerate(woken)
    )
    inbox.receive(message, Wake(conversation.id, tickets), State.QUEUED)
    conversations.enqueue(conversation.id, tickets)


def _set_title(turn: Turn, title: str) -> None:
    slack, spot = turn.services.slack, turn.ticket.spot
    arguments = {"channel_id": spot.channel, "thread_ts": spot.root, "title": disarm_plain(title)}
    with suppress(SlackError):
        try:
            slack.call("agents.sessions.rename", **arguments)
        except SlackError as error:
            if error.code != "session_not_found":
                raise
            slack.call("agents.sessions.setStatus", **arguments, status="active")

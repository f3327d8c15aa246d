"""Gathering the facts that the router needs, in as few round trips as they allow."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from deskmate.core.access import Clearance, Why
from deskmate.core.addressing import Word, address
from deskmate.core.buttons import RESENDS, Resend
from deskmate.core.conversations import Conversation, conversation_of
from deskmate.core.messages import Event, Message, Place, Press, is_too_long
from deskmate.core.routing import Decision, Facts, Ignore, Refuse, addressees, affected, route
from deskmate.core.threads import Thread
from deskmate.core.workspace import Workspace
from deskmate.slack import events, history
from deskmate.slack.api import SlackError, Trouble
from deskmate.store import backlog, conversations, facts, workspace
from deskmate.store.inbox import Entry
from deskmate.store.table import Found, Key
from deskmate.turns import access, home
from deskmate.turns.directory import Directory
from deskmate.turns.services import Services

# An answer that comes later than this is worse than being told to ask again.
_LONGEST_DELAY_SECONDS = 1800


class PostponedError(Exception):
    """Slack's budget for a check is spent. The entry stays due, so the refresher tries again."""


def decide(
    services: Services, entry: Entry, thread: Thread, found: Found
) -> tuple[Event, Decision | None, Clearance | None]:
    """The event as it should be stored, and its decision if it is one for the router."""
    event, may_wait = entry.event, entry.waited < _LONGEST_DELAY_SECONDS
    if isinstance(event, Press) and event.action in RESENDS:
        resent = _resent(services, event, may_wait=may_wait)
        if isinstance(resent, Refuse):
            return event, resent, None
        event = resent
    if not isinstance(event, Message):
        return event, None, None

    found.add(keys_for(event, [thread.owner] if thread.owner else []))
    directory = services.directory(found)
    if event.shows_agent_view and event.place.chat_type == "direct":
        home.note_agent_view(workspace.among(directory.found))
    event, decision, clearance = _place_and_route(directory, event, thread)
    if may_wait and directory.rate_limited and isinstance(decision, Refuse | Ignore):
        raise PostponedError
    return event, decision, clearance


def keys_for(message: Message, agent_ids: Collection[str]) -> list[Key[Any]]:
    """All that is read to route a message to these Agents."""
    keys = access.keys(message.sender, message.place, agent_ids)
    return [*keys, facts.GROUPS, facts.channel(message.place.channel), backlog.key(message.sender)]


def _place_and_route(
    directory: Directory, event: Message, thread: Thread
) -> tuple[Message, Decision, Clearance | None]:
    if event.place.chat_type:
        return event, *_route(directory, event, thread)

    # Nearly always it is a channel, so route it as one while Slack is asked.
    with ThreadPoolExecutor(1) as pool:
        place = pool.submit(_located, directory, event.place)
        guess = replace(event, place=replace(event.place, chat_type="channel"))
        routed = _route(directory, guess, thread)
    if place.result() == guess.place:
        return guess, *routed
    event = replace(event, place=place.result())
    return event, *_route(directory, event, thread)


def _route(
    directory: Directory, message: Message, thread: Thread
) -> tuple[Decision, Clearance | None]:
    stored = workspace.among(directory.found)
    named = address(message, stored)
    wanted = addressees(message, stored, thread)
    if isinstance(wanted, Ignore) and not named.word:
        return wanted, None
    agent_ids = set() if isinstance(wanted, Ignore) else set(wanted)
    busy: frozenset[str] = frozenset()
    conversation, was_busy = None, False
    if named.word:
        meant = _meant(named.word, message, stored)
        conversation, live, was_busy = meant.id, meant.live, meant.replied_after(message.at)
        busy = frozenset([t.agent for t in live] + [waiting.agent for waiting in thread.waiting])
        agent_ids |= set(affected(named.word, thread, busy))
    with ThreadPoolExecutor(1) as pool:
        groups = pool.submit(_confirmed, directory, named.groups)
        clearance = access.clearance(directory, message.sender, message.place, agent_ids)
    waiting = backlog.among(directory.found, message.sender)
    known = Facts(clearance, thread, groups.result(), busy, waiting, conversation, was_busy)
    return route(message, known), clearance


def _meant(word: Word, message: Message, stored: Workspace) -> Conversation:
    own = conversations.load(conversation_of(message, stored))
    if word is not Word.STOP or own.live or not message.thread_ts:
        return own
    # A turn that answers at the top level still shows its status and Stop button in this thread.
    root = replace(message, ts=message.root, thread_ts=None)
    outer = conversations.load(conversation_of(root, stored))
    return outer if any(ticket.root == message.root for ticket in outer.live) else own


def _confirmed(directory: Directory, groups: Sequence[str]) -> frozenset[str]:
    try:
        return directory.live_groups(groups)
    except SlackError:
        return frozenset()


def _located(directory: Directory, place: Place) -> Place:
    # If Slack cannot say, a channel's rules are the safe ones: they need a grant.
    with suppress(SlackError):
        if channel := directory.channel(place.channel):
            return replace(place, chat_type=channel.chat_type)
    return replace(place, chat_type="channel")


def _resent(services: Services, press: Press, *, may_wait: bool) -> Message | Refuse:
    """The messages that a button sends again, as one message from the person who wrote them."""
    resend = Resend.of(press.value)
    try:
        raws = [history.one(services.slack, press.place.channel, ts) for ts in resend.messages]
    except SlackError as error:
        if may_wait and error.trouble is Trouble.RATE_LIMITED:
            raise PostponedError from error
        return Refuse(Why.UNVERIFIED)
    found = [events.message(raw, press.place) for raw in raws if raw and events.is_spoken(raw)]
    if not found:
        return Refuse(Why.MESSAGE_GONE)
    if any(message.sender != press.sender for message in found):
        return Refuse(Why.NOT_YOURS)
    text = "\n\n".join(message.text for message in found)
    forwarded = tuple(words for message in found for words in message.forwarded)
    if is_too_long(text, *forwarded) or found[-1].root != press.root:
        return Refuse(Why.MESSAGE_GONE if found[-1].root != press.root else Why.TOO_LONG)
    return replace(
        found[-1],
        id=press.id,
        at=press.at,
        text=text,
        files=tuple(file for message in found for file in message.files),
        forwarded=forwarded,
        managed_root=False,
        agent=resend.agent,
    )

"""Reading Slack for a turn, and learning the names in what was read."""

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from deskmate.core import prompt
from deskmate.core.agents import SYSTEM_AGENT
from deskmate.core.history import Excerpt, Post, Start, Window, select, windows
from deskmate.core.messages import Cause, Message
from deskmate.core.prompt import Scribe
from deskmate.slack import history
from deskmate.slack.api import SlackError
from deskmate.store import facts, inbox, threads, workspace
from deskmate.store.inbox import State
from deskmate.store.table import DAY, Found
from deskmate.turns.turn import Turn

_MOST_LOOKUPS = 30
_AT_ONCE = 10


class _Named(NamedTuple):
    name: str
    is_member: bool = False


def excerpt(turn: Turn, window: Window, skip: Collection[str] = ()) -> Excerpt:
    channel = turn.ticket.place.channel
    fetched = history.read(turn.services.slack, turn.clearance.workspace.install, channel, window)
    chosen = select(fetched, window, skip, turn.settings.read_app_posts)
    authors = threads.authors(channel, (p.ts for p in chosen.posts if p.ours and not p.label))
    posts = (replace(post, label=authors.get(post.ts, post.label)) for post in chosen.posts)
    return replace(chosen, posts=tuple(posts))


def history_for(turn: Turn, start: Start) -> dict[str, Excerpt]:
    """What the turn reads before it answers, as "channel" and "thread"."""
    last = replace(turn.messages[-1], text="\n".join(each.text for each in turn.messages))
    wanted = windows(last, start, turn.settings, turn.clearance.person.time_zone)
    if turn.ticket.rank and turn.ticket.thread and not last.thread_ts:
        # The Agents named before this one have already answered under the root.
        limit = turn.settings.history_limit
        wanted.append(Window(last.ts, None, last.at, limit, with_later_replies=True))
    skip = {*turn.spoken, *(start.chain.seen if start.chain else ())}
    conversation = turn.lease.conversation
    if conversation.follows_reset(turn.ticket):
        skip |= conversation.forgotten
    # Messages that still wait for this Agent, or to be routed, will arrive as requests.
    skip |= {t.entry for t in conversation.live if t.agent == turn.agent.id}
    with ThreadPoolExecutor() as pool:
        reads = [pool.submit(excerpt, turn, window, skip) for window in wanted]
        entries = inbox.open_in(last.place.channel, last.root).entries if last.thread_ts else []
    unrouted = {entry.event.id for entry in entries if entry.state is State.RECEIVED}
    return {
        window.name: read.result().without(unrouted)
        for window, read in zip(wanted, reads, strict=True)
    }


def subject_of(turn: Turn, message: Message) -> Post | None:
    """For a reaction, the message that it was added to."""
    if message.cause is Cause.REACTED:
        with suppress(SlackError):
            if raw := history.one(turn.services.slack, message.place.channel, message.ts):
                return history.post(raw, turn.clearance.workspace.install)
    return None


def scribe(turn: Turn, posts: Sequence[Post] = ()) -> Scribe:
    """Knows the names in the turn's messages and in these posts. A name is good for a day."""
    stored, requester = turn.clearance.workspace, turn.clearance.person
    names = {f"!subteam^{known.group_id}": handle for handle, known in stored.handles.items()}
    names[f"@{stored.install.bot_user_id}"] = SYSTEM_AGENT.name
    names[f"@{turn.ticket.sender}"] = requester.name
    newest_first = posts[::-1]
    wanted = [
        *prompt.ids_in(text for each in turn.messages for text in (each.text, *each.forwarded)),
        *(f"@{post.person}" for post in newest_first if post.person),
        *prompt.ids_in(post.text for post in newest_first),
    ]
    unknown = [token for token in dict.fromkeys(wanted) if token not in names]
    found = _look_up(turn, unknown[:_MOST_LOOKUPS])
    members = {f"@{turn.ticket.sender}", *(t for t, each in found.items() if each.is_member)}
    outsiders = any(not post.ours and f"@{post.person}" not in members for post in posts)
    names |= {token: each.name for token, each in found.items()}
    return Scribe(names, requester.time_zone, outsiders)


def names(turn: Turn, people: Sequence[str]) -> str:
    """These people as alternatives, in prose."""
    found = _look_up(turn, (f"@{person}" for person in people[:_MOST_LOOKUPS]))
    return " or ".join(each.name for each in found.values()) or "an approver"


def _look_up(turn: Turn, tokens: Iterable[str]) -> dict[str, _Named]:
    keys = {t: (facts.person if t[0] == "@" else facts.channel)(t[1:41]) for t in tokens}
    if not keys:
        return {}
    directory = turn.services.directory(Found([workspace.KEY, *keys.values()]), patient=False)

    def ask(token: str) -> _Named | None:
        with suppress(SlackError):
            if token[0] == "@":
                person = directory.person(token[1:41], max_age=DAY)
                return _Named(person.name, is_member=not person.barred)
            # A private channel's name is not for everyone who will read the reply.
            channel = directory.channel(token[1:41])
            return _Named(channel.name) if channel and not channel.private else None
        return None

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        answers = zip(keys, pool.map(ask, keys), strict=True)
        return {token: answer for token, answer in answers if answer}

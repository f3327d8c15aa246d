"""Which of Slack's earlier messages a turn reads."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from deskmate.core.context import Chain
from deskmate.core.files import FileRef
from deskmate.core.messages import Message, order
from deskmate.core.settings import Settings
from deskmate.core.text import shortened
from deskmate.core.time_words import names_a_period, period

_USUAL_CHARACTERS = 100_000
_HANDOFF_MESSAGES, _HANDOFF_CHARACTERS = 20, 12_000
_REPLAY_MESSAGES, _REPLAY_CHARACTERS = 600, 200_000
_MOST_PICTURES = 4


@dataclass(frozen=True)
class Post:
    """One message as Slack holds it now."""

    ts: str
    text: str
    person: str | None = None
    """None for an app's post."""
    label: str | None = None
    """The name that Slack shows on it, when Slack says."""
    ours: bool = False
    files: tuple[FileRef, ...] = ()
    thread_ts: str | None = None


@dataclass(frozen=True)
class Window:
    thread: str | None
    """None for the channel's own timeline."""
    oldest: str | None
    latest: str
    messages: int
    characters: int = _USUAL_CHARACTERS
    with_root: bool = False
    with_later_replies: bool = False
    """In a room an Agent also reads what the others have answered since."""

    @property
    def name(self) -> str:
        return "thread" if self.thread else "channel"


@dataclass(frozen=True)
class Excerpt:
    posts: tuple[Post, ...] = ()
    cut_short: bool = False
    failed: bool = False

    def without(self, unwanted: Collection[str]) -> "Excerpt":
        return replace(self, posts=tuple(post for post in self.posts if post.ts not in unwanted))


@dataclass(frozen=True)
class Start:
    """What a turn already has to go on."""

    chain: Chain | None = None
    """The context that it resumes."""
    replay: bool = False
    handoff: bool = False
    reset_at: str | None = None
    own_thread: bool = False
    """Whether the conversation must read nothing outside its thread, as in Agent View."""


def windows(message: Message, start: Start, settings: Settings, time_zone: str) -> list[Window]:
    """What to read before answering `message`, the wider window first."""
    direct = message.place.chat_type == "direct"
    limit = settings.dm_history_limit if direct else settings.history_limit
    found = []
    wants_timeline = not message.thread_ts or (settings.history_scope == "channel" and not direct)
    # Only the public thread moves in a handoff.
    if wants_timeline and not start.own_thread and not start.handoff:
        found.append(_timeline(message, start, limit, time_zone))
    if message.thread_ts:
        found.append(_thread(message, start, limit, settings))
    return [
        _since(window, start.reset_at, _already_read(window, message, start))
        for window in found
        if window.messages or window.with_root
    ]


def _already_read(window: Window, message: Message, start: Start) -> str | None:
    """How far the resumed context can stand in for this window."""
    if start.chain is None or (start.handoff and _spans_threads(message, start)):
        return None
    reaches_back = window.oldest is not None and float(window.oldest) < start.chain.began
    return None if reaches_back and names_a_period(message.text) else start.chain.read_through


def _spans_threads(message: Message, start: Start) -> bool:
    """A plain DM has one context for all its threads, so this thread may be new to it."""
    return message.place.chat_type == "direct" and not start.own_thread


def _timeline(message: Message, start: Start, limit: int, time_zone: str) -> Window:
    if start.replay and limit and not message.thread_ts:
        return Window(None, None, message.at, _REPLAY_MESSAGES, _REPLAY_CHARACTERS)
    oldest, latest = period(message.text, float(message.at), time_zone)
    return Window(None, f"{oldest:.6f}", f"{latest:.6f}" if latest else message.at, limit)


def _thread(message: Message, start: Start, limit: int, settings: Settings) -> Window:
    messages, characters = limit, _USUAL_CHARACTERS
    if start.handoff:
        messages, characters = min(limit, _HANDOFF_MESSAGES), _HANDOFF_CHARACTERS
    elif start.replay and limit:
        messages, characters = _REPLAY_MESSAGES, _REPLAY_CHARACTERS
    elif start.chain is None:
        messages = min(limit, settings.thread_seed_limit)
    has_root = start.chain and start.chain.read_through and not _spans_threads(message, start)
    return Window(
        message.thread_ts,
        None,
        message.at,
        messages,
        characters,
        with_root=start.reset_at is None and not has_root,
        with_later_replies=settings.wake == "participants",
    )


def _since(window: Window, *floors: str | None) -> Window:
    known = [ts for ts in (window.oldest, *floors) if ts]
    return replace(window, oldest=max(known, key=order, default=None))


def select(
    fetched: Excerpt, window: Window, skip: Collection[str], read_app_posts: bool
) -> Excerpt:
    """The newest posts that fit the window, and the root if the window wants it."""
    posts = [post for post in fetched.posts if post.ts not in skip and (post.text or post.files)]
    whole_root = [post for post in posts if post.ts == window.thread and window.with_root]
    rest = [
        post
        for post in posts
        if post.ts != window.thread
        and (post.person or post.ours or read_app_posts)
        and _is_inside(post, window)
    ]
    # The root counts toward the limits, but may not crowd out the recent end.
    root = [_clip(post, window.characters // 2) if rest else post for post in whole_root]
    root = _newest(root, 1, window.characters)
    room = window.characters - sum(len(post.text) for post in root)
    kept = _newest(rest, window.messages - len(root), room)
    dropped = root != whole_root or (kept != rest and window.messages > 0)
    return Excerpt((*root, *kept), fetched.cut_short or dropped, fetched.failed)


def recent_pictures(excerpts: Sequence[Excerpt]) -> list[FileRef]:
    posts = sorted((post for e in excerpts for post in e.posts), key=lambda post: order(post.ts))
    pictures = {file.id: file for post in posts for file in post.files if file.is_picture}
    return list(pictures.values())[-_MOST_PICTURES:]


def recent_documents(excerpt: Excerpt, most: int) -> list[FileRef]:
    found = {file.id: file for post in excerpt.posts for file in post.files if not file.is_picture}
    return list(found.values())[-most:]


def _is_inside(post: Post, window: Window) -> bool:
    if window.oldest and order(post.ts) <= order(window.oldest):
        return False
    return order(post.ts) < order(window.latest) or (window.with_later_replies and post.ours)


def _newest(posts: Sequence[Post], count: int, characters: int) -> list[Post]:
    kept: list[Post] = []
    for post in reversed(posts):
        if len(kept) >= count or (kept and len(post.text) > characters):
            break
        kept.append(_clip(post, characters))
        characters -= len(kept[-1].text)
    return kept[::-1]


def _clip(post: Post, characters: int) -> Post:
    return replace(post, text=shortened(post.text, characters))

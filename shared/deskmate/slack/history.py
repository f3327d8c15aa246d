"""Reading earlier messages back from Slack."""

from deskmate.core.history import Excerpt, Post, Window
from deskmate.core.json_types import Json
from deskmate.core.messages import order
from deskmate.core.workspace import Install
from deskmate.slack import text
from deskmate.slack.api import SlackApi, SlackError, next_cursor
from deskmate.slack.downloads import file_ref
from deskmate.slack.events import is_spoken
from deskmate.slack.people import name_in

_MOST_PAGES = 3
_LARGEST_PAGE = 999
_CLOCK_MARGIN = 300
_APP_SUBTYPES = (None, "bot_message", "file_share", "thread_broadcast")


def read(slack: SlackApi, install: Install, channel: str, window: Window) -> Excerpt:
    """What Slack holds in and around the window, oldest first. It reports failure, never raises."""
    raws, complete = _pages(slack, channel, window)
    if raws is None:
        return Excerpt(failed=True)
    # A thread is paged from its old end. If the recent end was not reached, what came back would
    # pass for recent, so only the root is kept.
    if window.thread and not complete and not _reaches(raws, window):
        raws = {ts: raw for ts, raw in raws.items() if ts == window.thread}
    posts = (post(raws[ts], install) for ts in sorted(raws, key=order))
    return Excerpt(tuple(filter(None, posts)), cut_short=not complete)


def one(slack: SlackApi, channel: str, ts: str) -> Json | None:
    """A message, whether it is a root or a reply. None if it has been deleted."""
    try:
        page = slack.read("conversations.replies", channel=channel, ts=ts, limit=1)
    except SlackError as error:
        if error.code not in ("thread_not_found", "message_not_found"):
            raise
        return None
    return next((raw for raw in page["messages"] if raw["ts"] == ts), None)


def root_of(slack: SlackApi, channel: str, ts: str) -> str | None:
    """The thread that a message is in or would start. None if the channel has no such message."""
    raw = one(slack, channel, ts)
    return str(raw.get("thread_ts") or ts) if raw else None


def between(
    slack: SlackApi, channel: str, thread_ts: str | None, oldest: float, latest: float
) -> list[Json]:
    """Whatever a post in that time may have made, allowing for the difference between clocks."""

    def read_all(method: str, ts: str | None = None) -> list[Json]:
        pages = slack.pages(
            method,
            channel=channel,
            ts=ts,
            oldest=f"{oldest - _CLOCK_MARGIN:.6f}",
            latest=f"{latest + _CLOCK_MARGIN:.6f}",
            limit=_LARGEST_PAGE,
            include_all_metadata=True,
        )
        return [message for page in pages for message in page["messages"]]

    if thread_ts:
        try:
            return read_all("conversations.replies", thread_ts)
        except SlackError as error:
            # A reply to a deleted root may have landed at the top level.
            if error.code != "thread_not_found":
                raise
    return read_all("conversations.history")


def post(raw: Json, install: Install) -> Post | None:
    """None for Slack's own notes, such as someone joining."""
    attachments = raw.get("attachments") or []
    shared = text.forwarded(attachments)
    files = [*raw.get("files", []), *(file for each in shared for file in each.get("files", []))]
    ours = raw.get("bot_id") == install.bot_id or raw.get("user") == install.bot_user_id
    if spoken := is_spoken(raw) and not ours:
        parts = [raw.get("text"), *(f"Forwarded: {text.attachment_words(a)}" for a in shared)]
        label = name_in(raw.get("user_profile", {}))
    elif raw.get("subtype") in _APP_SUBTYPES:
        body = text.block_words(raw.get("blocks") or []) or raw.get("text")
        parts = [body, *map(text.attachment_words, attachments)]
        label = raw.get("username") or (None if ours else raw.get("bot_profile", {}).get("name"))
    else:
        return None
    return Post(
        ts=raw["ts"],
        text="\n".join(filter(None, parts)),
        person=raw["user"] if spoken else None,
        label=label,
        ours=ours,
        files=tuple(map(file_ref, files)),
        thread_ts=raw.get("thread_ts"),
    )


def _pages(slack: SlackApi, channel: str, window: Window) -> tuple[dict[str, Json] | None, bool]:
    """The messages by ts, and whether they are all there are. None if no page could be read."""
    arguments: Json = {"channel": channel, "oldest": window.oldest, "latest": window.latest}
    if window.thread:
        method = "conversations.replies"
        arguments |= {"ts": window.thread, "limit": _LARGEST_PAGE, "inclusive": True}
        if window.with_later_replies:
            arguments["latest"] = None
    else:
        # Twice the limit, since other apps' posts are filtered out afterwards.
        method = "conversations.history"
        arguments["limit"] = min(2 * window.messages, _LARGEST_PAGE)
    raws: dict[str, Json] | None = None
    for _ in range(_MOST_PAGES):
        try:
            page = slack.read(method, **arguments)
        except SlackError:
            break
        raws = (raws or {}) | {raw["ts"]: raw for raw in page["messages"]}
        if not (cursor := next_cursor(page)):
            return raws, not page.get("has_more")
        if not window.thread and sum(map(is_spoken, raws.values())) >= window.messages:
            break
        arguments["cursor"] = cursor
    return raws, False


def _reaches(raws: dict[str, Json], window: Window) -> bool:
    return any(order(ts) >= order(window.latest) for ts in raws)

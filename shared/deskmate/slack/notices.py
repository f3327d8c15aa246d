"""Posting Deskmate's own notices, which are not an Agent's reply."""

import hashlib
import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from deskmate.core.buttons import Button
from deskmate.core.json_types import Json
from deskmate.core.messages import Event, Place, Press
from deskmate.core.reply.reply import Author
from deskmate.slack import blocks, history
from deskmate.slack.api import SlackApi

# No event is admitted a second time this soon, even by a clock that is some seconds off Slack's.
_FIRST_TRY_SECONDS = 10


@dataclass(frozen=True)
class Once:
    """Names a notice, so that a second try can find the first in Slack and post nothing."""

    name: str
    tried: tuple[float, float] | None
    """The time in which it may have been posted already."""

    @classmethod
    def about(cls, event: Event, now: float, kind: str = "") -> "Once":
        at = float(event.at)
        tried = (at, now) if now - at > _FIRST_TRY_SECONDS else None
        return cls(f"{event.id} {event.at} {kind}", tried)

    @property
    def block_id(self) -> str:
        return "notice:" + hashlib.sha256(self.name.encode()).hexdigest()[:16]

    def find(self, slack: SlackApi, channel: str, thread_ts: str | None) -> str | None:
        for raw in history.between(slack, channel, thread_ts, *self.tried) if self.tried else ():
            if any(block.get("block_id") == self.block_id for block in raw.get("blocks", ())):
                return str(raw["ts"])
        return None


def post(
    slack: SlackApi,
    channel: str,
    thread_ts: str | None,
    text: str,
    buttons: Sequence[Button] = (),
    author: Author | None = None,
    once: Once | None = None,
) -> str:
    """Say something to everyone there, and return its ts."""
    content = _content(text, buttons)
    if once:
        if ts := once.find(slack, channel, thread_ts):
            return ts
        content["blocks"][0]["block_id"] = once.block_id
    sent = slack.call(
        "chat.postMessage",
        channel=channel,
        thread_ts=thread_ts,
        unfurl_links=False,
        unfurl_media=False,
        **content,
        **identity(author),
    )
    return str(sent["ts"])


def whisper(
    slack: SlackApi,
    place: Place,
    person: str,
    root: str | None,
    text: str,
    buttons: Sequence[Button] = (),
    *,
    in_thread: bool,
    once: Once | None = None,
) -> None:
    """Say something to one person: in a DM that is an ordinary reply.

    An ephemeral message cannot be read back, so outside a DM a second try shows again.
    """
    if place.chat_type == "direct":
        post(slack, place.channel, root, text, buttons, once=once)
        return
    # An ephemeral message in a thread that has no replies yet is never shown.
    thread_ts = root if in_thread else None
    content = _content(text, buttons)
    slack.call(
        "chat.postEphemeral", channel=place.channel, user=person, thread_ts=thread_ts, **content
    )


def dm_with(slack: SlackApi, person: str) -> str:
    return str(slack.read("conversations.open", users=person)["channel"]["id"])


def replace_buttons(slack: SlackApi, press: Press, note: str) -> None:
    """Show a note in place of the pressed button and those of its kind. Others stay."""

    def answered(text: str, shown: list[Json]) -> tuple[str, list[Json]]:
        return text, [new for block in shown for new in _answered(block, press.action, note)]

    rewrite(slack, press, answered)


def rewrite(
    slack: SlackApi, press: Press, edit: Callable[[str, list[Json]], tuple[str, list[Json]]]
) -> None:
    """Edit the text and blocks of the message that was pressed, as it is now."""
    raw = history.one(slack, press.place.channel, press.ts) if press.ts else None
    if raw and raw.get("blocks"):
        text, shown = edit(html.unescape(raw.get("text", "")), raw["blocks"])
        where = {"channel": press.place.channel, "ts": press.ts}
        # A stream's `text` is its whole answer, which can be more than an update takes.
        slack.call("chat.update", **where, text=blocks.fallback(text), blocks=shown)


def _answered(block: Json, action: str, note: str) -> list[Json]:
    if block["type"] != "actions":
        return [block]
    others = [each for each in block["elements"] if each["action_id"].partition("#")[0] != action]
    return blocks.notes([note]) + [{**block, "elements": others}] * bool(others)


def identity(author: Author | None) -> Json:
    return {"username": author.name, "icon_url": author.icon_url or None} if author else {}


def _content(text: str, buttons: Sequence[Button]) -> Json:
    return {"text": text, "blocks": [blocks.mrkdwn_section(text), *blocks.actions(buttons)]}

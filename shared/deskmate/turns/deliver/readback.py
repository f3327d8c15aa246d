"""Finding out whether a message whose creation was never confirmed exists.

A message is known by the turn id in its metadata or in its footer's block_id. Slack may lose
both, and then it is known by its time and its words. One that names another turn is never ours.
"""

import hashlib
import html
import re
from collections.abc import Collection
from dataclasses import dataclass

from deskmate.core.json_types import Json
from deskmate.slack import history
from deskmate.slack.api import SlackApi
from deskmate.slack.text import OWN_BLOCK
from deskmate.turns.deliver.progress import Intent

_EVENT_TYPE = "deskmate_reply"
_CLOCK_SKEW = 2
# Slack turns addresses into links and emoji into names, and rearranges white space.
_REWRITTEN = re.compile(r"<[^<>|]*\||:[a-z0-9_+-]+:")


def fingerprint(text: str) -> str:
    words = re.findall(r"[^\W_]+", html.unescape(_REWRITTEN.sub("", text)))
    return hashlib.sha256("".join(words).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Signature:
    """What marks a message as this turn's."""

    bot_id: str
    turn_id: str
    name: str

    @property
    def block_id(self) -> str:
        return OWN_BLOCK + self.turn_id

    @property
    def metadata(self) -> Json:
        return {"event_type": _EVENT_TYPE, "event_payload": {"turn_id": self.turn_id}}

    def find(
        self, slack: SlackApi, channel: str, intent: Intent, known: Collection[str], now: float
    ) -> Json | None:
        """The message that the intent created, if it did."""
        matches = [
            message
            for message in history.between(slack, channel, intent.thread_ts, intent.at, now)
            if message["ts"] not in known and self._fulfils(message, intent)
        ]
        return max(matches, key=lambda message: float(message["ts"]), default=None)

    def _fulfils(self, message: Json, intent: Intent) -> bool:
        if message.get("bot_id") != self.bot_id:
            return False
        if turn_id := _turn_of(message):
            return turn_id == self.turn_id
        too_early = float(message["ts"]) < intent.at - _CLOCK_SKEW
        if too_early or message.get("username", self.name) != self.name:
            return False
        if intent.message.streaming:
            finished = any(block["type"] == "context" for block in message.get("blocks", ()))
            return "streaming_state" in message and not finished
        return fingerprint(message.get("text", "")) == intent.fingerprint


def _turn_of(message: Json) -> str | None:
    metadata = message.get("metadata", {})
    if metadata.get("event_type") == _EVENT_TYPE and metadata.get("event_payload"):
        return str(metadata["event_payload"].get("turn_id"))
    ids: list[str] = [block.get("block_id", "") for block in message.get("blocks", ())]
    marks = (mark.removeprefix(OWN_BLOCK) for mark in ids if mark.startswith(OWN_BLOCK))
    return next(marks, None)

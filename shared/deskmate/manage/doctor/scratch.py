"""A channel to try things in, which remembers what it must take away again."""

from contextlib import suppress
from typing import Any

from deskmate.core.json_types import Json
from deskmate.slack.api import SlackApi, SlackError, Trouble

NOTE = "A test by `deskmate doctor`. It will be deleted shortly."


class Scratch:
    def __init__(self, slack: SlackApi, channel: str, recipient: str, team_id: str) -> None:
        self.slack = slack
        self.channel = channel
        self._recipient = {"recipient_user_id": recipient, "recipient_team_id": team_id}
        self._posted: dict[str, None] = {}
        self._streaming: set[str] = set()
        self._may_have_strays = False

    def call(self, method: str, **arguments: Any) -> Json:
        return self.slack.call(method, channel=self.channel, **arguments)

    def post(self, **arguments: Any) -> Json:
        return self._make("chat.postMessage", text=NOTE, **arguments)

    def start_stream(self, root: str, text: str = NOTE) -> str:
        made = self._make("chat.startStream", thread_ts=root, **_chunk(text), **self._recipient)
        self._streaming.add(made["ts"])
        return str(made["ts"])

    def append(self, ts: str, text: str) -> None:
        self.call("chat.appendStream", ts=ts, **_chunk(text))

    def stop_stream(self, ts: str, blocks: list[Json] | None = None) -> None:
        self.call("chat.stopStream", ts=ts, blocks=blocks)
        self._streaming.discard(ts)

    def delete(self, ts: str) -> None:
        self.call("chat.delete", ts=ts)
        del self._posted[ts]

    def clear(self) -> bool:
        """Whether nothing is left. Replies go first, or their root would leave a tombstone."""
        for ts in sorted(self._streaming):
            with suppress(SlackError):
                self.stop_stream(ts)
        for ts in reversed(list(self._posted)):
            with suppress(SlackError):
                self.delete(ts)
        return not (self._posted or self._may_have_strays)

    def _make(self, method: str, **arguments: Any) -> Json:
        try:
            made = self.call(method, **arguments)
        except SlackError as error:
            self._may_have_strays |= error.trouble is Trouble.UNCERTAIN
            raise
        self._posted[made["ts"]] = None
        return made


def _chunk(text: str) -> Json:
    return {"chunks": [{"type": "markdown_text", "text": text}]}

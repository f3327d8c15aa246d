"""Making one of a reply's messages show one page, by whichever of Slack's methods can.

1. The journal is saved before every write, and never claims more than Slack has confirmed.
   So after any failure, here or in another process, the same step can simply be taken again.
2. A message is created once: while its creation is in doubt, nothing is written. One that
   lands only after it was given up for lost is deleted.
3. A stream takes only additions. On any other change, any doubt, or old age, it is stopped
   and edited like a posted message. An append is never resent.
4. A message that cannot be edited is replaced: posted afresh first, deleted after.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from deskmate.core.json_types import Json
from deskmate.core.reply.reply import Author
from deskmate.slack import blocks, history
from deskmate.slack.api import SlackApi, SlackError, Trouble
from deskmate.slack.notices import identity
from deskmate.slack.pages import Page
from deskmate.turns.deliver.progress import Intent, Journal, Sent, Target
from deskmate.turns.deliver.readback import Signature, fingerprint

CONTENT_REFUSED = frozenset(
    [
        "invalid_blocks",
        "invalid_blocks_format",
        "msg_too_long",
        "msg_blocks_too_long",
        "msg_blocks_too_many",
        "only_one_table_allowed",
        "slack_connect_file_link_sharing_blocked",
    ]
)

# Slack ends a stream after about 300 s.
_STREAM_SECONDS = 240
# Past this, a new message is quicker than waiting for the budget to change the old one.
_LONGEST_WAIT_TO_EDIT = 2


@dataclass(frozen=True)
class _Stream:
    ts: str
    page: Page
    ends_at: float


class Messages:
    def __init__(
        self,
        slack: SlackApi,
        signature: Signature,
        author: Author,
        target: Target,
        journal: Journal,
        clock: Callable[[], float],
    ) -> None:
        self.halted = False
        self._slack = slack
        self._signature = signature
        self._identity = identity(author)
        self._target = target
        self._journal = journal
        self._clock = clock
        self._native = target.transport == "native" and not target.broadcast
        self._stream: _Stream | None = None
        """The open stream, for as long as its content is known."""
        self._edits_refused = False
        self._edits_keep_name = False

    @property
    def stream_ends_at(self) -> float | None:
        return self._stream.ends_at if self._stream else None

    def resolve_doubt(self) -> None:
        progress = self._journal.progress
        if not (intent := progress.intent):
            return
        if found := self._find(intent):
            self._adopt(intent, found["ts"], found)
        else:
            self._journal.note(intent=None, missing=progress.missing or intent)

    def retire_latecomers(self) -> None:
        if not (intent := self._journal.progress.missing):
            return
        try:
            while found := self._find(intent):
                late = Sent(found["ts"], streaming="streaming_state" in found)
                self._journal.note(surplus=(*self._journal.progress.surplus, late))
                self.delete_surplus()
        except SlackError as error:
            # The reply is out, so only a read that is sure to clear may hold its conversation up.
            if error.trouble is Trouble.RATE_LIMITED:
                raise
        self._journal.note(missing=None)

    def draft(self, index: int, page: Page, *, growing: bool) -> None:
        if index < len(self._journal.progress.messages):
            if not self._edits_refused:
                self._edits_refused = not self._change(index, page, growing=growing)
            return
        if not (growing and self._start_stream(index, page)):
            self._post(index, page)
        self._journal.save()

    def final(self, index: int, page: Page) -> None:
        if index < len(self._journal.progress.messages):
            try:
                if self._change(index, page, growing=False):
                    return
            except SlackError as error:
                if error.retry_after <= _LONGEST_WAIT_TO_EDIT:
                    raise
            self._journal.retire(index)
        self._post(index, page)

    def delete_surplus(self) -> None:
        while surplus := self._journal.progress.surplus:
            try:
                self._write("chat.delete", ts=surplus[0].ts)
            except SlackError as error:
                if error.trouble is not Trouble.REFUSED:
                    raise
                if surplus[0].streaming and error.code != "message_not_found":
                    self._stop(surplus[0].ts)
                    self._journal.note(surplus=(Sent(surplus[0].ts), *surplus[1:]))
                    continue
            self._journal.note(surplus=surplus[1:])

    def _find(self, intent: Intent) -> Json | None:
        progress, channel = self._journal.progress, self._target.channel
        known = {message.ts for message in progress.messages + progress.surplus}
        return self._signature.find(self._slack, channel, intent, known, self._clock())

    def _write(self, method: str, **arguments: Any) -> Json:
        self._journal.save()
        try:
            return self._slack.call(method, channel=self._target.channel, **arguments)
        except SlackError as error:
            self.halted |= error.code == "stopped_by_user"
            raise

    def _post(self, index: int, page: Page) -> None:
        attaches = bool(page.attachments)
        broadcast = self._target.broadcast and self._target.thread_ts and not index
        self._create(
            "chat.postMessage",
            Sent(digest=page.digest, attaches=attaches),
            page,
            **page.content,
            metadata=self._signature.metadata,
            reply_broadcast=True if broadcast else None,
            unfurl_links=attaches,
            unfurl_media=attaches,
        )

    def _start_stream(self, index: int, page: Page) -> bool:
        if not (self._native and self._target.thread_for(index)) or page.plain:
            return False
        # Counted from the request, since a slow response does not lengthen the stream's life.
        ends_at = self._clock() + _STREAM_SECONDS
        try:
            ts = self._create(
                "chat.startStream",
                Sent(streaming=True),
                page,
                chunks=_chunks(Page(), page),
                recipient_user_id=self._target.recipient or None,
                recipient_team_id=self._target.team_id or None,
                task_display_mode="plan",
            )
        except SlackError as error:
            if error.trouble not in (Trouble.REFUSED, Trouble.RATE_LIMITED):
                raise
            self._native = False
            return False
        self._stream = _Stream(ts, page, ends_at)
        return True

    def _create(self, method: str, message: Sent, page: Page, **arguments: Any) -> str:
        thread_ts = self._target.thread_for(len(self._journal.progress.messages))
        intent = Intent(message, thread_ts, self._clock(), fingerprint(page.content["text"]))
        self._journal.note(intent=intent)
        try:
            answer = self._write(method, thread_ts=thread_ts, **self._identity, **arguments)
        except SlackError as error:
            if error.trouble is not Trouble.UNCERTAIN:
                self._journal.note(intent=None)
            raise
        self._adopt(intent, answer["ts"], answer.get("message"))
        return str(answer["ts"])

    def _adopt(self, intent: Intent, ts: str, echo: Json | None) -> None:
        message = replace(intent.message, ts=ts, named=_is_named(echo))
        self._journal.note(messages=(*self._journal.progress.messages, message), intent=None)
        if echo and intent.thread_ts and not echo.get("thread_ts"):
            # The root was deleted, and the reply would stand in the channel with no question.
            self._journal.retire(0)
            self.delete_surplus()
            raise SlackError("chat.postMessage", "thread_not_found")

    def _change(self, index: int, page: Page, *, growing: bool) -> bool:
        """False if this message cannot be made to show the page."""
        message = self._journal.progress.messages[index]
        if message.digest == page.digest:
            return True
        if message.attaches or page.attachments:
            return False
        self._journal.revise(index, digest="")
        if message.streaming:
            if self._extend_stream(index, page, growing=growing) or (self.halted and growing):
                return True
            self._journal.revise(index, streaming=False, named=_is_named(self._stop(message.ts)))
        return not self._edits_refused and self._edit(index, page)

    def _extend_stream(self, index: int, page: Page, *, growing: bool) -> bool:
        stream, self._stream = self._stream, None
        if not stream or stream.ts != self._journal.progress.messages[index].ts:
            return False
        if not _extends(stream.page, page) or (growing and self._clock() >= stream.ends_at):
            return False
        chunks = _chunks(stream.page, page) or None
        try:
            if not growing:
                ending = list(page.ending) or None
                metadata = self._signature.metadata
                self._write(
                    "chat.stopStream", ts=stream.ts, chunks=chunks, blocks=ending, metadata=metadata
                )
            elif chunks:
                self._write("chat.appendStream", ts=stream.ts, chunks=chunks)
        except SlackError as error:
            if error.trouble is Trouble.RATE_LIMITED:
                self._stream = stream
            if error.trouble not in (Trouble.REFUSED, Trouble.UNCERTAIN):
                raise
            return False
        if growing:
            self._stream = replace(stream, page=page)
        else:
            self._journal.revise(index, digest=page.digest, streaming=False)
        return True

    def _stop(self, ts: str) -> Json | None:
        try:
            return self._write("chat.stopStream", ts=ts).get("message")
        except SlackError as error:
            # Most often the stream is over already. If it is not, the edit that follows says so.
            if error.trouble is not Trouble.REFUSED:
                raise
            return None

    def _edit(self, index: int, page: Page) -> bool:
        message = self._journal.progress.messages[index]
        try:
            answer = self._write(
                "chat.update", ts=message.ts, **page.content, metadata=self._signature.metadata
            )
        except SlackError as error:
            if error.trouble is not Trouble.REFUSED or error.code in CONTENT_REFUSED:
                raise
            self._journal.revise(index, streaming=error.code == "streaming_state_conflict")
            return False
        # Slack may never echo names, so only one that has gone missing shows a lost identity.
        if message.named and not self._has_kept_name(message.ts, answer.get("message")):
            return False
        self._journal.revise(index, digest=page.digest)
        return True

    def _has_kept_name(self, ts: str, echo: Json | None) -> bool:
        """An edit's response may leave out a name that the message still has, so look once."""
        if _is_named(echo) or self._edits_keep_name:
            return True
        with suppress(SlackError):
            self._edits_keep_name = _is_named(history.one(self._slack, self._target.channel, ts))
        return self._edits_keep_name


def _is_named(echo: Json | None) -> bool:
    """Whether a message has the Agent's name, as far as Slack's copy of it tells."""
    return echo is None or "username" in echo


def _extends(shown: Page, page: Page) -> bool:
    # Rows that came after the text would be drawn below it.
    same_rows = [row.label for row in shown.rows] == [row.label for row in page.rows]
    return same_rows and not page.plain and page.text.startswith(shown.text.rstrip())


def _chunks(shown: Page, page: Page) -> list[Json]:
    chunks = list(blocks.task_chunks(page.rows, shown.rows))
    if page.rows and not shown.rows:
        chunks.insert(0, {"type": "plan_update", "title": blocks.PLAN_TITLE})
    # Trailing white space waits for the words after it, as the final text may not have it.
    if text := page.text.rstrip()[len(shown.text.rstrip()) :]:
        chunks.append({"type": "markdown_text", "text": text})
    return chunks

"""Trying, in a real channel, the behaviour that Slack's documentation leaves open.

Deskmate is built to work whichever way each goes, so an answer is a warning only where people
will notice it.
"""

import uuid
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from deskmate.core.json_types import Json
from deskmate.manage.doctor.finding import Finding, Verdict, broken, doubtful, fine
from deskmate.manage.doctor.scratch import NOTE, Scratch
from deskmate.manage.errors import ManageError
from deskmate.manage.operations.acting import CLI, Acting
from deskmate.manage.operations.grants import Grants
from deskmate.manage.patience import PatientSlack, Progress
from deskmate.slack import history
from deskmate.slack.api import SlackApi, SlackError, Trouble
from deskmate.store import workspace

NOT_TRIED = (
    "whether a timed-out append lands, whether a task row or a cell can ping, the fields of "
    "outside and Grid people, a file's time to convert, and when Slack tests the request URL"
)

_NAME = "Deskmate doctor"
_METADATA = {"event_type": "deskmate_doctor", "event_payload": {"test": True}}
_PIECE = "word " * 200
_MOST_PIECES = 16
_POLL_SECONDS, _LONGEST_SECONDS = 20, 360
# What a reply's stream may need.
_NEEDED_BYTES, _NEEDED_SECONDS = 9_000, 240
_FINISHED_ANOTHER_WAY = "Replies still arrive, but a long one stops streaming early."

Verdicts = Iterator[Verdict]


def try_live(
    slack: SlackApi,
    written: str,
    report: Callable[[Finding], None],
    progress: Progress,
    *,
    quick: bool = False,
) -> None:
    """`quick` leaves out the stream's lifetime, which takes up to six minutes to learn."""
    stored, acting = workspace.load(), Acting(CLI, slack)
    channel = acting.directory.channel(Grants(acting).channel_id(written))
    if not (channel and channel.joined):
        raise ManageError(f"The app is not in {written}. Invite it there first.")
    if not stored.owners:
        raise ManageError("A stream needs a recipient. Run `deskmate setup --owner NAME` first.")
    patient = PatientSlack(slack, progress)
    scratch = Scratch(patient, channel.id, stored.owners[0], stored.install.team_id)
    try:
        for subject, trial in _Trials(scratch, slack).listed(quick).items():
            progress(f"Trying: {subject.lower()}")
            for verdict in _guarded(trial):
                report((subject, verdict))
    finally:
        progress("Cleaning up")
        left = broken("Some test messages may be left.", f"Delete them from {written} by hand.")
        report(("Clean-up", fine("Every test message is deleted.") if scratch.clear() else left))


def _guarded(trial: Callable[[], Verdicts]) -> Verdicts:
    try:
        yield from trial()
    except SlackError as error:
        found = f"Not settled: {error.method} failed ({error.code})."
        yield broken(found, "Check that the app may post in the channel, and try again.")


def _refusal(call: Callable[..., object], *given: Any, **named: Any) -> str | None:
    """Slack's reason for saying no. A fault says nothing about its rules, and is raised."""
    try:
        call(*given, **named)
    except SlackError as error:
        if error.trouble is not Trouble.REFUSED:
            raise
        return error.code
    return None


def _either(holds: object, yes: str, no: str) -> Verdict:
    return fine(yes if holds else no)


def _table(cell: str) -> list[Json]:
    return [{"type": "table", "rows": [[{"type": "raw_text", "text": cell}]] * 6}]


class _Trials:
    def __init__(self, scratch: Scratch, hasty: SlackApi) -> None:
        self._scratch = scratch
        self._hasty = hasty
        """Does not wait out a rate limit, for the trials that look for one."""

    def listed(self, quick: bool) -> dict[str, Callable[[], Verdicts]]:
        return {
            "Status line": self._status,
            "Sessions": self._sessions,
            "Reading back": self._reading,
            "Repeated post": self._repeated_post,
            "Updates": self._updates,
            "Deleted root": self._deleted_root,
            "Bursts": self._bursts,
            "Tables": self._tables,
            "Stream size": self._stream_size,
        } | ({} if quick else {"Stream life": self._stream_life})

    @cached_property
    def _root(self) -> str:
        return str(self._scratch.post(username=_NAME, metadata=_METADATA)["ts"])

    def _set(self, method: str, status: str) -> None:
        where = {"channel_id": self._scratch.channel, "thread_ts": self._root}
        self._scratch.slack.call(method, **where, status=status)

    def _shown(self, method: str, on: str, off: str, otherwise: str) -> Verdict:
        if code := _refusal(self._set, method, on):
            return doubtful(f"Slack refuses {method} ({code}).", otherwise)
        self._set(method, off)
        return fine(f"Slack accepts {method}.")

    def _status(self) -> Verdicts:
        otherwise = "Deploy with SemanticActivityStatus=false, to save the failed calls."
        yield self._shown("assistant.threads.setStatus", "is testing…", "", otherwise)

    def _sessions(self) -> Verdicts:
        otherwise = 'Ask a Slack admin to allow agent apps. Typing "stop" works without them.'
        yield self._shown("agents.sessions.setStatus", "processing", "active", otherwise)

    def _reading(self) -> Verdicts:
        replies = [self._scratch.post(thread_ts=self._root)["ts"] for _ in range(3)]
        first = self._page()
        by_ts = {message["ts"]: message for message in first["messages"]}
        root = by_ts.get(self._root, {})
        yield _either(root.get("metadata"), "Metadata survives.", "Metadata is lost.")
        yield _either(root.get("username"), "A post shows its name.", "A post hides its name.")
        yield _either(
            replies[0] in by_ts, "Pages start at the oldest.", "Pages start at the newest."
        )
        try:
            second = self._page(first.get("response_metadata", {}).get("next_cursor"))
        except SlackError as error:
            if error.trouble is not Trouble.RATE_LIMITED:
                raise
            fix = "Agents will lack history. Use an app whose public distribution is off."
            yield doubtful("Slack limits the app to about one read a minute.", fix)
            return
        repeats = any(message["ts"] == self._root for message in second["messages"])
        yield _either(repeats, "Each page repeats the root.", "Only the first page has the root.")

    def _page(self, cursor: str | None = None) -> Json:
        where = {"channel": self._scratch.channel, "ts": self._root, "cursor": cursor}
        return self._hasty.call(
            "conversations.replies", **where, limit=2, include_all_metadata=True
        )

    def _repeated_post(self) -> Verdicts:
        same = {"thread_ts": self._root, "client_msg_id": str(uuid.uuid4())}
        made = {self._scratch.post(**same)["ts"] for _ in range(2)}
        yield _either(len(made) == 1, "client_msg_id stops it.", "client_msg_id does not stop it.")

    def _updates(self) -> Verdicts:
        def update(ts: str) -> Json:
            blocks = [{"type": "markdown", "text": f"{NOTE} Updated."}]
            return self._scratch.call("chat.update", ts=ts, blocks=blocks)

        posted = self._scratch.post(thread_ts=self._root, username=_NAME)
        if posted.get("message", {}).get("username"):
            echoed = update(posted["ts"]).get("message", {}).get("username")
            yield fine("One keeps the sender's name.") if echoed else self._unnamed(posted["ts"])
        streamed = self._scratch.start_stream(self._root)
        self._scratch.stop_stream(streamed)
        code = _refusal(update, streamed)
        yield _either(code, f"A streamed message refuses one ({code}).", "A stream takes one.")

    def _unnamed(self, ts: str) -> Verdict:
        """Slack's example of an update's response has no name, so only the message can tell."""
        stored = history.one(self._scratch.slack, self._scratch.channel, ts) or {}
        if stored.get("username"):
            return fine("One leaves the sender's name on the message, and out of its response.")
        return fine("One drops the sender's name.")

    def _deleted_root(self) -> Verdicts:
        gone = self._scratch.post()["ts"]
        self._scratch.delete(gone)
        landed: Json = {}
        code = _refusal(lambda: landed.update(self._scratch.post(thread_ts=gone)["message"]))
        place = "in its thread" if landed.get("thread_ts") else "at the top level"
        yield _either(code, f"A reply to one is refused ({code}).", f"A reply lands {place}.")

    def _bursts(self) -> Verdicts:
        burst = {"channel": self._scratch.channel, "ts": self._root, "text": NOTE}
        try:
            for _ in range(5):
                self._hasty.call("chat.update", **burst)
        except SlackError as error:
            if error.trouble is not Trouble.RATE_LIMITED:
                raise
            yield fine("Slack slows five calls in a row.")
        else:
            yield fine("Slack allows five calls in a row.")

    def _tables(self) -> Verdicts:
        stop, start = self._scratch.stop_stream, self._scratch.start_stream
        if code := _refusal(stop, start(self._root), _table("cell")):
            yield fine(f"A stream cannot end with one ({code}).")
            return
        # Each half fits, and the two together would not.
        code = _refusal(stop, start(self._root, _PIECE * 8), _table(_PIECE))
        counts = "counts" if code else "does not count"
        yield fine(f"A stream can end with one, which {counts} toward its size.")

    def _stream_size(self) -> Verdicts:
        ts, pieces = self._scratch.start_stream(self._root, _PIECE), 1
        while pieces < _MOST_PIECES and not _refusal(self._scratch.append, ts, _PIECE):
            pieces += 1
        size = pieces * len(_PIECE)
        found = f"A stream took {size:,} bytes, in steps of {len(_PIECE):,}."
        yield fine(found) if size >= _NEEDED_BYTES else doubtful(found, _FINISHED_ANOTHER_WAY)

    def _stream_life(self) -> Verdicts:
        ts, lived = self._scratch.start_stream(self._root), 0
        while lived < _LONGEST_SECONDS:
            self._scratch.slack.sleep(_POLL_SECONDS)
            if _refusal(self._scratch.append, ts, " ."):
                break
            lived += _POLL_SECONDS
        found = f"A stream was open after {lived} s, in steps of {_POLL_SECONDS}."
        yield fine(found) if lived >= _NEEDED_SECONDS else doubtful(found, _FINISHED_ANOTHER_WAY)

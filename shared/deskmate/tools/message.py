"""The `message` tool: send, upload and read, in the turn's own channel and nowhere else."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field

from deskmate.core.reply.artifacts import Artifact
from deskmate.core.reply.reply import Reply
from deskmate.core.reply.tables import defused_csv
from deskmate.core.reply.tags import take_tag
from deskmate.tools.draft import MOST_FILES, Draft
from deskmate.tools.tool import Approval, Arguments, Effect, Result, Tool, Work, refusal, typed

_ID = r"^[0-9]{1,11}\.[0-9]{1,6}$"


class MessageCall(Arguments):
    """Act in this channel, and no other. `read` fetches older messages. `upload-file` attaches a
    text file that you write to your reply. `send` posts an extra message: your answer is posted
    for you, so use it only when asked to post something separately."""

    action: Literal["read", "upload-file", "send"]
    text: str = Field("", description="send: the message, in Markdown.")
    filename: str = Field("", max_length=200, description="upload-file: such as report.csv.")
    content: str = Field("", description="upload-file: the file's whole text.")
    thread: str | None = Field(
        None, pattern=_ID, description="The id of a message whose thread to use, if not this one."
    )
    top_level: bool = Field(False, description="Use the channel itself rather than a thread.")
    broadcast: bool = Field(False, description="send: also show a thread reply in the channel.")
    before: str | None = Field(None, pattern=_ID, description="read: only before this id.")
    limit: int = Field(50, ge=1, le=200, description="read: how many messages.")


@dataclass(frozen=True)
class Room:
    """The turn's own channel. The host binds it, so no argument can name another."""

    thread: str | None
    confined: bool
    """Whether the turn may not leave its thread, as in Agent View."""
    root_of: Callable[[str], str | None]
    read: Callable[[str | None, str | None, int], str]
    """Takes a thread, a ts to read before, and a limit."""
    send: Callable[[Reply, str | None, bool], str]
    """Takes a message, a thread and whether to broadcast. Returns the new message's id."""


def tool(room: Room, draft: Draft) -> Tool:
    return typed("message", MessageCall, partial(_prepare, room, draft))


def _prepare(room: Room, draft: Draft, call: MessageCall) -> Work | Result:
    elsewhere = call.top_level or call.thread not in (None, room.thread)
    if elsewhere and room.confined:
        return refusal("This conversation can use only its own thread.")
    if call.action == "read":
        return Work(Effect.READ, partial(_in_thread, room, call, partial(_read, room, call)))
    if call.action == "send":
        text = take_tag(call.text)[0].strip()
        if not text:
            return refusal("`send` needs `text`.")
        return _posting(room, call, Reply(text))
    name = PurePosixPath(" ".join(call.filename.replace("\\", "/").split())).name
    if not name or not call.content:
        return refusal("`upload-file` needs `filename` and `content`.")
    if call.broadcast:
        return refusal("A file cannot be broadcast.")
    file = Artifact(name, defused_csv(name, call.content).encode(errors="replace"))
    if elsewhere:
        return _posting(room, call, Reply(files=(file,)))
    return Work(Effect.READ, partial(_attach, draft, file))


def _posting(room: Room, call: MessageCall, message: Reply) -> Work:
    # It reaches only people who can already read the reply.
    run = partial(_in_thread, room, call, partial(_send, room, call, message))
    return Work(Effect.WRITE, run, approval=Approval.WAIVED, personal=True)


def _attach(draft: Draft, file: Artifact) -> Result:
    if draft.attach(file):
        return Result(f"{file.name} will be attached to your reply.")
    return refusal(f"A reply holds only {MOST_FILES} files.")


def _in_thread(room: Room, call: MessageCall, act: Callable[[str | None], Result]) -> Result:
    """Act in the thread that the call picks, or with None at the top of the channel."""
    if call.top_level:
        return act(None)
    if call.thread is None:
        return act(room.thread)
    root = room.root_of(call.thread)
    return act(root) if root else refusal(f"This channel has no message {call.thread}.")


def _read(room: Room, call: MessageCall, thread: str | None) -> Result:
    return Result(room.read(thread, call.before, call.limit))


def _send(room: Room, call: MessageCall, message: Reply, thread: str | None) -> Result:
    if call.broadcast and thread is None:
        return refusal("Only a reply in a thread can be broadcast.")
    return Result(f"Posted as message {room.send(message, thread, call.broadcast)}.")

"""How a turn can end, and the reply that each ending leaves."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from deskmate.core.access import Why
from deskmate.core.approvals import Ask
from deskmate.core.buttons import Button
from deskmate.core.context import Chain
from deskmate.core.json_types import Json
from deskmate.core.reply import rows
from deskmate.core.reply.markup import closed
from deskmate.core.reply.reply import Reply
from deskmate.core.runs import Meter
from deskmate.model.request import ModelCause


class Ending(StrEnum):
    ANSWERED = "answered"
    DECLINED = "declined"
    STOPPED = "stopped"
    WITHHELD = "withheld"
    FAILED = "failed"


class Failure(StrEnum):
    """The causes that are not the model client's."""

    OUT_OF_TIME = "out_of_time"
    OUT_OF_TOKENS = "out_of_tokens"
    TOO_MANY_STEPS = "too_many_steps"
    REFUSED = "refused"
    EMPTY = "empty"
    NOT_POSTED = "not_posted"
    CRASHED = "crashed"
    CAPPED = "capped"
    MOVED = "moved"


_EXPLANATIONS: dict[ModelCause | Failure, str] = {
    ModelCause.OVERLOADED: "the model is overloaded or unavailable",
    ModelCause.RATE_LIMITED: "the model's rate limit was reached",
    ModelCause.SPEND_LIMIT: "the model account's spend limit was reached",
    ModelCause.CREDENTIALS: "the model's credentials were refused, so an owner must renew them",
    ModelCause.UNKNOWN_MODEL: "my model is not available, so an owner must choose another",
    ModelCause.TOO_LARGE: "this conversation is too large for the model, so reset it or send less",
    ModelCause.REJECTED: "the model rejected the request",
    ModelCause.UNREACHABLE: "the model could not be reached",
    ModelCause.CUT_OFF: "the model's response was cut off",
    Failure.OUT_OF_TIME: "the work ran out of time",
    Failure.OUT_OF_TOKENS: "the answer was cut short at the model's length limit",
    Failure.TOO_MANY_STEPS: "the work needed more steps than one turn allows",
    Failure.REFUSED: "the model declined the request",
    Failure.EMPTY: "the model gave no answer",
    Failure.NOT_POSTED: "Slack would not accept the reply",
    Failure.CRASHED: "the work kept being interrupted by an internal error",
    Failure.CAPPED: "a monthly spend cap was reached, which an owner can raise",
    Failure.MOVED: "Slack changed this channel's id, which interrupted the work",
}


@dataclass(frozen=True)
class Outcome:
    """Journaled before it is delivered, so that a second attempt repeats no work."""

    ending: Ending
    reply: Reply
    cause: str | None = None
    transcript: list[Json] = field(default_factory=list)
    """What this turn adds to the Agent's context."""
    chain: Chain | None = None
    """The context, once the transcript is added."""
    replies_read: tuple[str, ...] = ()
    """The thread's earlier replies, which a reaction may later name."""
    title: str | None = None
    ask: Ask | None = None
    meter: Meter = field(default_factory=Meter)


class HaltError(Exception):
    """The turn must start nothing more. With no cause, someone stopped it."""

    def __init__(self, cause: Why | ModelCause | Failure | None = None) -> None:
        super().__init__(cause)
        self.cause = cause


def halted(
    cause: Why | ModelCause | Failure | None,
    shown: Reply,
    writes: tuple[str, ...],
    turn_id: str,
    retry: Button | None,
) -> Outcome:
    """What was shown stays, unless access has gone. Writes that were made are always reported."""
    if cause is None:
        notes = ("Stopped before this was finished.",) * bool(shown.text or shown.rows) + writes
        reply = Reply(shown.text, rows.settle_stop(shown.rows), notes=notes)
        return Outcome(Ending.STOPPED, reply)
    if isinstance(cause, Why):
        text = "This reply was withheld, because the Agent may no longer answer here."
        reply = Reply(text, notes=writes) if shown.text or shown.rows or writes else Reply()
        return Outcome(Ending.WITHHELD, reply, cause)
    text = f"I could not finish: {_EXPLANATIONS[cause]}. (Run {turn_id})"
    reply = Reply(text, rows.settle_failure(shown.rows), None, writes, (retry,) if retry else ())
    if shown.text:
        reply = replace(reply, text=f"{closed(shown.text)}\n\n**{text}**")
    return Outcome(Ending.FAILED, reply, cause)

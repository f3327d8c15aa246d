"""Deskmate's buttons.

The value of a button under a message opens with its thread's root, so that a press is stored
with that thread's messages and takes its turn among them.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Action(StrEnum):
    RETRY = "retry"
    BRING_IN = "bring_in"
    PASS = "pass"  # noqa: S105 (a verb)
    OPEN_DM = "open_dm"
    SHARE = "share"
    DECIDE = "decide"
    SET_STAGE = "set_stage"
    REASSIGN = "reassign"
    RATE = "rate"
    WHY = "why"


RESENDS = (Action.RETRY, Action.BRING_IN, Action.PASS)


@dataclass(frozen=True)
class Button:
    label: str
    action_id: str
    value: str
    style: Literal["primary", "danger"] | None = None


def button(action: Action, label: str, root: str, value: str) -> Button:
    """A press of it arrives as a `Press` with this action and value."""
    return Button(label, action, f"{root} {value}")


def press_id(sender: str, action: str, value: str, at: str) -> str:
    """Its key in the inbox. Sending a message again counts once, however often it is pressed."""
    once = f"{sender} {action} {value} {'' if action in RESENDS else at}"
    return f"press:{hashlib.sha256(once.encode(errors='replace')).hexdigest()[:24]}"


def is_press(entry_id: str) -> bool:
    """Also true of the message that a press sends again, which takes its id."""
    return entry_id.startswith("press:")


@dataclass(frozen=True)
class Resend:
    """Send messages to an Agent again. They are read from Slack, since the inbox erases them."""

    agent: str
    messages: tuple[str, ...]

    @classmethod
    def of(cls, value: str) -> "Resend":
        _, agent, *messages = value.split(" ")
        return cls(agent, tuple(messages))


def resend(
    action: Action, label: str, root: str, agent: str, messages: Sequence[str], turn_id: str = "-"
) -> Button:
    """The turn's id tells this button from the one that an earlier attempt left."""
    return button(action, label, root, " ".join((turn_id, agent, *messages)))

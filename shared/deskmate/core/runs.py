"""The record of one turn: who asked, what ran, how long it took and what it cost. No content."""

from dataclasses import dataclass, field
from typing import Literal

from deskmate.core.messages import Cause
from deskmate.core.spend import Usage

MODEL_STEP = "model"


@dataclass(frozen=True)
class RunStep:
    name: str
    """A tool's name, or `MODEL_STEP`."""
    outcome: Literal["ok", "failed", "refused", "unknown", "awaiting"]
    seconds: float = 0


@dataclass(frozen=True)
class Meter:
    steps: tuple[RunStep, ...] = ()
    usage: Usage = field(default_factory=Usage)
    cost: float = 0


@dataclass(frozen=True)
class Run:
    id: str
    started: float
    seconds: float
    agent: str
    model: str
    requester: str
    channel: str
    root: str
    woken_by: Cause
    ending: str
    cause: str | None
    """Why it failed or was withheld."""
    meter: Meter

    @property
    def ref(self) -> str:
        return run_ref(self.started, self.id)


def run_ref(started: float, run_id: str) -> str:
    """Enough to find a run, and in the order that runs started."""
    return f"{started:014.3f}-{run_id}"

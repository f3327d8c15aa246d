"""Task rows: the plan above an answer, moved only by what really ran.

1. A plan is one to four short labels that each name an artifact, a result or a question.
   Rows open only for two or more.
2. A row is in progress while a tool serves it, and complete once those tools have succeeded.
   If one fails the row has failed, until the work is tried again.
3. When the turn ends every row is settled. One that no tool reached is never complete.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

State = Literal["pending", "in_progress", "complete", "failed", "not_run"]

MOST_ROWS = 4
LONGEST_LABEL = 80

_GENERIC = re.compile(
    r"(?:work|investigat|think|check|process|analy[sz]|research|look|review|start|finish|load"
    r"|prepar|search|continu)(?:e|ing)?|done|progress|steps?|tasks?|requests?|things?|stuff"
    r"|on|in|into|at|about|up|it|this|that|the|a|your|and|now|still|\d+"
)


@dataclass(frozen=True)
class Row:
    label: str
    state: State = "pending"
    detail: str = ""
    running: int = 0
    """How many tools are serving it now."""


Rows = tuple[Row, ...]


@dataclass(frozen=True)
class PlanRefused:
    reason: str


def plan(labels: Sequence[str]) -> Rows | PlanRefused:
    """The rows for these labels: none for a single label."""
    if not 1 <= len(labels) <= MOST_ROWS:
        return PlanRefused(f"Give 1 to {MOST_ROWS} labels, not {len(labels)}.")
    rows = tuple(Row(" ".join(label.split())) for label in labels)
    for row in rows:
        if len(row.label) > LONGEST_LABEL:
            return PlanRefused(f"A label can have at most {LONGEST_LABEL} characters.")
        if all(_GENERIC.fullmatch(word) for word in re.findall(r"\w+", row.label.lower())):
            return PlanRefused(
                f'"{row.label}" is too generic. Name an artifact, a result or a question.'
            )
    return rows if len(rows) > 1 else ()


def started(rows: Rows, index: int) -> Rows:
    """A tool serving `rows[index]` began. Here and below, an index with no row changes nothing."""
    return _edited(rows, index, partial(_moved, "in_progress"))


def succeeded(rows: Rows, index: int) -> Rows:
    return _edited(rows, index, partial(_moved, "complete"))


def failed(rows: Rows, index: int) -> Rows:
    return _edited(rows, index, partial(_moved, "failed"))


def awaiting(rows: Rows, index: int) -> Rows:
    """Its tool waits for a person, which ends the run."""
    return _edited(rows, index, lambda row: Row(row.label, "not_run", "Waiting for approval."))


def settle_success(rows: Rows) -> Rows:
    return _settled(rows, "Not finished.", "Not run: the answer came before this step.")


def settle_failure(rows: Rows) -> Rows:
    states = [row.state for row in rows]
    if "pending" in states and not {"in_progress", "failed"} & set(states):
        # The turn failed between tools, on its way to the next row.
        rows = started(rows, states.index("pending"))
    return _settled(rows, "", "Not run: work stopped after the prior milestone failed.")


def settle_stop(rows: Rows) -> Rows:
    return _settled(rows, "Stopped.", "Not run: work was stopped.")


def _edited(rows: Rows, index: int, edit: Callable[[Row], Row]) -> Rows:
    return tuple(edit(row) if at == index else row for at, row in enumerate(rows))


def _moved(state: State, row: Row) -> Row:
    running = row.running + 1 if state == "in_progress" else max(row.running - 1, 0)
    if row.state == "failed" and row.running:
        # One parallel tool's success does not undo another's failure.
        state = "failed"
    elif state == "complete" and running:
        state = "in_progress"
    return Row(row.label, state, running=running)


def _settled(rows: Rows, interrupted: str, unreached: str) -> Rows:
    def settle(row: Row) -> Row:
        if row.state == "in_progress":
            return Row(row.label, "failed", interrupted)
        if row.state == "pending":
            return Row(row.label, "not_run", unreached)
        return replace(row, running=0)

    return tuple(map(settle, rows))

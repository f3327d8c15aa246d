"""Tools that shape the reply: streaming, task rows, a table, or no reply at all."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from pydantic import Field

from deskmate.core.reply import rows, tables
from deskmate.core.reply.artifacts import Artifact
from deskmate.core.reply.relay import STREAM_ANSWER, Relay
from deskmate.tools.draft import MOST_FILES, Draft
from deskmate.tools.tool import Arguments, ArgumentsT, Effect, Result, Tool, Work, refusal, typed

PRESENT_TABLE = "present_table"


class StreamAnswer(Arguments):
    """Deliver your answer as you write it, by putting the whole of it in `text`. This ends your
    turn. Use it only for a direct answer whose first paragraphs are worth reading before the rest
    is done, and call it alone, before writing anything. Never use it for a short confirmation, a
    table, a correction, or when you may need another tool. It changes nothing but delivery: write
    the same answer, and mention neither streaming nor this tool."""

    text: str | None = Field(None, description="The complete answer, in Markdown.")


class PlanWork(Arguments):
    """Show task rows for work that will take several tools and more than a few seconds. Call it
    beside your first tools, and give each tool call the `row` that it serves. Each label names an
    artifact, a result or a question, such as "Refund policy for order 4821". Labels such as
    "Investigating" are refused."""

    labels: list[str] = Field(description="One to four short labels, in order.")


class Column(Arguments):
    name: str
    numeric: bool = False


class PresentTable(Arguments):
    """Show 7 to 200 verified rows as a native table under your answer, once per answer. Use
    `explore`, which can be sorted and filtered, for rankings, queues, inventories and metrics.
    Larger data is attached as a CSV file instead. Do not repeat the rows in your text."""

    caption: str
    kind: Literal["static", "explore"] = "static"
    columns: list[Column]
    rows: list[list[str | int | float | None]]
    page_size: int | None = None


class NoReply(Arguments):
    """End your turn and post nothing. Allowed only when a note says so: after a reaction, or in a
    room of several Agents when you have nothing to add."""


def tools(draft: Draft, relay: Relay, *, streams: bool, may_decline: bool) -> list[Tool]:
    """Listed whether or not this turn may use them, since a changed list empties the cache."""
    offered = [
        _presenting("plan_work", PlanWork, partial(_plan, draft)),
        _presenting(PRESENT_TABLE, PresentTable, partial(_table, draft, relay)),
        _presenting("no_reply", NoReply, lambda _: _decline(draft, may_decline)),
    ]
    if streams:
        offered.append(_presenting(STREAM_ANSWER, StreamAnswer, lambda _: _declared(relay)))
    return offered


def _presenting(name: str, shape: type[ArgumentsT], run: Callable[[ArgumentsT], Result]) -> Tool:
    def prepare(arguments: ArgumentsT) -> Work:
        return Work(Effect.PRESENT, partial(run, arguments))

    return typed(name, shape, prepare, serves_rows=False, eager=name == STREAM_ANSWER)


def _declared(relay: Relay) -> Result:
    if relay.streaming:
        return Result("Write the answer now, as ordinary text.")
    return refusal("Nothing was delivered. Write your whole answer as ordinary text.")


def _plan(draft: Draft, call: PlanWork) -> Result:
    if draft.reply.rows:
        return refusal("This turn already has its rows.")
    planned = rows.plan(call.labels)
    if isinstance(planned, rows.PlanRefused):
        return refusal(planned.reason)
    draft.set(rows=planned)
    return Result("The rows are showing." if planned else "Noted. One label shows no rows.")


def _table(draft: Draft, relay: Relay, call: PresentTable) -> Result:
    if draft.reply.table:
        return refusal("An answer can hold only one table, and this one already has it.")
    columns = [tables.Column(column.name, column.numeric) for column in call.columns]
    made = tables.present(call.caption, call.kind, columns, call.rows, call.page_size)
    if isinstance(made, tables.TableRefused):
        return refusal(made.reason)
    relay.deny()
    if not isinstance(made, Artifact):
        draft.set(table=made)
        return Result("The table will show under your answer.")
    if not draft.attach(made):
        return refusal(f"That is too large for a table, and a reply holds only {MOST_FILES} files.")
    return Result(
        f"That is too large for a table, so all of it is attached as {made.name}. "
        "Summarise the important rows."
    )


def _decline(draft: Draft, allowed: bool) -> Result:
    if not allowed:
        return refusal("Someone is waiting for your answer, so you must reply.")
    draft.declined = True
    return Result("Nothing was posted.")

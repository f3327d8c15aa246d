"""Running a step's calls. Whatever the model was told or talked into, this is what decides.

1. Only a tool that was offered runs, and only with valid arguments.
2. Access is read again before each call, and so is the configuration behind an account's tool.
3. A read-only turn makes no write.
4. A write that needs approval is not run: it is frozen, shown, and ends the run.
5. No write runs twice, and a worker that has lost its lease sends no further request.
"""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from deskmate.connections.network import only_while
from deskmate.core import prompt
from deskmate.core.approvals import APPROVE, DENY, Ask, FrozenCall, approval_text
from deskmate.core.json_types import Json
from deskmate.core.reply import rows
from deskmate.core.reply.status import REASSESSING
from deskmate.core.runs import RunStep
from deskmate.core.steps import Call
from deskmate.slack.api import SlackError
from deskmate.tools.draft import Draft
from deskmate.tools.tool import Approval, Effect, Result, Tool, Work, refusal
from deskmate.turns import reading
from deskmate.turns.presenter import Presenter
from deskmate.turns.turn import Turn
from deskmate.turns.writes import Writes

_AT_ONCE = 8
_ROW = {"type": "integer", "description": "The task row that this call serves, counted from 1."}
_CHANGED = refusal("This tool was changed or withdrawn since it was offered, so nothing was run.")


@dataclass
class Exposure:
    """What the model has read that the requester did not write."""

    files: bool = False
    outside_text: bool = False

    def calls_for(self, approval: Approval) -> bool:
        exposed = approval is Approval.IF_EXPOSED and self.outside_text
        return self.files or exposed or approval is Approval.ALWAYS


@dataclass(frozen=True)
class _Job:
    tool: Tool
    arguments: Json
    work: Work
    row: int | None
    approved: bool = False


class Toolbox:
    def __init__(
        self, turn: Turn, tools: Sequence[Tool], draft: Draft, presenter: Presenter, writes: Writes
    ) -> None:
        self._turn = turn
        self._tools = {tool.name: tool for tool in tools}
        self._draft = draft
        self._presenter = presenter
        self._writes = writes
        self.definitions = [_definition(tool) for tool in tools]
        self.exposure = Exposure()
        self.has_worked = False
        """Whether anything has run beyond shaping the reply."""
        writes.restore(draft)

    def run(self, calls: Sequence[Call]) -> list[Json]:
        """One result for each call. Reads run side by side, then writes one at a time."""
        prepared = {call.id: self._prepare(call.name, call.arguments) for call in calls}
        results = {id_: each for id_, each in prepared.items() if isinstance(each, Result)}
        jobs = {id_: each for id_, each in prepared.items() if isinstance(each, _Job)}

        def having(effect: Effect) -> dict[str, _Job]:
            return {id_: job for id_, job in jobs.items() if job.work.effect is effect}

        # First, so that a plan's rows exist before the calls beside it move them.
        results |= {id_: job.work.run() for id_, job in having(Effect.PRESENT).items()}
        reads = having(Effect.READ)
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            results |= zip(reads, pool.map(self._do, reads.values()), strict=True)
        results |= {id_: self._do(job) for id_, job in having(Effect.WRITE).items()}
        # Only now, since the model chose this step's writes before it saw these results.
        self.exposure.outside_text |= bool(reads) or any(job.tool.reach for job in jobs.values())

        if any(result.is_error for result in results.values()):
            self._presenter.narrate(REASSESSING.during)
        elif after := next((job.work.activity.after for job in reversed(jobs.values())), None):
            self._presenter.narrate(after)
        return [result_block(call, results[call.id]) for call in calls]

    def run_approved(self, call: FrozenCall) -> Result:
        """Run exactly what was approved, if the tool is still what it was."""
        self.exposure.outside_text |= call.reach is not None
        # One approval is good for one try, however that went.
        if earlier := self._writes.earlier(call.tool, call.arguments, even_failed=True):
            return earlier
        tool = self._tools.get(call.tool)
        if tool is None or self._reach(tool) != call.reach:
            return _CHANGED
        work = tool.prepare(call.arguments)
        if isinstance(work, Result):
            return work
        return self._do(_Job(tool, call.arguments, work, row=None, approved=True))

    def _prepare(self, name: str, given: Json | None) -> _Job | Result:
        if (tool := self._tools.get(name)) is None:
            # The name is the model's own text, so it is not recorded.
            return self._refused("unknown tool", refusal("You have no such tool."))
        if given is None:
            return self._refused(name, refusal("The arguments were not valid JSON."))
        arguments = dict(given)
        # Models also name a row on tools that serve none, which is no reason to refuse the call.
        row = None if "row" in tool.schema.get("properties", {}) else arguments.pop("row", None)
        work = tool.prepare(arguments)
        if isinstance(work, Result):
            return self._refused(name, work)
        if work.effect is Effect.WRITE and self._turn.read_only:
            return self._refused(name, refusal(prompt.READ_ONLY))
        return _Job(tool, arguments, work, row if isinstance(row, int) else None)

    def _do(self, job: _Job) -> Result:
        self._turn.authorise()
        name, is_write = job.tool.name, job.work.effect is Effect.WRITE
        if obstacle := self._obstacle(job.tool):
            return self._refused(name, obstacle)
        if is_write and (earlier := self._writes.earlier(name, job.arguments)):
            return earlier
        if is_write and not job.approved and self.exposure.calls_for(job.work.approval):
            return self._request_approval(job)

        self.has_worked = True
        self._presenter.narrate(job.work.activity.during)
        self._draft.move_row(rows.started, job.row)
        began = time.monotonic()
        run = partial(self._attempt, job.work)
        result = self._writes.make(name, job.arguments, run, self._draft) if is_write else run()
        self._draft.move_row(rows.failed if result.is_error else rows.succeeded, job.row)
        seconds = round(time.monotonic() - began, 3)
        if result.unknown and is_write:
            self._turn.steps.append(RunStep(name, "unknown", seconds))
        else:
            self._turn.steps.append(RunStep(name, "failed" if result.is_error else "ok", seconds))
        return result

    def _attempt(self, work: Work) -> Result:
        try:
            with only_while(self._turn.lease.is_held):
                return work.run()
        except SlackError as error:
            return Result(f"Slack answered: {error.code}.", is_error=True, unknown=error.passing)

    def _obstacle(self, tool: Tool) -> Result | None:
        if tool.reach is None:
            return None
        if self._reach(tool) != tool.reach(self._turn.agent):
            return _CHANGED
        if not self._turn.may_use_accounts():
            return refusal("People outside this workspace may be able to read this channel.")
        return None

    def _reach(self, tool: Tool) -> str | None:
        """By the Agent as it was last read from the store."""
        return tool.reach(self._turn.clearance.agents[self._turn.agent.id]) if tool.reach else None

    def _request_approval(self, job: _Job) -> Result:
        name = job.tool.name
        if self._draft.ask:
            return self._refused(name, refusal("Not run. Call it again after the open request."))
        frozen = FrozenCall(name, job.arguments, self._reach(job.tool), job.work.personal)
        agent = self._turn.clearance.agents[self._turn.agent.id]
        deciders = frozen.deciders(agent, self._turn.ticket.sender)
        text = approval_text(
            name, job.arguments, job.work.summary, reading.names(self._turn, deciders)
        )
        self._draft.ask = Ask(text, (APPROVE, DENY), deciders, frozen)
        self._draft.move_row(rows.awaiting, job.row)
        self._turn.steps.append(RunStep(name, "awaiting"))
        return Result("Not run yet: approval has been requested. You will be told the decision.")

    def _refused(self, name: str, result: Result) -> Result:
        self._turn.steps.append(RunStep(name, "refused"))
        return result


def result_block(call: Call, result: Result) -> Json:
    block = {"type": "tool_result", "tool_use_id": call.id, "content": result.text}
    return block | ({"is_error": True} if result.is_error else {})


def _takes_row(tool: Tool) -> bool:
    return tool.serves_rows and "row" not in tool.schema.get("properties", {})


def _definition(tool: Tool) -> Json:
    schema = tool.schema
    if _takes_row(tool):
        schema = {**schema, "properties": {**schema.get("properties", {}), "row": _ROW}}
    definition = {"name": tool.name, "description": tool.description, "input_schema": schema}
    return definition | ({"eager_input_streaming": True} if tool.eager else {})

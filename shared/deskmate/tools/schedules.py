"""The `schedule` tool. A schedule runs as the requester, into the place where it was asked for."""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Literal

from pydantic import Field

from deskmate.core import prompt
from deskmate.core.schedules import Schedule
from deskmate.core.text import shortened
from deskmate.manage import schedules as manage
from deskmate.manage.errors import ManageError
from deskmate.store import schedules
from deskmate.tools.situation import Situation
from deskmate.tools.timing import Timed
from deskmate.tools.tool import Approval, Effect, Result, Tool, Work, refusal, typed

_LISTED_CHARACTERS = 200
_QUOTED_CHARACTERS = 100
_CONTROLS: dict[str, tuple[str, Callable[[str, str], object]]] = {
    "pause": ("Paused", manage.pause),
    "resume": ("Resumed", manage.resume),
    "run_now": ("Running within two minutes", manage.run_now),
    "delete": ("Deleted", manage.delete),
}


class ScheduleCall(Timed):
    """Do something later, once (`at` or `in_minutes`) or repeatedly (`cron`), and post the result
    here. Also lists and controls the schedules that post here."""

    action: Literal["create", "list", "pause", "resume", "run_now", "delete"]
    prompt: str = Field("", description="create: what to do then, complete enough to stand alone.")
    cron: str | None = Field(None, description="create: five fields, as in 0 9 * * 1-5.")
    in_thread: bool | None = Field(
        None, description="create: post in this thread. By default only a one-off does."
    )
    id: str = Field("", description="Which schedule, for the other actions.")


def tool(situation: Situation) -> Tool:
    return typed("schedule", ScheduleCall, partial(_prepare, situation))


def _prepare(situation: Situation, call: ScheduleCall) -> Work | Result:
    # With nobody there to see it, a schedule could otherwise breed more.
    approval = Approval.IF_EXPOSED if situation.attended else Approval.ALWAYS
    if call.action == "create":
        return _create(situation, call, approval)
    if call.action == "list":
        return Work(Effect.READ, partial(_list, situation))
    found = schedules.load(schedules.key(situation.agent.id, call.id[:80] or "-"))
    if found is None or found.place.channel != situation.place.channel:
        return refusal("No schedule here has that id. List them first.")
    if found.creator != situation.requester:
        return refusal("Only the person who set a schedule can control it here.")
    done, control = _CONTROLS[call.action]
    return Work(
        Effect.WRITE,
        partial(_report, situation, done, found, lambda: control(found.agent, found.id)),
        approval=Approval.WAIVED if call.action == "pause" else approval,
        summary=f"{call.action.replace('_', ' ').capitalize()} the schedule: {found.prompt}",
        personal=True,
    )


def _create(situation: Situation, call: ScheduleCall, approval: Approval) -> Work | Result:
    moment = call.moment(situation)
    if (moment is None) == (call.cron is None):
        return refusal("Give exactly one of `cron`, `at` and `in_minutes`.")
    in_thread = call.cron is None if call.in_thread is None else call.in_thread
    in_thread = in_thread or situation.place.chat_type == "direct"
    wanted = Schedule(
        id=uuid.uuid4().hex[:8],
        agent=situation.agent.id,
        prompt=call.prompt,
        creator=situation.requester,
        place=situation.place,
        thread=situation.root if in_thread and situation.anchored else None,
        time_zone=call.zone_name(situation),
        cron=call.cron,
        next_at=moment,
    )
    try:
        planned = manage.checked(wanted)
    except ManageError as error:
        return refusal(str(error))
    # An approved call is prepared afresh, so a delay counts from then.
    when = (
        f"Once, {call.in_minutes:,} min after approval" if call.in_minutes else planned.describe()
    )
    summary = f"Schedule: {when}\n{planned.prompt}"
    save = partial(_report, situation, "Scheduled", planned, lambda: manage.create(planned))
    return Work(Effect.WRITE, save, approval=approval, summary=summary, personal=True)


def _list(situation: Situation) -> Result:
    lines = [
        f"{each.id}: {each.describe()}. {shortened(each.prompt, _LISTED_CHARACTERS)}"
        for each in schedules.of_agent(situation.agent.id)
        if each.place.channel == situation.place.channel and each.next_at
    ]
    return Result(prompt.tagged("untrusted", "\n".join(lines)) if lines else "None here.")


def _report(situation: Situation, done: str, of: Schedule, act: Callable[[], object]) -> Result:
    try:
        changed = act()
    except ManageError as error:
        return refusal(str(error))
    when = f" {changed.describe()}." if isinstance(changed, Schedule) else ""
    situation.draft.add_note(f"{done}: “{shortened(of.prompt, _QUOTED_CHARACTERS)}”.{when}")
    return Result(f"{done}. Its id is {of.id}.{when}")

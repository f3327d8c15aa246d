"""The part of a plan that concerns schedules. Nothing here writes."""

from collections.abc import Iterator
from dataclasses import replace

from deskmate.core.agents import Agent
from deskmate.core.schedules import Schedule, timing_problem
from deskmate.manage import schedules as manage
from deskmate.manage.changes import ScheduleChange
from deskmate.manage.errors import ManageError
from deskmate.manage.findings import Findings
from deskmate.manage.schedule_schema import ScheduleEntry, schedule_of, written
from deskmate.manage.yaml_file import Where
from deskmate.store import schedules, table


class SchedulePlanner:
    def __init__(self, findings: Findings, first_owner: str | None) -> None:
        self._findings = findings
        self._first_owner = first_owner

    def changes(
        self, agent: Agent, listed: list[ScheduleEntry], where: Where
    ) -> Iterator[ScheduleChange]:
        stored = {each.id: each for each in schedules.of_agent(agent.id)}
        seen = set()
        for index, entry in enumerate(listed):
            before = stored.get(entry.id)
            if entry.id in seen:
                self._findings.refuse((*where, index, "id"), "Another schedule has this id.")
            seen.add(entry.id)
            try:
                after = self._after(agent, entry, before, (*where, index))
            except ManageError as error:
                self._findings.refuse((*where, index), str(error))
                continue
            if after:
                yield ScheduleChange(before, after)
        for each in stored.values():
            if each.id not in seen and each.from_file and each.next_at:
                yield ScheduleChange(each, None)

    def _after(
        self, agent: Agent, entry: ScheduleEntry, before: Schedule | None, where: Where
    ) -> Schedule | None:
        """None if there is nothing to store."""
        if problem := timing_problem(entry.cron, entry.time_zone, table.now()):
            raise ManageError(problem)
        person = entry.run_as or (before.creator if before else self._first_owner)
        if person is None:
            raise ManageError("There is no owner for it to run as. Give run_as.")
        if (channel := self._findings.channel_id(entry.channel, (*where, "channel"))) is None:
            return None
        after = replace(schedule_of(entry, agent.id, channel, person), from_file=True)
        if before and "paused" not in entry.model_fields_set:
            after = replace(after, paused=before.paused)
        if before and written(before) == written(after):
            return None
        subject = f'The schedule "{entry.id}" of @{agent.handle}'
        if before and not before.from_file:
            self._findings.warn(f"{subject} was set in Slack or Admin, so it is left as it is.")
            return None
        # Not an error, or a file would stop applying on the day that one of its schedules ran.
        if after.next_at and after.next_at <= table.now():
            self._findings.warn(f"{subject} is for a time that has passed, so it is left out.")
            return None
        if not (before and before.creator == person):
            self._findings.check_member(person, (*where, "run_as"))
        if channel not in agent.grants and not after.paused:
            self._findings.warn(f"{subject} cannot run: {entry.channel} is not among its channels.")
        return manage.checked(after)

"""An Agent's schedules. Nobody can make one run on another person's access."""

import uuid
from collections.abc import Mapping
from typing import Any

from deskmate.core.schedules import Schedule
from deskmate.manage import schedules as manage
from deskmate.manage.errors import Forbidden, Invalid, NotFound
from deskmate.manage.lookups import those_passing
from deskmate.manage.operations.acting import Acting
from deskmate.manage.operations.grants import Grants
from deskmate.manage.schedule_schema import ScheduleEntry, schedule_of
from deskmate.manage.validation import validated
from deskmate.store import schedules


class Schedules:
    def __init__(self, acting: Acting) -> None:
        self._acting = acting

    def of(self, agent_id: str) -> list[Schedule]:
        """Their own, and if they may edit the Agent, those in channels that they can read."""
        edits = self._acting.may_edit(self._acting.agent(agent_id))
        every = schedules.of_agent(agent_id)
        others = (each.place.channel for each in every if not self._is_theirs(each))
        readable = those_passing(self._acting.can_read, others if edits else ())
        return [each for each in every if self._is_theirs(each) or each.place.channel in readable]

    def drafted(self, agent_id: str, values: Mapping[str, Any]) -> Schedule:
        """What `create` would make. Nothing is stored."""
        agent, person = self._acting.editable(agent_id), self._acting.actor.person
        if person is None or values.keys() & {"run_as", "id"}:
            raise Forbidden("A schedule runs as whoever sets it. Only `apply` can name another.")
        channel = Grants(self._acting).channel_id(values.get("channel") or "")
        if not self._acting.is_in(channel):
            raise Forbidden("Only someone who is in a channel can schedule posts there.")
        if not agent.works_in(channel):
            raise Invalid({"channel": f"Publish @{agent.handle} in that channel first."})
        entry = validated(ScheduleEntry, {**values, "id": uuid.uuid4().hex[:8], "channel": channel})
        return manage.checked(schedule_of(entry, agent_id, channel, person))

    def create(self, agent_id: str, values: Mapping[str, Any]) -> Schedule:
        """Takes prompt, channel, time_zone, and either cron or at (a local time)."""
        return self._recorded("create", manage.create(self.drafted(agent_id, values)))

    def pause(self, agent_id: str, schedule_id: str) -> Schedule:
        found = self._visible(agent_id, schedule_id)
        if found.paused:
            return found
        return self._recorded("pause", manage.pause(agent_id, schedule_id))

    def resume(self, agent_id: str, schedule_id: str) -> Schedule:
        found = self._own(agent_id, schedule_id)
        if not found.paused:
            return found
        return self._recorded("resume", manage.resume(agent_id, schedule_id))

    def run_now(self, agent_id: str, schedule_id: str) -> Schedule:
        self._own(agent_id, schedule_id)
        return self._recorded("run", manage.run_now(agent_id, schedule_id))

    def delete(self, agent_id: str, schedule_id: str) -> None:
        found = self._visible(agent_id, schedule_id)
        manage.delete(agent_id, schedule_id)
        self._recorded("delete", found)

    def _is_theirs(self, schedule: Schedule) -> bool:
        return schedule.creator == self._acting.actor.person

    def _visible(self, agent_id: str, schedule_id: str) -> Schedule:
        if found := next((each for each in self.of(agent_id) if each.id == schedule_id), None):
            return found
        raise NotFound("There is no such schedule.")

    def _own(self, agent_id: str, schedule_id: str) -> Schedule:
        found = self._visible(agent_id, schedule_id)
        if not self._is_theirs(found):
            raise Forbidden("It runs as the person who set it, so only they can start it.")
        return found

    def _recorded(self, verb: str, schedule: Schedule) -> Schedule:
        self._acting.actor.record(f"schedule.{verb}", schedule.agent, schedule.id)
        return schedule

"""An Agent's life: making it, editing its profile and handle, pausing and archiving it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from deskmate.core.agents import SYSTEM_AGENT, Agent, AgentState
from deskmate.manage import team
from deskmate.manage.directory import UNNAMED_HOLDER
from deskmate.manage.errors import Forbidden, Invalid, NotFound, Stale, did_you_mean
from deskmate.manage.forms import plain_handle
from deskmate.manage.handles import GroupMaker, NoGroup, move_group, rename_group
from deskmate.manage.operations.acting import Acting, Outcome
from deskmate.manage.profiles import differing, newcomers, with_profile
from deskmate.manage.schema import MOST_AGENTS, PROFILE_KEYS, AgentEntry
from deskmate.manage.validation import validated
from deskmate.store import agents, workspace

_FOR_ADMINS = ("creator", "monthly_cap")


class Agents:
    """A profile's keys are name, description, instructions, avatar, model, effort, approvers and
    web_search, and for admins and owners also creator and monthly_cap."""

    def __init__(self, acting: Acting) -> None:
        self._acting = acting
        self.editable = acting.editable

    def all(self) -> list[Agent]:
        """By handle, each as `get` gives it."""
        stored = workspace.load()
        listed = sorted(agents.load_all(), key=lambda agent: agent.handle)
        return [a if self._acting.may_edit(a, stored) else _public_face(a) for a in listed]

    def get(self, agent_id: str) -> Agent:
        """Without instructions, accounts and private grants, unless they may edit it."""
        agent = self._acting.agent(agent_id)
        return agent if self._acting.may_edit(agent) else _public_face(agent)

    def id_of(self, handle: str) -> str:
        handle, stored = plain_handle(handle), workspace.load()
        if handle == SYSTEM_AGENT.handle:
            return SYSTEM_AGENT.id
        if (agent_id := stored.agent_of_handle(handle)) is None:
            hint = did_you_mean(handle, stored.handles)
            raise NotFound(f'No Agent has the handle "{handle[:80]}".{hint}')
        return agent_id

    def drafted(self, values: Mapping[str, Any]) -> Agent:
        """What `create` would make. Nothing is stored."""
        stored, person = workspace.load(), self._acting.actor.person
        if person and (cause := self._acting.directory.why_not_member(person)):
            raise Forbidden(cause)
        if len(stored.handles) >= MOST_AGENTS:
            raise Forbidden(f"A workspace holds up to {MOST_AGENTS:,} Agents.")
        if missing := [key for key in ("handle", "name", "instructions") if not values.get(key)]:
            raise Invalid(dict.fromkeys(missing, "A new Agent needs this."))
        handle = self._free_handle(values["handle"])
        agent_id = team.new_id(handle, {each.agent_id for each in stored.handles.values()})
        blank = Agent(agent_id, handle, "", creator=person or next(iter(stored.owners), None))
        return self._with(blank, {key: v for key, v in values.items() if key != "handle"})

    def create(self, values: Mapping[str, Any]) -> Outcome:
        """Takes `handle` and a profile. If Slack refuses a user group, the Agent is kept."""
        agent = self.drafted(values)
        group_id, warnings = self._group(agent)

        def new(stored: Agent | None) -> Agent:
            if stored:
                raise self._taken(agent.handle, "an Agent")
            return replace(agent, group_id=group_id)

        saved = team.change(agent.id, new)
        given = differing(Agent(agent.id, "", ""), saved)
        self._acting.actor.record("agent.create", agent.id, changed=given)
        return Outcome(saved, warnings)

    def edited(self, agent_id: str, revision: int, values: Mapping[str, Any]) -> Agent:
        """What `edit` would make. Nothing is stored."""
        return self._with(self.editable(agent_id, revision), values)

    def edit(self, agent_id: str, revision: int, values: Mapping[str, Any]) -> Outcome:
        before = self.editable(agent_id, revision)
        after = self._with(before, values)
        saved = self._acting.change("agent.edit", agent_id, revision, lambda _: after)
        renamed = saved.name != before.name
        return Outcome(saved, rename_group(self._acting.slack, saved) if renamed else ())

    def change_handle(self, agent_id: str, revision: int, handle: str) -> Outcome:
        """With the same handle, this tries again for a user group that Slack refused."""
        agent = self.editable(agent_id, revision)
        is_same = plain_handle(handle) == agent.handle
        moved = agent if is_same else replace(agent, handle=self._free_handle(handle))
        warnings: tuple[str, ...] = ()
        if agent.group_id is None:
            group_id, warnings = self._group(moved, is_new=not is_same)
            moved = replace(moved, group_id=group_id)
        elif not is_same and not move_group(self._acting.slack, moved):
            raise self._taken(moved.handle, UNNAMED_HOLDER)
        try:
            saved = self._acting.change("agent.handle", agent_id, revision, lambda _: moved)
        except Stale:
            if agent.group_id:
                move_group(self._acting.slack, self._acting.agent(agent_id))
            raise
        return Outcome(saved, warnings)

    def _free_handle(self, written: str) -> str:
        """The handle in its plain form. Raises Invalid, with a suggestion, if it is taken."""
        handle = validated(AgentEntry, {"handle": written}).handle
        if handle in workspace.load().handles:
            raise self._taken(handle, "an Agent")
        if holder := self._acting.directory.holder_of(handle):
            raise self._taken(handle, holder)
        return handle

    def pause(self, agent_id: str, revision: int | None = None) -> Agent:
        return self._put_in(AgentState.PAUSED, "agent.pause", agent_id, revision)

    def resume(self, agent_id: str, revision: int | None = None) -> Agent:
        return self._put_in(AgentState.ACTIVE, "agent.resume", agent_id, revision)

    def archive(self, agent_id: str, revision: int | None = None) -> Agent:
        """It keeps its handle and all that it has, so that it can be restored."""
        return self._put_in(AgentState.ARCHIVED, "agent.archive", agent_id, revision)

    def restore(self, agent_id: str) -> Agent:
        """It comes back paused, so that its grants can be looked over first."""
        agent = self._acting.managed(agent_id)
        if agent.state is not AgentState.ARCHIVED:
            return agent
        saved = team.revise(agent_id, lambda stored: replace(stored, state=AgentState.PAUSED))
        self._acting.actor.record("agent.restore", agent_id, changed=["state"])
        return saved

    def _put_in(self, state: AgentState, action: str, agent_id: str, revision: int | None) -> Agent:
        return self._acting.change(action, agent_id, revision, lambda a: replace(a, state=state))

    def _with(self, agent: Agent, values: Mapping[str, Any]) -> Agent:
        if unknown := values.keys() - PROFILE_KEYS:
            raise Invalid(dict.fromkeys(unknown, "This is not part of an Agent's profile."))
        entry = validated(AgentEntry, {**values, "handle": agent.handle})
        after = with_profile(agent, entry, default_creator=agent.creator)
        if set(differing(agent, after)).intersection(_FOR_ADMINS):
            self._acting.require_admin("change an Agent's creator or its cap")
        for where, person in newcomers(agent, entry):
            self._acting.require_members(str(where[0]), [person])
        return after

    def _group(self, agent: Agent, *, is_new: bool = True) -> tuple[str | None, tuple[str, ...]]:
        outcome = GroupMaker(self._acting.slack, workspace.load().install).group_for(agent)
        if not isinstance(outcome, NoGroup):
            return outcome, ()
        if outcome.clash and is_new:
            raise self._taken(agent.handle, UNNAMED_HOLDER)
        return None, (outcome.explain(agent.handle),)

    def _taken(self, handle: str, holder: str) -> Invalid:
        cause = self._acting.directory.clash(handle, holder, workspace.load().handles)
        return Invalid({"handle": cause})


def _public_face(agent: Agent) -> Agent:
    grants = {channel: grant for channel, grant in agent.grants.items() if not grant.private}
    return replace(agent, instructions="", connections=(), repositories=None, grants=grants)

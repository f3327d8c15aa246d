"""The system Agent's tools for managing the team, with the requester's own rights.

A call is checked when it is prepared, so that nobody is asked to approve what would be refused.
The operation checks it all again when it runs.
"""

import hashlib
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from deskmate.core.agents import Agent
from deskmate.core.library import Shelf
from deskmate.manage import skills
from deskmate.manage.errors import ManageError
from deskmate.manage.operations.manager import Actor, Manager, Outcome
from deskmate.manage.outside import Outside
from deskmate.manage.profiles import differing
from deskmate.slack.api import SlackError
from deskmate.tools import management_calls as calls
from deskmate.tools.management_views import Views
from deskmate.tools.situation import Situation
from deskmate.tools.tool import Approval, ArgumentsT, Effect, Result, Tool, Work, refusal, typed

T = TypeVar("T")

_COSMETIC = {"name", "description", "effort"}
_PAST = {
    "Archive": "Archived",
    "Create": "Created",
    "Edit": "Edited",
    "Install": "Installed",
    "Pause": "Paused",
    "Publish": "Published",
    "Replace": "Replaced",
    "Resume": "Resumed",
    "Schedule": "Scheduled",
    "Unpublish": "Unpublished",
}
_OUTSIDERS = refusal("People outside this workspace may be able to read this channel. Use a DM.")


def tools(situation: Situation, outside: Outside, public_url: str | None = None) -> list[Tool]:
    def tool(
        name: str, shape: type[ArgumentsT], prepare: Callable[["_Desk", ArgumentsT], Work]
    ) -> Tool:
        def guarded(call: ArgumentsT) -> Work | Result:
            # The host would refuse the work, but even a refusal from here can name an Agent.
            if situation.outsiders_may_read():
                return _OUTSIDERS
            try:
                return _or_refusal(lambda: prepare(_Desk(situation, outside, public_url), call))
            except SlackError as error:
                return refusal(f"Nothing was changed. Slack answered: {error.code}.")

        return typed(name, shape, guarded, reach=lambda agent: agent.id)

    return [
        tool("agents", calls.Look, _Desk.look),
        tool("create_agent", calls.Create, _Desk.create),
        tool("edit_agent", calls.Edit, _Desk.edit),
        tool("publish_agent", calls.Publish, _Desk.publish),
        tool("set_agent_state", calls.SetState, _Desk.set_state),
        tool("install_skill", calls.InstallSkill, _Desk.install_skill),
        tool("schedule_agent", calls.SetSchedule, _Desk.schedule),
    ]


class _Desk:
    """Serves one call."""

    def __init__(self, situation: Situation, outside: Outside, public_url: str | None) -> None:
        self._situation = situation
        self._manager = Manager(Actor(situation.requester, "slack"), situation.slack, outside)
        self._agents = self._manager.agents
        self._views = Views(situation, self._manager, public_url)

    def look(self, call: calls.Look) -> Work:
        views = self._views
        read = partial(views.agent, self._agents.id_of(call.handle)) if call.handle else views.team
        return Work(Effect.READ, partial(_or_refusal, lambda: Result(read())))

    def create(self, call: calls.Create) -> Work:
        values = call.model_dump(exclude_none=True)
        agent = self._agents.drafted(values)
        lines = [f"{key}: {getattr(agent, key)}" for key in values if key != "handle"]
        act = partial(self._agents.create, values)
        return self._write("Create", f"@{agent.handle}", lines, act, is_grave=False)

    def edit(self, call: calls.Edit) -> Work:
        before = self._editable(call.handle, call.revision)
        values = call.model_dump(exclude={"handle", "revision"}, exclude_none=True)
        after = self._agents.edited(before.id, call.revision, values)
        if not (changed := differing(before, after)):
            raise ManageError("That would change nothing.")
        return self._write(
            "Edit",
            f"@{before.handle}",
            [_change(key, before, after) for key in changed],
            partial(self._agents.edit, before.id, call.revision, values),
            is_grave=not _COSMETIC.issuperset(changed),
        )

    def publish(self, call: calls.Publish) -> Work:
        agent, grants = self._editable(call.handle, call.revision), self._manager.grants
        written = call.channel or self._situation.place.channel
        if call.action == "unpublish":
            channel = grants.granted(agent.id, written)
            what = f"@{agent.handle} from {self._views.channel(channel)}"
            act = partial(grants.unpublish, agent.id, channel, call.revision)
            return self._write("Unpublish", what, [], act, is_grave=True)
        channel, _ = grants.publishable(agent.id, written)
        return self._write(
            "Publish",
            f"@{agent.handle} in {self._views.channel(channel)}",
            ["Members there can then use it, with its documents and connections."],
            partial(grants.publish, agent.id, channel, call.revision),
            is_grave=True,
        )

    def set_state(self, call: calls.SetState) -> Work:
        agent, is_grave = self._editable(call.handle, call.revision), call.action != "pause"
        if is_grave and call.revision is None:
            raise ManageError(f"Call again with the revision, which is {agent.revision}.")
        act = partial(getattr(self._agents, call.action), agent.id, call.revision)
        return self._write(call.action.capitalize(), f"@{agent.handle}", [], act, is_grave=is_grave)

    def install_skill(self, call: calls.InstallSkill) -> Work:
        agent, skill = self._editable(call.handle, None), skills.parse(call.text)
        # A skill has no revision, so the approval is tied to the text that it replaces.
        current = self._skill_digest(agent, skill.name)
        if current != call.replaces:
            how = f'replaces="{current}" to replace it' if current else "no `replaces`"
            raise ManageError(
                f'@{agent.handle} now has {"a" if current else "no"} skill "{skill.name}". '
                f"If the person still wants this one, call again with {how}."
            )
        return self._write(
            "Replace" if current else "Install",
            f'the skill "{skill.name}" of @{agent.handle}',
            [skill.text],
            partial(self._manager.library.install_skill, agent.id, call.text),
            is_grave=current is not None,
        )

    def schedule(self, call: calls.SetSchedule) -> Work:
        agent, schedules = self._editable(call.handle, None), self._manager.schedules
        soon = call.moment(self._situation) if call.in_minutes else None
        values = {
            "prompt": call.prompt,
            "channel": call.channel or self._situation.place.channel,
            "cron": call.cron,
            "at": datetime.fromtimestamp(soon, UTC) if soon else call.at,
            "time_zone": call.zone_name(self._situation),
        }
        planned = schedules.drafted(agent.id, values)
        where = self._views.channel(planned.place.channel)
        return self._write(
            "Schedule",
            f"@{agent.handle} in {where}: {planned.describe()}",
            [f"It runs on the access of {self._situation.person.name}.", planned.prompt],
            partial(schedules.create, agent.id, values),
            is_grave=False,
        )

    def _editable(self, handle: str, revision: int | None) -> Agent:
        return self._agents.editable(self._agents.id_of(handle), revision)

    def _skill_digest(self, agent: Agent, name: str) -> str | None:
        library = self._manager.library
        if all(each.name != name for each in library.of(agent.id, Shelf.SKILLS)):
            return None
        return hashlib.sha256(library.read(agent.id, Shelf.SKILLS, name).encode()).hexdigest()[:12]

    def _write(
        self, verb: str, what: str, details: list[str], act: Callable[[], object], *, is_grave: bool
    ) -> Work:
        """A grave change widens access, or destroys something."""
        done = f"{_PAST[verb]} {what}."

        def run() -> Result:
            outcome, said = act(), [done]
            # Under the reply, so that it is shown whatever the model goes on to say.
            warnings = outcome.warnings if isinstance(outcome, Outcome) else ()
            for note in (*said, *warnings):
                self._situation.draft.add_note(note)
            agent = outcome.agent if isinstance(outcome, Outcome) else outcome
            if isinstance(agent, Agent):
                said.append(f"Its revision is now {agent.revision}. {self._views.links(agent)}")
            return Result("\n".join([*said, *warnings]))

        always = is_grave or not self._situation.attended
        return Work(
            Effect.WRITE,
            partial(_or_refusal, run),
            approval=Approval.ALWAYS if always else Approval.IF_EXPOSED,
            summary="\n".join([f"{verb} {what}", *details]),
            personal=True,
        )


def _or_refusal(attempt: Callable[[], T]) -> T | Result:
    try:
        return attempt()
    except ManageError as error:
        return refusal(str(error))


def _change(key: str, before: Agent, after: Agent) -> str:
    old, new = getattr(before, key), getattr(after, key)
    if key == "instructions":
        # Others may be reading, and the old ones are not theirs to see.
        return f"instructions (replacing all {len(old):,} characters):\n{new}"
    return f"{key}: {'unset' if old in (None, '') else old} -> {new}"

"""Who is asking, what they may do, and the record of what they did."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property, partial

from deskmate.core.access import Channel
from deskmate.core.agents import Agent, AgentState
from deskmate.core.memory import is_public
from deskmate.core.workspace import Workspace
from deskmate.manage import team
from deskmate.manage.directory import Directory
from deskmate.manage.errors import Forbidden, Invalid, ManageError, NotFound, Stale
from deskmate.manage.profiles import differing
from deskmate.slack import channels, people
from deskmate.slack.api import SlackApi, SlackError
from deskmate.store import agents, audit, table, workspace
from deskmate.store.table import Found


class Role(StrEnum):
    OWNER = "owner"
    ADMIN = "admin"
    MEMBER = "member"


@dataclass(frozen=True)
class Actor:
    person: str | None
    """Someone whom the face has verified to be a full member. None for the CLI."""
    via: audit.Via

    def record(
        self,
        action: str,
        agent: str | None = None,
        target: str | None = None,
        changed: Iterable[str] = (),
    ) -> None:
        audit.write(
            audit.Record(table.now(), self.person, self.via, action, agent, target, tuple(changed))
        )


CLI = Actor(None, "cli")


@dataclass(frozen=True)
class Outcome:
    agent: Agent
    """As now stored."""
    warnings: tuple[str, ...] = ()
    """What Slack or a connection would not do, each with its fix."""


class Acting:
    def __init__(self, actor: Actor, slack: SlackApi, found: Found | None = None) -> None:
        self._found = found
        self.actor = actor
        self.slack = slack
        self.is_in = cache(self._is_in)
        self._channel = cache(partial(channels.find, slack))

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.slack, self.workspace().install)

    def workspace(self) -> Workspace:
        return workspace.among(self._found or Found())

    def role(self, within: Workspace | None = None) -> Role:
        """`within` saves a read, if the caller has just made it."""
        stored = within or self.workspace()
        if self.actor.via == "cli" or self.actor.person in stored.owners:
            return Role.OWNER
        return Role.ADMIN if self.actor.person in stored.admins else Role.MEMBER

    def may_edit(self, agent: Agent, within: Workspace | None = None) -> bool:
        is_creator = agent.creator is not None and agent.creator == self.actor.person
        return not agent.is_system and (is_creator or self.role(within) is not Role.MEMBER)

    def require_admin(self, to: str, within: Workspace | None = None) -> None:
        if self.role(within) is Role.MEMBER:
            raise Forbidden(f"Only an admin or an owner can {to}.")

    def require_members(self, field: str, named: Iterable[str]) -> None:
        for person in named:
            if cause := self.directory.why_not_member(person):
                raise Invalid({field: cause})

    def agent(self, agent_id: str) -> Agent:
        is_id = 0 < len(agent_id) <= team.LONGEST_ID
        agent = agents.among(self._found or Found(), agent_id) if is_id else None
        if agent is None:
            raise NotFound("There is no such Agent.")
        return agent

    def managed(self, agent_id: str) -> Agent:
        """An Agent whose configuration they may read."""
        agent = self.agent(agent_id)
        if agent.is_system:
            raise Forbidden("The system Agent cannot be changed. It pauses with the workspace.")
        if not self.may_edit(agent):
            raise Forbidden(f"Only its creator, an admin or an owner can manage @{agent.handle}.")
        return agent

    def editable(self, agent_id: str, revision: int | None = None) -> Agent:
        return _open_to_edits(self.managed(agent_id), revision)

    def change(
        self,
        action: str,
        agent_id: str,
        revision: int | None,
        edit: Callable[[Agent], Agent],
        target: str | None = None,
    ) -> Agent:
        """Check, save and record a pure edit."""
        before = self.editable(agent_id, revision)

        def checked(stored: Agent) -> Agent:
            nonlocal before
            before = _open_to_edits(stored, revision)
            return edit(before)

        saved = team.revise(agent_id, checked)
        if changed := differing(before, saved):
            self.actor.record(action, agent_id, target, changed)
        return saved

    def channel(self, channel_id: str) -> Channel | None:
        """None if Slack cannot say."""
        try:
            return self._channel(channel_id)
        except SlackError:
            return None

    def can_read(self, channel_id: str) -> bool:
        """No DM counts, since what happens in a person's own is theirs already."""
        if channel_id.startswith("D"):
            return False
        return is_public(self.channel(channel_id)) or self.is_in(channel_id)

    def _is_in(self, channel_id: str) -> bool:
        """False if Slack cannot say. The CLI is taken to be everywhere."""
        if self.actor.person is None:
            return self.actor.via == "cli"
        try:
            return self.actor.person in people.members(self.slack, channel_id)
        except SlackError:
            return False


def _open_to_edits(agent: Agent, revision: int | None) -> Agent:
    if revision not in (None, agent.revision):
        raise Stale(f"Someone has edited @{agent.handle} meanwhile. Look at it again first.")
    if agent.state is AgentState.ARCHIVED:
        raise ManageError(f"The Agent @{agent.handle} is archived. Restore it first.")
    return agent

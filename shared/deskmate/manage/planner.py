"""Comparing a configuration file with the store and with Slack. Nothing here writes."""

from collections.abc import Iterator
from dataclasses import replace

from deskmate.core.agents import Agent, AgentState, Grant
from deskmate.core.workspace import Handle, Workspace
from deskmate.manage import team
from deskmate.manage.changes import AgentChange, SettingChange, with_settings
from deskmate.manage.config import Config
from deskmate.manage.connection_planner import ConnectionPlanner
from deskmate.manage.directory import Directory
from deskmate.manage.errors import did_you_mean
from deskmate.manage.findings import Findings
from deskmate.manage.grants import grant_in
from deskmate.manage.library_planner import LibraryPlanner
from deskmate.manage.outside import Outside
from deskmate.manage.patience import Progress
from deskmate.manage.plan import Plan
from deskmate.manage.profiles import TOO_BIG, differing, fits, newcomers, with_profile
from deskmate.manage.schedule_planner import SchedulePlanner
from deskmate.manage.schema import AgentEntry
from deskmate.manage.workspace_planner import WorkspacePlanner
from deskmate.manage.yaml_file import ConfigError, Where


class Planner:
    def __init__(
        self,
        config: Config,
        workspace: Workspace,
        agents: list[Agent],
        directory: Directory,
        outside: Outside | None,
    ) -> None:
        self._findings = findings = Findings(config, directory)
        self._workspace = workspace
        self._directory = directory
        self._first_owner = next(iter(config.file.owners or workspace.owners), None)
        self._connections = ConnectionPlanner(findings, outside)
        self._library = LibraryPlanner(findings)
        self._schedules = SchedulePlanner(findings, self._first_owner)
        self._agents = {agent.handle: agent for agent in agents}
        """The team as it will be, as far as it has been planned."""
        self._ids = {agent.id for agent in agents}
        self._joins: list[str] = []

    def plan(self, progress: Progress) -> Plan:
        findings, entries = self._findings, self._findings.config.file.agents
        agents = []
        for index, entry in enumerate(entries):
            progress(f"Comparing @{entry.handle} ({index + 1}/{len(entries)})")
            agents.append(self._agent(entry, ("agents", index)))
        planner = WorkspacePlanner(findings, self._workspace)
        settings, planned = tuple(planner.settings(self._agents)), planner.with_roles_and_caps()
        self._check_size(planned, settings)
        if findings.problems:
            raise ConfigError(findings.config.document.source, findings.problems)
        return Plan(
            findings.config,
            agents=tuple(change for change in agents if self._needs_work(change)),
            settings=settings,
            roles_and_caps={
                name: (getattr(self._workspace, name), getattr(planned, name))
                for name in differing(self._workspace, planned)
            },
            joins=tuple(dict.fromkeys(self._joins)),
            setups=tuple(self._connections.setups),
            channel_names=findings.channel_names,
            warnings=tuple(dict.fromkeys(findings.warnings)),
        )

    def _needs_work(self, change: AgentChange) -> bool:
        agent = change.after
        addressed = agent.group_id is not None and team.is_indexed(agent, self._workspace)
        return agent != change.before or not addressed or bool(change.shelves or change.schedules)

    def _agent(self, entry: AgentEntry, where: Where) -> AgentChange:
        before, given = self._agents.get(entry.handle), entry.model_fields_set
        after = before or self._new(entry, where)
        for place, person in newcomers(after, entry):
            self._findings.check_member(person, (*where, *place))
        after = with_profile(after, entry, self._first_owner)
        if "state" in given:
            after = replace(after, state=entry.state or AgentState.ACTIVE)
        if "channels" in given:
            grants = self._grants(after, entry.channels or [], (*where, "channels"))
            # Not grants yet, so `export` does not list them.
            unproven = {c: g for c, g in after.grants.items() if g.publisher}
            after = replace(after, grants=unproven | dict(grants))
        if "tools_with_outsiders" in given:
            listed = entry.tools_with_outsiders or []
            after = self._opted_in(after, listed, (*where, "tools_with_outsiders"))
        self._agents[entry.handle] = after = self._connections.connected(after, entry, where)
        change = AgentChange(before, after, tuple(self._library.changes(after.id, entry, where)))
        if "schedules" not in given:
            return change
        schedules = self._schedules.changes(after, entry.schedules or [], (*where, "schedules"))
        return replace(change, schedules=tuple(schedules))

    def _new(self, entry: AgentEntry, where: Where) -> Agent:
        self._check_new(entry, where)
        self._ids.add(agent_id := team.new_id(entry.handle, self._ids))
        return Agent(agent_id, entry.handle, "", creator=self._first_owner)

    def _check_new(self, entry: AgentEntry, where: Where) -> None:
        handle = entry.handle
        for key in {"name", "instructions"} - entry.model_fields_set:
            cause = f'"{handle}" is a new Agent, so this key is required.'
            self._findings.refuse(
                (*where, key), cause + did_you_mean(handle, self._workspace.handles)
            )
        if holder := self._directory.holder_of(handle):
            taken = {*self._agents, *(other.handle for other in self._findings.config.file.agents)}
            self._findings.refuse((*where, "handle"), self._directory.clash(handle, holder, taken))

    def _grants(self, agent: Agent, listed: list[str], where: Where) -> Iterator[tuple[str, Grant]]:
        for index, written in enumerate(listed):
            if (channel_id := self._findings.channel_id(written, (*where, index))) is None:
                continue
            channel = self._directory.channel(channel_id)
            if channel and channel.is_dm:
                self._findings.refuse(
                    (*where, index), f"{written} is a DM. Only channels take grants."
                )
            elif channel and channel.archived and channel_id not in agent.grants:
                self._findings.refuse((*where, index), f"{written} is archived.")
            elif channel and not (channel.joined or channel.private or channel.archived):
                self._joins.append(channel_id)
            held, grant = agent.grants.get(channel_id, Grant()), grant_in(channel)
            yield channel_id, replace(grant, tools_with_outsiders=held.tools_with_outsiders)

    def _opted_in(self, agent: Agent, listed: list[str], where: Where) -> Agent:
        chosen = set()
        for index, written in enumerate(listed):
            channel_id = self._findings.channel_id(written, (*where, index))
            if channel_id and channel_id not in agent.grants:
                self._findings.refuse(
                    (*where, index), f"{written} is not one of this Agent's channels."
                )
            chosen.add(channel_id)
        grants = {c: replace(g, tools_with_outsiders=c in chosen) for c, g in agent.grants.items()}
        return replace(agent, grants=grants)

    def _check_size(self, planned: Workspace, settings: tuple[SettingChange, ...]) -> None:
        handles = {
            handle: Handle(agent.id, creator=agent.creator)
            for handle, agent in self._agents.items()
        }
        scopes = with_settings(planned.scopes, settings)
        if not fits(replace(planned, handles=handles, scopes=scopes)):
            self._findings.refuse((), TOO_BIG)

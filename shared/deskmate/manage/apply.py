"""Making the store and Slack match a configuration file.

Each step can be repeated, and the next plan notices any that is missing, so an interrupted run
is finished by running it again. User groups come first: Slack has the last word on a handle, and
when it refuses one nothing has been stored yet.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from deskmate.core.agents import Agent
from deskmate.core.workspace import Workspace
from deskmate.manage import connections, grants, shelves, team
from deskmate.manage.changes import AgentChange, with_settings
from deskmate.manage.config import Config, ConfigError
from deskmate.manage.directory import UNNAMED_HOLDER, Directory
from deskmate.manage.errors import ManageError, Stale
from deskmate.manage.handles import GroupMaker, NoGroup, rename_group
from deskmate.manage.operations.acting import CLI
from deskmate.manage.outside import Outside
from deskmate.manage.patience import PatientSlack, Progress, quietly
from deskmate.manage.plan import Plan
from deskmate.manage.planner import Planner
from deskmate.manage.profiles import differing
from deskmate.manage.schema import PROFILE_KEYS
from deskmate.slack import channels
from deskmate.slack.api import SlackApi
from deskmate.store import agents, library, schedules, workspace


@dataclass(frozen=True)
class Report:
    agents: tuple[Agent, ...]
    """The Agents that the plan touched, as now stored."""
    warnings: tuple[str, ...]
    """What Slack or a connection would not do, each with its fix. The next apply tries again."""


def plan(
    config: Config, slack: SlackApi, progress: Progress = quietly, *, outside: Outside | None = None
) -> Plan:
    """Reads only. Raises ConfigError for whatever Slack or the store shows to be wrong."""
    stored = workspace.load()
    directory = Directory(PatientSlack(slack, progress), stored.install)
    return Planner(config, stored, agents.load_all(), directory, outside).plan(progress)


def apply(
    plan: Plan, slack: SlackApi, progress: Progress = quietly, *, outside: Outside | None = None
) -> Report:
    """Raises ConfigError if Slack refuses a new handle, and ManageError if the plan is stale."""
    return _Run(plan, PatientSlack(slack, progress), progress, outside).carry_out()


class _Run:
    def __init__(
        self, plan: Plan, slack: SlackApi, progress: Progress, outside: Outside | None
    ) -> None:
        self._outside = outside
        self._plan = plan
        self._slack = slack
        self._progress = progress
        self._install = workspace.load().install
        self._groups = GroupMaker(slack, self._install)
        self._warnings: list[str] = []

    def carry_out(self) -> Report:
        stored = {agent.id: agent for agent in agents.load_all()}
        for change in self._plan.agents:
            _check_fresh(change, stored.get(change.after.id))
        group_ids = {c.after.id: self._group(c) for c in self._counted("Preparing the handle of")}
        shut_out = {channel for channel in self._plan.joins if not self._join(channel)}
        self._connect()
        saved = [_save(c, group_ids[c.after.id], shut_out) for c in self._counted("Saving")]
        team.index(saved)
        self._change_workspace()
        self._catch_invitations(saved)
        touched = (agent for agent in agents.load_all() if agent.id in group_ids)
        return Report(tuple(touched), tuple(self._warnings))

    def _connect(self) -> None:
        if self._plan.setups:
            if self._outside is None:
                raise ManageError("This plan sets up connections, and there is no vault here.")
            self._progress("Setting up connections")
            self._warnings += connections.stock(self._plan.setups, self._outside)
        for change in self._plan.agents:
            if change.before:
                connections.retire(change.before, change.after, self._outside)

    def _counted(self, doing: str) -> Iterator[AgentChange]:
        for number, change in enumerate(self._plan.agents, start=1):
            self._progress(f"{doing} @{change.after.handle} ({number}/{len(self._plan.agents)})")
            yield change

    def _group(self, change: AgentChange) -> str | None:
        agent = change.after
        if agent.group_id:
            if change.before and change.before.name != agent.name:
                self._warnings += rename_group(self._slack, agent)
            return agent.group_id
        outcome = self._groups.group_for(agent)
        if not isinstance(outcome, NoGroup):
            return outcome
        if outcome.clash and change.before is None:
            raise self._handle_refused(agent.handle, outcome)
        self._warnings.append(outcome.explain(agent.handle))
        return None

    def _handle_refused(self, handle: str, refusal: NoGroup) -> ConfigError:
        listed = [entry.handle for entry in self._plan.config.file.agents]
        taken = {*listed, *workspace.load().handles}
        holder = f"{UNNAMED_HOLDER}, or is not allowed ({refusal.code})"
        cause = Directory(self._slack, self._install).clash(handle, holder, taken)
        document = self._plan.config.document
        where = ("agents", listed.index(handle), "handle")
        return ConfigError(document.source, [document.problem(where, cause)])

    def _join(self, channel: str) -> bool:
        label = self._plan.label(channel)
        self._progress(f"Joining {label}")
        if warning := grants.join(self._slack, channel, label):
            self._warnings.append(warning)
        return warning is None

    def _change_workspace(self) -> None:
        settings, roles_and_caps = self._plan.settings, self._plan.roles_and_caps

        def edit(stored: Workspace) -> Workspace:
            for name, known in roles_and_caps.items():
                if getattr(stored, name) not in known:
                    raise _stale(f"the {name}")
            planned = {name: after for name, (_, after) in roles_and_caps.items()}
            return replace(stored, scopes=with_settings(stored.scopes, settings), **planned)

        if changed := sorted({*(setting.name for setting in settings), *roles_and_caps}):
            workspace.change(edit)
            CLI.record("apply", changed=changed)

    def _catch_invitations(self, saved: list[Agent]) -> None:
        """An invitation that came after the plan and before the save found no grant to activate."""
        for pending in {c for agent in saved for c, grant in agent.grants.items() if grant.pending}:
            if (channel := channels.find(self._slack, pending)) and channel.joined:
                grants.app_joined(pending)


def _save(change: AgentChange, group_id: str | None, shut_out: set[str]) -> Agent:
    saved = team.save(change.after.id, partial(_edit, change, group_id, shut_out))
    for item in change.shelves:
        if item.after:
            shelves.put(saved.id, *item.after)
        else:
            library.remove(saved.id, item.shelf, item.name)
    for each in change.schedules:
        if each.after:
            schedules.save(each.after)
        elif each.before:
            schedules.delete(saved.id, each.before.id)
    changed = differing(change.before or Agent(saved.id, "", ""), saved)
    changed += sorted({f"{item.shelf}s" for item in change.shelves})
    changed += ["schedules"] * bool(change.schedules)
    if changed:
        CLI.record("apply", saved.id, changed=changed)
    return saved


def _edit(
    change: AgentChange, group_id: str | None, shut_out: set[str], stored: Agent | None
) -> Agent:
    _check_fresh(change, stored)
    after = change.after
    keeps_state = change.before and change.before.state is after.state
    return replace(
        after,
        state=stored.state if stored and keeps_state else after.state,
        group_id=group_id or (stored or after).group_id,
        grants={
            c: replace(g, pending=True) if c in shut_out else g for c, g in after.grants.items()
        },
    )


def _check_fresh(change: AgentChange, stored: Agent | None) -> None:
    """Refuse to overwrite an edit that the plan did not show. A pause or an invitation is none."""
    if _configured(stored) not in (_configured(change.before), _configured(change.after)):
        raise _stale(f"@{change.after.handle}")


def _stale(what: str) -> Stale:
    return Stale(f"Someone edited {what} after the plan was made. Apply again to see the new plan.")


def _configured(agent: Agent | None) -> object:
    if agent is None:
        return None
    opt_ins = {channel: grant.tools_with_outsiders for channel, grant in agent.grants.items()}
    return agent.handle, opt_ins, agent.accounts, [getattr(agent, key) for key in PROFILE_KEYS]

"""The part of a plan that concerns connections and repositories. Nothing here writes."""

from collections.abc import Iterator

from deskmate.core.agents import Agent
from deskmate.core.connections import Connection
from deskmate.manage import connections
from deskmate.manage.connection_schema import AccessEntry, name_of
from deskmate.manage.connections import Setup
from deskmate.manage.errors import ManageError
from deskmate.manage.findings import Findings
from deskmate.manage.outside import Outside
from deskmate.manage.schema import AgentEntry
from deskmate.manage.yaml_file import Where
from deskmate.store import tool_lists


class ConnectionPlanner:
    def __init__(self, findings: Findings, outside: Outside | None) -> None:
        self._outside = outside
        self._findings = findings
        self.setups: list[Setup] = []
        """Those with a secret to store or a tool list to fetch."""

    def connected(self, agent: Agent, entry: AgentEntry, where: Where) -> Agent:
        setups = list(self._prepared(agent, entry, where))
        accounts: list[Connection] = [setup.connection for setup in setups]
        self._note_work(agent, setups)
        if "connections" not in entry.model_fields_set:
            accounts += agent.connections
        if "repositories" not in entry.model_fields_set and agent.repositories:
            accounts.append(agent.repositories)
        try:
            return connections.with_accounts(agent, accounts)
        except ManageError as error:
            self._findings.refuse((*where, "connections"), str(error))
            return agent

    def _prepared(self, agent: Agent, entry: AgentEntry, where: Where) -> Iterator[Setup]:
        listed: dict[Where, AccessEntry] = {
            (*where, "connections", index): each
            for index, each in enumerate(entry.connections or ())
        }
        if entry.repositories:
            listed[(*where, "repositories")] = entry.repositories
        first: dict[str, Where] = {}
        for place, each in listed.items():
            if first.setdefault(name_of(each), place) != place:
                self._findings.refuse(
                    (*place, "name"), "This Agent already has a connection of this name."
                )
            try:
                yield connections.from_file(agent, each, self._outside)
            except ManageError as error:
                self._findings.refuse(place, str(error))

    def _note_work(self, agent: Agent, setups: list[Setup]) -> None:
        if self._outside is None:
            return
        servers = [s.connection for s in setups if connections.has_tool_list(s.connection)]
        listed = tool_lists.load(agent.id, servers)
        for setup in setups:
            connection = setup.connection
            if setup.credential or (connection in servers and connection.name not in listed):
                self.setups.append(setup)
            elif connection.lacks_credential:
                fix = f"Set {connection.variable}" if connection.variable else "Name its variable"
                self._findings.warn(
                    f'The connection "{connection.name}" of @{agent.handle} has no credential, '
                    f"so it will not work. {fix} and apply again."
                )

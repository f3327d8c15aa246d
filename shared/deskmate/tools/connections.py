"""An Agent's connections and repositories as tools. Offering them contacts no server."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from pynamodb.exceptions import PynamoDBException

from deskmate.aws.vault import Vault
from deskmate.connections.account import Account
from deskmate.connections.catalogue import CONNECTORS
from deskmate.connections.faults import ServiceError
from deskmate.connections.network import Network
from deskmate.core.agents import Agent
from deskmate.core.connections import OPEN_SCHEMA, Connection, RemoteTool, ToolList, tool_name
from deskmate.core.json_types import Json
from deskmate.core.reply import status
from deskmate.manage.outside import LISTING_SECONDS, Outside, mcp_server
from deskmate.store import table, tool_lists
from deskmate.tools import http_apis, repositories
from deskmate.tools.outcomes import reach_of, untrusted, work
from deskmate.tools.tool import Result, Tool, Work

if TYPE_CHECKING:
    from deskmate.connections.mcp_server import McpServer

_REREAD_SECONDS = 300
_STALE_SECONDS = table.HOUR


class Connections:
    """One serves the whole process, and keeps tokens, handshakes and tool lists between turns."""

    def __init__(
        self,
        vault: Vault,
        network: Network,
        github_url: str = "https://api.github.com",
        call_seconds: float = 30,
    ) -> None:
        self.outside = Outside(vault, network)
        self._github_url = github_url
        self._seconds = call_seconds
        self._links: dict[str, dict[Connection, _Link]] = {}

    def tools(self, agent: Agent) -> list[Tool]:
        known = self._links.get(agent.id, {})
        links = {c: known.get(c) or self._link(agent.id, c) for c in agent.accounts.values()}
        self._links[agent.id] = links
        now = table.now()
        if due := [c for c, link in links.items() if c.kind == "mcp" and link.reread_at <= now]:
            stored = tool_lists.load(agent.id, due)
            for connection in due:
                links[connection].listed = stored.get(connection.name)
                links[connection].reread_at = now + _REREAD_SECONDS
        return [tool for link in links.values() for tool in link.tools()]

    def _link(self, agent_id: str, connection: Connection) -> "_Link":
        account = self.outside.account(agent_id, connection, connection.url or self._github_url)
        return _Link(agent_id, account, self._seconds)


@dataclass
class _Link:
    """What the process remembers of one connection, until its configuration changes."""

    agent_id: str
    account: Account
    seconds: float
    listed: ToolList | None = None
    reread_at: float = 0
    refresh_after: float = 0

    @cached_property
    def _server(self) -> "McpServer":
        return mcp_server(self.account)

    def tools(self) -> list[Tool]:
        connection = self.account.connection
        if connection.kind == "github":
            return repositories.tools(self.account, self.seconds)
        if connection.kind == "http":
            return [http_apis.tool(self.account, self.seconds)]
        described = {tool.name: tool for tool in self.listed.tools} if self.listed else {}
        reach = reach_of(connection)
        return [
            Tool(
                tool_name(connection.name, tool.name),
                f'From the connection "{connection.name}". {tool.description}'.rstrip(),
                tool.schema,
                partial(self._prepare, tool.name),
                reach=reach,
            )
            for name in connection.allowed
            for tool in [described.get(name) or RemoteTool(name, "", OPEN_SCHEMA)]
        ]

    def _prepare(self, tool: str, arguments: Json) -> Work:
        connection = self.account.connection
        writes = tool in connection.write
        activity = status.CONNECTION
        if connector := CONNECTORS.get(connection.connector or ""):
            reading = status.connector_read(connector.label, connector.things)
            activity = status.connector_send(connector.label) if writes else reading
        return work(connection, tool, partial(self._call, tool, arguments, writes), activity)

    def _call(self, tool: str, arguments: Json, writes: bool) -> Result:
        text, failed = self._server.call(tool, arguments, self.seconds, repeatable=not writes)
        self._refresh_if_stale()
        return untrusted(self.account, text, is_error=failed)

    def _refresh_if_stale(self) -> None:
        now, connection = table.now(), self.account.connection
        fresh = self.listed and now < self.listed.fetched_at + _STALE_SECONDS
        if fresh or now < self.refresh_after:
            return
        self.refresh_after = now + _REREAD_SECONDS
        # The call's result matters more than a newer list.
        with suppress(ServiceError, PynamoDBException):
            self.listed = ToolList(connection.fingerprint, now, self._server.tools(LISTING_SECONDS))
            tool_lists.save(self.agent_id, connection.name, self.listed)

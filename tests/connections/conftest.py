import pytest

from deskmate.aws.vault import Vault
from deskmate.connections.network import Network
from deskmate.core.agents import Agent
from deskmate.manage import connections, team
from deskmate.manage.connection_schema import AccessEntry, ConnectionEntry
from deskmate.manage.outside import Outside
from deskmate.playground.services.orders import local_orders
from deskmate.store import agents, table
from deskmate.tools.connections import Connections
from deskmate.tools.tool import Work
from tests.manage.conftest import api, aws, clock, slack

__all__ = ["api", "aws", "clock", "slack"]

TOKEN = "orders-s3cret"


class Desk:
    """One Agent, and the tools that a turn would be given."""

    def __init__(self, outside):
        self.outside = outside
        team.change("support", lambda _: Agent("support", "support", "Support"))
        self.restart()

    @property
    def agent(self):
        return agents.load("support")

    def restart(self, **options):
        self.connections = Connections(self.outside.vault, self.outside.network, **options)

    def connect(self, secret=None, **keys):
        entry = (ConnectionEntry if "name" in keys else AccessEntry)(**keys)
        return connections.set_connection(self.agent, entry, secret, self.outside)[1]

    def tools(self):
        return {tool.name: tool for tool in self.connections.tools(self.agent)}

    def prepare(self, tool, **arguments):
        return self.tools()[tool].prepare(arguments)

    def call(self, tool, **arguments):
        work = self.prepare(tool, **arguments)
        return work.run() if isinstance(work, Work) else work


@pytest.fixture
def outside(aws):
    return Outside(Vault(aws.clients, "deskmate/test/"), Network(allow_loopback=True), {})


@pytest.fixture
def desk(api, aws, clock, outside):
    table.connect("deskmate", aws.clients.client("dynamodb"), lambda: clock.now)
    return Desk(outside)


@pytest.fixture
def orders():
    with local_orders(TOKEN) as orders:
        yield orders

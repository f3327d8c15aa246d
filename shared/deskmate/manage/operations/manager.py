"""Everything that Slack, Admin and the CLI can do to a team, as one person.

1. Roles and Agents are read from the store at each use, unless the request only looks.
2. A refusal is a ManageError whose message is for that person: Forbidden, Stale, NotFound, Invalid
   or a plain one. A SlackError means that Slack could not be asked.
3. Values are written as in the configuration file, and checked by its rules. Text is accepted for
   a number or a switch, an omitted key stays as stored, and None resets it.
4. Each change writes one audit record. A call that changes nothing writes none.
"""

from deskmate.manage.operations.acting import Acting, Actor, Outcome, Role
from deskmate.manage.operations.agents import Agents
from deskmate.manage.operations.connections import Connections
from deskmate.manage.operations.grants import Grants
from deskmate.manage.operations.library import Library
from deskmate.manage.operations.memories import Memories
from deskmate.manage.operations.records import Records
from deskmate.manage.operations.schedules import Schedules
from deskmate.manage.operations.workspace import WorkspaceSettings
from deskmate.manage.outside import Outside
from deskmate.slack.api import SlackApi
from deskmate.store.table import Found

__all__ = ["Actor", "Manager", "Outcome", "Role"]


class Manager:
    """Make one for each request: it remembers what Slack said."""

    def __init__(
        self, actor: Actor, slack: SlackApi, outside: Outside, found: Found | None = None
    ) -> None:
        """A request that changes nothing may give what it has `found`, and read nothing twice."""
        acting = Acting(actor, slack, found)
        self.role = acting.role
        self.may_edit = acting.may_edit
        self.agents = Agents(acting)
        self.grants = Grants(acting)
        self.connections = Connections(acting, outside)
        self.library = Library(acting)
        self.memories = Memories(acting)
        self.schedules = Schedules(acting)
        self.workspace = WorkspaceSettings(acting)
        self.records = Records(acting)

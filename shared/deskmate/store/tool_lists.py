"""What each MCP server said its tools are. Kept until the connection is removed."""

from collections.abc import Sequence

from deskmate.core.connections import Connection, ToolList
from deskmate.store import table
from deskmate.store.codec import Document
from deskmate.store.table import Found, Item, Key


class ToolListItem(Item, discriminator="tool_list"):
    listed = Document(ToolList)


def load(agent_id: str, connections: Sequence[Connection]) -> dict[str, ToolList]:
    """By connection name, in one read. A list fetched under another configuration is left out."""
    found = Found(_key(agent_id, each.name) for each in connections)
    items = ((each, found.get(_key(agent_id, each.name))) for each in connections)
    return {
        each.name: item.listed
        for each, item in items
        if item and item.listed.fingerprint == each.fingerprint
    }


def save(agent_id: str, connection: str, listed: ToolList) -> None:
    table.put(_key(agent_id, connection).new(listed=listed))


def remove(agent_id: str, connection: str) -> None:
    table.delete(_key(agent_id, connection))


def _key(agent_id: str, connection: str) -> Key[ToolListItem]:
    return Key(ToolListItem, f"tools#{agent_id}", connection)

"""The workspace: its install, roles, handles and settings. Kept until the table is deleted."""

from collections.abc import Callable

from deskmate.core.workspace import Install, Workspace
from deskmate.store import table
from deskmate.store.codec import Document
from deskmate.store.table import Found, Key, Revisable


class NotInstalledError(Exception):
    def __init__(self) -> None:
        super().__init__("Deskmate is not connected to Slack yet. Run `deskmate setup`.")


class WorkspaceItem(Revisable, discriminator="workspace"):
    workspace = Document(Workspace)


KEY = Key(WorkspaceItem, "workspace", "workspace")


def load() -> Workspace:
    return among(Found())


def among(found: Found) -> Workspace:
    return _installed(found.get(KEY))


def create(install: Install) -> bool:
    """Store a first install. False if there already is one."""
    return table.put_new(KEY.new(workspace=Workspace(install)))


def change(edit: Callable[[Workspace], Workspace]) -> Workspace:
    """Apply a pure edit, again if someone else wrote first. The edit may raise to refuse."""

    def revised(item: WorkspaceItem) -> WorkspaceItem:
        edited = edit(item.workspace)
        return item if edited == item.workspace else KEY.new(workspace=edited)

    return _installed(table.revise(KEY, revised))


def _installed(item: WorkspaceItem | None) -> Workspace:
    if item is None:
        raise NotInstalledError
    return item.workspace

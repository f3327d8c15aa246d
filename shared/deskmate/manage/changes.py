"""Changes to Agents and to settings, as values that can be shown and then carried out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from deskmate.core.agents import Agent
from deskmate.core.library import Entry, Shelf
from deskmate.core.schedules import Schedule
from deskmate.core.settings import Overrides, Scopes

WORKSPACE = "workspace"


@dataclass(frozen=True)
class ShelfChange:
    shelf: Shelf
    name: str
    existed: bool
    after: tuple[Entry, str] | None = None
    """Its listing and its text. None removes it."""


@dataclass(frozen=True)
class ScheduleChange:
    before: Schedule | None
    after: Schedule | None


@dataclass(frozen=True)
class AgentChange:
    before: Agent | None
    after: Agent
    shelves: tuple[ShelfChange, ...] = ()
    schedules: tuple[ScheduleChange, ...] = ()


@dataclass(frozen=True)
class SettingChange:
    scope: str
    """`WORKSPACE`, a chat type, or a channel's or person's id. None below means "not set"."""
    name: str
    before: object
    after: object


def by_scope(scopes: Scopes) -> dict[str, Overrides]:
    """All scopes under one kind of key. Ids are upper case, so they cannot clash with the rest."""
    chat_types = {str(kind): overrides for kind, overrides in scopes.chat_types.items()}
    return {WORKSPACE: scopes.workspace, **chat_types, **scopes.places}


def with_settings(scopes: Scopes, changes: Iterable[SettingChange]) -> Scopes:
    edited: dict[Any, dict[str, Any]] = {s: dict(o) for s, o in by_scope(scopes).items()}
    for change in changes:
        overrides = edited.setdefault(change.scope, {})
        if change.after is None:
            overrides.pop(change.name, None)
        else:
            overrides[change.name] = change.after
    workspace = edited.pop(WORKSPACE)
    return replace(
        scopes,
        workspace=workspace,
        chat_types={scope: o for scope, o in edited.items() if o and scope.islower()},
        places={scope: o for scope, o in edited.items() if o and not scope.islower()},
    )

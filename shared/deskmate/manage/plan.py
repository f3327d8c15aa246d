"""All that applying a file would change, and the lines that show it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from deskmate.core.agents import Agent
from deskmate.core.connections import Connection
from deskmate.core.schedules import Schedule
from deskmate.core.text import shortened
from deskmate.manage import schedule_schema
from deskmate.manage.changes import AgentChange, SettingChange, ShelfChange
from deskmate.manage.config import Config
from deskmate.manage.connection_schema import written
from deskmate.manage.connections import Setup, has_tool_list
from deskmate.manage.schema import PROFILE_KEYS

_LONGEST_SHOWN = 60


@dataclass(frozen=True)
class Plan:
    config: Config
    agents: tuple[AgentChange, ...]
    settings: tuple[SettingChange, ...]
    roles_and_caps: Mapping[str, tuple[Any, Any]]
    """Before and after, by the field of `Workspace`."""
    joins: tuple[str, ...]
    """Public channels that the app is not in yet."""
    setups: tuple[Setup, ...]
    """Connections with a secret to store or a tool list to fetch."""
    channel_names: Mapping[str, str]
    warnings: tuple[str, ...]

    @property
    def is_empty(self) -> bool:
        return not (
            self.agents or self.settings or self.roles_and_caps or self.joins or self.setups
        )

    def label(self, place: str) -> str:
        return f"#{name}" if (name := self.channel_names.get(place)) else place

    def describe(self) -> Iterator[str]:
        """One line to a change. `+` adds, `-` takes away and `~` alters."""
        for change in self.agents:
            yield from self._describe_agent(change.before, change.after)
            yield from map(_describe_shelf, change.shelves)
            for each in change.schedules:
                yield from _describe_schedule(each.before, each.after)
        for setup in self.setups:
            if has_tool_list(setup.connection):
                yield f"+ tool list of {setup.connection.name} for @{setup.agent.handle}"
        for channel in self.joins:
            yield f"+ join {self.label(channel)}"
        for s in self.settings:
            yield f"~ {self.label(s.scope)}: {s.name}: {_shown(s.before)} -> {_shown(s.after)}"
        for name, (old, new) in self.roles_and_caps.items():
            yield f"~ {name}: {_whole(old)} -> {_whole(new)}"

    def _describe_agent(self, before: Agent | None, after: Agent) -> Iterator[str]:
        yield f"{'~' if before else '+'} Agent @{after.handle}"
        before = before or Agent(after.id, after.handle, name="")
        for key in (*PROFILE_KEYS, "state"):
            old, new = getattr(before, key), getattr(after, key)
            if old != new:
                was = f"~ {key}: {_shown(old)} ->" if before.revision else f"+ {key}:"
                yield f"    {was} {_shown(new)}"
        if after.group_id is None:
            yield f"    + user group @{after.handle}"
        for channel, grant in after.grants.items():
            if grant != before.grants.get(channel):
                sign = "~" if channel in before.grants else "+"
                state = " (pending)" if grant.pending else " (private)" if grant.private else ""
                opt_in = " (tools with outsiders)" if grant.tools_with_outsiders else ""
                yield f"    {sign} grant {self.label(channel)}{state}{opt_in}"
        for channel in sorted(before.grants.keys() - after.grants.keys()):
            yield f"    - grant {self.label(channel)}"
        for name in before.accounts | after.accounts:
            yield from _describe_connection(before.accounts.get(name), after.accounts.get(name))
        if before.connections != after.connections and before.accounts == after.accounts:
            yield "    ~ order of connections"


def _describe_connection(before: Connection | None, after: Connection | None) -> Iterator[str]:
    """Nothing is shortened: these lines are what an Agent will be able to reach."""
    if before == after or (either := after or before) is None:
        return
    sign = "~" if before and after else "+" if after else "-"
    yield f"    {sign} {'' if either.kind == 'github' else 'connection '}{either.name}"
    if after is None:
        return
    yield from _describe_keys(written(before) if before else {}, written(after))
    held = before.credential if before else None
    if held != after.credential:
        yield f"        {'-' if after.credential is None else '~' if held else '+'} credential"


def _describe_shelf(change: ShelfChange) -> str:
    if change.after is None:
        return f"    - {change.shelf} {change.name}"
    size = f"{change.after[0].characters:,} characters"
    return f"    {'~' if change.existed else '+'} {change.shelf} {change.name} ({size})"


def _describe_schedule(before: Schedule | None, after: Schedule | None) -> Iterator[str]:
    if after:
        yield f"    {'~' if before else '+'} schedule {after.id}"
        old = schedule_schema.written(before) if before else {}
        yield from _describe_keys(old, schedule_schema.written(after))
    elif before:
        yield f"    - schedule {before.id}: {_shown(before.prompt)}"


def _describe_keys(old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    for key in {**old, **new}:
        if key not in ("name", "id") and old.get(key) != new.get(key):
            was = f"~ {key}: {_whole(old.get(key))} ->" if old else f"+ {key}:"
            yield f"        {was} {_whole(new.get(key))}"


def _shown(value: object) -> str:
    if isinstance(value, str) and len(value) > _LONGEST_SHOWN:
        return f"{_whole(shortened(value, _LONGEST_SHOWN))} ({len(value):,} characters)"
    return _whole(value)


def _whole(value: object) -> str:
    return "unset" if value is None else msgspec.json.encode(value).decode()

"""The store as a configuration file."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import yaml

from deskmate.core.agents import Agent, AgentState
from deskmate.core.library import Shelf
from deskmate.core.settings import Overrides
from deskmate.core.workspace import Workspace
from deskmate.manage import schedule_schema
from deskmate.manage.connection_schema import written
from deskmate.manage.forms import is_person
from deskmate.manage.patience import Progress, quietly
from deskmate.manage.schema import PROFILE_KEYS
from deskmate.store import agents, library, schedules, workspace
from deskmate.store.table import Found


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block, the way a person would."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        # YAML counts these as line breaks too, and only escapes carry them unchanged.
        if any(mark in value for mark in "\x85\u2028\u2029"):
            style = '"'
        elif "\n" in value:
            style = "|"
        return super().represent_scalar(tag, value, style)


def export(progress: Progress = quietly, files: dict[str, str] | None = None) -> str:
    """YAML that changes nothing if applied here, and makes the same team in an empty stack."""
    data = as_data(progress, files)
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def as_data(progress: Progress, files: dict[str, str] | None = None) -> dict[str, Any]:
    """Skills and documents are inline, or are named by path and put in `files` if it is given."""
    stored = workspace.load()
    team = sorted(agents.load_all(), key=lambda agent: agent.handle)
    entries = []
    for number, agent in enumerate(team, start=1):
        progress(f"Reading @{agent.handle} ({number}/{len(team)})")
        entries.append(_entry(agent, files))
    sections = _sections(stored, {agent.id: agent.handle for agent in team})
    return {name: section for name, section in sections.items() if section} | {"agents": entries}


def _sections(stored: Workspace, handles: Mapping[str, str]) -> dict[str, Any]:
    scopes = stored.scopes
    places = {place: _settings(overrides, handles) for place, overrides in scopes.places.items()}
    return {
        "owners": list(stored.owners),
        "admins": list(stored.admins),
        "caps": {name: cap for name, cap in asdict(stored.caps).items() if cap not in (None, {})},
        "settings": _settings(scopes.workspace, handles),
        "chat_types": {kind: _settings(o, handles) for kind, o in scopes.chat_types.items()},
        "channels": {place: s for place, s in places.items() if not is_person(place)},
        "people": {place: s for place, s in places.items() if is_person(place)},
    }


def _settings(overrides: Overrides, handles: Mapping[str, str]) -> dict[str, Any]:
    return {
        name: handles.get(value, value) if name == "default_agent" else value
        for name, value in overrides.items()
    }


def _entry(agent: Agent, files: dict[str, str] | None) -> dict[str, Any]:
    found = Found()
    # Listed in a file, a grant would no longer wait for proof that its publisher is in the channel.
    grants = {c: g for c, g in agent.grants.items() if not g.publisher}
    exported = filter(schedule_schema.is_exported, schedules.of_agent(agent.id))
    entry = {
        "handle": agent.handle,
        **{key: getattr(agent, key) for key in PROFILE_KEYS},
        "state": None if agent.state is AgentState.ACTIVE else agent.state.value,
        "channels": sorted(grants),
        "tools_with_outsiders": sorted(c for c, g in grants.items() if g.tools_with_outsiders),
        "connections": [written(connection) for connection in agent.connections],
        "repositories": agent.repositories and written(agent.repositories),
        **{f"{shelf}s": list(_shelf(found, agent, shelf, files)) for shelf in Shelf},
        "schedules": [schedule_schema.written(schedule) for schedule in exported],
    }
    always = {"instructions", "channels"}
    if agent.monthly_cap is not None:
        always.add("monthly_cap")  # a cap of nothing is a cap
    return {key: value for key, value in entry.items() if value or key in always}


def _shelf(
    found: Found, agent: Agent, shelf: Shelf, files: dict[str, str] | None
) -> Iterator[dict[str, str]]:
    names = [entry.name for entry in library.entries(found, agent.id, shelf)]
    for number, (name, text) in enumerate(library.texts(agent.id, shelf, names).items(), start=1):
        # A document's name can be anything, so it makes no safe path.
        named, stem = (
            ({}, f"{name}.md") if shelf is Shelf.SKILLS else ({"name": name}, f"{number}.txt")
        )
        if files is None:
            yield named | {"text": text}
        else:
            files[path := f"{agent.handle}/{shelf}s/{stem}"] = text
            yield named | {"path": path}

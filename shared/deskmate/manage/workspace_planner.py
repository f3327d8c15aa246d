"""The part of a plan that concerns settings, roles and caps. Nothing here writes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from deskmate.core.agents import SYSTEM_AGENT, Agent
from deskmate.core.spend import Caps
from deskmate.core.workspace import Workspace
from deskmate.manage.changes import WORKSPACE, SettingChange, by_scope
from deskmate.manage.errors import did_you_mean
from deskmate.manage.findings import Findings
from deskmate.manage.forms import is_person, place_of
from deskmate.manage.profiles import with_caps
from deskmate.manage.yaml_file import Where


class WorkspacePlanner:
    def __init__(self, findings: Findings, stored: Workspace) -> None:
        self._findings = findings
        self._file = findings.config.file
        self._stored = stored

    def with_roles_and_caps(self) -> Workspace:
        owners = self._people("owners", self._stored.owners)
        admins = self._people("admins", self._stored.admins)
        if "owners" in self._file.model_fields_set and not owners:
            self._findings.refuse(("owners",), "A workspace needs at least one owner.")
        for index, person in enumerate(self._file.admins or ()):
            if person in owners:
                self._findings.refuse(("admins", index), f"{person} is an owner, not an admin.")
        admins = tuple(person for person in admins if person not in owners)
        return replace(self._stored, owners=owners, admins=admins, caps=self._caps())

    def _people(self, role: str, stored: tuple[str, ...]) -> tuple[str, ...]:
        if role not in self._file.model_fields_set:
            return stored
        listed = getattr(self._file, role) or ()
        for index, person in enumerate(listed):
            if person not in stored:
                self._findings.check_member(person, (role, index))
        return tuple(dict.fromkeys(listed))

    def _caps(self) -> Caps:
        before = self._stored.caps
        if self._file.caps is None:
            return Caps() if "caps" in self._file.model_fields_set else before
        after = with_caps(before, self._file.caps)
        for person in after.people.keys() - before.people.keys():
            self._findings.check_member(person, ("caps", "people", person))
        return after

    def settings(self, team: Mapping[str, Agent]) -> Iterator[SettingChange]:
        stored = by_scope(self._stored.scopes)
        first: dict[str, Where] = {}
        for scope, where, entry in self._scopes():
            if first.setdefault(scope, where) != where:
                line, _ = self._findings.config.document.place(first[scope])
                self._findings.refuse(where, f"{scope} already has settings on line {line}.")
            before = stored.get(scope, {})
            given = entry.model_dump(exclude_unset=True) if entry else dict.fromkeys(before)
            if handle := given.get("default_agent"):
                given["default_agent"] = self._default_agent(team, handle, scope, where)
            for name, value in given.items():
                if value != before.get(name):
                    yield SettingChange(scope, name, before.get(name), value)

    def _scopes(self) -> Iterator[tuple[str, Where, Any]]:
        file = self._file
        if "settings" in file.model_fields_set:
            yield WORKSPACE, ("settings",), file.settings
        for chat_type, entry in file.chat_types.items():
            yield chat_type, ("chat_types", chat_type), entry
        for section, entries in (("channels", file.channels), ("people", file.people)):
            for key, entry in entries.items():
                if place := self._place(place_of(key) or key, (section, key)):
                    yield place, (section, key), entry

    def _place(self, written: str, where: Where) -> str | None:
        if not is_person(written):
            return self._findings.channel_id(written, where)
        # Someone who has left keeps their settings, so that they can still be exported and reset.
        if written not in self._stored.scopes.places:
            self._findings.check_member(written, where)
        return written

    def _default_agent(
        self, team: Mapping[str, Agent], handle: str, scope: str, where: Where
    ) -> str | None:
        agent = SYSTEM_AGENT if handle == SYSTEM_AGENT.handle else team.get(handle)
        if agent is None:
            cause = f'No Agent has the handle "{handle}".{did_you_mean(handle, team)}'
            self._findings.refuse((*where, "default_agent"), cause)
            return None
        name = self._findings.channel_names.get(scope)
        if name and not agent.is_system and scope not in agent.grants:
            self._findings.warn(
                f"@{handle} is the default Agent of #{name} but has no grant there."
            )
        return agent.id

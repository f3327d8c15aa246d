"""The workspace's settings, roles, caps and pause."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, get_args

from deskmate.core.settings import ChatType
from deskmate.core.workspace import Workspace
from deskmate.manage.changes import WORKSPACE, SettingChange, by_scope, with_settings
from deskmate.manage.errors import Forbidden, Invalid, ManageError
from deskmate.manage.forms import person_of
from deskmate.manage.operations.acting import Acting, Role
from deskmate.manage.operations.agents import Agents
from deskmate.manage.operations.grants import Grants
from deskmate.manage.profiles import TOO_BIG, differing, fits, with_caps
from deskmate.manage.schema import CapsEntry, SettingsEntry
from deskmate.manage.validation import validated
from deskmate.store import workspace


class WorkspaceSettings:
    """For admins and owners. Only owners change roles."""

    def __init__(self, acting: Acting) -> None:
        self._acting = acting

    def get(self) -> Workspace:
        stored = self._acting.workspace()
        self._acting.require_admin("see the workspace's settings", stored)
        return stored

    def set_settings(self, scope: str, values: Mapping[str, Any]) -> Workspace:
        """`scope` is "workspace", a chat type, a channel's id or "#name", or a member id."""
        before = by_scope(self.get().scopes)
        scope = scope if scope in before else self._scope(scope)
        given = validated(SettingsEntry, values).model_dump(exclude_unset=True)
        if handle := given.get("default_agent"):
            given["default_agent"] = Agents(self._acting).id_of(handle)
        old = before.get(scope, {})
        changes = [
            SettingChange(scope, k, old.get(k), v) for k, v in given.items() if v != old.get(k)
        ]
        return self._change(
            "workspace.settings",
            lambda stored: replace(stored, scopes=with_settings(stored.scopes, changes)),
            scope,
            [change.name for change in changes],
        )

    def set_caps(self, values: Mapping[str, Any]) -> Workspace:
        """Takes workspace, per_person and people ({member id: cap}), in US dollars a month.

        An Agent's own cap is part of its profile.
        """
        before, entry = self.get().caps, validated(CapsEntry, values)
        after = with_caps(before, entry)
        self._acting.require_members("people", after.people.keys() - before.people.keys())
        return self._change(
            "workspace.caps",
            lambda stored: replace(stored, caps=with_caps(stored.caps, entry)),
            changed=differing(before, after),
        )

    def set_role(self, person: str, role: Role) -> Workspace:
        self._require_owner(workspace.load())
        person = _member_id(person)
        if role is not Role.MEMBER:
            self._acting.require_members("person", [person])

        def listed(people: tuple[str, ...], belongs: bool) -> tuple[str, ...]:
            return tuple(p for p in dict.fromkeys([*people, person]) if belongs or p != person)

        def edit(stored: Workspace) -> Workspace:
            self._require_owner(stored)
            owners = listed(stored.owners, role is Role.OWNER)
            if stored.owners and not owners:
                raise ManageError("A workspace needs an owner. Make someone else one first.")
            return replace(stored, owners=owners, admins=listed(stored.admins, role is Role.ADMIN))

        return self._change(f"role.{role}", edit, person)

    def pause(self) -> Workspace:
        return self._change("workspace.pause", lambda stored: replace(stored, paused=True))

    def resume(self) -> Workspace:
        return self._change("workspace.resume", lambda stored: replace(stored, paused=False))

    def _require_owner(self, stored: Workspace) -> None:
        if self._acting.role(stored) is not Role.OWNER:
            raise Forbidden("Only an owner can change roles.")

    def _scope(self, written: str) -> str:
        if written in (WORKSPACE, *get_args(ChatType)):
            return written
        if person := person_of(written.strip()):
            self._acting.require_members("scope", [person])
            return person
        return Grants(self._acting).channel_id(written)

    def _change(
        self,
        action: str,
        edit: Callable[[Workspace], Workspace],
        target: str | None = None,
        changed: list[str] | None = None,
    ) -> Workspace:
        differences: list[str] = []

        def checked(stored: Workspace) -> Workspace:
            self._acting.require_admin("change the workspace", stored)
            edited = edit(stored)
            if not fits(edited):
                raise ManageError(TOO_BIG)
            differences[:] = differing(stored, edited)
            return edited

        saved = workspace.change(checked)
        if differences:
            self._acting.actor.record(action, None, target, changed or differences)
        return saved


def _member_id(written: str) -> str:
    if (person := person_of(written.strip())) is None:
        raise Invalid({"person": "Expected a member id such as U0123ABCD."})
    return person

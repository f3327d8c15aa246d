"""Settings, one scope at a time."""

from dataclasses import asdict
from typing import Literal, get_args, get_origin, get_type_hints

from deskmate.admin.browser import Done, Form, View
from deskmate.admin.names import agents_by_id
from deskmate.admin.visit import Visit, page
from deskmate.core.settings import BOUNDS, ChatType, Settings
from deskmate.manage.changes import WORKSPACE, by_scope
from deskmate.manage.forms import person_of

_KINDS = get_type_hints(Settings)
_CHOICES = {name: get_args(kind) for name, kind in _KINDS.items() if get_origin(kind) is Literal}


@page("/admin/settings")
def settings(visit: Visit) -> View:
    scopes = visit.manager.workspace.get().scopes
    scope = _scope(visit)
    own = dict(by_scope(scopes).get(scope, {}))
    for agent in agents_by_id([own.get("default_agent")]).values():
        own["default_agent"] = agent.handle
    values = {
        "scope": scope,
        "places": sorted(scopes.places, key=visit.names.place),
        "own": own,
        "defaults": asdict(Settings()),
        "choices": _CHOICES,
        "bounds": BOUNDS,
    }
    return View("settings", values)


@settings.action
def save(visit: Visit, form: Form) -> Done:
    visit.manager.workspace.set_settings(_scope(visit), form.given(*_KINDS))
    return Done("The settings are saved. They take effect within a minute.")


@settings.action
def open_place(visit: Visit, form: Form) -> Done:
    return Done("", then=f"/admin/settings?scope={_place(visit, form['place'])}")


def _scope(visit: Visit) -> str:
    asked = visit.query.get("scope", WORKSPACE)
    return asked if asked in (WORKSPACE, *get_args(ChatType)) else _place(visit, asked)


def _place(visit: Visit, typed: str) -> str:
    """The id of a person or a channel."""
    person = person_of(visit.names.person_id(typed) if typed.startswith("@") else typed)
    return person or visit.manager.grants.channel_id(typed)


PAGES = (settings,)

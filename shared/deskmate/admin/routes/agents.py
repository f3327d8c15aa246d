"""The team, a new Agent, and an Agent's profile, handle, cap and state."""

from typing import Any, get_args

from deskmate.admin import paging
from deskmate.admin.browser import HOME, Done, Form, View
from deskmate.admin.names import Listing, agents_by_id
from deskmate.admin.visit import Visit, page
from deskmate.core.agents import DEFAULT_MODEL, Effort
from deskmate.manage.forms import plain_handle
from deskmate.store import runs, spend
from deskmate.store.table import Found

AGENT = "/admin/agents/<agent_id>"


def agent_view(visit: Visit, agent_id: str, template: str, **values: Any) -> View:
    """One of an Agent's tabs."""
    return View(f"agent/{template}", {"agent": visit.manager.agents.get(agent_id), **values})


@page(HOME)
def team(visit: Visit) -> View:
    # The workspace lists every handle, so only one page of Agents has to be read.
    wanted = plain_handle(visit.query.get("q", ""))
    handles = sorted(visit.workspace.handles.items())
    paged = paging.numbered([h.agent_id for name, h in handles if wanted in name], visit.query)
    return View("team", {"paged": paged, "team": agents_by_id(paged.rows).values()})


@page("/admin/new")
def new_agent(_visit: Visit) -> View:
    return View("new_agent")


@new_agent.action
def create(visit: Visit, form: Form) -> Done:
    made = visit.manager.agents.create(form.given("handle", "name", "description", "instructions"))
    message = f"{made.agent.name} is ready. Publish it in a channel so that others can ask it."
    return Done(message, made.warnings, then=f"/admin/agents/{made.agent.id}/channels")


@page(AGENT, Listing.PEOPLE)
def profile(visit: Visit, agent_id: str) -> View:
    agent = visit.manager.agents.get(agent_id)
    if not visit.may_edit(agent):
        return View("agent/about", {"agent": agent})
    votes = runs.tally_key(agent.id)
    found = Found([votes, spend.key("agent", agent.id)])
    values = {
        "agent": agent,
        "tally": found.get(votes) or runs.Tally(),
        "spent": spend.among(found, "agent", agent.id),
        "efforts": {"": "Default"} | {each: each.capitalize() for each in get_args(Effort)},
        "default_model": DEFAULT_MODEL,
    }
    return View("agent/profile", values)


@profile.action
def save_profile(visit: Visit, form: Form, agent_id: str) -> Done:
    values = form.given("description", "instructions", "avatar", "model", "effort")
    others = {"name": form["name"], "web_search": bool(form["web_search"])}
    return _edit(visit, form, agent_id, values | others, "The profile is saved.")


@profile.action
def set_cap(visit: Visit, form: Form, agent_id: str) -> Done:
    return _edit(visit, form, agent_id, form.given("monthly_cap"), "The cap is saved.")


@profile.action
def add_approver(visit: Visit, form: Form, agent_id: str) -> Done:
    named = [*visit.manager.agents.get(agent_id).approvers, visit.names.person_id(form["person"])]
    approvers = list(dict.fromkeys(named))
    return _edit(visit, form, agent_id, {"approvers": approvers}, "The approver is added.")


@profile.action
def remove_approver(visit: Visit, form: Form, agent_id: str) -> Done:
    approvers = [p for p in visit.manager.agents.get(agent_id).approvers if p != form["person"]]
    return _edit(visit, form, agent_id, {"approvers": approvers}, "The approver is removed.")


@profile.action
def change_handle(visit: Visit, form: Form, agent_id: str) -> Done:
    moved = visit.manager.agents.change_handle(agent_id, form.revision, form["handle"])
    return Done(f"Its handle is @{moved.agent.handle}.", moved.warnings)


@profile.action
def pause(visit: Visit, _form: Form, agent_id: str) -> Done:
    return Done(f"{visit.manager.agents.pause(agent_id).name} is paused.")


@profile.action
def resume(visit: Visit, _form: Form, agent_id: str) -> Done:
    return Done(f"{visit.manager.agents.resume(agent_id).name} is answering again.")


@profile.action
def archive(visit: Visit, _form: Form, agent_id: str) -> Done:
    return Done(f"{visit.manager.agents.archive(agent_id).name} is archived.")


@profile.action
def restore(visit: Visit, _form: Form, agent_id: str) -> Done:
    name = visit.manager.agents.restore(agent_id).name
    return Done(f"{name} is back, and paused. Look over its channels, then resume it.")


def _edit(visit: Visit, form: Form, agent_id: str, values: dict[str, Any], message: str) -> Done:
    return Done(message, visit.manager.agents.edit(agent_id, form.revision, values).warnings)


PAGES = (team, new_agent, profile)

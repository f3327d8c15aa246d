"""The channels that an Agent is published in."""

from deskmate.admin import paging
from deskmate.admin.browser import Done, Form, View
from deskmate.admin.names import Listing
from deskmate.admin.routes.agents import AGENT
from deskmate.admin.visit import Visit, page


@page(f"{AGENT}/channels", Listing.PUBLIC_CHANNELS, Listing.OWN_CHANNELS)
def channels(visit: Visit, agent_id: str) -> View:
    agent = visit.manager.agents.editable(agent_id)
    listed = sorted(agent.grants, key=visit.names.place)
    return View("agent/channels", {"agent": agent, "paged": paging.numbered(listed, visit.query)})


@channels.action
def publish(visit: Visit, form: Form, agent_id: str) -> Done:
    published = visit.manager.grants.publish(agent_id, form["channel"])
    return Done(f"{published.agent.name} is published there.", published.warnings)


@channels.action
def unpublish(visit: Visit, form: Form, agent_id: str) -> Done:
    agent = visit.manager.grants.unpublish(agent_id, form["channel"])
    return Done(f"{agent.name} no longer works there.")


@channels.action
def set_tools_with_outsiders(visit: Visit, form: Form, agent_id: str) -> Done:
    allowed = bool(form["allowed"])
    visit.manager.grants.set_tools_with_outsiders(agent_id, form["channel"], allowed)
    return Done(f"Its connections are {'on' if allowed else 'off'} there when outsiders can read.")


PAGES = (channels,)

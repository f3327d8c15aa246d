"""An Agent's schedules."""

from deskmate.admin import paging
from deskmate.admin.browser import Done, Form, View
from deskmate.admin.names import WHO_AND_WHERE, Listing
from deskmate.admin.routes.agents import AGENT, agent_view
from deskmate.admin.visit import Visit, page


@page(f"{AGENT}/schedules", *WHO_AND_WHERE, Listing.OWN_CHANNELS)
def schedules(visit: Visit, agent_id: str) -> View:
    paged = paging.numbered(visit.manager.schedules.of(agent_id), visit.query)
    return agent_view(visit, agent_id, "schedules", paged=paged)


@schedules.action
def create(visit: Visit, form: Form, agent_id: str) -> Done:
    filled = {
        key: form[key] for key in ("prompt", "channel", "time_zone", "cron", "at") if form[key]
    }
    return Done(f"Scheduled: {visit.manager.schedules.create(agent_id, filled).describe()}.")


@schedules.action
def pause(visit: Visit, form: Form, agent_id: str) -> Done:
    visit.manager.schedules.pause(agent_id, form["schedule"])
    return Done("The schedule is paused.")


@schedules.action
def resume(visit: Visit, form: Form, agent_id: str) -> Done:
    visit.manager.schedules.resume(agent_id, form["schedule"])
    return Done("The schedule is resumed.")


@schedules.action
def run_now(visit: Visit, form: Form, agent_id: str) -> Done:
    visit.manager.schedules.run_now(agent_id, form["schedule"])
    return Done("It will run within a minute or two.")


@schedules.action
def delete(visit: Visit, form: Form, agent_id: str) -> Done:
    visit.manager.schedules.delete(agent_id, form["schedule"])
    return Done("The schedule is deleted.")


PAGES = (schedules,)

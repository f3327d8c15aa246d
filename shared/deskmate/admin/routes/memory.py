"""What an Agent remembers, as far as the visitor is of each memory's audience."""

from deskmate.admin import paging
from deskmate.admin.browser import Done, Form, View
from deskmate.admin.names import WHO_AND_WHERE
from deskmate.admin.routes.agents import AGENT, agent_view
from deskmate.admin.visit import Visit, page


@page(f"{AGENT}/memory", *WHO_AND_WHERE)
def memory(visit: Visit, agent_id: str) -> View:
    wanted = visit.query.get("q", "").strip().casefold()
    found = [each for each in visit.manager.memories.of(agent_id) if wanted in each.text.casefold()]
    return agent_view(visit, agent_id, "memory", paged=paging.numbered(found, visit.query))


@memory.action
def forget(visit: Visit, form: Form, agent_id: str) -> Done:
    visit.manager.memories.forget(agent_id, form["memory"])
    return Done("It is forgotten.")


@memory.action
def share(visit: Visit, form: Form, agent_id: str) -> Done:
    visit.manager.memories.share(agent_id, form["memory"])
    return Done("It is now used across the workspace.")


PAGES = (memory,)

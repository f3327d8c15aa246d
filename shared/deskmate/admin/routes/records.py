"""Runs, usage and the audit record. None of them holds anything that was said."""

from calendar import monthrange
from datetime import date

from deskmate.admin import chart, paging
from deskmate.admin.browser import View
from deskmate.admin.names import WHO_AND_WHERE, Listing, agents_by_id
from deskmate.admin.visit import Visit, page
from deskmate.core.runs import MODEL_STEP
from deskmate.core.spend import months_back
from deskmate.store import table
from deskmate.store.runs import Tally
from deskmate.store.spend import Total
from deskmate.store.table import DAY


@page("/admin/runs", *WHO_AND_WHERE)
def runs(visit: Visit) -> View:
    only = visit.query.get("agent", "")[:80] or None
    found = visit.manager.records.runs(visit.query.get("before"), paging.PAGE_SIZE, only)
    team = agents_by_id([only, *(run.agent for run in found.items)])
    return View("runs", {"paged": paging.newest(found, visit.query), "team": team, "only": only})


@page("/admin/runs/<ref>", *WHO_AND_WHERE)
def run(visit: Visit, ref: str) -> View:
    found = visit.manager.records.run(ref)
    return View("run", {"run": found, "team": agents_by_id([found.agent]), "model": MODEL_STEP})


@page("/admin/audit", *WHO_AND_WHERE)
def audit(visit: Visit) -> View:
    found = visit.manager.records.audit(visit.query.get("before"), paging.PAGE_SIZE)
    team = agents_by_id(record.agent for record in found.items)
    return View("audit", {"paged": paging.newest(found, visit.query), "team": team})


@page("/admin/usage", Listing.PEOPLE)
def usage(visit: Visit) -> View:
    months = months_back(table.now(), 365 * DAY)
    asked = visit.query.get("month")
    used = visit.manager.records.usage(asked if asked in months else None)
    costs = [(date.fromisoformat(day), total.id, total.cost) for day, total in used.days]
    drawn = chart.stacked(_days(used.month), costs)
    # An Agent whose replies were rated is listed even in a month when it cost nothing.
    idle = sorted(used.votes.keys() - {total.id for total in used.agents})
    by_agent = [*used.agents, *(Total(agent, 0, 0) for agent in idle)]
    paged = paging.numbered(by_agent, visit.query)
    values = {
        "used": used,
        "months": {name: f"{_days(name)[0]:%B %Y}" for name in months},
        "chart": drawn,
        "paged": paged,
        "people": paging.numbered(used.people, visit.query, "people"),
        "team": agents_by_id(
            [*(total.id for total in paged.rows), *(drawn.agents if drawn else ())]
        ),
        "no_votes": Tally(),
    }
    return View("usage", values)


def _days(of_month: str) -> list[date]:
    first = date.fromisoformat(f"{of_month}-01")
    return [first.replace(day=day + 1) for day in range(monthrange(first.year, first.month)[1])]


PAGES = (runs, run, audit, usage)

"""Runs, usage and the audit record.

Admins and owners read them all. A member reads their own, and of the Agents that they may edit,
the usage and the runs in channels that they can read.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from deskmate.core.runs import Run
from deskmate.core.spend import month
from deskmate.manage.errors import Invalid, NotFound
from deskmate.manage.operations.acting import Acting, Role
from deskmate.store import agents, audit, runs, spend, table
from deskmate.store.runs import Tally
from deskmate.store.spend import Total

T = TypeVar("T")

# A filter that matches little must not read a whole month for one page.
_MOST_READ = 1000
_CURSOR = re.compile(r"[0-9]{10}\.[0-9]{1,6}-[!-~]{0,100}")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None
    """The `before` of the next page. A page can be short, even empty, and still have one."""


@dataclass(frozen=True)
class Usage:
    month: str
    workspace: Total | None
    """None for a member."""
    agents: list[Total]
    people: list[Total]
    days: list[tuple[str, Total]]
    """Each date's total for each Agent."""
    votes: Mapping[str, Tally]
    """By Agent id, since it was made."""


class Records:
    def __init__(self, acting: Acting) -> None:
        self._acting = acting

    def runs(
        self, before: str | None = None, limit: int = 50, agent: str | None = None
    ) -> Page[Run]:
        """Newest first. `agent` is an id."""
        theirs = self._their_agents()

        def wanted(run: Run) -> bool:
            return agent in (None, run.agent) and self._may_read(run, theirs)

        size = limit + 1 if theirs is None and agent is None else _MOST_READ // 4
        found = runs.newest_first(_cursor(before), size)
        return _page(((run.ref, run) for run in found), wanted, limit)

    def run(self, ref: str) -> Run:
        run = runs.load(ref) if _CURSOR.fullmatch(ref) else None
        if run is None or not self._may_read(run, self._their_agents()):
            raise NotFound("There is no such run. Runs are kept for 90 days.")
        return run

    def usage(self, of_month: str | None = None) -> Usage:
        """`of_month` is as in 2027-01, and by default this one. The dearest come first."""
        name = of_month or month(table.now())
        if not re.fullmatch(r"[0-9]{4}-(0[1-9]|1[0-2])", name):
            raise Invalid({"month": "Expected a year and a month, as in 2027-01."})
        theirs, person = self._their_agents(), self._acting.actor.person

        def shown(agent_id: str) -> bool:
            return theirs is None or agent_id in theirs

        whole = None
        if theirs is None:
            whole = next(iter(spend.totals(name, "workspace")), Total("", cost=0.0, runs=0))
        people = (t for t in spend.totals(name, "person") if theirs is None or t.id == person)
        return Usage(
            name,
            whole,
            agents=_dearest_first(t for t in spend.totals(name, "agent") if shown(t.id)),
            people=_dearest_first(people),
            days=[(date, total) for date, total in spend.daily(name) if shown(total.id)],
            votes={agent: tally for agent, tally in runs.tallies().items() if shown(agent)},
        )

    def audit(
        self, before: str | None = None, limit: int = 50, agent: str | None = None
    ) -> Page[audit.Record]:
        """Newest first. For admins and owners."""
        self._acting.require_admin("read the audit record")
        found = audit.newest_first(_cursor(before), _MOST_READ // 4 if agent else limit + 1)
        return _page(found, lambda record: agent in (None, record.agent), limit)

    def _may_read(self, run: Run, theirs: set[str] | None) -> bool:
        if theirs is None or run.requester == self._acting.actor.person:
            return True
        return run.agent in theirs and self._acting.can_read(run.channel)

    def _their_agents(self) -> set[str] | None:
        """None for all of them."""
        stored, person = self._acting.workspace(), self._acting.actor.person
        if self._acting.role(stored) is not Role.MEMBER:
            return None
        listed = [each.agent_id for each in stored.handles.values() if each.creator == person]
        return {a.id for a in agents.load_each(listed) if self._acting.may_edit(a, stored)}


def _cursor(before: str | None) -> str | None:
    if before and not _CURSOR.fullmatch(before):
        raise Invalid({"before": "This is not where a page ended."})
    return before


def _page(found: Iterable[tuple[str, T]], wanted: Callable[[T], bool], limit: int) -> Page[T]:
    items: list[T] = []
    last, read = None, 0
    for cursor, item in islice(found, _MOST_READ):
        if wanted(item):
            if len(items) == limit:
                return Page(items, last)
            items.append(item)
        last, read = cursor, read + 1
    return Page(items, last if read == _MOST_READ else None)


def _dearest_first(totals: Iterable[Total]) -> list[Total]:
    return sorted(totals, key=lambda total: -total.cost)

"""How long Admin's pages take, and what they read, with a small and a large team.

Pages are timed over HTTP, signed in, with 50 ms for each Slack call and 1,000 runs in the table.
moto's processor time is taken off, because it walks the whole table for a query. So the times
leave out DynamoDB's own, and the calls are given instead. Reads are counted with 100,000 runs.
"""

import gc
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from moto.dynamodb.models import dynamodb_backends
from moto.dynamodb.models.dynamo_type import DynamoType
from moto.dynamodb.models.dynamo_type import Item as MotoItem

from benchmarks import cold
from benchmarks.rig import SLACK_SECONDS, Figures, median, ms
from deskmate.core.agents import Agent, Grant
from deskmate.core.memory import learn
from deskmate.core.messages import Cause, Place
from deskmate.core.runs import Meter, Run
from deskmate.core.schedules import Schedule
from deskmate.core.spend import month
from deskmate.core.workspace import Handle
from deskmate.playground.cloud.aws import ACCOUNT, REGION, LocalAws
from deskmate.store import agents, audit, memories, runs, schedules, spend
from deskmate.store import workspace as stored
from deskmate.store.table import DAY, Item
from tests.admin.visitor import Visitor, signed_in
from tests.scenarios.workspace import Workspace

RUNS = 100_000
TIMED_RUNS = 1_000
DAYS = 80
BUSY_DAYS = 4
"""Usage reads an item for each day that each Agent worked, so it grows with this."""
TEAMS = (10, 500)
CHANNELS = 10
"""Where the Agent whose pages are opened has memories and schedules. Some are private."""
IDLE_SECONDS = 301
"""After this long, all that Slack said is asked for again."""
TABS = ("channels", "connections", "repositories", "skills", "documents", "memory", "schedules")
TIMED = (
    *("Agents", "Profile", "Saving a profile", "Channels", "Skills", "Memory", "Schedules"),
    *("Usage", "Runs", "Audit"),
)


class Reads:
    """Counts what DynamoDB reads to answer a request, whether or not it returns it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._items = 0
        workspace.stack.aws.client("dynamodb").meta.events.register("after-call", self._count)

    def of(self, action: Callable[[], object]) -> str:
        self._items = 0
        self._workspace.forget_calls()
        action()
        calls = Counter(c.operation for c in self._workspace.aws.calls if c.service == "dynamodb")
        return (
            f"{calls.total()} table calls, {self._items:,} items, {calls['Scan']} scans, "
            f"{len(self._workspace.slack.calls)} Slack calls"
        )

    def _count(self, parsed: dict[str, Any], **_: object) -> None:
        self._items += parsed.get("ScannedCount", 0)
        self._items += sum(map(len, parsed.get("Responses", {}).values()))


class Stopwatch:
    """Times a request, less the processor time that moto spends on it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._call = threading.local()
        self._motos: list[float] = []
        workspace.aws.before(lambda *_: setattr(self._call, "began", time.thread_time()))
        workspace.aws.after(lambda *_: self._motos.append(time.thread_time() - self._call.began))

    def of(self, request: Callable[[], object], *, idle: bool = False) -> float:
        self._workspace.clock.advance(IDLE_SECONDS if idle else 0)
        self._motos.clear()
        began = time.perf_counter()
        request()
        return time.perf_counter() - began - sum(self._motos)


def moto_partitions(workspace: Workspace) -> Any:
    name = workspace.stack.environ["DESKMATE_TABLE"]
    return dynamodb_backends[ACCOUNT][REGION].tables[name].items


def spare_other_queries(workspace: Workspace) -> None:
    """Set the runs aside during a query of another partition, which cannot read them anyway.

    moto sorts the whole table for every query, and that would be most of this benchmark's time.
    """
    partitions = moto_partitions(workspace)
    of_runs = {key: items for key, items in partitions.items() if key.value.startswith("runs#")}

    def arrange(_service: str, operation: str, body: dict[str, Any]) -> None:
        is_elsewhere = operation == "Query" and "runs#" not in str(body)
        partitions.update({key: {} for key in of_runs} if is_elsewhere else of_runs)

    workspace.aws.before(arrange)


def seed(workspace: Workspace, items: Iterator[Item]) -> None:
    """Straight into moto's table: over HTTP it would take minutes."""
    partitions = moto_partitions(workspace)
    # The collector would otherwise walk the growing table again and again.
    gc.disable()
    for item in items:
        stored_form = item.serialize(null_check=False)
        pk, sk = DynamoType(stored_form["pk"]), DynamoType(stored_form["sk"])
        partitions[pk][sk] = MotoItem(pk, sk, stored_form)
    gc.freeze()
    gc.enable()


def history(workspace: Workspace, count: int) -> Iterator[Item]:
    who, where = workspace.slack.person("tomas").id, workspace.slack.channel("#billing").id
    first = Run(
        "", 0, 2, "", "m", who, where, "1.1", Cause.SAID, "answered", None, Meter(cost=0.01)
    )
    now = workspace.clock()
    for number in range(count):
        started = now - number * DAYS * DAY / count
        run = replace(first, id=str(number), started=started, agent=f"a{number % TEAMS[0]}")
        yield runs.RunItem(f"runs#{month(started)}", run.ref, run=run)


def team(workspace: Workspace, ids: list[str], last_month: str) -> Iterator[Item]:
    """Each Agent was rated, and worked on some days of last month."""
    grants = {workspace.slack.channel("#billing").id: Grant()}
    for each in ids:
        agent = Agent(each, each, each, instructions="Help.", grants=grants, revision=1)
        yield agents.key(each).new(agent=agent, revision=1)
        yield runs.TallyItem("tallies", each, up=1)
        days = (f"day#{last_month}-{day + 1:02} {each}" for day in range(BUSY_DAYS))
        for name in (f"agent#{each}", *days):
            yield spend.SpendItem(f"spend#{last_month}", name, millionths=10_000, runs=1)


def furnish(workspace: Workspace) -> None:
    """Give the first Agent memories and schedules, and the audit record more than a page."""
    ines, now = workspace.slack.person("ines").id, workspace.clock()
    for n in range(CHANNELS):
        channel = workspace.slack.add_channel(f"team-{n}", ["ines", "tomas"], private=n % 4 == 3)
        place, author = Place(channel.id, "channel"), workspace.slack.person("tomas").id
        schedules.save(Schedule(str(n), "a0", "Report.", author, place, None, "UTC", "0 9 * * *"))
        facts = [learn(f"Fact {each}.", place, author, now) for each in range(20)]
        seed(workspace, (memories.key("a0", each.id).new(memory=each) for each in facts))
        for each in range(3):
            audit.write(audit.Record(now - each, ines, "admin", "grant.publish", "a0", channel.id))


def requests(workspace: Workspace, size: int) -> dict[str, Callable[[], object]]:
    """Grow the team to this size, and give what is asked of it."""
    now = workspace.clock()
    last_month = month(now - datetime.fromtimestamp(now, UTC).day * DAY)
    ids = [f"a{number}" for number in range(size)]
    seed(workspace, team(workspace, ids, last_month))
    stored.change(lambda before: replace(before, handles={each: Handle(each) for each in ids}))
    owner, member = signed_in(workspace, "ines"), signed_in(workspace, "tomas")
    pages = {
        "Agents": "",
        "New Agent": "/new",
        "Profile": "/agents/a0",
        **{tab.capitalize(): f"/agents/a0/{tab}" for tab in TABS},
        "Usage": f"/usage?month={last_month}",
        "Runs": "/runs",
        "One Agent's runs": "/runs?agent=a0",
        "One run": f"/runs/{next(runs.newest_first(page_size=1)).ref}",
        **{name.capitalize(): f"/{name}" for name in ("roles", "limits", "settings", "audit")},
    }
    return {
        **{label: partial(load, owner, path) for label, path in pages.items()},
        "Runs, as a member": partial(load, member, "/runs"),
        "Saving a profile": saving(owner),
    }


def load(visitor: Visitor, path: str) -> None:
    if (status := visitor.open(f"/admin{path}").status) != 200:
        raise RuntimeError(f"/admin{path} answered {status}.")


def saving(visitor: Visitor) -> Callable[[], None]:
    """Each call sends a changed profile, and follows the redirect back to its page."""
    page = visitor.open("/admin/agents/a1")

    def save() -> None:
        nonlocal page
        page = visitor.submit(page, "Save profile", description=f"As of {time.time()}.")
        if "The profile is saved." not in page.text:
            raise RuntimeError(f"Saving a profile answered {page.status}.")

    return save


def times(workspace: Workspace) -> Figures:
    seed(workspace, history(workspace, TIMED_RUNS))
    stopwatch = Stopwatch(workspace)
    workspace.slack.latency = SLACK_SECONDS
    for size in TEAMS:
        asked = requests(workspace, size)
        for label in TIMED:
            yield f"{label}, {size} Agents", ms(median(partial(stopwatch.of, asked[label]), 3))
    for label in TIMED:
        idle = median(partial(stopwatch.of, asked[label], idle=True), 3)
        yield f"{label}, {size} Agents, after five idle minutes", ms(idle)


def cold_start(workspace: Workspace) -> Figures:
    """The built function in a new process, given the event that a real visit made."""
    owner, real, events = signed_in(workspace, "ines"), workspace.stack.function("Admin"), []
    workspace.stack.use({"Admin": lambda event: events.append(event) or real(event)})
    load(owner, "")
    workspace.stack.use({"Admin": real})
    starts = [cold.start(workspace, "Admin", events[0]) for _ in range(3)]
    yield (
        "Cold start, to the list of Agents",
        ms(statistics.median(s.ended - s.began for s in starts)),
    )


def counts(workspace: Workspace) -> Figures:
    reads = Reads(workspace)
    seed(workspace, history(workspace, RUNS))
    spare_other_queries(workspace)
    for size in TEAMS:
        asked = requests(workspace, size)
        asked["Home tab"] = lambda: (workspace.slack.open_home("tomas"), workspace.settle())
        for label, request in asked.items():
            yield f"Reads: {label}, {size} Agents", reads.of(request)


def measure() -> Figures:
    for part in (times, cold_start, counts):
        with LocalAws() as aws, Workspace(aws, team="agents: []") as workspace:
            furnish(workspace)
            yield from part(workspace)

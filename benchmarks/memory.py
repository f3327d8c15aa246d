"""What it costs a turn to learn what its Agent knows, by the number of memories."""

import statistics
import time

from deskmate.core.access import Person
from deskmate.core.agents import Agent
from deskmate.core.memory import learn
from deskmate.core.messages import Place
from deskmate.core.settings import Settings
from deskmate.core.workspace import Install, Workspace
from deskmate.playground.cloud.aws import LocalAws
from deskmate.playground.slack.server import LocalSlack
from deskmate.slack.api import SlackApi
from deskmate.slack.manifest import manifest
from deskmate.store import memories, table
from deskmate.tools.draft import Draft
from deskmate.tools.knowledge import Knowledge
from deskmate.tools.situation import Situation

CHANNELS = 10
ASKED = "Can we refund order 4821 for customer 17, or has their contract's return window closed?"
FACT = "Customer {0} pays invoice {0} by wire, and wants refunds confirmed in writing. " * 4


def fill(agent_id: str, count: int, places: list[Place]) -> None:
    """In batches, because moto copies the whole table for each transaction."""
    learned = [learn(FACT.format(n), places[n % len(places)], "U1", n) for n in range(count)]
    with memories.MemoryItem.batch_write() as batch:
        for memory in learned[1:]:
            batch.save(memories.key(agent_id, memory.id).new(memory=memory))
    for memory in learned[:1]:
        memories.add(agent_id, memory)


def situation(agent_id: str, slack: LocalSlack) -> Situation:
    return Situation(
        agent=Agent(agent_id, agent_id, agent_id),
        requester="U1",
        person=Person("Ines"),
        place=Place("D1", "direct"),
        root="1.0",
        anchored=True,
        attended=True,
        workspace=Workspace(Install("T1", "U0", "B0")),
        settings=Settings(),
        draft=Draft(lambda _: None),
        slack=SlackApi(lambda: slack.bot_token, slack.api_url),
        channel=lambda _: None,
        clock=time.time,
    )


def offer(
    knowledge: Knowledge, asking: Situation, aws: LocalAws, slack: LocalSlack
) -> tuple[float, str]:
    """This thread's CPU time, which leaves out the stand-ins'."""
    aws.calls.clear()
    slack.calls.clear()
    start = time.thread_time()
    knowledge.offer(asking, ASKED, table.Found())
    spent = (time.thread_time() - start) * 1e3
    return spent, f"{spent:.1f} ms; table reads: {len(aws.calls)}; Slack calls: {len(slack.calls)}"


def measure() -> list[tuple[str, str]]:
    figures = []
    with LocalAws() as aws, LocalSlack(manifest("http://127.0.0.1")) as slack:
        table.connect("deskmate", aws.clients.client("dynamodb"))
        table.Item.create_table()
        places = [Place(slack.add_channel(f"team-{n}").id, "channel") for n in range(CHANNELS)]
        Knowledge().offer(situation("warm-up", slack), ASKED, table.Found())
        for count in (0, 100, 1_000):
            fill(f"agent-{count}", count, places)
            processes, asking = [Knowledge() for _ in range(5)], situation(f"agent-{count}", slack)
            for when in (", first in a process", ""):
                _, typical = statistics.median_low(offer(p, asking, aws, slack) for p in processes)
                figures.append((f"Selection from {count:,} memories{when}", typical))
    return figures

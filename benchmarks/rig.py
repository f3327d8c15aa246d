"""What the benchmarks share: a workspace served in this process, and how figures are written."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from deskmate.lambdas.start import settle_heap
from deskmate.playground.cloud.aws import LocalAws
from deskmate.playground.slack.server import LocalSlack
from tests.scenarios.workspace import Workspace

SLACK_SECONDS = 0.05

Figures = Iterator[tuple[str, str]]


@contextmanager
def office(slack_seconds: float = SLACK_SECONDS) -> Iterator[Workspace]:
    """Warm, and with a table small enough that moto's own cost does not grow."""
    with LocalAws() as aws, Workspace(aws) as workspace:
        workspace.say("tomas", "#ops", "@oncall hello")
        workspace.slack.latency = slack_seconds
        settle_heap()
        yield workspace


def seconds_until(slack: LocalSlack, methods: Iterable[str], since: float) -> float:
    """When Slack first applied one of these calls."""
    return (
        min(call.at for call in slack.calls if call.method in methods and call.at > since) - since
    )


def timed(
    workspace: Workspace, act: Callable[[], object], method: str = "chat.postMessage"
) -> float:
    """From what a person does to Slack's showing the result."""
    began = time.perf_counter()
    act()
    workspace.settle()
    return seconds_until(workspace.slack, [method], began)


def median(sample: Callable[[], float], times: int = 5) -> float:
    return statistics.median(sample() for _ in range(times))


def ms(seconds: float) -> str:
    return f"{seconds * 1e3:,.{2 if abs(seconds) < 0.01 else 0}f} ms"

"""Processor time and peak memory of a whole turn, as one of its inputs grows tenfold.

The stand-ins share the process, so their work is counted too. Memory is what Python allocates,
and 10 MB of it is a buffer of the local HTTP server's.
"""

import json
import time
import tracemalloc
from collections.abc import Callable

from benchmarks.rig import Figures, ms, office
from deskmate.playground.model.script import Use
from tests.scenarios.workspace import Workspace

Act = Callable[[], object]

PROSE = "Order <https://example.com/4821|4821> is *late*, `again`, for R&amp;D. "
MARKDOWN = "## Refunds\n\n- **30 days**, or [ask](https://example.com)\n\n```\ncode\n```\n\n"


def repeated(text: str, characters: int) -> str:
    return text * (characters // len(text))


def message(workspace: Workspace, characters: int) -> Act:
    return lambda: workspace.say("ines", "#billing", f"@support {repeated(PROSE, characters)}")


def thread(workspace: Workspace, messages: int) -> Act:
    asked = workspace.say("ines", "#billing", "@support hello")
    with workspace.slack.holding_events():
        for _ in range(messages):
            workspace.send("tomas", asked, PROSE)

    def replay() -> None:
        workspace.slack.edit(asked.root, f"@support hello at {time.time()}")
        workspace.settle()
        workspace.say("ines", asked, "sum it up")

    return replay


def answer(workspace: Workspace, characters: int) -> Act:
    workspace.model.respond = lambda _: repeated(MARKDOWN, characters)
    return lambda: workspace.say("ines", "#billing", "@support explain")


def streamed_answer(workspace: Workspace, characters: int) -> Act:
    text = repeated(MARKDOWN, characters)
    workspace.model.respond = lambda _: Use("stream_answer", {"text": text})
    return lambda: workspace.say("ines", "#billing", "@support explain")


def attachment(workspace: Workspace, size: int) -> Act:
    def send() -> None:
        file = workspace.slack.add_file("ines", "costs.csv", repeated("lamp,89\n", size).encode())
        workspace.say("ines", "#billing", "@support read this", files=[file])

    return send


def configuration(workspace: Workspace, agents: int) -> Act:
    def apply() -> None:
        entry = {"instructions": f"Help, as of {time.time()}.", "channels": ["#billing"]}
        team = [{"handle": f"a{n}", "name": f"Agent {n}", **entry} for n in range(agents)]
        workspace.apply(f"agents: {json.dumps(team)}")

    return apply


CASES = (
    ("A message of {} characters", message, 3_900),
    ("A thread of {} messages, read afresh", thread, 60),
    ("An answer of {} characters", answer, 6_000),
    ("A streamed answer of {} characters", streamed_answer, 6_000),
    ("A CSV file of {} bytes", attachment, 400_000),
    ("Applying a change to {} Agents", configuration, 20),
)


def cost(prepare: Callable[[Workspace, int], Act], size: int) -> tuple[float, int]:
    """Seconds, and then bytes in a run of its own, because tracing is slow."""
    with office(slack_seconds=0) as workspace:
        workspace.model.chunk = 100
        act = prepare(workspace, size)
        act()
        began = time.process_time()
        act()
        seconds = time.process_time() - began
        tracemalloc.start()
        act()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return seconds, peak


def measure() -> Figures:
    for label, prepare, size in CASES:
        (small_time, small_peak), (seconds, peak) = cost(prepare, size), cost(prepare, size * 10)
        times = f"{ms(small_time)} and {ms(seconds)}"
        peaks = f"{small_peak / 1e6:.1f} and {peak / 1e6:.1f} MB"
        yield label.format(f"{size:,} and {size * 10:,}"), f"{times}; {peaks}"

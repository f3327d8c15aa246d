"""Every other feature, from what a person does to what Slack shows, with an instant model."""

import json
import subprocess
import sys
import time
from functools import partial

from benchmarks.rig import SLACK_SECONDS, Figures, median, ms, office, seconds_until, timed
from deskmate.core.messages import Place
from deskmate.core.schedules import Schedule
from deskmate.playground.model.script import Use
from deskmate.playground.services.orders import local_orders
from deskmate.store import schedules, table
from tests.files import samples
from tests.scenarios.workspace import Thread, Workspace

LOOK_UP = Use("orders__lookup_order", {"order_id": "4821"})


def mention(workspace: Workspace, text: str = "@support hello", **options: object) -> float:
    return timed(workspace, lambda: workspace.send("ines", "#billing", text, **options))


def surfaces() -> Figures:
    for size, text in (("short", "hello"), ("39,000 characters", "Some words, and more. " * 1770)):
        with office() as workspace:
            yield f"Mention, {size}", ms(median(partial(mention, workspace, f"@support {text}")))
        with office() as workspace:
            workspace.slack.open_messages("ines")
            direct = partial(workspace.send, "ines", workspace.slack.dm("ines"), f"@support {text}")
            yield f"Direct message, {size}", ms(median(partial(timed, workspace, direct)))
    with office() as workspace:
        yield "Home tab, 3 Agents", ms(home_tab(workspace))
        yield "Reaction", ms(reaction(workspace, workspace.say("ines", "#billing", "@support hi")))
    with office() as workspace:
        workspace.model.respond = lambda _: "A paragraph of a very long answer.\n\n" * 2800
        workspace.model.chunk = 400
        yield (
            "A 100,000-character answer, to its first part",
            ms(median(partial(mention, workspace), 3)),
        )


def home_tab(workspace: Workspace) -> float:
    home = partial(workspace.slack.open_home, "ines")
    return median(partial(timed, workspace, home, "views.publish"))


def reaction(workspace: Workspace, thread: Thread) -> float:
    reply, emoji = thread.replies()[-1], iter(("one", "two", "three", "four", "five"))
    return median(
        partial(timed, workspace, lambda: workspace.slack.react("ines", reply, next(emoji)))
    )


def streaming() -> Figures:
    with office() as workspace:
        model = workspace.model
        model.pace = 0.02

        def delay() -> float:
            model.script(Use("stream_answer", {"text": "Yes, we can. " + "More follows. " * 8}))
            workspace.say("ines", "#billing", "@support explain")
            sentence_at = next(at for at, text in model.requests[-1].deltas if "." in text)
            return seconds_until(workspace.slack, ["chat.postMessage"], sentence_at)

        yield "Streamed text, after the model's first sentence", ms(median(delay))


def attachments() -> Figures:
    ordinary = {
        "notes.txt": b"A line of notes.\n" * 300,
        "costs.csv": b"item,cost\nlamp,89\n" * 300,
        "chart.png": samples.picture(size=(1200, 900)),
        "lease.pdf": samples.text_pdf(*["A clause of the lease."] * 5),
    }
    photographs = {f"photo{n}.jpg": data for n, data in enumerate(samples.large_photographs())}
    book = samples.text_pdf(*["A page of the book."] * 100)
    with office() as workspace:

        def sending(*named: tuple[str, bytes]) -> float:
            files = [workspace.slack.add_file("ines", name, data) for name, data in named]
            return mention(workspace, "@support read this", files=files)

        sending(*ordinary.items())
        for label, four in (("attachments", ordinary), ("large photographs", photographs)):
            slowest = max(median(partial(sending, each), 3) for each in four.items())
            together = median(partial(sending, *four.items()), 3)
            yield f"Four {label}", f"{ms(together)}, {together / slowest:.2f}x the slowest alone"
        yield "A 100-page PDF", ms(median(partial(sending, ("book.pdf", book)), 3))


def long_threads() -> Figures:
    with office(slack_seconds=0) as workspace:
        thread = workspace.say("ines", "#billing", "@support hello")
        follow_up = partial(timed, workspace, lambda: workspace.send("ines", thread, "and then?"))
        for _ in range(48):
            follow_up()

        def second_turn() -> float:
            fresh = workspace.say("ines", "#billing", "@support hello")
            return timed(workspace, lambda: workspace.send("ines", fresh, "and then?"))

        # Side by side, because moto slows as its table grows.
        late, early = median(follow_up), median(second_turn)
        yield "Host time of a thread's 50th turn", f"{ms(late)}, {late / early:.2f}x the second"
    with office() as workspace:
        thread = workspace.say("ines", "#billing", "@support hello")
        with workspace.slack.holding_events():
            for n in range(600):
                workspace.send("tomas", thread, f"Message {n} of a long discussion of refunds.")

        def replay() -> float:
            workspace.slack.edit(thread.root, f"@support hello at {time.time()}")
            workspace.settle()
            return timed(workspace, lambda: workspace.send("ines", thread, "sum it up"))

        yield "A 600-message replay", ms(median(replay, 3))
        yield "Reaction, in that thread", ms(reaction(workspace, thread))


def tools() -> Figures:
    with office() as workspace, local_orders("key") as orders:
        model, plain = workspace.model, median(partial(mention, workspace), 7)
        entries = [
            {"name": f"shop{n}", "mcp": orders.url, "read": ["lookup_order"]} for n in range(10)
        ]
        workspace.configure("finance", connections=entries)
        unused = median(partial(mention, workspace, "@finance hello"), 7)
        yield "Ten connections, none used", f"{ms(unused - plain)} more than a plain turn"

        workspace.connect(orders)

        def step() -> float:
            model.script(LOOK_UP, "Found it.")
            workspace.say("ines", "#billing", "@support look up order 4821")
            return model.requests[-1].at - model.requests[-2].deltas[-1][0]

        step()
        yield "Host time of a tool step, the MCP call included", ms(median(step))
        usage = model.requests[-1].usage
        tokens = sum(count for name, count in usage.items() if name.endswith("input_tokens"))
        yield "Tool step: cached prefix", f"{usage['cache_read_input_tokens'] / tokens:.0%}"

        def approval(order: str) -> float:
            model.script(Use("orders__refund_order", {"order_id": order}), "Done.")
            request = workspace.say("ines", "#billing", "@support refund it").replies()[-1]
            return timed(workspace, lambda: workspace.slack.press("ines", request, "Approve"))

        for size, order in (("a short call", "4821"), ("a 20,000-character call", "4821 " * 4000)):
            yield f"Approving {size}, to the next reply", ms(median(partial(approval, order), 3))


def refresher() -> Figures:
    with office(slack_seconds=0) as workspace:
        stored = 0
        for count in (10, 10_000):
            for n in range(stored, count):
                later = table.now() + 3600 + n
                schedules.save(
                    Schedule(
                        str(n), "support", "Report.", "U", Place("C"), None, "UTC", next_at=later
                    )
                )
            stored = count
            workspace.forget_calls()
            due = workspace.stack.invoke("Refresher", {})["due"]
            figure = f"{len(workspace.aws.calls)} call, {due} items read"
            yield f"A tick with {count:,} schedules that are not due", figure


def command_line() -> Figures:
    def start() -> float:
        began = time.perf_counter()
        command = [sys.executable, "-c", "from deskmate.cli.main import app; app()", "--help"]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began

    yield "CLI start-up", ms(median(start))
    for count in (20, 200):
        with office(slack_seconds=0) as workspace:
            entry = {"instructions": "Help.", "channels": ["#billing"]}
            agents = [{"handle": f"a{n}", "name": f"Agent {n}", **entry} for n in range(count)]
            workspace.forget_calls()
            began = time.perf_counter()
            workspace.apply("agents: " + json.dumps(agents))
            seconds = time.perf_counter() - began
            made = f"{len(workspace.slack.calls)} Slack and {len(workspace.aws.calls)} AWS calls"
            yield f"`apply` of {count} new Agents, Slack instant", f"{ms(seconds)}, {made}"
            workspace.slack.latency = SLACK_SECONDS
            yield f"Home tab, {count} Agents", ms(home_tab(workspace))


def measure() -> Figures:
    for part in (surfaces, streaming, attachments, long_threads, tools, refresher, command_line):
        yield from part()

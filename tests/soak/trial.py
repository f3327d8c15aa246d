"""One run of a scenario with one call harmed, the recovery that follows, and the promise."""

import json
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

from deskmate.playground.model.script import Pause
from deskmate.playground.services.orders import local_orders
from deskmate.store import table
from tests.scenarios.workspace import Clock, Workspace
from tests.soak.scenarios import OPENING_ALIKE, SCENARIOS
from tests.soak.tap import Call, Harm, Tap

# Ticks as far apart as they come: the first just before an entry is overdue, just before a lease
# lapses, and just after.
_TICKS = ((19, 138), (59, 178), (61, 180))
_SDK_SERVICES = ("dynamodb", "sqs", "lambda", "secretsmanager")
_OPEN = {"event", "tickets", "claim"}
_READS = ("BatchGetItem", "Query", "Get", "conversations.", "users.", "usergroups.list")


class Point(NamedTuple):
    scenario: str
    call: Call | None = None
    harm: Harm | None = None

    def __str__(self):
        return f"{self.scenario}: {self.call}: {self.harm}"

    @property
    def is_distinct(self):
        """False if it differs from another point only in how concurrent threads interleave."""
        if self.harm is Harm.RATE_LIMITED and self.call.service in _SDK_SERVICES:
            return False  # the SDK sends it again, and running out of tries is a failure
        if self.call.name.startswith(_READS):
            return self.harm in (Harm.FAILS, Harm.RATE_LIMITED)
        # Dying before a write to AWS leaves what dying after the write before it leaves.
        return self.harm is not Harm.KILLED_BEFORE or self.call.service not in _SDK_SERVICES


def points(aws, scenario):
    """Run the scenario unharmed, and list every way to harm every call that it made."""
    found, is_leased = [], False
    for call in attempt(aws, Point(scenario)).calls:
        harms = set(Harm)
        is_leased ^= ".attempts" in call.name and ".memo" not in call.name
        if call.service not in _SDK_SERVICES:
            harms.remove(Harm.NEVER_ANSWERED)
        if not is_leased:
            harms.remove(Harm.STALLED)
        found += [Point(scenario, call, harm) for harm in Harm if harm in harms]
    return found


def distinct(every, plain):
    """Without the points that repeat another here, or one of `plain`, the whole answer's."""
    shared = {each.call for each in plain if not _shapes_reply(each.call)}
    return [
        point
        for point in every
        if point.is_distinct and not (point.scenario in OPENING_ALIKE and point.call in shared)
    ]


def attempt(aws, point):
    """Raises if the promise is broken. The tap says whether the call was reached."""
    tap, clock = Tap(point.call, point.harm), Clock()

    def sleep(seconds):
        if not tap.dead:
            clock.advance(seconds)

    with Workspace(aws, clock=clock, sleep=sleep) as workspace, ExitStack() as opened:
        trial = Trial(workspace, tap, point, opened)
        SCENARIOS[point.scenario](trial)
        assert not workspace.slack.violations
        assert not workspace.model.violations
        assert tap.struck or not workspace.logs.at("ERROR"), workspace.logs.at("ERROR")
    return tap


class Trial:
    def __init__(self, workspace, tap, point, opened):
        self.workspace, self.tap = workspace, tap
        self._point, self._opened = point, opened
        self._recovered = False
        self._calls_at_waking = None
        tap.stall = self._take_over

    @property
    def harmed(self):
        """The service whose call went wrong with the worker alive."""
        is_fault = self._point.harm in (Harm.FAILS, Harm.RATE_LIMITED, Harm.DROPPED)
        return self._point.call.service if self.tap.struck and is_fault else None

    def connect_orders(self):
        orders = self._opened.enter_context(local_orders("orders-key"))
        url = self._opened.enter_context(self.tap.in_front_of(orders.url))
        self.workspace.connect(replace(orders, origin=url.removesuffix("/mcp")))
        return orders

    def answer_with(self, respond):
        """A function of the request alone, since a second attempt asks again."""
        self.tap.attach(self.workspace, respond)

    def until_shown(self, text):
        """Holds the model until a draft is out, unless the harm may keep it from coming."""

        def is_over():
            return self.tap.struck or any(text in str(each.blocks) for each in self._posts())

        return Pause(lambda: self.workspace.until(is_over))

    def say(self, person, where, text):
        return self.act(lambda: self.workspace.send(person, where, text))

    def act(self, action):
        """Do something with the tap armed, and let Deskmate recover if it strikes."""
        workspace, began = self.workspace, self.workspace.clock()
        self.tap.armed = True
        result = action()
        workspace.settle()
        self.tap.armed = False
        if self._calls_at_waking is not None and not self._recovered:
            steps = list(filter(_is_step, self.tap.calls[self._calls_at_waking :]))
            assert not steps, f"the stalled worker went on to {steps}"
        if self.tap.struck and not self._recovered:
            self._recovered = True
            self._recover()
        self._check_nothing_is_open(began)
        return result

    def expect(self, messages, *expected):
        """Each reply once and whole, in order. Only the model's failure excuses one."""
        replies, bodies = [], []
        for message in messages:
            bodies.append(message.body.strip())
            if "Configure" in (message.footer or ""):
                replies.append((message.author, "\n\n".join(bodies)))
                bodies.clear()
        assert not bodies, f"a reply was left unfinished: {messages}"
        assert len(replies) == len(expected), messages
        for reply, wanted in zip(replies, expected, strict=True):
            is_excused = self.harmed == "model" and "I could not finish" in reply[1]
            assert reply == wanted or (is_excused and reply[0] == wanted[0]), messages

    def _recover(self):
        """All that Slack, SQS and EventBridge are sure to do in three minutes."""
        workspace, stack = self.workspace, self.workspace.stack
        visibility = 90 if self.tap.dead else 5
        stack.restart()
        self.tap.dead = False
        stack.pump.resume()
        workspace.settle()
        ticks = _TICKS[crc32(str(self._point).encode()) % len(_TICKS)]
        timeline = [(60, self._resend), (visibility, stack.redeliver)]
        timeline += [(at, stack.tick) for at in ticks]
        passed = 0
        for at, happen in sorted(timeline, key=lambda each: each[0]):
            workspace.clock.advance(at - passed)
            passed = at
            happen()
            workspace.settle()

    def _resend(self):
        """Slack retries an event. It shows an error for a press, and the person presses again."""
        latest = {json.dumps(each.body): each for each in self.workspace.slack.deliveries}
        for delivery in latest.values():
            if delivery.status != 200:
                self.workspace.slack.redeliver(delivery)

    def _take_over(self):
        """With every running thread frozen, the lease lapses and another worker does the work."""
        workspace = self.workspace
        held = [item for item in workspace.stored() if "epoch" in item]
        if not held:
            return
        body = json.dumps({"conversation": held[0]["pk"]["S"].removeprefix("conversation#")})
        event = {"Records": [{"messageId": "next", "receiptHandle": "next", "body": body}]}
        with _frozen(workspace.aws.clients.client("dynamodb")):
            # Long enough for the other threads' calls that are on their way to land.
            time.sleep(0.1)
            workspace.clock.advance(61)
            workspace.stack.invoke("Turn", event)
            self._calls_at_waking = len(self.tap.calls)

    def _posts(self):
        slack = self.workspace.slack
        roots = slack.messages("#billing")
        return [each for root in roots for each in (root, *root.replies) if each.from_app]

    def _check_nothing_is_open(self, began):
        for post in self._posts():
            assert not post.streaming, post
            assert all(task.status in ("complete", "error") for task in post.tasks), post.tasks
        for root in self.workspace.slack.messages("#billing"):
            # As of the start, so that a status that merely timed out does not pass for cleared.
            surface = self.workspace.slack.surface("#billing", root.ts)
            assert surface.status_at(began) is None, "a status was left"
            assert surface.session_at(began) != "processing", "a session was left processing"
        assert not list(table.due_now()), "work is still due"
        unfinished = [item["sk"] for item in self.workspace.stored() if _OPEN & item.keys()]
        assert not unfinished, unfinished


def _is_step(call):
    return call.service == "model" or call.name.startswith(("chat.", "tools/call"))


def _shapes_reply(call):
    return _is_step(call) or ".sending" in call.name


@contextmanager
def _frozen(client):
    """Holds each thread that exists now at its next call through this AWS client."""
    others, thawed = set(threading.enumerate()) - {threading.current_thread()}, threading.Event()

    def hold(**_):
        if threading.current_thread() in others:
            thawed.wait()

    client.meta.events.register("before-send", hold)
    try:
        yield
    finally:
        thawed.set()
        client.meta.events.unregister("before-send", hold)

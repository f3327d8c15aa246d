"""Starting schedules when they are due, and pausing those that cannot go on."""

import html
import zlib
from dataclasses import replace

from deskmate.core import notices
from deskmate.core.access import PASSING, Why
from deskmate.core.conversations import conversation_of, thread_conversation, ticket_for
from deskmate.core.messages import Cause, Message
from deskmate.core.routing import Wake
from deskmate.core.schedules import MOST_FAILURES, Schedule
from deskmate.core.text import shortened
from deskmate.core.workspace import Workspace
from deskmate.slack.blocks import inert
from deskmate.store import schedules
from deskmate.turns import access, alerting, waking
from deskmate.turns.services import Services


def start(services: Services, schedule: Schedule) -> None:
    """The occurrence's inbox entry is its claim, so two ticks start one run."""
    occurrence, now = schedule.due_at, services.clock()
    if occurrence is None or occurrence > now:
        return
    clearance = access.check(services, schedule.creator, schedule.place, schedule.agent)
    why = clearance.hindrance(schedule.agent)
    if why is Why.UNVERIFIED:
        return
    if why and why not in PASSING:
        _pause(services, schedule, str(occurrence), notices.LOST_ACCESS)
        return
    # While the Agent is paused or capped, a repeating schedule skips and a one-off waits.
    if why and not schedule.cron:
        return
    if not why:
        message = _message(schedule, occurrence, now)
        waking.start(services, message, _wake(message, schedule, clearance.workspace))
    schedules.change(schedule.agent, schedule.id, lambda found: found.started(occurrence, now))


def ran(services: Services, agent: str, schedule_id: str, turn_id: str, *, failed: bool) -> None:
    def count(found: Schedule) -> Schedule:
        if found.last_turn == turn_id:
            return found
        return replace(found, last_turn=turn_id, failures=found.failures + 1 if failed else 0)

    schedule = schedules.change(agent, schedule_id, count)
    if schedule and schedule.failures >= MOST_FAILURES:
        _pause(services, schedule, turn_id, f"it failed {MOST_FAILURES} times in a row")


def _message(schedule: Schedule, occurrence: float, now: float) -> Message:
    # No Slack message lies behind it, so it is given a timestamp of its own.
    ts = f"{int(occurrence)}.{zlib.crc32(f'{schedule.agent} {schedule.id}'.encode()) % 10**6:06}"
    return Message(
        id=f"schedule:{schedule.agent}:{schedule.id}:{occurrence}",
        at=f"{now:.6f}",
        place=schedule.place,
        ts=ts,
        thread_ts=schedule.thread,
        sender=schedule.creator,
        text=html.escape(schedule.prompt, quote=False),
        cause=Cause.SCHEDULED,
        ref=schedule.id,
    )


def _wake(message: Message, schedule: Schedule, workspace: Workspace) -> Wake:
    ticket = replace(ticket_for(message, schedule.agent, workspace), schedule=schedule.id)
    if schedule.thread:
        return Wake(conversation_of(message, workspace), (ticket,))
    alone = thread_conversation(message.place.channel, message.ts)
    return Wake(alone, (replace(ticket, thread=None, anchored=False),))


def _pause(services: Services, schedule: Schedule, occasion: str, reason: str) -> None:
    if not schedule.paused:
        text = notices.schedule_paused(inert(shortened(schedule.prompt, 200)), reason)
        alert_id = f"paused {schedule.agent} {schedule.id} {occasion}"
        alerting.warn(services, alert_id, schedule.creator, text)
    schedules.change(
        schedule.agent, schedule.id, lambda found: replace(found, paused=True, run_now_at=None)
    )

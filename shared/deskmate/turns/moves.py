"""Following a channel to the new id that Slack has given it."""

from dataclasses import replace
from functools import partial

from deskmate.core.agents import Agent
from deskmate.core.conversations import Ticket, thread_conversation
from deskmate.core.messages import ChannelMoved, Message, Press
from deskmate.core.routing import Wake
from deskmate.core.schedules import Schedule
from deskmate.core.workspace import Workspace
from deskmate.manage import team
from deskmate.store import (
    agents,
    assignments,
    conversations,
    inbox,
    memories,
    schedules,
    threads,
    welcomes,
    workspace,
)


def move_channel(moved: ChannelMoved) -> None:
    """Move all that can be listed. Threads and requests cannot, so each moves when next used."""
    old, new = moved.former_id, moved.place.channel
    workspace.change(partial(_with_channel_moved, old, new))
    welcomes.claim(new, moved.id)

    def regrant(agent: Agent) -> Agent:
        return replace(agent, grants={new if c == old else c: g for c, g in agent.grants.items()})

    def redirect(schedule: Schedule) -> Schedule:
        return replace(schedule, place=replace(schedule.place, channel=new))

    for agent in agents.load_all():
        for schedule in schedules.of_agent(agent.id):
            if schedule.place.channel == old:
                schedules.change(agent.id, schedule.id, redirect)
        if old in agent.grants:
            team.revise(agent.id, regrant)
        for memory in memories.load_all(agent.id):
            if memory.place.channel == old:
                memories.rewrite(
                    agent.id, replace(memory, place=replace(memory.place, channel=new))
                )


def new_id(channel: str) -> str | None:
    """The id that Slack has given a channel in place of this one."""
    return next((new for new, old in workspace.load().former_ids.items() if old == channel), None)


def adopt_thread(old: str, new: str, ts: str) -> None:
    """Carry over a message's thread, the first time that it is used under the new id."""
    if threads.root_of(new, ts) or not (root := threads.root_of(old, ts)):
        return
    if not threads.root_of(new, root):
        move_thread(old, new, root)
    if ts != root:
        threads.point(new, root, [ts])


def move_thread(old: str, new: str, root: str) -> None:
    """Its owner, open requests, assignment and reset. Safe to repeat."""
    thread = inbox.open_in(old, root)
    _move_breaks(thread_conversation(old, root), thread_conversation(new, root))
    threads.record(new, root, thread.changes)
    if assignment := thread.assignment:
        assignments.save(replace(assignment, place=replace(assignment.place, channel=new)))
        assignments.delete(assignment)


def carry_over(ticket: Ticket, conversation: str, new: str) -> tuple[Ticket, str]:
    """The ticket and its conversation under the new id, with all that they rest on moved there."""
    old = ticket.place.channel
    moved = conversation.replace(old, new, 1)
    move_thread(old, new, ticket.root)
    _move_breaks(conversation, moved)
    return replace(ticket, place=replace(ticket.place, channel=new)), moved


def forward_requests(old: str, new: str, root: str) -> None:
    """Store again under the new id what has woken nobody yet, and under the old never could."""
    move_thread(old, new, root)
    for entry in inbox.open_in(old, root).entries:
        event = entry.event
        if isinstance(event, Message | Press) and not isinstance(entry.decision, Wake):
            inbox.receive(replace(event, place=replace(event.place, channel=new)))
            inbox.close(event)


def _move_breaks(old: str, new: str) -> None:
    """So that what a reset or a stop has voided stays void."""
    former = conversations.load(old)
    if former.reset_at:
        conversations.reset(new, former.reset_at)
    if former.stopped_at:
        conversations.stop(new, former.stopped_at)


def _with_channel_moved(old: str, new: str, stored: Workspace) -> Workspace:
    places = {new if place == old else place: set_ for place, set_ in stored.scopes.places.items()}
    return replace(
        stored,
        scopes=replace(stored.scopes, places=places),
        former_ids={**stored.former_ids, new: old},
    )

"""Making and changing assignments, so that each one's card always shows it as it is."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from deskmate.core.agents import AgentState
from deskmate.core.assignments import Assignment, Stage
from deskmate.core.json_types import Json
from deskmate.core.threads import Change, Move
from deskmate.slack import cards
from deskmate.slack.api import SlackApi, SlackError
from deskmate.store import agents, assignments, table, threads


def create(slack: SlackApi, assignment: Assignment) -> Assignment:
    channel, root = assignment.place.channel, assignment.root
    card = slack.call(
        "chat.postMessage",
        channel=channel,
        thread_ts=root,
        unfurl_links=False,
        unfurl_media=False,
        **_card(assignment),
    )
    shown = replace(assignment, card=card["ts"])
    assignments.save(shown)
    threads.record(channel, root, [Change(card["ts"], Move.TAKE, assignment.agent)])
    return shown


def change(
    slack: SlackApi, channel: str, root: str, edit: Callable[[Assignment], Assignment]
) -> Assignment | None:
    changed = assignments.change(channel, root, edit)
    if changed:
        # Someone may have deleted the card. The assignment stands without it.
        with suppress(SlackError):
            slack.read("chat.update", channel=channel, ts=changed.card, **_card(changed))
    return changed


def set_stage(slack: SlackApi, channel: str, root: str, stage: Stage) -> None:
    before = assignments.load(assignments.key(channel, root))
    changed = change(slack, channel, root, lambda found: found.moved_to(stage, table.now()))
    if before and changed and changed.is_active and not before.is_active:
        # The thread may have been handed on since it ended.
        _hand_to(channel, root, changed.agent)
    elif changed and stage is Stage.CANCELLED:
        threads.record(channel, root, [Change(f"{table.now():.6f}", Move.SETTLE)])


def reassign(slack: SlackApi, channel: str, root: str, agent: str) -> Assignment | None:
    _hand_to(channel, root, agent)
    return change(slack, channel, root, lambda found: replace(found, agent=agent))


def _hand_to(channel: str, root: str, agent: str) -> None:
    threads.record(channel, root, [Change(f"{table.now():.6f}", Move.TAKE, agent)])


def _card(assignment: Assignment) -> Json:
    team = [
        agent
        for agent in agents.load_all()
        if agent.id == assignment.agent
        or (agent.works_in(assignment.place.channel) and agent.state is AgentState.ACTIVE)
    ]
    return cards.assignment(assignment, team)

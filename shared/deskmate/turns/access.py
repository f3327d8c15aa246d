"""Working out a person's clearance from the store and from Slack. Unverifiable means no."""

from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from deskmate.core.access import Clearance, Person, Why
from deskmate.core.agents import Agent, AgentState
from deskmate.core.messages import Place
from deskmate.core.spend import Allowance, Caps, Payer
from deskmate.slack.api import SlackError, Trouble
from deskmate.store import agents, facts, spend, workspace
from deskmate.store.table import Found, Key
from deskmate.turns.directory import Directory
from deskmate.turns.services import Services


def keys(person: str, place: Place, agent_ids: Collection[str]) -> list[Key[Any]]:
    """What `clearance` reads, for a caller that has more to read in the same round trip."""
    return [
        workspace.KEY,
        facts.person(person),
        facts.members(place.channel),
        facts.membership(person, place.channel),
        *map(agents.key, agent_ids),
        *(spend.key("agent", agent_id) for agent_id in agent_ids),
        spend.key("person", person),
        spend.key("workspace", ""),
    ]


def check(services: Services, person: str, place: Place, agent_id: str) -> Clearance:
    """A fresh clearance for one Agent."""
    return clearance(services.directory(), person, place, [agent_id])


def clearance(
    directory: Directory, person_id: str, place: Place, agent_ids: Collection[str]
) -> Clearance:
    directory.found.add(keys(person_id, place, agent_ids))
    stored = workspace.among(directory.found)
    found = (agents.among(directory.found, agent_id) for agent_id in agent_ids)
    team = {agent.id: agent for agent in found if agent}
    if stored.install.disconnected:
        return Clearance(stored, Person("Someone", barred=Why.DISCONNECTED), team)
    try:
        person = _person_in(directory, person_id, place)
        allowed = () if person.barred else _usable(directory, person_id, place, team.values())
        usable = frozenset(agent.id for agent in allowed)
    except SlackError as error:
        # If the channel is deleted or the app was removed from it, asking again will not help.
        why = Why.NOT_IN_CHANNEL if error.trouble is Trouble.UNDELIVERABLE else Why.UNVERIFIED
        return Clearance(stored, Person("Someone", barred=why), team)
    allowances = {
        a.id: _allowances(directory.found, stored.caps, a, person_id) for a in team.values()
    }
    return Clearance(stored, person, team, usable, allowances)


def available(
    directory: Directory, person_id: str, place: Place, at_once: int = 100
) -> Iterator[Agent]:
    """The active Agents that a full member may use in a place, by handle. All is read lazily."""
    handles = workspace.among(directory.found).handles
    team = agents.load_each([handles[name].agent_id for name in sorted(handles)], at_once)
    return _usable(directory, person_id, place, (a for a in team if a.state is AgentState.ACTIVE))


def _allowances(found: Found, caps: Caps, agent: Agent, person: str) -> tuple[Allowance, ...]:
    payers: tuple[tuple[Payer, str, float | None], ...] = (
        ("workspace", "", caps.workspace),
        ("agent", agent.id, agent.monthly_cap),
        ("person", person, caps.of_person(person)),
    )
    return tuple(Allowance(p, id_, cap, spend.among(found, p, id_)) for p, id_, cap in payers)


def _person_in(directory: Directory, person_id: str, place: Place) -> Person:
    if place.chat_type == "direct":
        return directory.person(person_id)
    with ThreadPoolExecutor(1) as pool:
        is_member = pool.submit(directory.is_member, person_id, place.channel)
        person = directory.person(person_id)
    if person.barred or is_member.result():
        return person
    return replace(person, barred=Why.NOT_IN_CHANNEL)


def _usable(
    directory: Directory, person_id: str, place: Place, team: Iterable[Agent]
) -> Iterator[Agent]:
    if place.chat_type == "direct":
        return (agent for agent in team if _may_dm(directory, person_id, agent))
    if place.chat_type == "group":
        everyone = [p for p in _others_in(directory, place) if not directory.person(p).is_app]
        if any(directory.person(each).barred for each in everyone):
            return iter(())
        return (a for a in team if all(_may_dm(directory, each, a) for each in everyone))
    return (agent for agent in team if agent.works_in(place.channel))


def _others_in(directory: Directory, place: Place) -> list[str]:
    app = workspace.among(directory.found).install.bot_user_id
    return [member for member in directory.people_in(place.channel) if member != app]


def _may_dm(directory: Directory, person_id: str, agent: Agent) -> bool:
    """Where an Agent is published decides who may message it, as those channels are now."""
    if agent.is_system:
        return True
    published = sorted(filter(agent.works_in, agent.grants), key=lambda c: agent.grants[c].private)
    if not published:
        return person_id == agent.creator
    for channel_id in published:
        channel = directory.channel(channel_id)
        if channel is None or channel.archived:
            continue
        if not channel.private or directory.is_member(person_id, channel_id):
            return True
    return False

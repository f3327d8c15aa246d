"""The app's Home tab, as Block Kit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from deskmate.core import notices
from deskmate.core.agents import Agent
from deskmate.core.assignments import Assignment
from deskmate.core.buttons import Action, Button
from deskmate.core.conversations import Spot
from deskmate.core.json_types import Json
from deskmate.slack import blocks, cards

MOST_AGENTS = 24
MOST_ASSIGNMENTS = 20


@dataclass(frozen=True)
class Listing:
    agent: Agent
    icon_url: str | None
    latest: Spot | None


def team_view(listings: Sequence[Listing], assignments: Sequence[Assignment]) -> Json:
    if not listings:
        return note_view("No Agent is available to you yet. Ask an owner to publish one.")
    body = [block for listing in listings[:MOST_AGENTS] for block in _card(listing)]
    if len(listings) > MOST_AGENTS:
        body += blocks.notes([f"Showing {MOST_AGENTS} Agents. Mention any other by its handle."])
    if assignments:
        names = {listing.agent.id: listing.agent.name for listing in listings}
        body += [_header("Your assignments"), *(_task(each, names) for each in assignments)]
    return _view(body)


def note_view(text: str) -> Json:
    return _view([blocks.mrkdwn_section(text)])


def _view(body: list[Json]) -> Json:
    return {"type": "home", "blocks": [_header("Your Agents"), *body]}


def _header(text: str) -> Json:
    return {"type": "header", "text": {"type": "plain_text", "text": text}}


def _task(assignment: Assignment, names: Mapping[str, str]) -> Json:
    link = blocks.permalink(Spot(assignment.place.channel, assignment.root))
    title = blocks.link(link, assignment.title)
    return blocks.mrkdwn_section(f"{title}\n{cards.standing(assignment, names)}")


def _card(listing: Listing) -> list[Json]:
    agent = listing.agent
    lines = [f"*{blocks.inert(agent.name)}*  {notices.address_of(agent)}"]
    lines += [blocks.inert(agent.description)] if agent.description else []
    if spot := listing.latest:
        lines.append(blocks.link(blocks.permalink(spot), "Your latest thread"))
    section = blocks.mrkdwn_section("\n".join(lines))
    if listing.icon_url:
        image = {"type": "image", "image_url": listing.icon_url, "alt_text": agent.name}
        section["accessory"] = image
    button = Button("Message", Action.OPEN_DM, agent.id)
    return [{"type": "divider"}, section, *blocks.actions([button])]

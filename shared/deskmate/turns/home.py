"""The app's own two tabs: Home, which lists the team, and Messages."""

from dataclasses import replace
from itertools import islice

from deskmate.core import notices
from deskmate.core.access import Why
from deskmate.core.conversations import Spot
from deskmate.core.json_types import Json
from deskmate.core.messages import Place, Press, TabOpened
from deskmate.core.threads import Change, Move
from deskmate.core.workspace import Workspace
from deskmate.slack import home
from deskmate.slack.api import SlackError
from deskmate.slack.notices import Once, dm_with, post
from deskmate.store import assignments, facts, talks, threads, workspace
from deskmate.store.table import Found
from deskmate.turns import access
from deskmate.turns.authors import author_of, name_of
from deskmate.turns.services import Services

_PROMPTS = (
    {"title": "Who can I ask?", "message": "help"},
    {"title": "What can you do?", "message": "What can you and the other Agents do for me?"},
)


def opened(services: Services, tab: TabOpened) -> None:
    if tab.home:
        services.slack.read("views.publish", user_id=tab.person, view=_view(services, tab.person))
        return
    # Slack never says which experience the app has, but it answers this call differently in each.
    try:
        method = "assistant.threads.setSuggestedPrompts"
        services.slack.call(method, channel_id=tab.channel, prompts=_PROMPTS)
    except SlackError as error:
        if error.code != "internal_error":
            return
    note_agent_view()


def note_agent_view(known: Workspace | None = None) -> None:
    if not (known and known.agent_view):
        workspace.change(lambda stored: replace(stored, agent_view=True))


def open_dm(services: Services, press: Press) -> None:
    """Start a new DM thread, and give it to the Agent."""
    clearance = access.check(services, press.sender, press.place, press.value)
    channel = dm_with(services.slack, press.sender)
    agent = clearance.agents.get(press.value)
    name = name_of(agent)
    why, once = clearance.denial(press.value), Once.about(press, services.clock())
    if why or agent is None:
        post(services.slack, channel, None, notices.refusal(why or Why.NO_GRANT, name), once=once)
        return
    author = author_of(services, agent, clearance.workspace)
    root = post(services.slack, channel, None, f"{name} is ready.", author=author, once=once)
    threads.record(channel, root, [Change(root, Move.START, agent.id)])


def _view(services: Services, person: str) -> Json:
    directory = services.directory(Found([workspace.KEY, facts.person(person)]))
    try:
        if barred := directory.person(person).barred:
            return home.note_view(notices.refusal(barred, ""))
        wanted = home.MOST_AGENTS + 1
        usable = access.available(directory, person, Place(person, "direct"), at_once=wanted)
        team = list(islice(usable, wanted))
    except SlackError:
        return home.note_view("Your Agents could not be listed just now. Open this tab again.")
    stored = workspace.among(directory.found)
    latest = {talk.agent: Spot(talk.channel, talk.root) for talk in talks.latest(person)}
    listings = [
        home.Listing(agent, author_of(services, agent, stored).icon_url, latest.get(agent.id))
        for agent in team
    ]
    return home.team_view(listings, assignments.made_by(person, home.MOST_ASSIGNMENTS))

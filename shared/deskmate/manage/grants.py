"""Grants: what publishing in a channel gives, and when a pending one becomes active."""

from dataclasses import replace
from functools import partial

from deskmate.core.access import Channel
from deskmate.core.agents import SYSTEM_AGENT, Agent, Grant
from deskmate.manage import team
from deskmate.slack import channels, people
from deskmate.slack.api import SlackApi, SlackError, Trouble
from deskmate.store import agents


def grant_in(channel: Channel | None) -> Grant:
    """The grant for a channel, or for one that the app cannot see and so must be private."""
    if channel is None:
        return Grant(private=True, pending=True)
    return Grant(private=channel.private, pending=channel.private and not channel.joined)


def join(slack: SlackApi, channel: str, label: str) -> str | None:
    """Join a public channel. Gives a warning if Slack will not have it."""
    try:
        channels.join(slack, channel)
    except SlackError as error:
        if error.trouble is Trouble.DISCONNECTED:
            raise
        return (
            f"The app could not join {label} ({error.code}). Grants there are pending until "
            f"someone runs /invite @{SYSTEM_AGENT.name} in it."
        )
    return None


def app_joined(channel: str) -> None:
    """Activate the grants that were waiting only for the app to be invited."""
    for agent in agents.load_all():
        if (grant := agent.grants.get(channel)) and grant.pending and not grant.publisher:
            team.revise(agent.id, partial(_activate, channel))


def confirm_publishers(slack: SlackApi, channel: str) -> None:
    """Activate those whose publisher proves to be in the channel. The rest stay pending."""
    for agent in agents.load_all():
        publisher = agent.grants.get(channel, Grant()).publisher
        if publisher and publisher in people.members(slack, channel):
            team.revise(agent.id, partial(_activate, channel))


def _activate(channel: str, agent: Agent) -> Agent:
    grants = {
        c: replace(g, pending=False, publisher=None) if c == channel else g
        for c, g in agent.grants.items()
    }
    return replace(agent, grants=grants)

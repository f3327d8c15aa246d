"""What the host tells a family of tools about the turn. None of it comes from the model."""

from collections.abc import Callable
from dataclasses import dataclass

from deskmate.core.access import Channel, Person
from deskmate.core.agents import Agent
from deskmate.core.messages import Place
from deskmate.core.settings import Settings
from deskmate.core.workspace import Workspace
from deskmate.slack.api import SlackApi
from deskmate.tools.draft import Draft


@dataclass(frozen=True)
class Situation:
    agent: Agent
    requester: str
    person: Person
    place: Place
    root: str
    """Of the thread that the request is in, or would start."""
    anchored: bool
    """False when there is no such thread, as for a scheduled post."""
    attended: bool
    """Whether a person has just asked, rather than a schedule or another Agent."""
    workspace: Workspace
    settings: Settings
    draft: Draft
    slack: SlackApi
    channel: Callable[[str], Channel | None]
    """A channel as it is now, or None if Slack cannot say. It may cost a Slack call."""
    clock: Callable[[], float]

    def outsiders_may_read(self) -> bool:
        """True too if Slack cannot say. It may cost a Slack call."""
        if self.place.chat_type == "direct":
            return False
        channel = self.channel(self.place.channel)
        return channel is None or channel.shared

"""What ingress does after Slack is acknowledged, in Bolt's lazy call."""

from dataclasses import replace

from deskmate.aws.telemetry import count, logger
from deskmate.core.addressing import address
from deskmate.core.messages import (
    AppReplied,
    Cause,
    Event,
    EventsDropped,
    Message,
    PersonChanged,
    Signal,
    TabOpened,
    TokenRevoked,
    ViewChanged,
)
from deskmate.core.workspace import Workspace
from deskmate.slack.api import SlackError, Trouble
from deskmate.store import threads, workspace
from deskmate.turns import home
from deskmate.turns.admit import admit, admit_root
from deskmate.turns.services import Services


def follow_up(services: Services, event: Event | Signal, cached: Workspace) -> None:
    match event:
        case ViewChanged():
            home.note_agent_view()
        case TabOpened():
            home.opened(services, event)
        case TokenRevoked():
            _disconnect(services)
        case Message(cause=Cause.REACTED):
            if root := threads.root_of(event.place.channel, event.ts):
                admit(services, event.place.channel, root)
        case Message(cause=Cause.SAID, thread_ts=None):
            admit_root(services, event, address(event, cached).agents)
        case AppReplied() | EventsDropped() | PersonChanged():
            pass
        case _:
            admit(services, event.place.channel, event.root)


def _disconnect(services: Services) -> None:
    """Stop all work until setup is run again. Nothing stored is removed."""
    try:
        # The event may be a late one, about a token that has since been replaced.
        services.slack.read("auth.test")
    except SlackError as error:
        if error.trouble is not Trouble.DISCONNECTED:
            raise
        workspace.change(lambda w: replace(w, install=replace(w.install, disconnected=True)))
        logger.warning("disconnected", extra={"code": error.code})
        count("Disconnected")

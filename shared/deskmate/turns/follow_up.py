"""What ingress does after Slack is acknowledged, in Bolt's lazy call."""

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
from deskmate.store import threads
from deskmate.turns import home, lifecycle
from deskmate.turns.admit import admit
from deskmate.turns.services import Services


def follow_up(services: Services, event: Event | Signal, cached: Workspace) -> None:
    match event:
        case ViewChanged():
            home.note_agent_view()
        case TabOpened():
            home.opened(services, event)
        case TokenRevoked():
            lifecycle.disconnect(services)
        case Message(cause=Cause.REACTED):
            if root := threads.root_of(event.place.channel, event.ts):
                admit(services, event.place.channel, root)
        case Message():
            admit(services, event.place.channel, event.root, address(event, cached).agents)
        case AppReplied() | EventsDropped() | PersonChanged():
            pass
        case _:
            admit(services, event.place.channel, event.root)

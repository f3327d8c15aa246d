"""Telling one person why nothing happened, and who they can ask instead."""

from collections.abc import Sequence

from deskmate.core import buttons, notices
from deskmate.core.access import Why
from deskmate.core.agents import Agent
from deskmate.core.buttons import Action, Button
from deskmate.core.messages import Message, Press
from deskmate.core.routing import Refuse
from deskmate.slack.notices import Once, whisper
from deskmate.store import agents
from deskmate.turns import access
from deskmate.turns.authors import name_of
from deskmate.turns.services import Services


def tell(services: Services, request: Message | Press, refusal: Refuse) -> None:
    if refusal.why in notices.SILENCED_BY_SWITCH and not services.switches.unassigned_hint:
        return
    agent = agents.load(refusal.agent) if refusal.agent else None
    text = notices.refusal(refusal.why, name_of(agent))
    if refusal.why in notices.LISTS_HANDLES:
        text += " " + notices.available(_available(services, request))
    offers = []
    if refusal.why is Why.UNOWNED_THREAD and agent and isinstance(request, Message):
        label = f"Bring in {agent.name}"
        offers.append(buttons.resend(Action.BRING_IN, label, request.root, agent.id, [request.ts]))
    _whisper(services, request, f"{refusal.why} {refusal.agent}", text, offers)


def tell_help(services: Services, message: Message) -> None:
    _whisper(services, message, "help", notices.help_text(_available(services, message)))


def _whisper(
    services: Services,
    request: Message | Press,
    kind: str,
    text: str,
    offers: Sequence[Button] = (),
) -> None:
    if isinstance(request, Press):
        root, in_thread = request.thread, True
    else:
        root, in_thread = request.root, request.thread_ts is not None
    slack, once = services.slack, Once.about(request, services.clock(), kind)
    whisper(
        slack, request.place, request.sender, root, text, offers, in_thread=in_thread, once=once
    )


def _available(services: Services, request: Message | Press) -> list[Agent]:
    return list(access.available(services.directory(), request.sender, request.place))

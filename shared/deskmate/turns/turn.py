"""One turn in progress: who it is for, and whether it may go on."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from deskmate.core import spend
from deskmate.core.access import Channel, Clearance, Why
from deskmate.core.agents import Agent
from deskmate.core.conversations import Claim, Ticket, is_agent_view
from deskmate.core.messages import Cause, Message
from deskmate.core.reply.reply import Author, Reply
from deskmate.core.runs import Meter, RunStep, run_ref
from deskmate.core.settings import Settings
from deskmate.core.spend import Usage
from deskmate.slack.api import SlackError
from deskmate.store import inbox
from deskmate.store.lease import Lease, LeaseLostError
from deskmate.store.table import Found
from deskmate.turns import access
from deskmate.turns.authors import author_of
from deskmate.turns.deliver.delivery import Delivery, Progress, Target
from deskmate.turns.deliver.progress import Intent, Sent
from deskmate.turns.outcome import Failure, HaltError
from deskmate.turns.services import Services

# Enough to deliver a reply and tidy up before the function is killed.
_CLOSING_SECONDS = 45


class UnverifiedError(Exception):
    """Slack could not say whether the requester still has access. Try again later."""


@dataclass
class Turn:
    """The requester and the destination come from the stored tickets, and nothing changes them."""

    services: Services
    lease: Lease
    claim: Claim
    agent: Agent
    """As it was when the turn started. Its authority is read again at each use."""
    clearance: Clearance
    messages: list[Message]
    found: Found
    """What was read as it began."""
    seconds_left: Callable[[], float]
    steps: list[RunStep] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    cost: float = 0

    @property
    def meter(self) -> Meter:
        return Meter(tuple(self.steps), self.usage, self.cost)

    def charge(self, usage: Usage, web_searches: int = 0) -> None:
        self.usage += usage
        self.cost += spend.cost(self.agent.model, usage, web_searches)

    def resume(self, meter: Meter) -> None:
        self.steps, self.usage, self.cost = list(meter.steps), meter.usage, meter.cost

    @property
    def run_ref(self) -> str:
        return run_ref(self.claim.started, self.claim.id)

    @property
    def ticket(self) -> Ticket:
        """The newest, which the reply answers."""
        return self.claim.tickets[-1]

    @property
    def spoken(self) -> list[str]:
        """The Slack messages that it answers."""
        return [message.ts for message in self.messages if message.cause is not Cause.REACTED]

    @property
    def is_handoff(self) -> bool:
        return any(ticket.handoff for ticket in self.claim.tickets)

    @property
    def settings(self) -> Settings:
        return self.clearance.workspace.settings(self.ticket.place, self.ticket.sender)

    @property
    def author(self) -> Author:
        return author_of(self.services, self.agent, self.clearance.workspace)

    @property
    def in_room(self) -> bool:
        return self.settings.is_room(self.ticket.place.chat_type)

    @property
    def wakes_others(self) -> bool:
        """Whether the Agents that its reply mentions are woken."""
        return self.in_room or self.ticket.assigned

    @property
    def in_agent_view(self) -> bool:
        return any(is_agent_view(each, self.clearance.workspace) for each in self.messages)

    @property
    def may_decline(self) -> bool:
        return self.in_room or self.ticket.cause is Cause.REACTED

    @property
    def read_only(self) -> bool:
        """Neither a file nor another Agent can authorise a change."""
        return any(each.files or each.cause is Cause.RELAYED for each in self.messages)

    @property
    def is_retry(self) -> bool:
        return self.lease.conversation.attempts > 1

    @property
    def stopped(self) -> bool:
        return self.lease.conversation.is_stopped(self.claim.tickets[0])

    def interrupted(self) -> bool:
        """Cheap enough to ask at every token."""
        return not self.lease.is_held() or self.stopped or self.seconds_left() < _CLOSING_SECONDS

    def proceed(self) -> None:
        """Raise unless another step may start."""
        if not self.lease.is_held():
            raise LeaseLostError
        if self.interrupted():
            raise HaltError(None if self.stopped else Failure.OUT_OF_TIME)

    def denial(self) -> Why | None:
        """Read the requester's access again, and the conversation in the same round trip."""
        ticket, wanted = self.ticket, [self.ticket.agent]
        found = self.lease.poll_with(access.keys(ticket.sender, ticket.place, wanted))
        directory = self.services.directory(found)
        clearance = access.clearance(directory, ticket.sender, ticket.place, wanted)
        why = verified(clearance, ticket)
        self.clearance = clearance
        return why

    def authorise(self) -> None:
        """Raise unless the requester still has access and another step may start."""
        if why := self.denial():
            raise HaltError(why)
        self.proceed()

    def channel(self, channel_id: str) -> Channel | None:
        """As it is now. None if Slack cannot say."""
        with suppress(SlackError):
            return self.services.directory().channel(channel_id)
        return None

    def may_use_accounts(self) -> bool:
        """Not where outsiders can read the result, unless the grant opts in."""
        place = self.ticket.place
        grant = self.clearance.agents[self.agent.id].grants.get(place.channel)
        if place.chat_type == "direct" or (grant and grant.tools_with_outsiders):
            return True
        channel = self.channel(place.channel)
        return channel is not None and not channel.shared

    def delivery(
        self, name: str, target: Target, progress: Progress, record: Callable[[Progress], None]
    ) -> Delivery:
        slack, bot_id = self.services.slack, self.clearance.workspace.install.bot_id
        clock = self.services.clock
        return Delivery(slack, bot_id, name, self.author, target, progress, record, clock)

    def post_aside(self, target: Target, message: Reply) -> tuple[str, ...]:
        """Post something other than the reply. The caller keeps it from being sent twice."""
        name = f"{self.claim.id}-{uuid.uuid4().hex[:6]}"
        delivery = self.delivery(name, target, Progress(), lambda _: self.lease.record())
        return delivery.finish(message).posted

    def post_once(self, name: str, target: Target, message: Reply) -> None:
        """Post something other than the reply, unless an earlier attempt did under this name."""
        doubt = Intent(Sent(), target.thread_ts, self.claim.started, fingerprint="")
        progress = Progress(intent=doubt if self.is_retry else None)
        name = f"{self.claim.id}-{name}"
        self.delivery(name, target, progress, lambda _: self.lease.record()).finish(message)

    def take_in_new_messages(self) -> list[Message]:
        """Claim what the requester has added since, so that this turn's reply answers it too."""
        tickets = self.lease.poll().steering()
        if not tickets:
            return []
        self.claim = replace(self.claim, tickets=self.claim.tickets + tickets)
        self.lease.claim(self.claim)
        found = Found(map(inbox.ticket_key, tickets))
        added = [message for ticket in tickets if (message := inbox.owed(found, ticket))]
        self.messages += added
        return added


def verified(clearance: Clearance, ticket: Ticket) -> Why | None:
    """Why the ticket's Agent may not answer it, when Slack was able to say."""
    why = clearance.denial(ticket.agent)
    if why is Why.UNVERIFIED:
        raise UnverifiedError
    return why

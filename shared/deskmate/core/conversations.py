"""A conversation's queue: what waits, what runs next, and what status that shows.

Rules:
- A ticket stands for one message and one Agent. Tickets run in Slack's timestamp order.
- Adjacent messages from one person to one Agent run as one turn, unless a reset parts them.
- A stop voids every ticket that an older message caused, and never a newer one.
- Turns that Agents start are capped. A held ticket stays in the queue and blocks nothing.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import groupby

from deskmate.core.context import Chain
from deskmate.core.messages import Cause, Message, Place, order
from deskmate.core.workspace import Workspace

CAP_WINDOW_SECONDS = 600
UNATTENDED_TURNS = 24
_MOST_MERGED = 20


@dataclass(frozen=True)
class Spot:
    """A thread, as the place where a status line shows."""

    channel: str
    root: str


@dataclass(frozen=True)
class Ticket:
    """Ids only. The message itself stays in the inbox."""

    entry: str
    at: str
    agent: str
    sender: str
    place: Place
    root: str
    thread: str | None
    """Where the reply goes. None for the top level."""
    cause: Cause = Cause.SAID
    rank: int = 0
    handoff: bool = False
    has_files: bool = False
    origin: str | None = None
    """For a relayed wake, when the person's message that led to it was sent."""
    cap: int | None = None
    """For a relayed wake, the turn cap in force."""
    assigned: bool = False
    """Whether its thread is an assignment."""
    schedule: str | None = None
    anchored: bool = True
    """False when no Slack message has the timestamp `root`, as for a scheduled post."""

    @property
    def is_awaited(self) -> bool:
        """Whether a person has just asked for it, and so should see a status while it waits."""
        return self.anchored and self.cause in (Cause.SAID, Cause.DECIDED)

    @property
    def shows_status(self) -> bool:
        """Whether it shows one while it runs."""
        return self.anchored and self.cause is not Cause.REACTED

    @property
    def spot(self) -> Spot:
        return Spot(self.place.channel, self.root)

    @property
    def asked_at(self) -> str:
        return self.origin or self.at

    @property
    def position(self) -> tuple[Decimal, str, int]:
        return order(self.at), self.entry, self.rank

    def continues(self, first: "Ticket") -> bool:
        """Whether one turn can answer both."""
        same = (self.agent, self.sender, self.place, self.thread)
        return (
            same == (first.agent, first.sender, first.place, first.thread)
            and self.cause is first.cause is Cause.SAID
        )


@dataclass(frozen=True)
class Claim:
    """The turn that is under way."""

    id: str
    started: float
    tickets: tuple[Ticket, ...]


@dataclass(frozen=True)
class Memo:
    """What one turn leaves for the next."""

    chains: Mapping[str, Chain] = field(default_factory=dict)
    """Each Agent's context, by Agent id."""
    relayed_at: tuple[float, ...] = ()
    unattended: int = 0
    cap_noted: bool = False
    replies: Mapping[str, str] = field(default_factory=dict)
    """When each was asked for, by its timestamp. Only those that a reset may have overtaken."""

    def after(self, claim: Claim) -> "Memo":
        first = claim.tickets[0]
        recent = [at for at in self.relayed_at if at > claim.started - CAP_WINDOW_SECONDS]
        if first.is_awaited:
            return replace(self, unattended=0, cap_noted=self.cap_noted and bool(recent))
        if first.cause is not Cause.RELAYED:
            return self
        return replace(self, relayed_at=(*recent, claim.started), unattended=self.unattended + 1)

    def held_until(self, ticket: Ticket) -> float:
        """When the cap lets a ticket run: infinity while it waits for a person."""
        if ticket.cap is None:
            return 0
        if self.unattended >= UNATTENDED_TURNS:
            return float("inf")
        if len(self.relayed_at) < ticket.cap:
            return 0
        return self.relayed_at[-ticket.cap] + CAP_WINDOW_SECONDS


@dataclass(frozen=True)
class Conversation:
    id: str
    tickets: frozenset[Ticket] = frozenset()
    claim: Claim | None = None
    memo: Memo = field(default_factory=Memo)
    stopped_at: str | None = None
    stopped_before: str | None = None
    """The stop before the newest."""
    muted_at: str | None = None
    reset_at: str | None = None
    edited_at: float = 0
    phrase: str | None = None
    """What the running turn's status line says."""
    spots: frozenset[Spot] = frozenset()
    """Where a status may be showing."""
    native: frozenset[Spot] = frozenset()
    """Where Slack refused the status line, and shows its own processing state."""
    wakes: int = 0
    """Grows with every arrival, so that a worker cannot leave just as one lands."""
    attempts: int = 0
    """Workers that have started since a turn last ended."""
    revivals: int = 0
    """Wake-ups that the refresher has sent since a worker last started."""
    touched_at: float = 0
    leased_until: float = 0

    def is_stopped(self, ticket: Ticket) -> bool:
        """A mute is a stop for the wakes that Agents send each other."""
        stops = (self.stopped_at, self.muted_at if ticket.cause is Cause.RELAYED else None)
        return any(order(ticket.asked_at) < order(at) for at in stops if at)

    def follows_reset(self, ticket: Ticket) -> bool:
        """A reset does not reach back to a message that was sent before it."""
        return self.reset_at is not None and order(self.reset_at) < order(ticket.asked_at)

    @property
    def forgotten(self) -> set[str]:
        """Replies that were posted after the reset, to messages from before it."""
        if self.reset_at is None:
            return set()
        reset, replies = order(self.reset_at), self.memo.replies
        return {ts for ts, asked in replies.items() if order(asked) < reset < order(ts)}

    def replies_with(self, ticket: Ticket, posted: Iterable[str]) -> dict[str, str]:
        """The next memo's `replies`, once a turn has posted these."""
        forgotten, newest = self.forgotten, ticket.asked_at
        kept = {
            ts: asked
            for ts, asked in self.memo.replies.items()
            if ts in forgotten or order(ts) > order(newest)
        }
        return kept | dict.fromkeys(posted, newest)

    @property
    def live(self) -> list[Ticket]:
        """The tickets still owed a reply, in order."""
        return sorted((t for t in self.tickets if not self.is_stopped(t)), key=lambda t: t.position)

    @property
    def waiting(self) -> list[Ticket]:
        claimed = self.claim.tickets if self.claim else ()
        return [ticket for ticket in self.live if ticket not in claimed]

    def dropped_by(self, stop: str) -> int:
        """How many waiting messages that stop voided, and no earlier one."""
        if stop != self.stopped_at:
            return 0
        running = {ticket.entry for ticket in self.claim.tickets} if self.claim else set()
        waited = replace(self, stopped_at=self.stopped_before).live
        return len({ticket.entry for ticket in waited if self.is_stopped(ticket)} - running)

    def replied_after(self, at: str) -> bool:
        posts = (ts for chain in self.memo.chains.values() for ts in chain.seen)
        return any(order(ts) > order(at) for ts in posts)

    def next_turn(self, now: float) -> tuple[Ticket, ...]:
        """The tickets to run now. An unfinished turn comes first."""
        if self.claim:
            return self.claim.tickets
        ready = [ticket for ticket in self.live if self.memo.held_until(ticket) <= now]
        return (ready[0], *self._adjacent(ready[0], ready[1:])) if ready else ()

    def steering(self) -> tuple[Ticket, ...]:
        """The waiting tickets that the running turn may take in."""
        if self.claim is None:
            return ()
        taken: list[Ticket] = []
        for ticket in self._adjacent(self.claim.tickets[-1], self.waiting):
            if ticket.has_files:
                break
            taken.append(ticket)
        return tuple(taken)

    def working_in(self, spot: Spot) -> str | None:
        """The Agent that someone in this thread is waiting for."""
        claimed = self.claim.tickets if self.claim else ()
        shown = (
            ticket.agent
            for ticket in self.live
            if ticket.spot == spot
            if ticket.is_awaited or (ticket.shows_status and ticket in claimed)
        )
        return next(shown, None)

    def phrase_in(self, spot: Spot) -> str | None:
        """What the running turn last said that it was doing there."""
        running = self.claim is not None and self.claim.tickets[-1].spot == spot
        return self.phrase if running else None

    def _adjacent(self, first: Ticket, rest: Iterable[Ticket]) -> list[Ticket]:
        """The tickets that continue `first`, up to the first message that does not."""
        merged: list[Ticket] = []
        others = (t for t in rest if t.entry != first.entry and t.cause is not Cause.RELAYED)
        for _, of_one_message in groupby(others, key=lambda ticket: ticket.entry):
            ticket = next((t for t in of_one_message if t.continues(first)), None)
            if ticket is None or len(merged) == _MOST_MERGED:
                break
            if self.follows_reset(ticket) != self.follows_reset(first):
                break
            merged.append(ticket)
        return merged


def is_agent_view(message: Message, workspace: Workspace) -> bool:
    direct = message.place.chat_type == "direct"
    return direct and (workspace.agent_view or message.shows_agent_view)


def conversation_of(message: Message, workspace: Workspace) -> str:
    """The id under which a message's turns are ordered and its context is kept."""
    channel = message.place.channel
    settings = workspace.settings(message.place, message.sender)
    if message.place.chat_type == "direct" and not is_agent_view(message, workspace):
        # Threads in a plain DM are only a way to display it.
        return "main" if settings.dm_scope == "main" else channel
    thread = _reply_thread(message, workspace)
    return thread_conversation(channel, thread) if thread else channel


def thread_conversation(channel: str, root: str) -> str:
    return f"{channel}/{root}"


def ticket_for(
    message: Message, agent: str, workspace: Workspace, rank: int = 0, handoff: bool = False
) -> Ticket:
    return Ticket(
        entry=message.id,
        at=message.at,
        agent=agent,
        sender=message.sender,
        place=message.place,
        root=message.root,
        thread=_reply_thread(message, workspace),
        cause=message.cause,
        rank=rank,
        handoff=handoff,
        has_files=bool(message.files),
    )


def _reply_thread(message: Message, workspace: Workspace) -> str | None:
    reply_to = workspace.settings(message.place, message.sender).reply_to
    always = message.thread_ts or is_agent_view(message, workspace)
    return message.root if always or reply_to in ("all", "first") else None

"""What ingress does before Slack is acknowledged."""

from collections.abc import Callable
from dataclasses import replace

from deskmate.aws.telemetry import count
from deskmate.core.addressing import Interest, interest
from deskmate.core.messages import (
    AppReplied,
    Cause,
    Edit,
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
from deskmate.store import facts, inbox, threads, workspace

_CACHE_SECONDS = 50


class Reception:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._cached: tuple[float, Workspace] | None = None
        self._foreign_groups: set[str] = set()

    def workspace(self) -> Workspace:
        """Good enough to tell chatter from a request. Nothing is authorised from it."""
        now = self._clock()
        if self._cached is None or now - self._cached[0] > _CACHE_SECONDS:
            self._cached = now, workspace.load()
        return self._cached[1]

    def accept(self, event: Event | Signal, is_retry: bool) -> bool:
        """Store what needs work, with no Slack call. Says whether `follow_up` should run."""
        match event:
            case PersonChanged(person, left):
                lists = (facts.members(left), facts.membership(person, left)) if left else ()
                for fact in lists or (facts.person(person),):
                    facts.withdraw(fact)
                return False
            case AppReplied(channel, root, ts):
                if threads.root_of(channel, root):
                    threads.point(channel, root, [ts])
                return False
            case ViewChanged():
                return not self.workspace().agent_view
            case EventsDropped():
                count("AppRateLimited")
                return False
            case TabOpened() | TokenRevoked():
                return True
        if former_id := self.workspace().former_ids.get(event.place.channel):
            # Rare, and its imports would delay every cold start's acknowledgement.
            from deskmate.turns import moves

            moves.adopt_thread(former_id, event.place.channel, event.root)
        wanted = self._wanted(event)
        # A retry means that the first attempt may have died just after it stored the event.
        return wanted is not None and (inbox.receive(wanted) or is_retry)

    def _wanted(self, event: Event) -> Event | None:
        if isinstance(event, Message) and event.cause is Cause.REACTED:
            root = threads.root_of(event.place.channel, event.ts)
            return replace(event, thread_ts=root) if root else None
        if isinstance(event, Message):
            self._learn_groups(event)
            level = interest(event, self.workspace())
        else:
            level = Interest.IF_THREAD_KNOWN if isinstance(event, Edit) else Interest.ALWAYS
        if level is Interest.IF_THREAD_KNOWN:
            return event if threads.root_of(event.place.channel, event.root) else None
        return event if level is Interest.ALWAYS else None

    def _learn_groups(self, message: Message) -> None:
        """A group that the cache does not know may be a brand-new handle, so look once."""

        def unknown() -> set[str]:
            known = self.workspace()
            named = set(message.mentions.groups) - self._foreign_groups
            return {group for group in named if not known.agent_of_group(group)}

        if unknown():
            self._cached = None
            # Deskmate never adopts a group, so one that is not a handle now never will be.
            self._foreign_groups |= unknown()

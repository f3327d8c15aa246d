"""Names for Slack's ids, from listings, so that no row of a page costs a call of its own.

They are only ever shown. What a person may do is asked of Slack separately.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any

from deskmate.core.agents import Agent
from deskmate.core.json_types import Json
from deskmate.slack.api import SlackApi, SlackError
from deskmate.slack.people import name_in
from deskmate.store import agents

_FRESH_SECONDS = 300
_MOST_PAGES = 5


class Listing(Enum):
    PEOPLE = auto()
    PUBLIC_CHANNELS = auto()
    OWN_CHANNELS = auto()


WHO_AND_WHERE = (Listing.PEOPLE, Listing.PUBLIC_CHANNELS)


@dataclass(frozen=True)
class Member:
    id: str
    name: str
    username: str
    active: bool


class Roster:
    """The workspace's people and public channels, shared by a process's requests."""

    def __init__(self, slack: SlackApi, clock: Callable[[], float]) -> None:
        self.slack = slack
        born = clock()
        self._period: Callable[[], float] = lambda: (clock() - born) // _FRESH_SECONDS
        self._people = lru_cache(maxsize=1)(lambda _period: _people(slack))
        self._channels = lru_cache(maxsize=1)(lambda _period: _channels(slack))

    def people(self) -> dict[str, Member]:
        return self._people(self._period())

    def channels(self) -> dict[str, str]:
        return self._channels(self._period())


class Names:
    """What one person calls things. If Slack does not answer, ids stand in."""

    def __init__(self, roster: Roster, viewer: str) -> None:
        own = {"user": viewer, "types": "public_channel,private_channel"}
        questions: dict[Listing, Callable[[], dict[str, Any]]] = {
            Listing.PEOPLE: roster.people,
            Listing.PUBLIC_CHANNELS: roster.channels,
            Listing.OWN_CHANNELS: partial(_channels, roster.slack, "users.conversations", **own),
        }
        self._answers: dict[Listing, Callable[[], dict[str, Any]]] = {
            listing: cache(partial(_or_nothing, ask)) for listing, ask in questions.items()
        }

    @contextmanager
    def fetching(self, listings: Iterable[Listing]) -> Iterator[None]:
        """Ask for these side by side, while the caller does something else."""
        with ThreadPoolExecutor(len(Listing)) as pool:
            self._answers |= {each: pool.submit(self._answers[each]).result for each in listings}
            yield

    @property
    def people(self) -> dict[str, Member]:
        return self._answers[Listing.PEOPLE]()

    @property
    def own_channels(self) -> dict[str, str]:
        """Those that the viewer is in. No other private channel is named to them."""
        return self._answers[Listing.OWN_CHANNELS]()

    @property
    def public_channels(self) -> dict[str, str]:
        return self._answers[Listing.PUBLIC_CHANNELS]()

    def person(self, person_id: str) -> str:
        return self.people[person_id].name if person_id in self.people else person_id

    def place(self, place_id: str) -> str:
        if place_id.startswith("D"):
            return "A direct message"
        if place_id.startswith(("U", "W")):
            return f"DMs with {self.person(place_id)}"
        name = self.public_channels.get(place_id) or self.own_channels.get(place_id)
        if name is None:
            return "A private conversation" if self.public_channels else place_id
        return f"#{name}"

    def person_id(self, typed: str) -> str:
        """From a username, or a name that only one person has. Anything else stays as typed."""
        wanted = typed.removeprefix("@").casefold()
        people = [each for each in self.people.values() if each.active]
        found = [each for each in people if each.username.casefold() == wanted]
        found = found or [each for each in people if each.name.casefold() == wanted]
        return found[0].id if len(found) == 1 else typed


def agents_by_id(ids: Iterable[str | None]) -> dict[str, Agent]:
    """In one read. For their names, handles and avatars, which every member may see."""
    wanted = [each for each in dict.fromkeys(ids) if each]
    return {agent.id: agent for agent in agents.load_each(wanted)}


def _people(slack: SlackApi) -> dict[str, Member]:
    return {
        raw["id"]: Member(
            raw["id"],
            name_in(raw.get("profile", {})) or name_in(raw) or raw["id"],
            raw.get("name", ""),
            active=not (raw.get("deleted") or raw.get("is_bot") or raw.get("is_restricted")),
        )
        for raw in _listed(slack, "users.list", "members")
    }


def _channels(slack: SlackApi, method: str = "conversations.list", **which: str) -> dict[str, str]:
    return {raw["id"]: raw["name"] for raw in _listed(slack, method, "channels", **which)}


def _listed(slack: SlackApi, method: str, key: str, **which: str) -> list[Json]:
    pages = islice(slack.pages(method, limit=999, **which), _MOST_PAGES)
    return [raw for page in pages for raw in page.get(key, [])]


def _or_nothing(ask: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    try:
        return ask()
    except SlackError:
        return {}

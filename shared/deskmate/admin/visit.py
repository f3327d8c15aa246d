"""A signed-in person's request, and the pages that serve it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from deskmate.admin.browser import Done, View
from deskmate.admin.names import Listing, Names, Roster
from deskmate.aws.secrets import Secret, SlackCredentials
from deskmate.core.access import Person
from deskmate.core.agents import Agent
from deskmate.core.time_words import zone
from deskmate.core.workspace import Workspace
from deskmate.manage.operations.manager import Manager, Role
from deskmate.manage.outside import Outside
from deskmate.slack.api import SlackApi
from deskmate.store.sessions import Session

ActionT = TypeVar("ActionT", bound=Callable[..., Done])


@dataclass(frozen=True)
class Backend:
    slack: SlackApi
    credentials: Secret[SlackCredentials]
    outside: Outside
    clock: Callable[[], float]
    public_url: str | None

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.slack, self.clock)


@dataclass(frozen=True)
class Visit:
    session: Session
    person: Person
    workspace: Workspace
    """As it was read for this request."""
    manager: Manager
    names: Names
    query: Mapping[str, str]

    @property
    def role(self) -> Role:
        return self.manager.role(self.workspace)

    def may_edit(self, agent: Agent) -> bool:
        return self.manager.may_edit(agent, self.workspace)

    def local_time(self, at: float) -> str:
        local = datetime.fromtimestamp(at, zone(self.person.time_zone))
        return f"{local.day} {local:%b %Y, %H:%M}"


@dataclass(frozen=True)
class Page:
    """`show` takes the visit and the path's parts. Each action also takes the form."""

    path: str
    show: Callable[..., View]
    listings: tuple[Listing, ...]
    """Those worth asking Slack for in advance. Any other is asked for when it is first used."""
    actions: dict[str, Callable[..., Done]] = field(default_factory=dict)

    def action(self, function: ActionT) -> ActionT:
        """Take the page's form whose `do` is this function's name."""
        self.actions[function.__name__] = function
        return function


def page(path: str, *listings: Listing) -> Callable[[Callable[..., View]], Page]:
    return lambda show: Page(path, show, listings)

"""What an entry makes of a stored Agent or of the caps, for the file and the operations alike."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import msgspec

from deskmate.core.agents import Agent
from deskmate.core.spend import Caps
from deskmate.core.workspace import Workspace
from deskmate.manage.schema import PROFILE_KEYS, AgentEntry, CapsEntry
from deskmate.manage.yaml_file import Where

# DynamoDB allows 400 KB. The rest is room for group ids, which are not known yet.
_MOST_WORKSPACE_BYTES = 350_000

TOO_BIG = (
    f"Handles and settings would pass {_MOST_WORKSPACE_BYTES // 1000} KB. Move what many channels "
    "or people share to `settings` or `chat_types`."
)


def with_profile(agent: Agent, entry: AgentEntry, default_creator: str | None) -> Agent:
    blank = Agent(agent.id, agent.handle, "", creator=default_creator)
    given = entry.model_dump(include=set(PROFILE_KEYS), exclude_unset=True)
    if entry.approvers is not None:
        given["approvers"] = tuple(dict.fromkeys(entry.approvers))
    return replace(agent, **{k: getattr(blank, k) if v is None else v for k, v in given.items()})


def newcomers(agent: Agent, entry: AgentEntry) -> Iterator[tuple[Where, str]]:
    """The people whom the entry adds. Those who were there may since have left, and can stay."""
    if entry.creator and entry.creator != agent.creator:
        yield ("creator",), entry.creator
    for index, person in enumerate(entry.approvers or ()):
        if person not in agent.approvers:
            yield ("approvers", index), person


def with_caps(caps: Caps, entry: CapsEntry) -> Caps:
    given = entry.model_dump(exclude_unset=True)
    if "people" in given:
        people = {} if entry.people is None else {**caps.people, **entry.people}
        given["people"] = {person: cap for person, cap in people.items() if cap is not None}
    return replace(caps, **given)


def fits(workspace: Workspace) -> bool:
    return len(msgspec.json.encode(workspace)) <= _MOST_WORKSPACE_BYTES


def differing(before: Any, after: Any) -> list[str]:
    """The names of a dataclass's fields that have changed."""
    names = (field.name for field in fields(after) if field.name != "revision")
    return [name for name in names if getattr(before, name) != getattr(after, name)]

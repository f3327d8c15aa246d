"""Writing Agents, so that the workspace's index of handles always follows."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from itertools import chain, count

from deskmate.core.agents import SYSTEM_AGENT, Agent
from deskmate.core.workspace import Handle, Workspace
from deskmate.store import agents, workspace

LONGEST_ID = 40


def new_id(handle: str, taken: Container[str]) -> str:
    candidates = chain([handle], (f"{handle}-{number}" for number in count(2)))
    return next(c for c in candidates if c not in taken and c != SYSTEM_AGENT.id)


def is_indexed(agent: Agent, within: Workspace) -> bool:
    return within.handles.get(agent.handle) == _listing(agent)


def change(agent_id: str, edit: Callable[[Agent | None], Agent]) -> Agent:
    """Apply a pure edit, again if someone else wrote first. The edit may raise to refuse."""
    saved = save(agent_id, edit)
    index([saved])
    return saved


def revise(agent_id: str, edit: Callable[[Agent], Agent]) -> Agent:
    """`change`, for an Agent that exists."""

    def existing(stored: Agent | None) -> Agent:
        assert stored is not None  # noqa: S101 (Agents are archived, never deleted)
        return edit(stored)

    return change(agent_id, existing)


def save(agent_id: str, edit: Callable[[Agent | None], Agent]) -> Agent:
    """`change`, for a caller that has many Agents and will `index` them together."""
    saved = None
    while saved is None:
        stored = agents.load(agent_id)
        edited = replace(edit(stored), revision=stored.revision if stored else 0)
        saved = stored if edited == stored else agents.save(edited)
    return saved


def index(saved: Sequence[Agent]) -> None:
    ids = {agent.id for agent in saved}
    handles = {agent.handle: _listing(agent) for agent in saved}

    def edit(stored: Workspace) -> Workspace:
        others = {name: h for name, h in stored.handles.items() if h.agent_id not in ids}
        return replace(stored, handles=others | handles)

    workspace.change(edit)


def _listing(agent: Agent) -> Handle:
    return Handle(agent.id, agent.group_id, agent.creator)

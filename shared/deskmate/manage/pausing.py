"""The CLI's pause and resume: of an Agent, or with no handle of the whole workspace."""

from deskmate.manage.operations.acting import CLI, Acting
from deskmate.manage.operations.agents import Agents
from deskmate.manage.operations.workspace import WorkspaceSettings
from deskmate.slack.api import SlackApi

# Slack is never asked, so the brake still works when its token is lost or cannot be read.
_ACTING = Acting(CLI, SlackApi(token=lambda: ""))
_AGENTS, _WORKSPACE = Agents(_ACTING), WorkspaceSettings(_ACTING)


def pause(handle: str | None = None) -> None:
    if handle is None:
        _WORKSPACE.pause()
    else:
        _AGENTS.pause(_AGENTS.id_of(handle))


def resume(handle: str | None = None) -> None:
    if handle is None:
        _WORKSPACE.resume()
    else:
        _AGENTS.resume(_AGENTS.id_of(handle))

"""The name, avatar and footer under which an Agent speaks."""

from deskmate.core.agents import Agent
from deskmate.core.reply.reply import Author, configure_url, public_base
from deskmate.core.workspace import Workspace
from deskmate.slack.blocks import inert
from deskmate.turns.services import Services


def author_of(services: Services, agent: Agent, workspace: Workspace) -> Author:
    origins = (services.switches.public_url, workspace.install.origin)
    # The system Agent is the app, so it keeps the app's own icon.
    base = None if agent.is_system else public_base(*origins)
    return Author(
        agent_id=agent.id,
        name=agent.name,
        icon_url=agent.avatar or (base and f"{base}/avatars/{agent.id}.png"),
        model=services.model_label or agent.model,
        configure_url=configure_url(agent.id, *origins),
    )


def name_of(agent: Agent | None) -> str:
    """For a notice."""
    return inert(agent.name) if agent else "That Agent"

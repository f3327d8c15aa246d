"""An assignment, as Block Kit."""

from collections.abc import Mapping, Sequence

from deskmate.core.agents import Agent
from deskmate.core.assignments import Assignment, Stage
from deskmate.core.buttons import Action
from deskmate.core.json_types import Json
from deskmate.core.reply.disarm import disarm_plain
from deskmate.core.text import shortened
from deskmate.core.time_words import local_time
from deskmate.slack import blocks

_MOST_OPTIONS = 100


def assignment(shown: Assignment, team: Sequence[Agent]) -> Json:
    """The arguments that post or update its card."""
    names = {agent.id: agent.name for agent in team}
    text = f"*{blocks.inert(shown.title)}*\n{standing(shown, names)}"
    stages = {stage.value: stage.capitalize() for stage in Stage}
    menus = [_menu(Action.SET_STAGE, "Set state", shown.root, stages, shown.stage)]
    if others := {agent_id: name for agent_id, name in names.items() if agent_id != shown.agent}:
        menus.append(_menu(Action.REASSIGN, "Reassign", shown.root, others, None))
    controls = {"type": "actions", "elements": menus}
    return {"text": text, "blocks": [blocks.mrkdwn_section(text), controls]}


def standing(shown: Assignment, names: Mapping[str, str]) -> str:
    parts = [f"Assigned to {names.get(shown.agent, shown.agent)}", shown.stage.capitalize()]
    if shown.start_at and shown.is_active:
        parts.append(f"Starts {local_time(shown.start_at, shown.time_zone)}")
    return blocks.inert(" · ".join(parts))


def _menu(
    action: Action, prompt: str, root: str, choices: Mapping[str, str], chosen: str | None
) -> Json:
    options = {
        value: {"text": _label(label), "value": f"{root} {value}"}
        for value, label in list(choices.items())[:_MOST_OPTIONS]
    }
    menu = {"type": "static_select", "action_id": action, "placeholder": _label(prompt)}
    initial = {"initial_option": options[chosen]} if chosen else {}
    return {**menu, "options": list(options.values()), **initial}


def _label(text: str) -> Json:
    return {"type": "plain_text", "text": shortened(disarm_plain(text), 75)}

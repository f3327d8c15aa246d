"""The Share button, which is how a person lets a private memory be used across the workspace."""

from contextlib import suppress
from functools import partial

from deskmate.core.json_types import Json
from deskmate.core.memory import EVERYWHERE, until_pressed
from deskmate.core.messages import Press
from deskmate.manage import memories
from deskmate.manage.errors import ManageError
from deskmate.slack.api import SlackError
from deskmate.slack.notices import Once, rewrite, whisper
from deskmate.turns.services import Services

_SHARED = "Shared. The Agent can now use that memory across this workspace."


def share_pressed(services: Services, press: Press) -> None:
    slack, once = services.slack, Once.about(press, services.clock())
    refusal = _share(services, press)
    answer = refusal or _SHARED
    whisper(slack, press.place, press.sender, press.thread, answer, in_thread=True, once=once)
    if refusal is None:
        # A button that stays does no harm: sharing twice is the same as sharing once.
        with suppress(SlackError):
            rewrite(slack, press, partial(_as_shared, press))


def _share(services: Services, press: Press) -> str | None:
    """Why not, if it was refused."""
    agent_id, _, rest = press.value.partition(" ")
    try:
        if services.directory().person(press.sender).barred:
            return "Only full members of this workspace can share a memory."
        memories.share(agent_id, rest.partition(" ")[0], press.sender)
    except SlackError:
        return "Slack could not confirm who you are, so nothing was shared. Ask for a new button."
    except ManageError as refusal:
        return str(refusal)
    return None


def _as_shared(press: Press, text: str, shown: list[Json]) -> tuple[str, list[Json]]:
    """Without the button, and with its note corrected. Those of the reply's other memories stay."""
    buttons = (each for block in shown if block["type"] == "actions" for each in block["elements"])
    pressed = next((b for b in buttons if b.get("value", "").endswith(press.value)), None)
    if pressed is None:
        return text, shown
    offer = until_pressed(pressed["text"]["text"])

    def corrected(note: str) -> str:
        return note.replace(f"{offer}:", f"{EVERYWHERE}:")

    for block in shown:
        if block["type"] == "actions":
            block["elements"] = [each for each in block["elements"] if each is not pressed]
        elif block["type"] == "context":
            block["elements"] = [e | {"text": corrected(e["text"])} for e in block["elements"]]
    return corrected(text), [block for block in shown if block.get("elements") != []]

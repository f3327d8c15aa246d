"""The Share button, which is how a person lets a private memory be used across the workspace."""

import html
from contextlib import suppress

from deskmate.core.json_types import Json
from deskmate.core.messages import Press
from deskmate.manage import memories
from deskmate.manage.errors import ManageError
from deskmate.slack import blocks, history
from deskmate.slack.api import SlackApi, SlackError
from deskmate.slack.notices import Once, whisper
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
            _show_as_shared(slack, press)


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


def _show_as_shared(slack: SlackApi, press: Press) -> None:
    """Take the button away and correct its note. Those of the reply's other memories stay."""
    raw = (press.ts and history.one(slack, press.place.channel, press.ts)) or {}
    shown: list[Json] = raw.get("blocks", [])
    buttons = (each for block in shown if block["type"] == "actions" for each in block["elements"])
    pressed = next((b for b in buttons if b.get("value", "").endswith(press.value)), None)
    if pressed is None:
        return
    offer = f"for here only, unless you press {pressed['text']['text']}:"

    def corrected(text: str) -> str:
        return text.replace(offer, "for the whole workspace:")

    for block in shown:
        if block["type"] == "actions":
            block["elements"] = [each for each in block["elements"] if each is not pressed]
        elif block["type"] == "context":
            block["elements"] = [e | {"text": corrected(e["text"])} for e in block["elements"]]
    slack.call(
        "chat.update",
        channel=press.place.channel,
        ts=press.ts,
        text=blocks.fallback(corrected(html.unescape(raw.get("text", "")))),
        blocks=[block for block in shown if block.get("elements") != []],
    )

"""Slack's payloads, as the events and signals that Deskmate acts on."""

import re
from dataclasses import replace

import msgspec

from deskmate.core.buttons import press_id
from deskmate.core.json_types import Json
from deskmate.core.messages import (
    AppJoined,
    AppReplied,
    Cause,
    ChannelMoved,
    Edit,
    Event,
    EventsDropped,
    Message,
    PersonChanged,
    Place,
    Press,
    Signal,
    TabOpened,
    TokenRevoked,
    ViewChanged,
    is_too_long,
)
from deskmate.core.settings import ChatType
from deskmate.core.workspace import Install
from deskmate.slack import text
from deskmate.slack.downloads import file_ref

_SPOKEN = (None, "file_share", "thread_broadcast")
_SLACK_ITSELF = ("USLACKBOT", "USLACK")
_CHAT_TYPES: dict[str | None, ChatType] = {
    "im": "direct",
    "app_home": "direct",
    "mpim": "group",
    "channel": "channel",
    "group": "channel",
}
_TS = re.compile(r"\d{1,11}(\.\d{1,6})?", re.ASCII)
_ID = re.compile(r"[\w-]{1,40}", re.ASCII)
_MOST_FILES = 40
_MOST_ENTITIES = 10
_OPENING_CHARACTERS = 200


class MalformedError(ValueError):
    """The payload is not shaped as Slack shapes it."""


def parse(body: Json, install: Install) -> Event | Signal | None:
    """None for anything that needs no work."""
    try:
        parsed = _payload(body, install)
        # A field of the wrong type could be stored but never read back, and would jam its thread.
        return parsed and msgspec.convert(msgspec.to_builtins(parsed), type(parsed))
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise MalformedError from error


def is_spoken(raw: Json) -> bool:
    """Whether a person wrote it, rather than an app or Slack."""
    by_person = "user" in raw and not raw.get("bot_id") and raw["user"] not in _SLACK_ITSELF
    return by_person and raw.get("subtype") in _SPOKEN


def message(raw: Json, place: Place) -> Message:
    ts = _ts(raw["ts"])
    thread_ts = _ts(raw.get("thread_ts") or ts)
    words = msgspec.convert(raw.get("text") or "", str)
    shared = text.forwarded(raw.get("attachments") or [])
    files = [*(raw.get("files") or []), *(file for a in shared for file in a.get("files", []))]
    parsed = Message(
        id=ts,
        at=ts,
        place=place,
        ts=ts,
        thread_ts=None if thread_ts == ts else thread_ts,
        sender=_id(raw["user"]),
        text=words,
        mentions=text.mentions(words, raw.get("blocks") or []),
        files=tuple(map(file_ref, files[:_MOST_FILES])),
        forwarded=tuple(map(text.attachment_words, shared)),
        viewing=_viewing(raw.get("app_context")) if place.chat_type == "direct" else None,
        managed_root=raw.get("thread_ts") == ts,
    )
    if is_too_long(words, *parsed.forwarded):
        return replace(parsed, text=words[:_OPENING_CHARACTERS], forwarded=(), too_long=True)
    return parsed


def _payload(body: Json, install: Install) -> Event | Signal | None:
    match body.get("type"):
        case "event_callback":
            return _event(body["event"], install)
        # Clearing a menu sends a null option, and asks for nothing.
        case "block_actions" if body["actions"][0].get("selected_option", {}) is not None:
            return _press(body)
        case "message_action":
            return _shortcut(body)
        case "app_rate_limited":
            return EventsDropped()
    return None


def _event(raw: Json, install: Install) -> Event | Signal | None:
    is_ours = raw.get("user") == install.bot_user_id
    match raw["type"]:
        case "message" if raw.get("subtype") in ("message_changed", "message_deleted"):
            return _edit(raw)
        # An edited message that names the app arrives as a new mention.
        case "message" | "app_mention" if is_spoken(raw) and not is_ours and "edited" not in raw:
            return message(raw, _place(raw))
        case "message" if raw.get("bot_id") not in (None, install.bot_id) and "thread_ts" in raw:
            return AppReplied(_id(raw["channel"]), _ts(raw["thread_ts"]), _ts(raw["ts"]))
        case "reaction_added" if raw["item"]["type"] == "message" and not is_ours:
            return _reaction(raw)
        case "agent_session_stopped":
            at, root = _ts(raw["event_ts"]), _ts(raw["thread_ts"])
            sender = _id(raw["user"])
            return Message(f"stop:{at}", at, _place(raw), at, root, sender, "", Cause.STOP_BUTTON)
        case "member_joined_channel" if is_ours:
            at = _ts(raw.get("event_ts", "0"))
            return AppJoined(at, _place(raw), id=at)
        case "channel_id_changed":
            old, new = _id(raw["old_channel_id"]), _id(raw["new_channel_id"])
            return ChannelMoved(_ts(raw.get("event_ts", "0")), Place(new, "channel"), old, id=old)
    return _signal(raw, install)


def _signal(raw: Json, install: Install) -> Signal | None:
    match raw["type"]:
        case "member_left_channel":
            return PersonChanged(_id(raw["user"]), left=_id(raw["channel"]))
        case "user_change":
            return PersonChanged(_id(raw["user"]["id"]))
        case "app_home_opened" if raw.get("tab") in ("home", "messages"):
            return TabOpened(_id(raw["user"]), raw.get("channel", ""), home=raw["tab"] == "home")
        case "app_context_changed":
            return ViewChanged()
        case "app_uninstalled":
            return TokenRevoked()
        # People's own tokens, from signing in to Admin, are reported here too.
        case "tokens_revoked" if install.bot_user_id in raw["tokens"].get("bot", ()):
            return TokenRevoked()
    return None


def _edit(raw: Json) -> Edit | None:
    before, after = raw.get("previous_message"), raw.get("message")
    # A deleted root that has replies is replaced by a tombstone.
    deleted = after is None or after.get("subtype") == "tombstone"
    current = before if deleted else after
    if current is None or not is_spoken(current):
        return None
    edited = message(current, _place(raw))
    # Slack also reports a link's preview and a new reply as changes.
    if not deleted and before and is_spoken(before):
        earlier = message(before, edited.place)
        if (earlier.text, _file_ids(earlier)) == (edited.text, _file_ids(edited)):
            return None
    at = _ts(raw.get("event_ts") or raw["ts"])
    return Edit(f"edit:{edited.ts}:{at}", at, edited, deleted)


def _file_ids(of: Message) -> list[str]:
    return [file.id for file in of.files if file.problem is None]


def _reaction(raw: Json) -> Message:
    """The event does not name the thread, so for now the message stands as its own root."""
    ts, sender, emoji = _ts(raw["item"]["ts"]), _id(raw["user"]), raw["reaction"][:100]
    entry, at = f"reaction:{ts}:{sender}:{emoji}", _ts(raw["event_ts"])
    return Message(entry, at, _place(raw["item"]), ts, ts, sender, emoji, Cause.REACTED)


def _press(body: Json) -> Press:
    action = body["actions"][0]
    sender, name = _id(body["user"]["id"]), action["action_id"].partition("#")[0]
    value = action.get("value") or action.get("selected_option", {}).get("value", "")
    at = _ts(action.get("action_ts", "0"))
    container = body.get("container", {})
    channel = container.get("channel_id") or body.get("channel", {}).get("id")
    if channel is None:
        # On the Home tab, every press counts.
        return Press(f"press:{at}", at, Place(sender, "direct"), "home", sender, name, value)
    entry = press_id(sender, name, value, at)
    root, _, value = value.partition(" ")
    root = root if _TS.fullmatch(root) else "button"
    thread = container.get("thread_ts") or body.get("message", {}).get("thread_ts")
    place, ts = _place({"channel": channel}), container.get("message_ts")
    return Press(
        entry, at, place, root, sender, name, value, ts and _ts(ts), thread and _ts(thread)
    )


def _shortcut(body: Json) -> Press:
    at, ts, thread = (
        _ts(body["action_ts"]),
        _ts(body["message"]["ts"]),
        body["message"].get("thread_ts"),
    )
    place, sender = _place({"channel": body["channel"]["id"]}), _id(body["user"]["id"])
    thread = _ts(thread) if thread not in (None, ts) else None
    return Press(f"press:{at}", at, place, "shortcut", sender, body["callback_id"], ts, ts, thread)


def _viewing(context: Json | None) -> tuple[str, ...] | None:
    if context is None:
        return None
    entities = context.get("entities", [])[:_MOST_ENTITIES]
    return tuple(f"{each.get('type')}: {each.get('value')}"[:300] for each in entities)


def _place(raw: Json) -> Place:
    channel = _id(raw["channel"])
    by_id: ChatType | None = "direct" if channel.startswith("D") else None
    return Place(channel, _CHAT_TYPES.get(raw.get("channel_type"), by_id))


def _ts(value: str) -> str:
    return _checked(_TS, value)


def _id(value: str) -> str:
    return _checked(_ID, value)


def _checked(pattern: re.Pattern[str], value: str) -> str:
    if not pattern.fullmatch(value):
        raise MalformedError
    return value

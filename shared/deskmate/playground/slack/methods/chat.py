"""Posting, updating and deleting messages."""

import re

from deskmate.playground.slack import events
from deskmate.playground.slack.blocks import check_message
from deskmate.playground.slack.message import Message
from deskmate.playground.slack.methods import access
from deskmate.playground.slack.records import Identity, Json
from deskmate.playground.slack.refusals import MisuseError, RefusedError
from deskmate.playground.slack.wire import file_permalink, message_json, permalink
from deskmate.playground.slack.world import World

_TEXT_CHARS = 40_000
_DOCUMENTED_UPDATE_CHARS = 4_000


def post_message(
    world: World,
    channel: str,
    text: str | None = None,
    blocks: list[Json] | None = None,
    markdown_text: str | None = None,
    thread_ts: str | None = None,
    reply_broadcast: bool = False,
    unfurl_links: bool = False,
    unfurl_media: bool = True,
    metadata: Json | None = None,
    client_msg_id: str | None = None,
    username: str | None = None,
    icon_url: str | None = None,
    icon_emoji: str | None = None,
) -> Json:
    if channel in world.people:
        channel = world.direct([world.people[channel]]).id
    place = access.writable(world, channel)
    root = access.landing(world, place, thread_ts, "thread_not_found")
    message = world.new_message(
        world.bot,
        place,
        thread_ts=root,
        broadcast=reply_broadcast and root is not None,
        identity=access.identity(world, username, icon_url, icon_emoji),
        metadata=kept_metadata(world, metadata),
        **content(world, text, blocks, markdown_text),
    )
    if client_msg_id and world.switches.client_msg_id_dedupes:
        message.client_msg_id = client_msg_id
        for earlier in world.messages[channel].values():
            if earlier.client_msg_id == client_msg_id:
                return posted(world, earlier)
    if unfurl_links and unfurl_media:
        files = world.files.values()
        message.files = [file for file in files if file_permalink(world, file) in message.text]
    events.publish(world, message)
    return posted(world, message)


def post_ephemeral(
    world: World,
    channel: str,
    user: str,
    text: str | None = None,
    blocks: list[Json] | None = None,
    markdown_text: str | None = None,
    thread_ts: str | None = None,
    username: str | None = None,
    icon_url: str | None = None,
    icon_emoji: str | None = None,
) -> Json:
    place = access.writable(world, channel)
    if user not in place.members:
        raise RefusedError("user_not_in_channel")
    message = world.new_message(
        world.bot,
        place,
        thread_ts=thread_ts,
        visible_to=user,
        identity=access.identity(world, username, icon_url, icon_emoji),
        **content(world, text, blocks, markdown_text),
    )
    root = world.messages[channel].get(thread_ts or "")
    # In a thread that has no replies yet, Slack says `ok` and shows nothing.
    if thread_ts is None or (root and root.replies):
        world.keep(message)
    return {"message_ts": message.ts}


def update(
    world: World,
    channel: str,
    ts: str,
    text: str | None = None,
    blocks: list[Json] | None = None,
    markdown_text: str | None = None,
    metadata: Json | None = None,
) -> Json:
    message = access.own_message(world, channel, ts, "cant_update_message")
    if message.streaming:
        raise RefusedError("streaming_state_conflict")
    if message.stream and not world.switches.update_after_stream:
        raise RefusedError("block_mismatch")
    if text and len(text) > world.switches.update_text_chars:
        error = MisuseError if len(text) > _DOCUMENTED_UPDATE_CHARS else RefusedError
        raise error("msg_too_long", f"{len(text)} characters in `text`")
    shown = content(world, text, blocks, markdown_text)
    with events.revising(world, message):
        vars(message).update(shown, edited_ts=world.new_ts())
        if metadata is not None:
            message.metadata = kept_metadata(world, metadata)
        if not world.switches.update_keeps_identity:
            message.identity = Identity()
    answer = posted(world, message)
    if not world.switches.update_echoes_identity:
        answer["message"].pop("username", None)
    return answer


def delete(world: World, channel: str, ts: str) -> Json:
    events.remove(world, access.own_message(world, channel, ts, "cant_delete_message"))
    return {"channel": channel, "ts": ts}


def get_permalink(world: World, channel: str, message_ts: str) -> Json:
    message = access.message(world, access.visible(world, channel), message_ts)
    return {"channel": channel, "permalink": permalink(world, message)}


def respond(
    world: World,
    press: str,
    text: str | None = None,
    blocks: list[Json] | None = None,
    replace_original: bool = True,
    delete_original: bool = False,
    response_type: str = "ephemeral",
    thread_ts: str | None = None,
) -> Json:
    """A post to the `response_url` of a press: the only way to change an ephemeral message."""
    if press not in world.presses:
        raise RefusedError("expired_url")
    person, message = world.presses[press]
    if delete_original and message.visible_to:
        message.deleted = True
    elif delete_original:
        delete(world, message.channel, message.ts)
    elif replace_original and message.visible_to:
        vars(message).update(content(world, text, blocks, None))
        world.note_shown(message)
    elif replace_original:
        update(world, message.channel, message.ts, text, blocks)
    elif response_type == "in_channel":
        post_message(world, message.channel, text, blocks, thread_ts=thread_ts)
    else:
        post_ephemeral(world, message.channel, person.id, text, blocks, thread_ts=thread_ts)
    return {}


def content(
    world: World, text: str | None, blocks: list[Json] | None, markdown_text: str | None
) -> Json:
    """The checked content, as fields of a `Message`."""
    if markdown_text and (text or blocks):
        raise MisuseError("markdown_text_conflict")
    if markdown_text:
        text, blocks = markdown_text, [{"type": "markdown", "text": markdown_text}]
    if not (text or blocks):
        raise MisuseError("no_text")
    check_message(blocks or [], world.switches.tables_count_toward_size)
    return {
        "text": (text or "")[:_TEXT_CHARS],
        "text_is_markdown": bool(markdown_text),
        "blocks": blocks or [],
    }


def kept_metadata(world: World, metadata: Json | None) -> Json | None:
    """Slack drops metadata that it cannot use, and still posts the message."""
    if not metadata or not world.switches.metadata_survives:
        return None
    named = re.fullmatch(r"\w+", str(metadata.get("event_type", "")))
    return metadata if named and isinstance(metadata.get("event_payload"), dict) else None


def posted(world: World, message: Message) -> Json:
    return {"channel": message.channel, "ts": message.ts, "message": message_json(world, message)}

"""Finding and joining the channels that Agents are published in."""

from deskmate.core.access import Channel
from deskmate.core.json_types import Json
from deskmate.slack.api import SlackApi, SlackError


def find(slack: SlackApi, channel_id: str) -> Channel | None:
    """None for a wrong id, and also for a private channel that the app is not in."""
    try:
        return _channel(slack.read("conversations.info", channel=channel_id)["channel"])
    except SlackError as error:
        if error.code != "channel_not_found":
            raise
        return None


def by_name(slack: SlackApi) -> dict[str, Channel]:
    """Public channels, and the private ones that the app is in."""
    pages = slack.pages("conversations.list", types="public_channel,private_channel", limit=999)
    return {raw["name"]: _channel(raw) for page in pages for raw in page.get("channels", [])}


def join(slack: SlackApi, channel_id: str) -> None:
    slack.read("conversations.join", channel=channel_id)  # joining twice is harmless


def _channel(raw: Json) -> Channel:
    return Channel(
        id=raw["id"],
        name=raw.get("name", ""),
        private=bool(raw.get("is_private")),
        joined=bool(raw.get("is_member")),
        archived=bool(raw.get("is_archived")),
        shared=bool(raw.get("is_ext_shared") or raw.get("is_pending_ext_shared")),
        chat_type="direct" if raw.get("is_im") else "group" if raw.get("is_mpim") else "channel",
    )

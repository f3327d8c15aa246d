"""The Slack app that a deployment needs."""

from deskmate.core.agents import SYSTEM_AGENT
from deskmate.core.buttons import Action
from deskmate.core.json_types import Json

EVENTS_PATH = "/slack/events"
SIGN_IN_PATH = "/admin/signin/callback"

USER_SCOPES = ("openid", "profile")

BOT_SCOPES = (
    "app_mentions:read",
    "assistant:write",
    "channels:history",
    "channels:join",
    "channels:read",
    "chat:write",
    "chat:write.customize",
    "commands",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "im:history",
    "im:read",
    "im:write",
    "mpim:history",
    "mpim:read",
    "reactions:read",
    "reactions:write",
    "usergroups:read",
    "usergroups:write",
    "users:read",
)

_BOT_EVENTS = (
    "agent_session_stopped",
    "app_context_changed",
    "app_home_opened",
    "app_mention",
    "app_uninstalled",
    "channel_id_changed",
    "member_joined_channel",
    "member_left_channel",
    "message.channels",
    "message.groups",
    "message.im",
    "message.mpim",
    "reaction_added",
    "tokens_revoked",
    "user_change",
)


def manifest(origin: str, public_url: str | None = None) -> Json:
    """The manifest of an app whose requests go to the stack served at `origin`."""
    request_url = origin.rstrip("/") + EVENTS_PATH
    origins = dict.fromkeys(each.rstrip("/") for each in (origin, public_url) if each)
    return {
        "display_information": {
            "name": SYSTEM_AGENT.name,
            "description": "A team of named AI Agents.",
        },
        "features": {
            "bot_user": {"display_name": SYSTEM_AGENT.name, "always_online": True},
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "shortcuts": [
                {
                    "name": "Why this reply?",
                    "type": "message",
                    "callback_id": Action.WHY,
                    "description": "Explains why a message did or did not wake an Agent",
                }
            ],
            "agent_view": {"agent_description": "Your team's Agents, each with its own handle."},
        },
        "oauth_config": {
            "redirect_urls": [each + SIGN_IN_PATH for each in origins],
            "scopes": {"bot": list(BOT_SCOPES), "user": list(USER_SCOPES)},
        },
        "settings": {
            "event_subscriptions": {"request_url": request_url, "bot_events": list(_BOT_EVENTS)},
            "interactivity": {"is_enabled": True, "request_url": request_url},
            "org_deploy_enabled": False,
            "socket_mode_enabled": False,
            "token_rotation_enabled": False,
        },
    }

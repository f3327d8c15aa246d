"""Settings, and how the most specific scope wins."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

ChatType = Literal["direct", "group", "channel"]

Overrides = Mapping[str, Any]
"""Some of the fields of `Settings`, by name."""

BOUNDS = {
    "agent_turn_cap": (1, 100),
    "history_limit": (0, 200),
    "dm_history_limit": (0, 200),
    "thread_seed_limit": (0, 200),
    "max_files": (1, 20),
}


@dataclass(frozen=True)
class Settings:
    """What holds in one place. docs/settings.md describes each field."""

    wake: Literal["owner", "participants"] = "owner"
    agent_turn_cap: int = 8
    handles_join_threads: bool = False
    require_mention: bool = True
    default_agent: str | None = None
    thread_participation: bool = True
    reply_to_bot: bool = True
    require_mention_in_bot_threads: bool | None = None
    reply_to: Literal["all", "first", "batched", "off"] = "all"
    history_limit: int = 50
    dm_history_limit: int = 50
    thread_seed_limit: int = 50
    history_scope: Literal["thread", "channel"] = "thread"
    inherit_parent: bool = False
    dm_scope: Literal["per_person", "main"] = "per_person"
    memory_sharing: Literal["audience", "everywhere"] = "audience"
    read_app_posts: bool = False
    reactions_wake: bool = True
    stream_transport: Literal["update", "native"] = "update"
    max_files: int = 4

    def is_room(self, chat_type: ChatType | None) -> bool:
        """Whether every Agent in a thread there hears it, and not its owner alone."""
        return self.wake == "participants" and chat_type != "direct"


@dataclass(frozen=True)
class Scopes:
    """Everything that has been set, by where it applies."""

    workspace: Overrides = field(default_factory=dict)
    chat_types: Mapping[ChatType, Overrides] = field(default_factory=dict)
    places: Mapping[str, Overrides] = field(default_factory=dict)
    """By channel id, or by a person's id for their DMs."""

    def resolve(self, chat_type: ChatType, channel: str, person: str) -> Settings:
        return Settings(
            **{
                **self.workspace,
                **self.chat_types.get(chat_type, {}),
                **self.places.get(channel, {}),
                **(self.places.get(person, {}) if chat_type == "direct" else {}),
            }
        )


@dataclass(frozen=True)
class Switches:
    """The deployment's `SLACK_TAG_*` variables."""

    welcome_on_join: bool = True
    unassigned_hint: bool = True
    progressive_streaming: bool = True
    semantic_activity_status: bool = True
    public_url: str | None = None

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> "Switches":
        def on(name: str) -> bool:
            value = environ.get(f"SLACK_TAG_{name}", "")
            return value.strip().lower() not in ("false", "0", "off", "no")

        return cls(
            welcome_on_join=on("WELCOME_ON_JOIN"),
            unassigned_hint=on("UNASSIGNED_HINT"),
            progressive_streaming=on("PROGRESSIVE_STREAMING"),
            semantic_activity_status=on("SEMANTIC_ACTIVITY_STATUS"),
            public_url=environ.get("SLACK_TAG_PUBLIC_URL", "").strip() or None,
        )

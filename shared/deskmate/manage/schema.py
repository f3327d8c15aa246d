"""The shape of the configuration file. An omitted key is absent from `model_fields_set`."""

from dataclasses import fields
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from pydantic import BeforeValidator, ConfigDict, Field, create_model
from pydantic.fields import FieldInfo

from deskmate.core.agents import AgentState, Effort
from deskmate.core.library import MOST_PER_SHELF
from deskmate.core.settings import BOUNDS, ChatType, Settings
from deskmate.manage.connection_schema import AccessEntry, ConnectionEntry
from deskmate.manage.forms import (
    AgentHandle,
    Avatar,
    ChannelRef,
    Dollars,
    Handle,
    MemberId,
    Model,
    Name,
    PlaceKey,
    Section,
)
from deskmate.manage.schedule_schema import ScheduleEntry
from deskmate.manage.schedules import MOST_PER_AGENT

# Together these keep an Agent inside one DynamoDB item (400 KB), whatever its characters.
MOST_INSTRUCTION_CHARACTERS = 40_000
MOST_GRANTS = 1000
MOST_AGENTS = 1000


def _false_is_off(written: object) -> object:
    # Tools that rewrite YAML turn an unquoted `off` into `false`.
    return "off" if written in ("false", "False") else written


def _setting(name: str, kind: Any, default: object) -> tuple[Any, FieldInfo]:
    if name == "default_agent":
        kind = Handle
    elif name in BOUNDS:
        kind = Annotated[kind, Field(ge=BOUNDS[name][0], le=BOUNDS[name][1])]
    elif get_origin(kind) is Literal and "off" in get_args(kind):
        kind = Annotated[kind, BeforeValidator(_false_is_off)]
    return kind | None, FieldInfo(default=default)


_KINDS = get_type_hints(Settings)
_SETTINGS: dict[str, Any] = {
    f.name: _setting(f.name, _KINDS[f.name], f.default) for f in fields(Settings)
}
SettingsEntry: Any = create_model("Settings", __base__=Section, **_SETTINGS)

_Channels = Annotated[list[ChannelRef], Field(max_length=MOST_GRANTS)]


class CapsEntry(Section):
    """Monthly spend caps, in US dollars. Null removes one."""

    workspace: Dollars | None = None
    per_person: Dollars | None = None
    people: dict[MemberId, Dollars | None] | None = None
    """By member id, in place of `per_person`."""


class SkillEntry(Section):
    """A SKILL.md, by `path` or as `text`."""

    path: Annotated[str, Field(max_length=1000)] | None = None
    """Relative to this file."""
    text: str | None = None


class DocumentEntry(SkillEntry):
    """A text or PDF file by `path`, or a `name` and its `text`."""

    name: str | None = None
    """Without it, the file's name."""


def _or_a_path(shape: type[SkillEntry]) -> BeforeValidator:
    def expand(written: object) -> object:
        return {"path": written} if isinstance(written, str) else written

    return BeforeValidator(expand, json_schema_input_type=str | shape)


_Skill = Annotated[SkillEntry, _or_a_path(SkillEntry)]
_Document = Annotated[DocumentEntry, _or_a_path(DocumentEntry)]


class AgentEntry(Section):
    """One Agent. An omitted key stays as stored, and null resets it."""

    handle: AgentHandle
    """What people mention, without the @. It says which Agent this entry is about."""
    name: Name = ""
    """The name on its replies. A new Agent needs one."""
    description: Annotated[str, Field(max_length=500)] | None = None
    """What it is for, in a sentence."""
    instructions: Annotated[str, Field(max_length=MOST_INSTRUCTION_CHARACTERS)] | None = None
    """What the model is told. A new Agent needs them."""
    avatar: Avatar | None = None
    """The URL of an image. Without one, an avatar is generated."""
    model: Model | None = None
    """A Claude model id."""
    effort: Effort | None = None
    """How hard the model thinks. Without it, the model's own default."""
    creator: MemberId | None = None
    """A member id. Without it, the first owner."""
    channels: _Channels | None = None
    """Every channel it may work in, by id or "#name". Any other grant is revoked."""
    tools_with_outsiders: _Channels | None = None
    """Its channels where connections and repositories work even if outsiders can read."""
    connections: list[ConnectionEntry] | None = None
    """Every connection it has. Any other is removed, with its credential."""
    repositories: AccessEntry | None = None
    """The GitHub repositories that it may read, and those where it may propose changes."""
    web_search: bool | None = None
    """Whether it may search the web."""
    approvers: Annotated[list[MemberId], Field(max_length=20)] | None = None
    """The member ids of those who decide on its writes. With none, whoever asked does."""
    monthly_cap: Dollars | None = None
    """In US dollars."""
    state: AgentState | None = None
    skills: Annotated[list[_Skill], Field(max_length=MOST_PER_SHELF)] | None = None
    """Every skill it has. Any other is removed."""
    documents: Annotated[list[_Document], Field(max_length=MOST_PER_SHELF)] | None = None
    """Every document it has. Any other is removed."""
    schedules: Annotated[list[ScheduleEntry], Field(max_length=MOST_PER_AGENT)] | None = None
    """Any other that a file made is deleted. Those that people set are left alone."""


_PLANNED_APART = (
    "handle",
    "channels",
    "tools_with_outsiders",
    "connections",
    "repositories",
    "state",
    "skills",
    "documents",
    "schedules",
)

PROFILE_KEYS = tuple(key for key in AgentEntry.model_fields if key not in _PLANNED_APART)
"""The keys of an entry that go into `Agent` as they are written."""


class ConfigFile(Section):
    """Deskmate's Agents and settings, for `deskmate apply`."""

    model_config = ConfigDict(title="Deskmate configuration")

    settings: SettingsEntry | None = None
    """Settings for the whole workspace."""
    chat_types: dict[ChatType, SettingsEntry | None] = Field({})
    """Settings for every DM, group DM or channel."""
    channels: dict[PlaceKey, SettingsEntry | None] = Field({})
    """Settings for one channel, by id or "#name"."""
    people: dict[PlaceKey, SettingsEntry | None] = Field({})
    """Settings for one person's DMs, by member id."""
    owners: list[MemberId] | None = None
    """The member ids of all the owners."""
    admins: list[MemberId] | None = None
    """The member ids of all the admins."""
    caps: CapsEntry | None = None
    agents: Annotated[list[AgentEntry], Field(max_length=MOST_AGENTS)] = Field([])
    """Agents to create or change. No other Agent is touched."""


def json_schema() -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | ConfigFile.model_json_schema()

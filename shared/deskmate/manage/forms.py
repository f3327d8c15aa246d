"""How values are written: handles, channels, people, names, amounts and sections of keys."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from deskmate.core.agents import SYSTEM_AGENT

_HANDLE = re.compile(r"[a-z0-9]([a-z0-9._-]{0,30}[a-z0-9])?")
_RESERVED_HANDLES = (SYSTEM_AGENT.handle, "channel", "everyone", "here")
_CHANNEL_FORMS = r"(?:channel:)?([CDG]ID)|<#([CDG]ID)(?:\|[^>]*)?>"
_PERSON_FORMS = r"(?:user:)?([UW]ID)|<@([UW]ID)(?:\|[^>]*)?>"
_PLACE = re.compile(f"{_CHANNEL_FORMS}|{_PERSON_FORMS}".replace("ID", "[A-Z0-9_]{1,30}"))
_CHANNEL_NAME = re.compile(r"#[^\s#,]{1,80}")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def matching(pattern: str, cause: str) -> AfterValidator:
    def check(written: str) -> str:
        if not re.fullmatch(pattern, written):
            raise ValueError(cause)
        return written

    return AfterValidator(check)


def plain_handle(written: str) -> str:
    return written.strip().removeprefix("@").lower()


def place_of(written: str) -> str | None:
    """A channel's id, a person's id or a "#name", from any of the ways to write one."""
    if match := _PLACE.fullmatch(written):
        return next(filter(None, match.groups()))
    return written.lower() if _CHANNEL_NAME.fullmatch(written) else None


def is_person(place: str) -> bool:
    return place.startswith(("U", "W"))


def person_of(written: str) -> str | None:
    """A person's id, from any of the ways to write one."""
    place = place_of(written)
    return place if place and is_person(place) else None


def _handle(written: str) -> str:
    if not _HANDLE.fullmatch(handle := plain_handle(written)):
        raise ValueError(
            "A handle is 1 to 32 letters (a-z), digits, dots, dashes and underscores, and starts "
            "and ends with a letter or digit."
        )
    return handle


def _unreserved(handle: str) -> str:
    if handle in _RESERVED_HANDLES:
        raise ValueError(f'"{handle}" is reserved. Try "{handle}-agent".')
    return handle


def _channel(written: str) -> str:
    if (place := place_of(written)) is None or is_person(place):
        raise ValueError('Expected a channel id such as C0123ABCD, or a quoted "#name".')
    return place


def _person(written: str) -> str:
    if (person := person_of(written)) is None:
        raise ValueError("Expected a member id such as U0123ABCD (Slack: profile, Copy member ID).")
    return person


def _place_key(written: str) -> str:
    if place_of(written) is None:
        raise ValueError('Expected a channel id (C0123ABCD), a "#name" or a member id (U0123ABCD).')
    return written  # as written, so that later problems can be located by it


def _name(written: str) -> str:
    if len(written.strip().splitlines()) != 1:
        raise ValueError("A name is one line of text.")
    return written.strip()


Handle = Annotated[str, AfterValidator(_handle)]
AgentHandle = Annotated[Handle, AfterValidator(_unreserved)]
ChannelRef = Annotated[str, AfterValidator(_channel)]
MemberId = Annotated[str, AfterValidator(_person)]
PlaceKey = Annotated[str, AfterValidator(_place_key)]
Name = Annotated[str, Field(max_length=60), AfterValidator(_name)]
Avatar = Annotated[
    str,
    Field(max_length=2000),
    matching(r"https?://[^\s/]\S*", "Expected the URL of an image, starting with https://."),
]
Model = Annotated[
    str,
    Field(max_length=200),
    matching(r"[\w.:/@-]+", f"Expected a model id such as {SYSTEM_AGENT.model}."),
]
Dollars = Annotated[float, Field(ge=0, le=10_000_000, allow_inf_nan=False)]

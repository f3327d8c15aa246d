"""Asking Slack about people: who they are, and where they are members."""

from collections.abc import Iterator
from itertools import chain

from deskmate.core.access import Person, Why
from deskmate.core.json_types import Json
from deskmate.slack.api import SlackApi


def person(slack: SlackApi, person_id: str, team_id: str) -> Person:
    raw = slack.read("users.info", user=person_id)["user"]
    return Person(
        name=name_in(raw.get("profile", {})) or name_in(raw) or "Someone",
        time_zone=raw.get("tz") or "UTC",
        barred=_barred(raw, team_id),
        is_app=bool(raw.get("is_bot") or raw.get("is_app_user")),
    )


def name_in(profile: Json) -> str | None:
    return profile.get("real_name") or profile.get("display_name") or profile.get("name")


def members(slack: SlackApi, channel: str) -> Iterator[str]:
    return chain.from_iterable(member_pages(slack, channel))


def member_pages(slack: SlackApi, channel: str) -> Iterator[list[str]]:
    """Each is fetched as it is asked for, so a search can stop early."""
    pages = slack.pages("conversations.members", channel=channel, limit=1000)
    return (page["members"] for page in pages)


def _barred(raw: Json, team_id: str) -> Why | None:
    teams = (raw.get("team_id"), *raw.get("enterprise_user", {}).get("teams", ()))
    if raw.get("is_stranger") or team_id not in teams:
        return Why.OUTSIDER
    flags = ("is_restricted", "is_ultra_restricted", "deleted", "is_bot", "is_app_user")
    return Why.GUEST if any(map(raw.get, flags)) else None

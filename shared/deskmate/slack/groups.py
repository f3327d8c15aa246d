"""The zero-member user groups that make handles mentionable."""

from dataclasses import dataclass
from itertools import islice

from deskmate.core.json_types import Json
from deskmate.slack.api import SlackApi, SlackError

_DESCRIPTION = "A Deskmate Agent. Mention it to ask for something."
_MOST_PEOPLE_PAGES = 20


@dataclass(frozen=True)
class Group:
    id: str
    handle: str
    ours: bool
    disabled: bool


def by_handle(slack: SlackApi, bot_user_id: str) -> dict[str, Group]:
    """Every group, disabled ones included, since they keep their handles."""
    listed = slack.read("usergroups.list", include_disabled=True)["usergroups"]
    return {group.handle: group for group in (_group(raw, bot_user_id) for raw in listed)}


def usernames(slack: SlackApi) -> set[str]:
    """People's usernames, which a handle may not repeat. Partial in a very large workspace."""
    pages = islice(slack.pages("users.list", limit=999), _MOST_PEOPLE_PAGES)
    return {person.get("name", "").lower() for page in pages for person in page.get("members", [])}


def create(slack: SlackApi, handle: str, name: str) -> str:
    answer = _call_named(
        slack, "usergroups.create", name, handle, handle=handle, description=_DESCRIPTION
    )
    return str(answer["usergroup"]["id"])


def rename(slack: SlackApi, group_id: str, handle: str, name: str) -> None:
    _call_named(slack, "usergroups.update", name, handle, usergroup=group_id)


def enable(slack: SlackApi, group_id: str) -> None:
    slack.read("usergroups.enable", usergroup=group_id)


def _call_named(slack: SlackApi, method: str, name: str, handle: str, /, **arguments: str) -> Json:
    """Group names are unique and Agents' names are not, so a taken one gains the handle."""
    try:
        return slack.call(method, name=name, **arguments)
    except SlackError as error:
        if error.code != "name_already_exists":
            raise
    return slack.call(method, name=f"{name} ({handle} Agent)", **arguments)


def _group(raw: Json, bot_user_id: str) -> Group:
    # Anyone can copy a description, so it counts only where no creator is reported.
    creator = raw.get("created_by")
    ours = creator == bot_user_id if creator else raw.get("description") == _DESCRIPTION
    return Group(raw["id"], raw.get("handle", "").lower(), ours, bool(raw.get("date_delete")))

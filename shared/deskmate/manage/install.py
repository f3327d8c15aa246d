"""Tying a deployment to its Slack workspace and its first owner."""

from dataclasses import replace

from deskmate.core.agents import SYSTEM_AGENT
from deskmate.core.workspace import Install, Workspace
from deskmate.manage.directory import Directory
from deskmate.manage.errors import ManageError, NotFound, did_you_mean
from deskmate.manage.forms import person_of
from deskmate.manage.operations.acting import CLI, Acting, Role
from deskmate.manage.operations.workspace import WorkspaceSettings
from deskmate.slack import notices, people
from deskmate.slack.api import SlackApi, SlackError, Trouble
from deskmate.store import workspace

REINSTALL = "Update the app from `deskmate manifest`, and reinstall it in the workspace."
NEW_TOKEN = "Set SLACK_BOT_TOKEN to the app's current bot token, and run `deskmate setup`."  # noqa: S105 (advice)


def advice(error: SlackError) -> tuple[str, str]:
    """What failed, and what whoever runs the command can do about it."""
    if error.code == "missing_scope":
        fix = f"The app lacks a scope. {REINSTALL}"
    elif error.trouble is Trouble.DISCONNECTED:
        fix = NEW_TOKEN
    elif error.passing:
        fix = "Slack is busy or out of reach. It is safe to try again."
    else:
        fix = "It is safe to try again."
    return f"The Slack call {error.method} failed ({error.code}).", fix


def connect_slack(slack: SlackApi, origin: str | None) -> Workspace:
    """Store who the app is in Slack. Everything else is kept, as is the origin if none is given."""
    install = replace(identify(slack), origin=origin)
    workspace.create(install)

    def reconnect(stored: Workspace) -> Workspace:
        require_same_team(stored.install, install)
        return replace(stored, install=replace(install, origin=origin or stored.install.origin))

    return workspace.change(reconnect)


def identify(slack: SlackApi) -> Install:
    who = slack.read("auth.test")
    if who.get("is_enterprise_install") or not who.get("team_id"):
        raise ManageError(
            "An organisation-wide Enterprise install is unsupported. Install the app in one "
            "workspace of the organisation, and use that workspace's bot token."
        )
    if not who.get("bot_id"):
        raise ManageError("That is not a bot token. Use the Bot User OAuth Token (xoxb-…).")
    return Install(who["team_id"], who["user_id"], who["bot_id"])


def require_same_team(stored: Install, given: Install) -> None:
    if stored.team_id != given.team_id:
        raise ManageError(
            f"This deployment serves the Slack workspace {stored.team_id}, and the "
            f"token belongs to {given.team_id}. Deploy another stack for that workspace."
        )


def find_member(slack: SlackApi, written: str) -> str:
    """The id of a full member, from that id, a username, a display name or a full name."""
    person = person_of(written.strip())
    # A name in capitals has the form of an id, but for the digits.
    if person is None or person.isalpha():
        person = _named(slack, written)
    if problem := Directory(slack, workspace.load().install).why_not_member(person):
        raise ManageError(problem)
    return person


def add_owner(slack: SlackApi, person: str) -> Workspace:
    return WorkspaceSettings(Acting(CLI, slack)).set_role(person, Role.OWNER)


def greet_owner(slack: SlackApi, person: str) -> None:
    origin = workspace.load().install.origin
    greeting = (
        f"{SYSTEM_AGENT.name} is set up, and you are an owner. Reply here to try it, or tell me "
        "what Agent you would like to create.\n"
        f"You can also manage Agents, roles and spending in <{origin}/admin|Admin>."
    )
    notices.post(slack, notices.dm_with(slack, person), None, greeting)


def _named(slack: SlackApi, written: str) -> str:
    wanted = written.strip().removeprefix("@").casefold()
    known: dict[str, dict[str, str]] = {}
    for page in slack.pages("users.list", limit=999):
        for user in page.get("members", []):
            profile = user.get("profile", {})
            names = (user.get("name"), profile.get("display_name"), profile.get("real_name"))
            if not (user.get("deleted") or user.get("is_bot")):
                for name in filter(None, names):
                    known.setdefault(name.casefold(), {})[user["id"]] = (
                        people.name_in(profile) or ""
                    )
    if wanted not in known:
        raise NotFound(f'Slack knows nobody called "{written}".{did_you_mean(wanted, known)}')
    if len(known[wanted]) > 1:
        listed = ", ".join(f"{person} ({name})" for person, name in known[wanted].items())
        raise ManageError(f'Several people are called "{written}". Give an id: {listed}.')
    return next(iter(known[wanted]))

"""What Deskmate itself says, in Slack's mrkdwn. Names must be made inert before they come here."""

from collections.abc import Sequence

from deskmate.core.access import Why
from deskmate.core.agents import SYSTEM_AGENT, Agent
from deskmate.core.conversations import CAP_WINDOW_SECONDS, UNATTENDED_TURNS
from deskmate.core.messages import MOST_BYTES, MOST_CHARACTERS
from deskmate.core.routing import MOST_BACKLOG
from deskmate.core.spend import Allowance
from deskmate.core.threads import MOST_CHANGES

_APP = f"@{SYSTEM_AGENT.name}"
_MOST_LISTED = 24

_WORDS = (
    f"`stop` cancels work in progress, `{_APP} mute` quiets a thread, `{_APP} reset` starts a "
    f"conversation afresh and `{_APP} help` lists the Agents available to you."
)

WELCOME = (
    f"{SYSTEM_AGENT.name} is ready in this Channel. Mention an Agent's handle to ask it something, "
    f"then follow up in its thread with no mention. {SYSTEM_AGENT.name} never joins unmentioned "
    f"channel conversations.\n{_WORDS}"
)
MUTED = "Muted. Nothing here starts a reply until an Agent is mentioned again."
RESET = "Reset. This conversation starts afresh, and earlier messages will not be read again."
CAP_REACHED = (
    "This conversation hit its agent-turn cap, so Agents have paused waking each other. Nothing "
    f"is lost: they go on within {CAP_WINDOW_SECONDS // 60} minutes, and after {UNATTENDED_TURNS} "
    "turns in a row they wait for a person to write."
)
LOST_ACCESS = "you or its Agent can no longer work where it posts"
"""A reason for `schedule_paused`."""

_NOT_DELIVERED = "*Wake not delivered*\n"
_REFUSALS = {
    Why.NO_GRANT: "That Agent is not available here.",
    Why.TWO_AGENTS: "Mention one Agent at a time.",
    Why.UNVERIFIED: "That Agent address could not be verified right now. Try again.",
    Why.UNOWNED_THREAD: "No Agent has joined this thread, so {agent} did not answer.",
    Why.GUEST: "Agents answer only full members of this workspace, not guests.",
    Why.OUTSIDER: "Agents answer only members of the workspace that runs them.",
    Why.NOT_IN_CHANNEL: "Agents answer only members of this channel.",
    Why.AGENT_PAUSED: _NOT_DELIVERED + "{agent} is paused.",
    Why.AGENT_ARCHIVED: _NOT_DELIVERED + "{agent} is archived.",
    Why.WORKSPACE_PAUSED: _NOT_DELIVERED + "Agents are paused for this workspace.",
    Why.DISCONNECTED: _NOT_DELIVERED + "The app was uninstalled or its token was revoked. An owner "
    "must run `deskmate setup` again.",
    Why.NOTHING_RUNNING: "Nothing is running here.",
    Why.NOTHING_TO_MUTE: "There is nothing to mute: say it in a thread that an Agent owns.",
    Why.NOTHING_TO_RESET: "There is nothing to reset: say it in the thread to start afresh.",
    Why.OVERTAKEN_BY_STOP: _NOT_DELIVERED + "The conversation was stopped. Send it again.",
    Why.NOT_YOURS: "Only the person who asked can do that.",
    Why.MESSAGE_GONE: "That message has been deleted. Send it again.",
    Why.TOO_LONG: f"That message is longer than {MOST_CHARACTERS:,} characters or "
    f"{MOST_BYTES // 1000} KB. Send it in parts.",
    Why.THREAD_FULL: _NOT_DELIVERED + f"This thread has had {MOST_CHANGES:,} mentions and "
    "requests. Start a new one.",
    Why.FAULT: _NOT_DELIVERED + "That message could not be processed. Send it again.",
    Why.TOO_FAST: _NOT_DELIVERED + f"{MOST_BACKLOG} of your messages are still waiting for an "
    "answer. Send this one again once they have had it.",
    Why.WORKSPACE_CAP: _NOT_DELIVERED + "This workspace has reached its monthly spend cap.",
    Why.AGENT_CAP: _NOT_DELIVERED + "{agent} has reached its monthly spend cap.",
    Why.PERSON_CAP: _NOT_DELIVERED + "You have reached your monthly spend cap.",
    Why.NOT_STARTED: _NOT_DELIVERED + "This assignment has not started yet. Its Agent will read "
    "your comment when it does.",
    Why.AWAITING_DECISION: _NOT_DELIVERED + "This assignment is waiting on a decision.",
    Why.NOT_A_DECIDER: "You are not one of the people who can decide this. It stays open for them.",
    Why.ALREADY_DECIDED: "That has already been decided.",
    Why.REQUEST_EXPIRED: "That request has expired, and nothing was run. Ask again.",
    Why.REQUEST_VOID: "That request no longer stands, and nothing was run. Ask again.",
}

LISTS_HANDLES = (Why.NO_GRANT, Why.TWO_AGENTS)
SILENCED_BY_SWITCH = (Why.TWO_AGENTS, Why.UNOWNED_THREAD)


def refusal(why: Why, agent_name: str) -> str:
    return _REFUSALS[why].format(agent=agent_name)


def available(agents: Sequence[Agent]) -> str:
    if not agents:
        return "No Agent is available to you here yet."
    more = f" and {len(agents) - _MOST_LISTED} more" if len(agents) > _MOST_LISTED else ""
    return f"Available here: {', '.join(map(address_of, agents[:_MOST_LISTED]))}{more}"


def help_text(agents: Sequence[Agent]) -> str:
    return f"{available(agents)}\n{_WORDS}"


def address_of(agent: Agent) -> str:
    """A handle's group has no members, so naming it notifies nobody."""
    if agent.group_id:
        return f"<!subteam^{agent.group_id}|@{agent.handle}>"
    return f"`{_APP} ask {agent.handle}`"


def schedule_paused(prompt: str, reason: str) -> str:
    return f"Your schedule “{prompt}” is paused, because {reason}. Ask its Agent to resume it."


def cap_near(payer: str, allowance: Allowance) -> str:
    return (
        f"{payer} has used ${allowance.spent:,.2f} of a ${allowance.cap:,.2f} monthly spend cap. "
        "At the cap, no more turns start until the month ends or the cap is raised."
    )


def stopped(by: str, dropped: int) -> str:
    count = dropped or "No"
    waiting = "1 waiting message was" if dropped == 1 else f"{count} waiting messages were"
    return f"Stopped by {by}. {waiting} dropped."

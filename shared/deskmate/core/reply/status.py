"""Every phrase that the status line can show.

1. The vocabulary is closed: a tool registers an Activity, and the model writes none of it.
2. No phrase holds a name that a customer wrote. Only a managed connector's catalog label shows.
3. Slack refuses more than 50 characters, so longer copy becomes 49 and an ellipsis.
"""

from dataclasses import dataclass

from deskmate.core.text import shortened

_LONGEST = 50


@dataclass(frozen=True)
class Activity:
    during: str
    after: str | None = None
    """What shows while the model reads the result."""


THINKING = Activity("Thinking…")
DRAFTING = Activity("Drafting the response…")
REASSESSING = Activity("Reassessing the request…")
WORKING = Activity("Working on the request…")
CONNECTION = Activity("Checking a connected service…")
SKILL = Activity("Using a skill…", "Reviewing skill results…")
MEMORY_READ = Activity("Checking memory…")
MEMORY_WRITE = Activity("Updating memory…")
REPOSITORY_READ = Activity("Inspecting the repository…")
REPOSITORY_EDIT = Activity("Editing files…")


def fit(phrase: str) -> str:
    return shortened(phrase, _LONGEST)


def connector_read(label: str, things: str) -> Activity:
    """Reading through a managed connector, such as ("Gmail", "messages")."""
    return Activity(fit(f"Checking {label}…"), fit(f"Reviewing {label} {things}…"))


def connector_send(label: str) -> Activity:
    return Activity(fit(f"Sending with {label}…"))

"""A turn that ended by asking a person: to approve a write, or to answer a question."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from deskmate.core.agents import Agent
from deskmate.core.conversations import Conversation, Ticket
from deskmate.core.json_types import Json
from deskmate.core.messages import order
from deskmate.core.threads import Thread

APPROVE, DENY = "Approve", "Deny"


@dataclass(frozen=True)
class FrozenCall:
    tool: str
    arguments: Json
    reach: str | None
    """The configuration that it was asked under. If that changes, the request is void."""
    personal: bool = False
    """Whether the requester decides on it, even if the Agent names approvers."""

    def deciders(self, agent: Agent, requester: str) -> tuple[str, ...]:
        return agent.approvers if agent.approvers and not self.personal else (requester,)

    def still_reaches(self, agent: Agent) -> bool:
        """A management tool's reach is the Agent itself. Any other's is one of its accounts."""
        accounts = (each.fingerprint for each in agent.accounts.values())
        return self.reach in (None, agent.id, *accounts)


@dataclass(frozen=True)
class Ask:
    text: str
    """Markdown that shows the exact call, or the question."""
    choices: tuple[str, ...]
    deciders: tuple[str, ...]
    call: FrozenCall | None = None

    def id_in(self, turn_id: str) -> str:
        """A second attempt at a turn may ask something else. A button names just what it shows."""
        asked = json.dumps([self.text, self.choices, self.call and self.call.arguments])
        return f"{turn_id}-{hashlib.sha256(asked.encode()).hexdigest()[:16]}"


@dataclass(frozen=True)
class Posted:
    """The message that holds a request's buttons."""

    root: str
    ts: str


@dataclass(frozen=True)
class Pending:
    id: str
    conversation: str
    ticket: Ticket
    asked_at: float
    ask: Ask

    @property
    def turn_id(self) -> str:
        """What its threads know it by."""
        return self.id.partition("-")[0]

    def is_void(self, threads: Iterable[Thread], conversation: Conversation) -> bool:
        """Whether a stop, a reset, a handoff or a typed answer has come since."""
        breaks = filter(None, (conversation.stopped_at, conversation.reset_at))
        is_broken = any(order(at) > order(self.ticket.at) for at in breaks)
        return is_broken or any(self.turn_id not in (w.ref for w in t.waiting) for t in threads)


@dataclass(frozen=True)
class Verdict:
    choice: str
    by: str
    name: str
    press: str
    """The press that gave it, which may be handled twice."""


def approval_text(tool: str, arguments: Json, summary: str | None, deciders: str) -> str:
    shown = summary or f"{tool} {json.dumps(arguments, indent=2, ensure_ascii=False)}"
    # What is approved must be what is seen, so nothing in it may be invisible or end the block.
    shown = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in shown)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", shown))])
    return f"**Approval needed** from {deciders}, within 24 hours:\n\n{fence}\n{shown}\n{fence}"

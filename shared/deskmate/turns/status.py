"""Making Slack's status line match a conversation's queue.

Several functions set and clear it, in no fixed order. So each reads the conversation again after
its own call and corrects what it did, and whoever calls last leaves it right. No failure here ever
reaches a reply.
"""

from collections.abc import Callable, Iterable

from deskmate.aws.telemetry import logger
from deskmate.core.access import Clearance
from deskmate.core.conversations import Conversation, Spot
from deskmate.core.json_types import Json
from deskmate.core.reply.reply import Author
from deskmate.core.reply.status import THINKING
from deskmate.slack.api import SlackError
from deskmate.slack.notices import identity
from deskmate.store import agents, conversations, workspace
from deskmate.store.table import Found
from deskmate.turns.authors import author_of
from deskmate.turns.services import Services

_MOST_CORRECTIONS = 4


def correct(
    services: Services,
    conversation: Conversation,
    spots: Iterable[Spot],
    known: Clearance | None = None,
    until: Callable[[], object] = lambda: None,
) -> bool:
    """Show or clear the status in each spot. False if Slack should be asked again later.

    `until` waits for a write that the next read of the conversation must include.
    """
    lines = [_Line(services, spot, known) for spot in spots]
    for _ in range(_MOST_CORRECTIONS):
        stale = [line for line in lines if line.differs_from(conversation)]
        if not stale:
            break
        for line in stale:
            line.match(conversation)
        until()
        conversation = conversations.load(conversation.id)
    return all(line.landed for line in lines)


def end_processing(services: Services, spot: Spot) -> None:
    """Slack leaves its own processing state to us, even after its Stop button is pressed."""
    _Line(services, spot, None).set_session("active", None)


class _Line:
    def __init__(self, services: Services, spot: Spot, known: Clearance | None) -> None:
        self.landed = True
        self._services = services
        self._spot = spot
        self._known = known
        self._native = not services.switches.semantic_activity_status
        self._shown: str | None = None

    def differs_from(self, conversation: Conversation) -> bool:
        return self._shown != self._wanted(conversation)

    def match(self, conversation: Conversation) -> None:
        self.landed = True
        self._shown = phrase = self._wanted(conversation)
        self._native = self._native or self._spot in conversation.native
        author = self._author(conversation) if phrase else None
        if self._native:
            self.set_session("processing" if phrase else "active", author)
        elif not self._set_text(phrase, author) and phrase:
            conversations.use_native_status(conversation.id, self._spot)
            self._native = True
            self.set_session("processing", author)

    def set_session(self, state: str, author: Author | None) -> None:
        self._call("agents.sessions.setStatus", {"status": state, **identity(author)})

    def _set_text(self, phrase: str, author: Author | None) -> bool:
        arguments = {"status": phrase, "loading_messages": [phrase] if phrase else None}
        return self._call("assistant.threads.setStatus", arguments | identity(author))

    def _call(self, method: str, arguments: Json) -> bool:
        """False if Slack refused for good."""
        where = {"channel_id": self._spot.channel, "thread_ts": self._spot.root}
        try:
            self._services.slack.call(method, **where, **arguments)
        except SlackError as error:
            logger.warning("status_not_set", extra={"method": method, "code": error.code})
            self.landed = not error.passing
            return error.passing
        return True

    def _wanted(self, conversation: Conversation) -> str:
        if conversation.working_in(self._spot) is None:
            return ""
        return conversation.phrase_in(self._spot) or THINKING.during

    def _author(self, conversation: Conversation) -> Author | None:
        agent_id = conversation.working_in(self._spot) or ""
        if self._known and agent_id in self._known.agents:
            return author_of(self._services, self._known.agents[agent_id], self._known.workspace)
        found = Found([workspace.KEY, agents.key(agent_id)])
        agent = agents.among(found, agent_id)
        return author_of(self._services, agent, workspace.among(found)) if agent else None

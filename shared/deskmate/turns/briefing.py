"""Everything that the model is given at the start of a turn, gathered side by side."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from deskmate.core import prompt
from deskmate.core.agents import AgentState
from deskmate.core.context import Chain
from deskmate.core.file_blocks import text_block
from deskmate.core.files import FileRef, Problem, Read, Reading, Unread
from deskmate.core.history import Excerpt, Post, Start, recent_documents, recent_pictures
from deskmate.core.json_types import Json
from deskmate.core.messages import Cause, Message
from deskmate.store import agents
from deskmate.store.contexts import Contexts
from deskmate.turns import context_files, reading, resuming
from deskmate.turns.attachments import Attachments
from deskmate.turns.turn import Turn

_MOST_TEAMMATES = 50


@dataclass(frozen=True)
class Briefing:
    earlier: list[Json]
    """The context that the turn resumes."""
    opening: list[Json]
    """The messages that the turn adds before the model's first step."""
    files: dict[str, Reading]
    """By id. The two lists above hold only references to them."""
    unread: tuple[Unread, ...]
    chain: Chain
    """The context as it stands before this turn's own messages."""
    replies_read: tuple[str, ...]


@dataclass(frozen=True)
class _Past:
    start: Start
    stored: list[Json]
    excerpts: dict[str, Excerpt]

    @property
    def posts(self) -> list[Post]:
        return [post for excerpt in self.excerpts.values() for post in excerpt.posts]

    def files(self, most_documents: int) -> list[FileRef]:
        in_thread = recent_documents(self.excerpts.get("thread", Excerpt()), most_documents)
        return [*in_thread, *recent_pictures([*self.excerpts.values()])]


class Briefer:
    """Kept for the life of the process, for its caches."""

    def __init__(self, contexts: Contexts, attachments: Attachments) -> None:
        self._contexts = contexts
        self._attachments = attachments

    def brief(self, turn: Turn) -> Briefing:
        last, most_files = turn.messages[-1], turn.settings.max_files
        attached = list({f.id: f for each in turn.messages for f in each.files}.values())
        with ThreadPoolExecutor() as pool:
            new_files = pool.submit(self._attachments.read, attached, most_files)
            subject = pool.submit(reading.subject_of, turn, last)
            start = resuming.start_of(turn)
            team = pool.submit(_team_note, turn, start)
            past = self._past(turn, start)
            recalled = past.files(most_files)
            kept = [*context_files.referenced(past.stored)[:most_files], *recalled]
            old_files = pool.submit(self._attachments.read, kept, len(kept))
            scribe = reading.scribe(turn, [*past.posts, *filter(None, [subject.result()])])

        readings = new_files.result()
        history = [part for of, read in past.excerpts.items() for part in scribe.history(read, of)]
        requests = [scribe.request(message, subject.result()) for message in turn.messages]
        content = [
            *([text_block("\n".join(history))] if history else []),
            *map(context_files.reference, recalled),
            text_block("\n".join([*team.result(), *_notes(turn, readings), *requests])),
            *(context_files.reference(each.file) for each in readings if _is_kept(each)),
        ]
        # What is inherited from the channel becomes part of this conversation's first turn.
        earlier, inherited = (past.stored, []) if past.start.chain else ([], past.stored)
        exposed = scribe.outsiders or bool(inherited)
        return Briefing(
            earlier=earlier,
            opening=[*inherited, {"role": "user", "content": content}],
            files={each.file.id: each for each in (*old_files.result(), *readings)},
            unread=tuple(each for each in readings if isinstance(each, Unread)),
            chain=resuming.opened(turn, past.start, [*past.excerpts.values()], exposed=exposed),
            replies_read=tuple(p.ts for p in past.posts if _is_reply(p, last) and not p.ours),
        )

    def _past(self, turn: Turn, start: Start) -> _Past:
        with ThreadPoolExecutor(1) as pool:
            loading = pool.submit(resuming.stored, self._contexts, turn, start)
            excerpts = reading.history_for(turn, start)
        if (stored := loading.result()) is not None:
            return _Past(start, stored, excerpts)
        start = replace(start, chain=None, replay=True)
        return _Past(start, [], reading.history_for(turn, start))


def _is_kept(file: Reading) -> bool:
    """A document that Slack has yet to convert is tried again in each follow-up."""
    return isinstance(file, Read) or file.problem is Problem.NOT_CONVERTED


def _notes(turn: Turn, readings: Sequence[Reading]) -> list[str]:
    last = turn.messages[-1]
    notes = [
        prompt.note_about(each.next_action, "Not read, as the person will be told:")
        for each in readings
        if isinstance(each, Unread)
    ]
    wordless = not any(prompt.has_words(each.text) for each in turn.messages)
    conditions = (
        (prompt.HANDED_OVER, turn.is_handoff),
        (prompt.INSPECT, wordless and bool(last.files)),
        (prompt.READ_ONLY, turn.read_only),
        (prompt.MAY_DECLINE, turn.may_decline),
    )
    notes += (prompt.note(note) for note, holds in conditions if holds)
    if turn.in_agent_view and last.cause is Cause.SAID:
        notes.append(prompt.viewing(last.viewing or ()))
    return notes


def _team_note(turn: Turn, start: Start) -> list[str]:
    """Who else works here, for the Agents that can use it. Said once per context."""
    place, is_useful = turn.ticket.place, turn.wakes_others or turn.agent.is_system
    if not is_useful or place.chat_type != "channel" or start.chain:
        return []
    others = [
        agent
        for agent in agents.load_all()
        if agent.works_in(place.channel) and agent.state is AgentState.ACTIVE
        if agent.id != turn.agent.id
    ]
    return [prompt.teammates(others[:_MOST_TEAMMATES], wakes=turn.wakes_others)]


def _is_reply(post: Post, message: Message) -> bool:
    return post.thread_ts == message.root and post.ts != message.root

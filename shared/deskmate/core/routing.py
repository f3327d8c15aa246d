"""The router: who answers a message, decided from stored facts alone."""

from dataclasses import dataclass, replace

from deskmate.core.access import Clearance, Why
from deskmate.core.addressing import Address, Word, address
from deskmate.core.agents import SYSTEM_AGENT
from deskmate.core.conversations import Ticket, conversation_of, ticket_for
from deskmate.core.messages import Cause, Message
from deskmate.core.settings import Settings
from deskmate.core.threads import Change, Move, Thread
from deskmate.core.workspace import Workspace

MOST_BACKLOG = 60


@dataclass(frozen=True)
class Facts:
    clearance: Clearance
    thread: Thread
    live_groups: frozenset[str] = frozenset()
    """The handles' user groups that Slack confirmed."""
    busy: frozenset[str] = frozenset()
    """The Agents with a turn running or waiting in the conversation, or a request open."""
    backlog: int = 0
    """How many of the sender's messages are still waiting for an answer."""
    conversation: str | None = None
    """The one that a word acts on, which for a stop may not be the message's own."""

    was_busy: bool = False
    """Whether a reply has landed since the message was sent, so a stop came too late for it."""


@dataclass(frozen=True)
class Ignore:
    why: Why


@dataclass(frozen=True)
class Refuse:
    why: Why
    agent: str | None = None


@dataclass(frozen=True)
class Wake:
    conversation: str
    tickets: tuple[Ticket, ...]
    changes: tuple[Change, ...] = ()
    refused: tuple[Refuse, ...] = ()
    """In a room, the Agents that were named and cannot answer."""


@dataclass(frozen=True)
class Command:
    conversation: str
    word: Word


Decision = Wake | Command | Refuse | Ignore


def route(message: Message, facts: Facts) -> Decision:
    workspace = facts.clearance.workspace
    settings = workspace.settings(message.place, message.sender)
    named = address(message, workspace)
    if named.word and (command := _command(named.word, named, message, facts)):
        return command
    wanted = addressees(message, workspace, facts.thread)
    if isinstance(wanted, Ignore):
        return wanted
    if barred := facts.clearance.person.barred:
        return _turn_away(barred, named, message)
    if why := _unwelcome(named, message, facts, settings):
        return Ignore(why) if message.cause is Cause.REACTED else Refuse(why)

    # Owners are checked too: a grant can be revoked mid-thread.
    refused = [Refuse(why, agent) for agent in wanted if (why := facts.clearance.hindrance(agent))]
    woken = [agent for agent in wanted if not facts.clearance.hindrance(agent)]
    if not woken:
        return Ignore(refused[0].why) if message.cause is Cause.REACTED else refused[0]
    if not facts.live_groups.issuperset(named.groups):
        return Refuse(Why.UNVERIFIED)
    if named.agents and not _may_enter(named, message, facts.thread, settings):
        return Refuse(Why.UNOWNED_THREAD, woken[0])
    return Wake(
        conversation_of(message, workspace),
        tuple(_tickets(woken, message, facts, settings)),
        _changes(woken, named, message, facts.thread, settings),
        tuple(refusal for refusal in refused if refusal.agent in named.agents),
    )


def addressees(message: Message, workspace: Workspace, thread: Thread) -> tuple[str, ...] | Ignore:
    """The Agents that a message is meant for, before anyone's access is checked."""
    settings = workspace.settings(message.place, message.sender)
    named = address(message, workspace)
    is_room = settings.is_room(message.place.chat_type)
    all_listen = is_room and not (thread.assignment or thread.muted)
    others = thread.participants if all_listen else ()
    if named.agents:
        alone = message.agent or named.agents == (SYSTEM_AGENT.id,)
        return named.agents if alone else tuple(dict.fromkeys(named.agents + others))
    if question := _answered(named, message, thread):
        return (question.agent,)
    if thread.owner is None:
        return _default(message, settings)
    if why := _follow_up_gate(named, message, thread, settings):
        return Ignore(why)
    return others if others and message.cause is Cause.SAID else (thread.owner,)


def _shares_floor(message: Message, thread: Thread, settings: Settings) -> bool:
    """Whether several Agents can be called on, with no handoff."""
    return settings.is_room(message.place.chat_type) or thread.assignment is not None


def _answered(named: Address, message: Message, thread: Thread) -> Change | None:
    """The open question that this message answers."""
    question = thread.question_for(message.sender)
    if question is None or message.cause is not Cause.SAID or named.aside:
        return None
    return question if question.agent in named.agents or not named.agents else None


def _unwelcome(named: Address, message: Message, facts: Facts, settings: Settings) -> Why | None:
    """Why the message is turned away, whichever Agent it is for."""
    thread = facts.thread
    if len(named.agents) > 1 and not _shares_floor(message, thread, settings):
        # Agents hold different accounts, so a guess could use the wrong one.
        return Why.TWO_AGENTS
    if message.too_long:
        return Why.TOO_LONG
    if thread.full:
        return Why.THREAD_FULL
    if facts.backlog >= MOST_BACKLOG:
        return Why.TOO_FAST
    if thread.assignment is None or named.agents == (SYSTEM_AGENT.id,):
        return None
    if thread.assignment.start_at is not None:
        return Why.NOT_STARTED
    is_blocked = thread.waiting and not _answered(named, message, thread)
    return Why.AWAITING_DECISION if is_blocked else None


def _default(message: Message, settings: Settings) -> tuple[str, ...] | Ignore:
    if message.cause is not Cause.SAID:
        return Ignore(Why.UNADDRESSED)
    if message.place.chat_type == "direct":
        return (settings.default_agent or SYSTEM_AGENT.id,)
    if settings.default_agent and not settings.require_mention and not message.thread_ts:
        return (settings.default_agent,)
    return Ignore(Why.UNADDRESSED)


def _follow_up_gate(
    named: Address, message: Message, thread: Thread, settings: Settings
) -> Why | None:
    """Why a message that names no Agent does not reach its thread's owner."""
    if thread.muted:
        return Why.MUTED
    if message.cause is Cause.REACTED:
        return None if settings.reactions_wake else Why.REACTIONS_OFF
    if message.place.chat_type == "direct":
        return None
    if named.aside:
        return Why.ASIDE
    if thread.assignment:
        return None
    if thread.started_by_agent and settings.require_mention_in_bot_threads is not None:
        implied = not settings.require_mention_in_bot_threads
    else:
        replies_to_agent = thread.started_by_agent and settings.reply_to_bot
        implied = replies_to_agent or settings.thread_participation
    return None if implied else Why.NEEDS_MENTION


def _turn_away(why: Why, named: Address, message: Message) -> Refuse | Ignore:
    """Someone who may use no Agent hears why only when they were asking for one."""
    said = message.cause is Cause.SAID
    asked = bool(named.agents) or message.place.chat_type == "direct" or why is Why.UNVERIFIED
    return Refuse(why) if said and asked else Ignore(why)


def _may_enter(named: Address, message: Message, thread: Thread, settings: Settings) -> bool:
    unowned = message.thread_ts is not None and thread.owner is None
    direct = message.place.chat_type == "direct"
    return not unowned or direct or named.joins or settings.handles_join_threads


def _tickets(woken: list[str], message: Message, facts: Facts, settings: Settings) -> list[Ticket]:
    thread, workspace = facts.thread, facts.clearance.workspace
    hands_over = thread.owner is not None and not _shares_floor(message, thread, settings)
    return [
        replace(
            ticket_for(message, agent, workspace, rank, hands_over and agent != thread.owner),
            assigned=thread.assignment is not None,
        )
        for rank, agent in enumerate(woken)
    ]


def _changes(
    woken: list[str], named: Address, message: Message, thread: Thread, settings: Settings
) -> tuple[Change, ...]:
    entering = [agent for agent in woken if agent in named.agents or thread.owner is None]
    takes = thread.owner is None or not _shares_floor(message, thread, settings)
    changes = [
        Change(message.at, Move.TAKE if takes and not rank else Move.CALL, agent)
        for rank, agent in enumerate(entering)
    ]
    if question := _answered(named, message, thread):
        changes.append(Change(message.at, Move.SETTLE, ref=question.ref))
    return tuple(changes)


def _command(word: Word, named: Address, message: Message, facts: Facts) -> Decision | None:
    """The effect of a word that code handles. None when it is only an ordinary follow-up."""
    if word is Word.STOP and not facts.busy:
        is_meant = named.agents or facts.was_busy or message.cause is Cause.STOP_BUTTON
        if not is_meant:
            return None
    if barred := facts.clearance.person.barred:
        return _turn_away(barred, named, message)
    if word is Word.STOP and not facts.busy:
        return Refuse(Why.NOTHING_RUNNING)
    if word is Word.MUTE and facts.thread.owner is None:
        return Refuse(Why.NOTHING_TO_MUTE)
    conversation = facts.conversation or conversation_of(message, facts.clearance.workspace)
    is_new = not message.thread_ts and conversation.endswith(f"/{message.ts}")
    agents = affected(word, facts.thread, facts.busy)
    # One Agent that has lost its grant must not make a whole room unstoppable.
    refused = [Refuse(why, agent) for agent in agents if (why := facts.clearance.refusal(agent))]
    if word is Word.RESET and is_new and message.place.chat_type != "direct":
        refused = [Refuse(Why.NOTHING_TO_RESET)]
    return refused[0] if refused and len(refused) >= len(agents) else Command(conversation, word)


def affected(word: Word, thread: Thread, busy: frozenset[str]) -> tuple[str, ...]:
    """The Agents that someone must be allowed to use before this word is obeyed."""
    if word is Word.STOP:
        return tuple(sorted(busy))
    return (thread.owner,) if thread.owner and word is not Word.HELP else ()

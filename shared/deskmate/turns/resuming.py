"""Where a turn picks its Agent's context up, and where it leaves it."""

from collections.abc import Sequence
from dataclasses import replace

from deskmate.core import context
from deskmate.core.context import Chain
from deskmate.core.conversations import Conversation
from deskmate.core.history import Excerpt, Start
from deskmate.core.json_types import Json
from deskmate.core.messages import order
from deskmate.store import conversations
from deskmate.store.contexts import Contexts
from deskmate.turns.turn import Turn


def start_of(turn: Turn) -> Start:
    conversation = turn.lease.conversation
    chain = _chain_in(conversation, turn)
    resumes = chain is not None and _can_resume(chain, conversation, turn)
    return Start(
        chain=chain if resumes else None,
        replay=chain is not None and not resumes,
        handoff=turn.is_handoff,
        reset_at=conversation.reset_at,
        own_thread=turn.in_agent_view,
    )


def stored(contexts: Contexts, turn: Turn, start: Start) -> list[Json] | None:
    """The context to resume or inherit. None if the one to resume turns out unusable."""
    own, channel = turn.lease.conversation.id, turn.ticket.place.channel
    if start.chain:
        return _load(contexts, own, turn, start.chain)
    is_new_thread = own.startswith(f"{channel}/") and start == Start()
    if not (turn.settings.inherit_parent and is_new_thread):
        return []
    parent = conversations.load(channel)
    chain = _chain_in(parent, turn)
    if chain is None or not _can_resume(chain, parent, turn):
        return []
    return _load(contexts, channel, turn, chain) or []


def opened(turn: Turn, start: Start, excerpts: Sequence[Excerpt], *, exposed: bool) -> Chain:
    """The chain once the turn has read its history."""
    started, reset_at = turn.claim.started, _reset_in_force(turn.lease.conversation, turn)
    chain = start.chain or Chain(started, started, 0, 0, turn.agent.model, None, reset_at=reset_at)
    failed = any(excerpt.failed for excerpt in excerpts)
    through = filter(None, (chain.read_through, None if failed else turn.ticket.at))
    return replace(
        chain,
        exposed=chain.exposed or exposed or any(each.forwarded for each in turn.messages),
        read_through=max(through, key=order, default=None),
        seen=(*chain.seen, *(post.ts for excerpt in excerpts for post in excerpt.posts)),
    )


def extended(chain: Chain, turn: Turn, transcript: list[Json], *, exposed: bool) -> Chain:
    """The chain once the whole turn is added to it."""
    return replace(
        chain,
        latest=turn.claim.started,
        turns=chain.turns + 1,
        exposed=exposed,
        characters=chain.characters + context.size(transcript),
        seen=context.unread((*chain.seen, *turn.spoken), chain.read_through),
    )


def _chain_in(conversation: Conversation, turn: Turn) -> Chain | None:
    """The Agent's context there, unless a reset has ended it."""
    chain = conversation.memo.chains.get(turn.agent.id)
    return chain if chain and chain.reset_at == _reset_in_force(conversation, turn) else None


def _reset_in_force(conversation: Conversation, turn: Turn) -> str | None:
    if conversation.follows_reset(turn.ticket):
        return conversation.reset_at
    chain = conversation.memo.chains.get(turn.agent.id)
    return chain.reset_at if chain else None


def _can_resume(chain: Chain, conversation: Conversation, turn: Turn) -> bool:
    return chain.can_resume(turn.agent.model, conversation.edited_at, turn.claim.started)


def _load(contexts: Contexts, conversation: str, turn: Turn, chain: Chain) -> list[Json] | None:
    messages = contexts.load(conversation, turn.agent.id, chain)
    return None if messages is None else context.within_bound(messages, chain.characters)

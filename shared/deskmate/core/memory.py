"""What an Agent remembers, and where it may use it.

1. A memory is always used where it was learned.
2. Where outsiders can read, no other is.
3. Elsewhere it is used if its author shared it, if its channel is public now, or if both places
   have `memory_sharing: everywhere`.
4. A channel that cannot be verified is private as a source, and has outsiders as a destination.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from deskmate.core import prompt, relevance
from deskmate.core.access import Channel
from deskmate.core.messages import Place

LONGEST = 500
MOST_PER_AGENT = 2_000
MOST_PER_DM = 200
"""Nobody else can see or forget these, so one person must not be able to fill the Agent."""
BUDGET = 12_000
"""The characters of memory that the model is given at once."""
EVERYWHERE = "for the whole workspace"
"""How far a shared memory reaches, as the note under a reply puts it."""

_LABEL = len("[0123456789ab] 2027-01-31: \n")
_JOINERS = "\u200c\u200d"


@dataclass(frozen=True)
class Memory:
    id: str
    text: str
    place: Place
    author: str
    at: float
    shared: bool = False

    @property
    def from_dm(self) -> bool:
        return self.place.chat_type in ("direct", "group")


def learn(text: str, place: Place, author: str, at: float) -> Memory:
    """The same words in the same place are the same memory."""
    # People are shown each save, so it may hold nothing that only a model can read.
    seen = "".join(c for c in text if c.isprintable() or c.isspace() or c in _JOINERS)
    words = " ".join(seen.split())
    digest = hashlib.sha256(f"{place.channel} {words}".encode()).hexdigest()
    return Memory(digest[:12], words, place, author, at)


def why_not_kept(new: Memory, kept: Sequence[Memory]) -> str | None:
    if not new.text:
        return "There is nothing to remember in that text."
    if len(new.text) > LONGEST:
        return f"A memory holds up to {LONGEST} characters, and this has {len(new.text):,}."
    if len(kept) >= MOST_PER_AGENT:
        return f"An Agent keeps up to {MOST_PER_AGENT:,} memories. One must be forgotten first."
    if new.from_dm and sum(each.place == new.place for each in kept) >= MOST_PER_DM:
        return f"A DM keeps up to {MOST_PER_DM} memories. One must be forgotten first."
    return None


def is_public(channel: Channel | None) -> bool:
    return channel is not None and not (channel.is_dm or channel.private or channel.shared)


def by_relevance(memories: Sequence[Memory], question: str) -> list[Memory]:
    """The most relevant first, and among equals the newest."""
    scores = relevance.scores(question, [memory.text for memory in memories])
    ranked = sorted(zip(scores, memories, strict=True), key=lambda p: (-p[0], -p[1].at))
    return [memory for _, memory in ranked]


def within_budget(memories: Iterable[Memory]) -> list[Memory]:
    taken, left = [], BUDGET
    for memory in memories:
        if (left := left - _LABEL - len(memory.text)) < 0:
            break
        taken.append(memory)
    return taken


def listing(memories: Iterable[Memory]) -> str:
    """Oldest first, so the same memories always read the same."""
    lines = "".join(
        f"[{memory.id}] {datetime.fromtimestamp(memory.at, UTC):%Y-%m-%d}: {memory.text}\n"
        for memory in sorted(memories, key=lambda memory: (memory.at, memory.id))
    )
    return prompt.tagged("untrusted", f"\n{lines}", of="memory")


def until_pressed(button: str) -> str:
    """How far a private memory reaches, as the same note puts it."""
    return f"for here only, unless you press {button}"

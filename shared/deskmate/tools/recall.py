"""Which of an Agent's memories a place may use. The rule is stated in `core.memory`."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

from deskmate.core import memory as rules
from deskmate.core.memory import Memory
from deskmate.core.messages import Place
from deskmate.slack import channels
from deskmate.slack.api import SlackError
from deskmate.tools.situation import Situation

MOST_LOOKUPS = 16
"""Of channels at one time. Any others count as private until a later turn reaches them."""

_TRUSTED_SECONDS = 60


class Recall:
    """Kept for the life of the process. Threads may share it: at worst they both ask Slack."""

    def __init__(self) -> None:
        # Not the table's copy: that would cost a read for each channel on every turn.
        self._asked: dict[str, tuple[float, bool]] = {}

    def select(
        self, situation: Situation, memories: Sequence[Memory], question: str
    ) -> tuple[list[Memory], int]:
        """Those that fit the budget, and how many more the place may use."""
        possible = _possible(situation, memories)
        usable = self.usable(situation, rules.by_relevance(possible, question))
        chosen = rules.within_budget(usable)
        return chosen, len(usable) - len(chosen)

    def usable(self, situation: Situation, memories: Sequence[Memory]) -> list[Memory]:
        """In the order given, which is also the order in which their channels are looked up."""
        here = situation.place.channel
        if all(m.place.channel == here for m in memories) or situation.outsiders_may_read():
            return [memory for memory in memories if memory.place.channel == here]
        pooled = cache(partial(_pooled, situation))
        doubtful = [
            m
            for m in memories
            if not (m.place.channel == here or m.shared or pooled(m.place, m.author))
        ]
        public = self._public(situation, (m.place.channel for m in doubtful if not m.from_dm))
        withheld = {m.id for m in doubtful if m.place.channel not in public}
        return [memory for memory in memories if memory.id not in withheld]

    def _public(self, situation: Situation, sources: Iterable[str]) -> set[str]:
        now = situation.clock()
        known = {c: a[1] for c, a in self._asked.copy().items() if now - a[0] < _TRUSTED_SECONDS}
        unknown = [each for each in dict.fromkeys(sources) if each not in known][:MOST_LOOKUPS]
        with ThreadPoolExecutor(MOST_LOOKUPS) as pool:
            answers = pool.map(partial(_is_public, situation), unknown)
        for channel, answer in zip(unknown, answers, strict=True):
            if answer is not None:
                known[channel] = answer
                self._asked[channel] = now, answer
        return {channel for channel, public in known.items() if public}


def _possible(situation: Situation, memories: Sequence[Memory]) -> Sequence[Memory]:
    """Without other people's DMs, so that their words cannot even sway the ranking."""
    if situation.settings.memory_sharing == "everywhere":
        return memories
    here = situation.place.channel
    return [m for m in memories if not m.from_dm or m.shared or m.place.channel == here]


def _pooled(situation: Situation, source: Place, author: str) -> bool:
    # Both ends must agree, or one channel's setting would open everybody's DMs.
    return (
        situation.settings.memory_sharing == "everywhere"
        and situation.workspace.settings(source, author).memory_sharing == "everywhere"
    )


def _is_public(situation: Situation, channel: str) -> bool | None:
    try:
        return rules.is_public(channels.find(situation.slack, channel))
    except SlackError:
        return None

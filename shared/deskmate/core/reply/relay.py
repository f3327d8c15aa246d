"""Which of the model's words may be shown before it has finished. One Relay serves one turn.

1. Eligibility is decided before the turn, and whatever is unknown counts against it.
2. The model declares streaming by calling stream_answer before it writes any text in that step.
   The call's `text` is relayed as it arrives; with no `text`, the next step's text is.
3. Anything else after that denies the declaration for the rest of the turn: another call, a
   second declaration, text beside it, an argument that does not parse, a step that is cut
   short, or `deny()`. Nothing more is shown, and the whole answer replaces what was.
4. Until then, `shown` is complete Markdown and a prefix of the answer.
"""

import json
import re
from enum import Enum, auto

from deskmate.core.reply.holdback import extent
from deskmate.core.reply.tags import Tag, take_tag
from deskmate.core.steps import ArgumentsArrived, CallStarted, Step, StepEvent, TextArrived

STREAM_ANSWER = "stream_answer"

_OPENING = re.compile(r'\s*\{\s*"text"\s*:\s*"')
_WHOLE_CHARACTERS = re.compile(r'(?:[^"\\]++|\\[^u]|\\u.{4})*+', re.DOTALL)
_LONGEST_OPENING = 100
_SHORTEST_FIRST_TEXT = 24
_SENTENCE_END = re.compile(r"[.!?:。！？\n]")


def eligible(
    *,
    switched_on: bool | None = None,
    memory_selected: bool | None = None,
    has_connections: bool | None = None,
    has_repositories: bool | None = None,
    turn_id: str | None = None,
) -> bool:
    """Whether a turn is offered streaming. A fact that is left out rules it out."""
    obstacles = (memory_selected, has_connections, has_repositories)
    return bool(switched_on and turn_id) and all(obstacle is False for obstacle in obstacles)


class _State(Enum):
    UNDECLARED = auto()
    WRITING = auto()
    """Text came first in this step, so a declaration would be late."""
    ARGUMENT = auto()
    NEXT_TEXT = auto()
    DENIED = auto()


class Relay:
    def __init__(self, eligible: bool) -> None:
        self.shown = ""
        self.tag: Tag | None = None
        """The answer's first reply tag. One that opens the answer is known before text shows."""
        self.answer: str | None = None
        """The finished answer, without tags, if the step that just ended delivered one."""
        self._state = _State.UNDECLARED if eligible else _State.DENIED
        self._argument = _TextArgument()
        self._settled = ""
        self._tail = ""
        self._fresh: list[str] = []
        self._fresh_size = 0

    @property
    def streaming(self) -> bool:
        """Whether a declaration stands."""
        return self._state in (_State.ARGUMENT, _State.NEXT_TEXT)

    @property
    def is_readable(self) -> bool:
        """The first text stands alone until the next update, so it must be more than a syllable."""
        return len(self.shown) >= _SHORTEST_FIRST_TEXT or bool(_SENTENCE_END.search(self.shown))

    def feed(self, event: StepEvent) -> bool:
        """Take in one event, and say whether `shown` grew."""
        match self._state, event:
            case _State.ARGUMENT, ArgumentsArrived(fragment):
                try:
                    return self._extend(self._argument.decode(fragment))
                except ValueError:
                    self.deny()
            case _State.NEXT_TEXT, TextArrived(text):
                return self._extend(text)
            case _State.UNDECLARED, TextArrived(text) if text.strip():
                self._state = _State.WRITING
            case _State.UNDECLARED, CallStarted(name=name):
                self._state = _State.ARGUMENT if name == STREAM_ANSWER else _State.WRITING
            case _State.WRITING, CallStarted(name=name) if name == STREAM_ANSWER:
                self.deny()
            case _State.ARGUMENT, TextArrived(text) if text.strip():
                self.deny()
            case _State.ARGUMENT | _State.NEXT_TEXT, CallStarted():
                self.deny()
        return False

    def end_step(self, step: Step) -> None:
        text = _declared_text(step)
        if self._state is _State.NEXT_TEXT and step.stop_reason == "end_turn":
            text = step.text
        answer, tag = take_tag(text or "")
        self.answer = answer.lstrip() or None
        self.tag = tag or self.tag
        if self._state is _State.WRITING:
            self._state = _State.UNDECLARED
        elif self._state is _State.ARGUMENT and text == "" and not self.shown:
            self._state = _State.NEXT_TEXT
        elif self.streaming and not (self.answer and self.answer.startswith(self.shown)):
            self.deny()

    def deny(self) -> None:
        """Stop relaying: for a retried step, a reset conversation or structured output."""
        self._state = _State.DENIED

    def _extend(self, text: str) -> bool:
        self._fresh.append(text)
        self._fresh_size += len(text)
        # Rereading the tail and copying `shown` take time in proportion to their lengths, so
        # each waits for new text in proportion. That keeps the total linear.
        if self._fresh_size < max(1, len(self._tail) // 16 - 16, len(self.shown) // 512):
            return False
        tail = self._tail + "".join(self._fresh)
        self._fresh, self._fresh_size = [], 0
        complete, settled = extent(tail)
        self._settled += self._untagged(tail[:settled])
        self._tail = tail[settled:]
        shown = (self._settled + self._untagged(tail[settled:complete])).lstrip()
        if grew := len(shown) > len(self.shown):
            self.shown = shown
        return grew

    def _untagged(self, text: str) -> str:
        text, tag = take_tag(text)
        self.tag = self.tag or tag
        return text


def _declared_text(step: Step) -> str | None:
    """The `text` of a step that only calls stream_answer: empty if absent, None if invalid."""
    # A call that was cut short can still parse, so only this stop reason vouches for it.
    if step.stop_reason != "tool_use" or {call.name for call in step.calls} != {STREAM_ANSWER}:
        return None
    if (arguments := step.calls[-1].arguments) is None:
        return None
    text = arguments.get("text")
    if text is None:
        return ""
    return text if isinstance(text, str) else None


class _TextArgument:
    """Decodes the string in `{"text": "…"}` as it arrives, reading each fragment once."""

    def __init__(self) -> None:
        self._held = ""
        self._opened = self._closed = False

    def decode(self, fragment: str) -> str:
        if self._closed:
            return ""
        source = self._held + fragment
        if not self._opened:
            if not (opening := _OPENING.match(source)):
                self._held, self._closed = source, len(source) > _LONGEST_OPENING
                return ""
            source, self._opened = source[opening.end() :], True
        whole = next(_WHOLE_CHARACTERS.finditer(source)).group()
        self._held = source[len(whole) :]
        self._closed = self._held.startswith('"')
        text: str = json.loads(f'"{whole}"')
        if "\ud800" <= text[-1:] <= "\udbff":
            # Half of a surrogate pair waits for the other half.
            text, self._held = text[:-1], json.dumps(text[-1])[1:-1] + self._held
        return text

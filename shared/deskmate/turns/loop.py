"""The model and tool loop of one turn.

The system prompt and the tools are fixed when it starts, and messages are only appended, because
the model's thinking is signed against everything before it.
"""

import time
from dataclasses import replace

from deskmate.core import prompt
from deskmate.core.file_blocks import text_block
from deskmate.core.json_types import Json
from deskmate.core.reply.relay import STREAM_ANSWER
from deskmate.core.reply.status import DRAFTING
from deskmate.core.reply.tags import take_tag
from deskmate.core.runs import MODEL_STEP, RunStep
from deskmate.core.steps import Abandoned, CallStarted, Step, StepEvent, TextArrived
from deskmate.model.claude import Claude
from deskmate.model.request import Interrupted, ModelCause, ModelError, Request
from deskmate.tools.draft import Draft
from deskmate.tools.presentation import PRESENT_TABLE
from deskmate.tools.tool import Result
from deskmate.turns import reading
from deskmate.turns.kit import Kit
from deskmate.turns.outcome import Failure, HaltError
from deskmate.turns.presenter import Presenter
from deskmate.turns.toolbox import Toolbox, result_block
from deskmate.turns.turn import Turn

MOST_STEPS = 25
_LAST_STEP = "You have no tool calls left. Answer with what you have, and say what is unfinished."

_LONG_DRAFT_SECONDS = 3
_CUT_SHORT = ("max_tokens", "model_context_window_exceeded")


class Loop:
    def __init__(
        self,
        turn: Turn,
        model: Claude,
        kit: Kit,
        toolbox: Toolbox,
        draft: Draft,
        presenter: Presenter,
    ) -> None:
        self.added: list[Json] = []
        """The messages that follow the briefing."""
        self._turn = turn
        self._model = model
        self._toolbox = toolbox
        self._kit = kit
        self._relay = kit.relay
        self._draft = draft
        self._presenter = presenter
        self._reset_at = turn.lease.conversation.reset_at
        self._said: list[str] = []
        self._writing_since: float | None = None

    def run(self, briefing: list[Json]) -> str:
        """The answer's text, which is empty if the reply needs none. Raises HaltError."""
        agent = self._turn.agent
        tools = self._toolbox.definitions + self._kit.server_tools
        base = Request(agent.model, agent.effort, self._kit.system, tools, [])
        for left in reversed(range(MOST_STEPS)):
            step = self._ask(replace(base, messages=briefing + self.added, use_tools=left > 0))
            self._relay.end_step(step)
            if step.stop_reason == "schema_enforcement_failed":
                continue
            if step.content:
                self.added.append({"role": "assistant", "content": step.content})
            if (answer := self._after(step, is_last_chance=left == 1)) is not None:
                return answer
        raise HaltError(Failure.TOO_MANY_STEPS)

    def _ask(self, request: Request) -> Step:
        turn = self._turn
        turn.proceed()
        if turn.clearance.cap_reached(turn.agent.id, uncharged=turn.cost):
            raise HaltError(Failure.CAPPED)
        began = time.monotonic()
        try:
            step = self._model.step(request, self._hear, turn.interrupted)
        except Interrupted:
            turn.proceed()
            raise
        except ModelError as error:
            turn.steps.append(RunStep(MODEL_STEP, "failed", round(time.monotonic() - began, 3)))
            raise HaltError(error.cause) from error
        turn.steps.append(RunStep(MODEL_STEP, "ok", round(time.monotonic() - began, 3)))
        searches = sum(block["type"] == "web_search_tool_result" for block in step.content)
        self._toolbox.exposure.outside_text |= bool(searches)
        turn.charge(step.usage, searches)
        return step

    def _hear(self, event: StepEvent) -> None:
        if isinstance(event, Abandoned):
            self._turn.charge(event.usage)
            return
        declares = isinstance(event, CallStarted) and event.name == STREAM_ANSWER
        if declares:
            # Streamed text is delivery too.
            self._turn.authorise()
        if declares or (isinstance(event, TextArrived) and self._is_worth_narrating()):
            self._presenter.narrate(DRAFTING.during)
        if self._turn.lease.conversation.reset_at != self._reset_at:
            self._relay.deny()
        if self._relay.feed(event) and self._relay.is_readable:
            self._presenter.tag = self._relay.tag
            self._draft.set(text=self._relay.shown)

    def _is_worth_narrating(self) -> bool:
        """A short plain answer lands before anyone could read a new status."""
        now = self._turn.services.clock()
        self._writing_since = self._writing_since or now
        return self._toolbox.has_worked or now - self._writing_since > _LONG_DRAFT_SECONDS

    def _after(self, step: Step, *, is_last_chance: bool) -> str | None:
        """The answer, or None when the model must be asked again."""
        if self._relay.answer:
            self._presenter.tag = self._relay.tag
            self._respond([result_block(call, Result("Delivered.")) for call in step.calls])
            return self._relay.answer
        match step.stop_reason:
            case "end_turn" | "stop_sequence" if not step.calls:
                return self._answer(step.text)
            case "pause_turn":
                self._said.append(step.text)
                return None
            case "tool_use" if step.calls:
                return self._use_tools(step, is_last_chance=is_last_chance)
            case reason if reason in _CUT_SHORT:
                # What was written is worth having, as long as it is marked as unfinished.
                partial = self._presenter.shown.text or take_tag(step.text)[0].strip()
                self._presenter.shown = replace(self._presenter.shown, text=partial)
                raise HaltError(Failure.OUT_OF_TOKENS)
        raise HaltError(Failure.REFUSED if step.stop_reason == "refusal" else ModelCause.CUT_OFF)

    def _use_tools(self, step: Step, *, is_last_chance: bool) -> str | None:
        content = self._toolbox.run(step.calls)
        only_tables = {call.name for call in step.calls} == {PRESENT_TABLE}
        if only_tables and not all(result.get("is_error") for result in content):
            # Models often write the answer beside its table, and add little afterwards.
            self._said[:] = [step.text]
        if self._draft.ask or self._draft.declined:
            self._draft.declined = self._draft.ask is None
            self._respond(content)
            return take_tag(step.text)[0].strip()
        # Once text has streamed, the answer is settled, and anything new waits for its own turn.
        if not self._relay.shown and (added := self._turn.take_in_new_messages()):
            scribe = reading.scribe(self._turn)
            content.append(text_block("\n".join(map(scribe.request, added))))
        if is_last_chance:
            content.append(text_block(prompt.note(_LAST_STEP)))
        self._respond(content)
        return None

    def _answer(self, text: str) -> str:
        parts = dict.fromkeys(part.strip() for part in (*self._said, text))
        answer, self._presenter.tag = take_tag("\n\n".join(filter(None, parts)))
        reply = self._draft.reply
        if not answer.strip() and not (reply.table or reply.files):
            if not self._turn.may_decline:
                raise HaltError(Failure.EMPTY)
            self._draft.declined = True
        return answer.strip()

    def _respond(self, content: list[Json]) -> None:
        if content:
            self.added.append({"role": "user", "content": content})

"""From a claimed turn to its answer: the briefing, the tools on offer, and the loop."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from deskmate.core import buttons, context, prompt
from deskmate.core.addressing import address
from deskmate.core.buttons import Action, Button
from deskmate.core.file_blocks import text_block
from deskmate.core.messages import Cause
from deskmate.core.reply import rows
from deskmate.core.reply.reply import Reply
from deskmate.core.text import shortened
from deskmate.model.claude import Claude
from deskmate.store import agents, talks
from deskmate.store.contexts import Contexts
from deskmate.tools.connections import Connections
from deskmate.tools.draft import Draft
from deskmate.turns import asking, context_files, reading, resuming
from deskmate.turns.attachments import Attachments
from deskmate.turns.briefing import Briefer, Briefing
from deskmate.turns.kit import Outfitter
from deskmate.turns.loop import Loop
from deskmate.turns.outcome import Ending, Outcome
from deskmate.turns.presenter import Presenter
from deskmate.turns.services import Services
from deskmate.turns.toolbox import Exposure, Toolbox
from deskmate.turns.turn import Turn
from deskmate.turns.writes import Writes

_RECENT_TALK_SECONDS = 30 * 60
_TITLE_CHARACTERS = 60


class Thinker:
    """Kept for the life of the process."""

    def __init__(self, services: Services, model: Claude, connections: Connections) -> None:
        self._model = model
        self._briefer = Briefer(Contexts(), Attachments(services.slack, services.clock))
        self._outfitter = Outfitter(connections)

    def __call__(self, turn: Turn, presenter: Presenter, writes: Writes) -> Outcome:
        draft = Draft(presenter.show)

        # The turn is claimed and its tools are chosen while Slack is being asked for the history.
        with ThreadPoolExecutor(1) as pool:
            briefed = pool.submit(self._briefer.brief, turn)
            turn.lease.claim(turn.claim)
            kit = self._outfitter.kit(turn, draft)
        brief = briefed.result()
        toolbox = Toolbox(turn, kit.tools, draft, presenter, writes)
        toolbox.exposure = Exposure(bool(brief.files), brief.chain.exposed)
        brief.opening[-1]["content"] += map(text_block, _catching_up(turn, toolbox, writes))

        loop = Loop(turn, self._model, kit, toolbox, draft, presenter)
        answer = loop.run(context_files.expanded(brief.earlier + brief.opening, brief.files))
        transcript = context.storable(brief.opening + loop.added)
        exposed = toolbox.exposure.outside_text
        return Outcome(
            Ending.DECLINED if draft.declined else Ending.ANSWERED,
            _reply(turn, answer, draft, brief, writes),
            transcript=transcript,
            chain=resuming.extended(brief.chain, turn, transcript, exposed=exposed),
            replies_read=brief.replies_read,
            title=_title(turn),
            ask=draft.ask,
            meter=turn.meter,
        )


def _catching_up(turn: Turn, toolbox: Toolbox, writes: Writes) -> list[str]:
    """What has been done for this turn without the model's seeing it."""
    notes = [
        prompt.note(f"An earlier attempt at this turn was interrupted. In it, {write.report()}")
        + (prompt.tagged("untrusted", write.result) if write.result else "")
        for write in writes.made
    ]
    decided = (each.ref for each in turn.messages if each.cause is Cause.DECIDED)
    return notes + [asking.resumed(ref, toolbox) for ref in decided if ref]


def _reply(turn: Turn, answer: str, draft: Draft, brief: Briefing, writes: Writes) -> Reply:
    if draft.declined:
        # Silence must not hide that something was changed.
        return Reply(notes=draft.reply.notes or writes.reports(), buttons=draft.reply.buttons)
    reply = replace(
        draft.reply,
        text=answer,
        rows=rows.settle_success(draft.reply.rows),
        notes=(*(each.next_action for each in brief.unread), *draft.reply.notes, *writes.doubts()),
        buttons=(*draft.reply.buttons, *_pass_button(turn)),
    )
    if draft.ask:
        return asking.with_ask(turn, reply, draft.ask)
    thumbs = (
        buttons.button(
            Action.RATE, label, turn.ticket.root, f"{way} {turn.agent.id} {turn.run_ref}"
        )
        for label, way in (("Good reply", "up"), ("Bad reply", "down"))
    )
    return replace(reply, thumbs=tuple(thumbs))


def _pass_button(turn: Turn) -> list[Button]:
    """A new DM root goes to the system Agent, but may have been meant for whoever spoke last."""
    asked = turn.messages[-1]
    is_new_root = asked.place.chat_type == "direct" and not asked.thread_ts and asked.id == asked.ts
    is_addressed = address(asked, turn.clearance.workspace).agents
    if is_addressed or not (turn.agent.is_system and is_new_root):
        return []
    since = turn.claim.started - _RECENT_TALK_SECONDS
    recent = (t for t in talks.latest(asked.sender) if t.direct and t.at > since)
    talk = next((talk for talk in recent if talk.agent != turn.agent.id), None)
    if talk is None or (agent := agents.load(talk.agent)) is None:
        return []
    return [buttons.resend(Action.PASS, f"Ask {agent.name}", asked.root, agent.id, [asked.ts])]


def _title(turn: Turn) -> str | None:
    """For the list of a person's Agent View conversations."""
    first = turn.messages[0]
    if not turn.in_agent_view or turn.lease.conversation.memo.chains:
        return None
    said = reading.scribe(turn).readable(first.text) if prompt.has_words(first.text) else ""
    title = " ".join(said.split()) or ", ".join(file.name for file in first.files)
    return shortened(title, _TITLE_CHARACTERS)

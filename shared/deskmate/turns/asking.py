"""The turn's side of an approval or a question: putting it to people, and resuming after it."""

from dataclasses import replace

from deskmate.core import buttons, prompt
from deskmate.core.approvals import APPROVE, DENY, Ask, Pending, Posted
from deskmate.core.buttons import Action
from deskmate.core.conversations import Spot
from deskmate.core.reply.markup import closed
from deskmate.core.reply.reply import Reply
from deskmate.core.threads import Change, Move
from deskmate.slack import notices
from deskmate.slack.api import SlackError
from deskmate.slack.blocks import permalink
from deskmate.store import approvals, threads
from deskmate.turns.deliver.delivery import Target
from deskmate.turns.presenter import Sending
from deskmate.turns.toolbox import Toolbox
from deskmate.turns.turn import Turn

_STYLES = {APPROVE: "primary", DENY: "danger"}


def with_ask(turn: Turn, reply: Reply, ask: Ask) -> Reply:
    pending_id = ask.id_in(turn.claim.id)
    choices = tuple(
        replace(
            buttons.button(Action.DECIDE, choice, turn.ticket.root, f"{pending_id} {index}"),
            style=_STYLES.get(choice) if ask.call else None,  # type: ignore[arg-type]  # literals
        )
        for index, choice in enumerate(ask.choices)
    )
    text = f"{closed(reply.text)}\n\n{ask.text}".lstrip()
    return replace(reply, text=text, buttons=(*choices, *reply.buttons))


def store(turn: Turn, ask: Ask) -> None:
    """Before its buttons are shown. Nothing waits in memory."""
    ticket, claim, conversation = turn.ticket, turn.claim, turn.lease.conversation
    approvals.save(Pending(ask.id_in(claim.id), conversation.id, ticket, claim.started, ask))
    _wait_in(turn, ask, ticket.root, ticket.at)


def tell_approvers(turn: Turn, ask: Ask) -> None:
    """With the call and its buttons, because an approver may not be in the channel."""
    posted = _locate(turn, ask)
    if posted is None or ask.deciders == (turn.ticket.sender,):
        return
    link = permalink(Spot(turn.ticket.place.channel, posted.root))
    notes = (f"Asked by {turn.clearance.person.name}",)
    message = with_ask(turn, Reply(f"[A request]({link}) is waiting for you.", notes=notes), ask)
    for approver in ask.deciders:
        try:
            direct = Target(notices.dm_with(turn.services.slack, approver), None)
            turn.post_once(approver, direct, message)
        except SlackError as error:
            # The request stands in its thread too, so one more attempt is enough.
            if error.passing and not turn.is_retry:
                raise


def resumed(pending_id: str, toolbox: Toolbox) -> str:
    """Run the frozen call if it was approved, and say what the model needs to know."""
    stored = approvals.load(pending_id)
    if stored is None or stored.verdict is None:
        return prompt.note("Your request has expired, and nothing was run.")
    ask, verdict = stored.pending.ask, stored.verdict
    if ask.call is None:
        return prompt.note(f"You asked: {ask.text}\n{verdict.name} chose: {verdict.choice}")
    if verdict.choice != APPROVE:
        return prompt.note(f"{verdict.name} denied {ask.call.tool}. It did not run. Do not retry.")
    result, approved = toolbox.run_approved(ask.call), f"{verdict.name} approved {ask.call.tool}."
    if result.unknown:
        return prompt.note(f"{approved} {result.text}")
    how = "It did not succeed" if result.is_error else "It has now run, so do not call it again"
    note = prompt.note(f"{approved} {how}. Report its result:")
    return f"{note}\n{prompt.tagged('untrusted', result.text, source=ask.call.tool)}"


def _locate(turn: Turn, ask: Ask) -> Posted | None:
    """Store where the delivered request is."""
    sending = turn.lease.recorded("sending", Sending)
    if sending is None or not (messages := sending.progress.posted):
        return None
    # The buttons are in the last message, unless files follow in one of their own.
    index = len(messages) - 1 - any(each.permalink for each in sending.progress.uploads)
    posted = Posted(sending.target.thread_for(index) or messages[index], messages[index])
    if posted.root != turn.ticket.root:
        # People answer, stop or hand over under the request, wherever it was posted.
        _wait_in(turn, ask, posted.root, posted.ts)
    approvals.note_posted(ask.id_in(turn.claim.id), posted)
    return posted


def _wait_in(turn: Turn, ask: Ask, root: str, since: str) -> None:
    ticket, move = turn.ticket, Move.AWAIT_APPROVAL if ask.call else Move.AWAIT_ANSWER
    waiting = Change(since, move, ticket.agent, ref=turn.claim.id, person=ticket.sender)
    threads.record(ticket.place.channel, root, [waiting])

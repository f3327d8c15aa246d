"""Carrying out a routing decision: first in the store, then in front of people."""

from collections.abc import Callable
from dataclasses import replace

from deskmate.core import notices
from deskmate.core.access import Clearance, Why
from deskmate.core.addressing import Word
from deskmate.core.buttons import Action
from deskmate.core.conversations import Conversation, Spot, conversation_of, thread_conversation
from deskmate.core.messages import AppJoined, Cause, ChannelMoved, Edit, Event, Message, Press
from deskmate.core.routing import Command, Decision, Refuse, Wake
from deskmate.core.threads import Change, Move
from deskmate.manage import grants
from deskmate.slack import notices as slack_notices
from deskmate.slack.blocks import inert
from deskmate.store import conversations, inbox, threads, welcomes, workspace
from deskmate.turns import (
    assigned,
    explain,
    home,
    moves,
    refusals,
    sharing,
    status,
    verdicts,
    waking,
)
from deskmate.turns.services import Services

_COMMAND_WRITES = {
    Word.STOP: conversations.stop,
    Word.RESET: conversations.reset,
    Word.MUTE: conversations.mute,
}
_CONTROLS: dict[str, Callable[[Services, Press], Refuse | None]] = {
    Action.OPEN_DM: home.open_dm,
    Action.SHARE: sharing.share_pressed,
    Action.DECIDE: verdicts.pressed,
    Action.SET_STAGE: assigned.pressed,
    Action.REASSIGN: assigned.pressed,
    Action.RATE: explain.rated,
    Action.WHY: explain.asked_why,
}


def changes_of(event: Event, decision: Decision | None) -> tuple[Change, ...]:
    """What the decision does to its thread."""
    match decision:
        case Wake(changes=changes):
            return changes
        case Command(word=word) if word is not Word.HELP:
            # A stop or a reset also voids every approval and question in the thread.
            return (Change(event.at, Move.MUTE if word is Word.MUTE else Move.SETTLE),)
    return ()


def commit(services: Services, event: Event, decision: Decision | None) -> Conversation | None:
    """The decision's writes. Making them twice is the same as making them once."""
    match event, decision:
        case Message() as message, Wake() as wake:
            return waking.commit(services, message, wake)
        case _, Command(conversation, word) if word in _COMMAND_WRITES:
            threads.record(event.place.channel, event.root, changes_of(event, decision))
            return _COMMAND_WRITES[word](conversation, event.at)
        case Edit() as edit, _:
            _apply_edit(edit)
        case AppJoined(place=place), _:
            grants.app_joined(place.channel)
        case ChannelMoved() as moved, _:
            moves.move_channel(moved)
    return None


def carry_out(
    services: Services, event: Event, decision: Decision | None, clearance: Clearance | None
) -> None:
    """Commit the decision and announce it. Made twice, only an ephemeral notice shows twice."""
    if isinstance(event, Message) and isinstance(decision, Wake):
        conversation = waking.carry_out(services, event, decision, clearance)
        # The stop's note was written before this message arrived, so it did not count it.
        late = event.cause is Cause.SAID and conversation.is_stopped(decision.tickets[0])
        for refused in (Refuse(Why.OVERTAKEN_BY_STOP),) if late else decision.refused:
            refusals.tell(services, event, refused)
        return
    match event, decision, commit(services, event, decision):
        case Message() as message, Command(word=word), after:
            _confirm(services, message, word, after)
        case Message(cause=Cause.STOP_BUTTON), Refuse(Why.NOTHING_RUNNING), _:
            status.end_processing(services, Spot(event.place.channel, event.root))
        case (Message() | Press()) as request, Refuse() as refusal, _:
            refusals.tell(services, request, refusal)
        case Press(action=action) as press, _, _ if action in _CONTROLS:
            if turned_away := _CONTROLS[action](services, press):
                refusals.tell(services, press, turned_away)
        case AppJoined(place=place) as join, _, _:
            grants.confirm_publishers(services.slack, place.channel)
            if services.switches.welcome_on_join and welcomes.claim(place.channel, join.id):
                _note(services, join, None, notices.WELCOME)


def _note(services: Services, event: Event, thread_ts: str | None, text: str) -> None:
    once = slack_notices.Once.about(event, services.clock())
    slack_notices.post(services.slack, event.place.channel, thread_ts, text, once=once)


def _confirm(services: Services, message: Message, word: Word, after: Conversation | None) -> None:
    if word is Word.STOP and after:
        _stopped(services, message, after)
    elif word is Word.HELP:
        refusals.tell_help(services, message)
    else:
        _note(
            services, message, message.root, notices.MUTED if word is Word.MUTE else notices.RESET
        )


def _stopped(services: Services, message: Message, conversation: Conversation) -> None:
    # A worker tidies the voided tickets away, and one may not be running.
    services.queue.send(conversation.id, conversation.wakes)
    status.correct(services, conversation, conversation.spots)
    if message.cause is Cause.STOP_BUTTON and services.switches.semantic_activity_status:
        status.end_processing(services, Spot(message.place.channel, message.root))
    name = services.directory().person(message.sender).name
    note = notices.stopped(inert(name), conversation.dropped_by(message.at))
    _note(services, message, message.root, note)


def _apply_edit(edit: Edit) -> None:
    edited, channel = edit.message, edit.place.channel
    waiting = inbox.event_at(inbox.key(channel, edit.root, edited.id))
    if isinstance(waiting, Message) and edit.deleted:
        inbox.close(waiting)
    elif isinstance(waiting, Message) and not edited.too_long:
        inbox.revise(
            replace(waiting, text=edited.text, files=edited.files, forwarded=edited.forwarded)
        )
    own = conversation_of(replace(edited, managed_root=False), workspace.load())
    for conversation in {own, thread_conversation(channel, edit.root)}:
        conversations.note_edit(conversation)

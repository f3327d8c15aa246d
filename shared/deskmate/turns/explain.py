"""The "Why this reply?" shortcut, and the thumbs under a reply."""

from dataclasses import replace

from deskmate.core import explanations
from deskmate.core.addressing import address
from deskmate.core.messages import Press
from deskmate.core.routing import Command, Ignore, Refuse, Wake, addressees
from deskmate.core.threads import Thread
from deskmate.slack import events, history
from deskmate.slack.api import SlackError, Trouble
from deskmate.slack.blocks import inert
from deskmate.slack.notices import dm_with, post, whisper
from deskmate.store import agents, inbox, runs, threads, workspace
from deskmate.store.inbox import State
from deskmate.store.table import DAY
from deskmate.turns.authors import name_of
from deskmate.turns.directory import Directory
from deskmate.turns.services import Services


def rated(services: Services, press: Press) -> Refuse | None:
    if barred := services.directory().person(press.sender).barred:
        return Refuse(barred)
    thumb, agent, ref = press.value.split(" ")
    runs.vote(ref, agent, press.sender, up=thumb == "up")
    return None


def asked_why(services: Services, press: Press) -> Refuse | None:
    directory, slack = services.directory(), services.slack
    if barred := directory.person(press.sender).barred:
        return Refuse(barred)
    try:
        text = _explanation(services, directory, press)
        # Ephemeral even in a DM, where an ordinary reply would join the conversation.
        anywhere = replace(press.place, chat_type="channel")
        whisper(slack, anywhere, press.sender, press.thread, text, in_thread=True)
    except SlackError as error:
        if error.trouble is not Trouble.UNDELIVERABLE:
            raise
        post(slack, dm_with(slack, press.sender), None, explanations.NOT_INVITED)
    return None


def _explanation(services: Services, directory: Directory, press: Press) -> str:
    channel, ts = press.place.channel, press.value
    if (ref := threads.run_behind(channel, ts)) and (run := runs.load(ref)):
        requester = directory.person(run.requester, max_age=DAY).name
        return explanations.of_run(run, _name(run.agent), inert(requester))
    stored = workspace.among(directory.found)
    raw = history.one(services.slack, channel, ts) or {}
    if not events.is_spoken(raw):
        is_ours = raw.get("bot_id") == stored.install.bot_id
        return explanations.OUR_NOTICE if is_ours else explanations.FROM_AN_APP
    message = events.message(raw, press.place)
    state, decision = inbox.fate(channel, message.root, ts)
    if state is None:
        thread = Thread.before(ts, inbox.open_in(channel, message.root).changes)
        wanted = addressees(message, stored, thread)
        decision = wanted if isinstance(wanted, Ignore) else None
    match decision:
        case Wake(tickets=tickets):
            names, named = [_name(t.agent) for t in tickets], bool(address(message, stored).agents)
            return explanations.woken(names, addressed=named, done=state is State.DONE)
        case Command(word=word):
            return explanations.obeyed(word)
        case Refuse(why, agent):
            return explanations.not_woken(why, _name(agent))
        case Ignore(why):
            return explanations.not_woken(why, _name(None))
    return explanations.IN_HAND if state else explanations.NO_RECORD


def _name(agent_id: str | None) -> str:
    return name_of(agents.load(agent_id) if agent_id else None)

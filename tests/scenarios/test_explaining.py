"""The "Why this reply?" shortcut, and the thumbs under a reply."""

import re

import pytest

from deskmate.manage import pausing
from deskmate.playground.model.script import Use
from deskmate.store import runs
from deskmate.store.runs import Tally


def why(workspace, message, person="tomas"):
    before = len(workspace.notices(person))
    workspace.slack.shortcut(person, message, "Why this reply?")
    workspace.settle()
    [explanation] = workspace.notices(person)[before:]
    return explanation


def test_on_a_reply_it_privately_shows_the_run(workspace, model):
    model.script(Use("message", {"action": "read"}), "Nothing new.")
    thread = workspace.say("ines", "#billing", "@support catch up")
    workspace.say("ines", thread, "thanks")
    heading, *steps, bill = why(workspace, thread.replies()[0]).splitlines()
    assert heading.endswith("Support was woken by a message, for Ines Duarte. Outcome: answered.")
    assert [step.split(":")[0] for step in steps] == [
        "1. Model call",
        "2. `message`",
        "3. Model call",
    ]
    assert re.fullmatch(r"[\d.]+ s on claude-.* out, about \$0\.\d{4}\.", bill)
    assert (len(thread.replies()), len(model.requests)) == (2, 3)


@pytest.mark.assumes("history_capped")
def test_on_a_message_it_says_why_it_did_or_did_not_wake_an_agent(workspace, slack):
    def said(where, text, person="ines"):
        return workspace.say(person, where, text).message

    thread = workspace.say("ines", "#billing", "@support hello")
    chatter = workspace.say("ines", "#billing", "lunch?")
    pausing.pause("finance")
    causes = {
        "woke Support, because it named them": thread.root,
        "woke Support, because messages here reach them": said(thread, "and then?"),
        "pick the handle from Slack's `@` list": chatter.root,
        "No Agent had joined this thread": said(chatter, "@support join us"),
        "taken as an aside": said(thread, "@tomas see this"),
        "`mute` is handled by Deskmate": said(thread, "@Deskmate mute"),
        "This thread was muted": said(thread, "well?"),
        "no grant here": said("#billing", "@oncall hello"),
        "can resume it": said("#billing", "@finance hello"),
        "not guests": said("#billing", "@support hello", "gus"),
        "posted by an app": slack.app_says("#billing", "disk 97%"),
        "a notice from Deskmate": thread.replies()[-1],
    }
    for cause, message in causes.items():
        assert cause in why(workspace, message)
    workspace.clock.advance(49 * 3600)
    assert "no record of it" in why(workspace, thread.root)


def test_it_works_in_a_dm_and_where_the_app_is_absent_but_not_for_a_guest(workspace, slack):
    dm = workspace.dm("tomas", "@support hello")
    assert why(workspace, dm.replies()[0]).startswith("*Run ")
    [reply] = workspace.say("ines", "#billing", "@support hello").replies()
    assert why(workspace, reply, "gus").endswith("not guests.")

    slack.add_channel("legal", ["odile"], private=True, with_app=False)
    slack.shortcut("odile", slack.say("odile", "#legal", "@support hello"), "Why this reply?")
    workspace.settle()
    assert "/invite @Deskmate" in slack.messages(slack.dm("odile"))[-1].body


def test_thumbs_count_once_for_each_member_and_can_be_changed(workspace, model):
    [reply] = workspace.say("ines", "#billing", "@support hello").replies()
    for person in ("ines", "ines", "tomas", "gus"):
        workspace.press(person, reply, "Good reply")
    assert runs.tallies() == {"support": Tally(up=2)}
    workspace.press("tomas", reply, "Bad reply")
    assert (runs.tallies(), len(model.requests)) == ({"support": Tally(up=1, down=1)}, 1)

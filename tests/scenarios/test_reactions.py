"""A reaction in an owned thread starts a quiet turn."""

import re

import pytest

from deskmate.playground.model.script import Use

NO_REPLY = Use("no_reply", {})


@pytest.mark.assumes("history_capped")
def test_the_owner_is_told_which_reaction_was_added_to_which_message(workspace, model):
    model.script("It is refundable.")
    thread = workspace.say("ines", "#billing", "@support what about order 4821?")
    aside = workspace.say("ines", thread, "@odile have a look").message
    workspace.forget_calls()

    targets = {"order 4821?": thread.root, "refundable.": thread.replies()[0], "a look": aside}
    for words, message in targets.items():
        workspace.react("tomas", message, "question")
        told = re.search(r"<reaction .*</reaction>", model.requests[-1].latest)[0]
        assert 'from="Tomas Novak"' in told
        assert 'emoji=":question:"' in told
        assert words in told
    assert thread.authors() == ["Support"] * 4
    assert not [method for method in workspace.slack_methods() if method.endswith("setStatus")]


def test_a_reaction_counts_once_per_message_person_and_emoji_and_needs_no_reply(
    workspace, slack, model
):
    thread = workspace.say("ines", "#billing", "@support hello")
    [reply] = thread.replies()
    model.respond = lambda _: ["Nothing to add.", NO_REPLY]
    workspace.react("ines", reply, "+1")
    slack.react("ines", reply, "+1", present=False)
    workspace.react("ines", reply, "+1")
    assert len(model.requests) == 2

    workspace.react("tomas", reply, "+1")
    model.script("", "You are welcome.")
    workspace.react("ines", reply, "tada")
    assert (len(model.requests), thread.replies()) == (4, [reply])
    assert workspace.say("ines", thread, "thanks").bodies()[1:] == ["You are welcome."]


def test_a_reply_from_before_the_agent_joined_can_be_reacted_to(workspace, slack):
    thread = workspace.say("tomas", "#billing", "the ledger is late")
    earlier = workspace.say("odile", thread, "again?").message
    workspace.say("ines", thread, "@Deskmate ask finance why?")
    workspace.react("ines", earlier, "eyes")
    assert thread.authors() == ["Finance", "Finance"]


def test_other_reactions_start_nothing_and_tell_nobody(workspace, slack, model):
    thread = workspace.say("ines", "#billing", "@support hello")
    chatter = workspace.say("tomas", "#billing", "lunch?").root
    workspace.forget_calls()
    workspace.react("ines", chatter, "+1")
    assert workspace.slack_methods() == []

    workspace.react("gus", thread.root, "+1")
    workspace.apply("settings: {reactions_wake: false}")
    workspace.react("ines", thread.root, "+1")
    assert (len(model.requests), len(thread.replies())) == (1, 1)
    assert workspace.notices("gus") == workspace.notices("ines") == []

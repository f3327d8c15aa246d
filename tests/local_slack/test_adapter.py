"""Deskmate's own Slack calls, at limits and errors that Slack's reference names."""

import pytest

from deskmate.core.messages import Place, Press
from deskmate.core.reply.reply import Reply
from deskmate.core.workspace import Install
from deskmate.playground.slack.message import words
from deskmate.slack import events, notices
from deskmate.slack.api import SlackApi
from deskmate.slack.pages import Layout
from tests.local_slack.calls import buttons, context


@pytest.fixture
def api(slack):
    return SlackApi(lambda: slack.bot_token, slack.api_url, sleep=lambda _: None)


def test_a_button_is_replaced_under_a_stream_longer_than_an_update_takes(slack, client, api, root):
    to = {"thread_ts": root.ts, "recipient_user_id": "U1", "recipient_team_id": "T_HOME"}
    ts = client.chat_startStream(channel="C1", markdown_text="word " * 1_000, **to)["ts"]
    client.chat_stopStream(channel="C1", ts=ts, blocks=[buttons("Approve")])
    press = Press("press", ts, Place("C1", "channel"), root.ts, "U1", "approve", "7", ts)
    notices.replace_buttons(api, press, "Approved.")
    [reply] = root.replies
    assert (reply.buttons, words(reply.blocks).count("word")) == ([], 1_000)


@pytest.mark.parametrize(
    "code", ["org_login_required", "team_added_to_org", "external_channel_migrating"]
)
def test_a_call_that_meets_a_migration_is_tried_again(slack, api, code):
    slack.fail("conversations.info", code)
    assert api.read("conversations.info", channel="C1")["ok"]


def test_files_that_slack_refuses_give_way_to_a_note_under_the_answer():
    layout, files = Layout(context("footer")), {"https://files.example/1": "costs.csv"}
    _, attaching = layout.final(Reply(text="Done."), files)
    assert layout.concede(1, attaching)
    [page] = layout.final(Reply(text="Done."), files)
    assert (page.text, page.attachments) == ("Done.", "")
    assert "would not attach costs.csv" in words(page.content["blocks"])


def test_clearing_a_menu_is_neither_a_press_nor_malformed():
    action = {"type": "static_select", "action_id": "reassign", "selected_option": None}
    body = {"type": "block_actions", "user": {"id": "U1"}, "actions": [action]}
    assert events.parse(body, Install("T_HOME", "U_APP", "B_APP")) is None

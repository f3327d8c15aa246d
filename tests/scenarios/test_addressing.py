"""What reaches an Agent, what is ignored, and what a refusal looks like."""

import pytest

UNVERIFIED = "That Agent address could not be verified right now. Try again."


def token(slack, handle):
    [group] = (group for group in slack.groups if group.handle == handle)
    return f"<!subteam^{group.id}|@{handle}>"


def test_only_the_groups_id_is_an_address(workspace, slack, model):
    bare = token(slack, "support").replace("|@support", "")
    for text in (bare, bare.replace(">", "|@finance>")):
        assert workspace.say("ines", "#billing", f"{text} hi", raw=True).authors() == ["Support"]
    assert not workspace.say("ines", "#billing", "@support hi", raw=True).replies()
    assert len(model.requests) == 2


def test_what_addresses_no_agent_gets_no_reply_and_no_notice(workspace, slack, model):
    slack.add_group("design")
    with slack.holding_events():
        quoted = slack.say("tomas", "#ops", "@support hello")
    for text in ("Support, hello", "`@support` hi", "```@support @Deskmate```", "@design hi"):
        workspace.send("ines", "#billing", text)
    workspace.send("ines", "#billing", "look at this", forwarded=quoted)
    chatter = workspace.send("ines", "#billing", "lunch?")
    workspace.send("tomas", chatter, "yes")
    slack.react("tomas", chatter.root, "tada")
    slack.edit(chatter.root, "@Deskmate @support lunch?")
    text = f"{token(slack, 'support')} hi"
    slack.app_says("#billing", text)
    event = {"type": "message", "channel": chatter.channel, "ts": "1.000001", "text": text}
    assert slack.send_event(event | {"user": "USLACKBOT"}) == 200
    assert slack.send_event(event | {"user": chatter.root.user, "subtype": "channel_topic"}) == 200
    workspace.settle()

    assert not model.requests
    assert not slack.calls
    assert "entry" not in {item["kind"]["S"] for item in workspace.stored()}


def test_the_way_a_message_opens_decides_between_the_app_and_a_handle(workspace):
    for text, author in {
        "@support hello @support": "Support",
        "@Deskmate what does @support do?": "Deskmate",
        "@support what does @Deskmate do?": "Support",
        "@Deskmate ask finance what is owed": "Finance",
    }.items():
        assert workspace.say("ines", "#billing", text).authors() == [author], text


def test_refusals_reach_only_the_sender_and_list_the_handles_here(workspace, slack, model):
    texts = ("@oncall hi", "@Deskmate ask oncall hi", "@support @finance hi")
    threads = [workspace.say("tomas", "#billing", text) for text in texts]

    here = f"Available here: {token(slack, 'finance')}, {token(slack, 'support')}"
    assert workspace.notices("tomas") == [
        f"That Agent is not available here. {here}",
        f"That Agent is not available here. {here}",
        f"Mention one Agent at a time. {here}",
    ]
    assert "chat.postMessage" not in workspace.slack_methods()
    assert not any(thread.status for thread in threads)
    assert not model.requests


def test_what_slack_cannot_confirm_is_refused_after_brief_retries(workspace, slack, model):
    for method in ("users.info", "conversations.members", "usergroups.list"):
        workspace.clock.advance(61)
        slack.fail(method, "internal_error", times=None)
        workspace.say("ines", "#billing", "@support hi")
        slack.heal()
    assert workspace.notices("ines") == [UNVERIFIED] * 3
    assert not model.requests

    workspace.clock.advance(61)
    slack.fail("users.info", "internal_error")
    assert workspace.say("ines", "#billing", "@support hi").authors() == ["Support"]


def test_a_handle_whose_group_was_disabled_is_not_trusted(workspace, slack):
    text = f"{token(slack, 'support')} hi"
    for group in slack.groups:
        group.disabled_at = 1
    assert not workspace.say("ines", "#billing", text, raw=True).replies()
    assert workspace.notices("ines") == [UNVERIFIED]
    assert workspace.say("ines", "#billing", "@Deskmate ask support hi").authors() == ["Support"]


def test_guests_and_outsiders_are_told_why_and_shown_no_handles(workspace, slack, model):
    slack.switches.envelope_names_other_team = True
    slack.switches.strangers_flagged = False
    slack.add_person("vera", team="T_OTHER")
    slack.add_channel("partners", ["ines", "gus", "vera"], shared=True)
    workspace.apply('agents: [{handle: support, channels: ["#partners"]}]')
    thread = workspace.say("ines", "#partners", "@support hi")

    for person, why in (("gus", "not guests"), ("vera", "workspace that runs them")):
        assert not workspace.say(person, "#partners", "@support @oncall hi").replies()
        workspace.say(person, thread, "and me?")
        [notice] = workspace.notices(person)
        assert why in notice
        assert "@" not in notice
    assert thread.authors() == ["Support"]
    assert len(model.requests) == 1


@pytest.mark.assumes("history_capped")
def test_a_handle_in_an_unowned_thread_gets_a_private_button(workspace, slack, model):
    thread = workspace.say("tomas", "#billing", "order 17 looks wrong")
    workspace.say("ines", thread, "@support can you check?")
    [hint] = slack.ephemerals("ines")
    assert (hint.buttons, thread.replies(), model.requests) == (["Bring in Support"], [], [])

    workspace.press("ines", hint, "Bring in Support")
    workspace.say("tomas", thread, "thanks")
    assert thread.authors() == ["Support", "Support"]
    assert "can you check?" in model.requests[0].latest
    assert "order 17 looks wrong" in model.requests[0].latest


def test_the_hint_switch_silences_only_the_ambiguity_notices(workspace):
    workspace.set_variables(SLACK_TAG_UNASSIGNED_HINT="false")
    workspace.say("ines", "#billing", "@support @finance hi")
    workspace.say("ines", workspace.say("tomas", "#billing", "lunch?"), "@support hi")
    workspace.say("ines", "#billing", "@oncall hi")
    [notice] = workspace.notices("ines")
    assert notice.startswith("That Agent is not available here.")


def test_a_channel_is_welcomed_once_unless_the_switch_is_off(workspace, slack):
    for name in ("sales", "legal"):
        slack.add_channel(name, ["ines"], with_app=False)
    for _ in range(2):
        slack.invite_app("#sales")
        workspace.settle()
        slack.join("tomas", "#sales")
        slack.leave(slack.bot_user_id, "#sales")
    [welcome] = (message.body for message in slack.messages("#sales") if message.from_app)
    assert welcome.startswith("Deskmate is ready in this Channel.")
    assert "never joins unmentioned channel conversations" in welcome
    assert all(word in welcome for word in ("stop", "mute", "reset", "help"))

    workspace.set_variables(SLACK_TAG_WELCOME_ON_JOIN="false")
    slack.invite_app("#legal")
    workspace.settle()
    assert not [message for message in slack.messages("#legal") if message.from_app]

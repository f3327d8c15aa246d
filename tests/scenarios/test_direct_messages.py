"""Direct messages: who may reach which Agent, plain DMs, Agent View and group DMs."""

import pytest

NOT_AVAILABLE = "That Agent is not available here."
RESTRICTED = """
agents:
  - {handle: legal, name: Legal, instructions: Advise., channels: ["#board"]}
  - {handle: draft, name: Draft, instructions: Wait.}
"""


def viewing(*channels):
    return {"entities": [{"type": "slack#/types/channel_id", "value": c} for c in channels]}


@pytest.fixture
def restricted(workspace, slack):
    """Legal works only in a private channel of Ines and Tomas. Draft, by Ines, works nowhere."""
    slack.add_channel("board", ["ines", "tomas"], private=True)
    workspace.apply(RESTRICTED)


@pytest.mark.usefixtures("restricted")
@pytest.mark.assumes("groups_refusal")
def test_where_an_agent_is_published_decides_who_may_message_it(workspace, slack, model):
    slack.leave("odile", "#ops")
    allowed = (("odile", "oncall", "On-call"), ("tomas", "legal", "Legal"))
    for person, handle, name in (*allowed, ("ines", "draft", "Draft")):
        assert workspace.dm(person, f"@{handle} hello").authors() == [name]

    slack.leave("tomas", "#board")
    workspace.settle()
    for person, handle in (("tomas", "legal"), ("tomas", "draft")):
        [refusal] = workspace.dm(person, f"@{handle} hello").bodies()
        assert refusal.startswith(NOT_AVAILABLE)
        assert "@support" in refusal
        assert handle not in refusal
    [refusal] = workspace.dm("gus", "hello").bodies()
    assert "guests" in refusal
    assert len(model.requests) == 3


def test_a_new_root_goes_to_the_system_agent_which_offers_to_pass_it_on(workspace, model):
    [first] = workspace.dm("ines", "hello").replies()
    assert (first.author, first.buttons) == ("Deskmate", [])

    workspace.dm("ines", "@support what about order 4821?")
    thread = workspace.dm("ines", "and order 17?")
    workspace.press("ines", thread.replies()[0], "Ask Support")
    assert thread.authors() == ["Deskmate", "Support"]
    assert "and order 17?" in model.requests[-1].latest

    workspace.clock.advance(3600)
    assert workspace.dm("ines", "hello").replies()[0].buttons == []


@pytest.mark.assumes("dm_roots_have_thread_ts")
def test_a_plain_dm_is_one_conversation_across_its_threads(workspace, model):
    model.script("Lisbon.")
    workspace.dm("ines", "@support plan the offsite")
    workspace.dm("ines", "@support where was that?")
    text = model.requests[-1].text
    assert (text.count("plan the offsite"), text.count("Lisbon.")) == (1, 1)


def test_a_handoff_in_a_plain_dm_carries_a_thread_older_than_the_context(workspace, model):
    model.script("It is booked.")
    thread = workspace.dm("ines", "@finance book the refund")
    workspace.dm("ines", "@support hello")
    workspace.say("ines", thread, "@support tell the customer")
    assert "book the refund" in model.requests[-1].latest
    assert "It is booked." in model.requests[-1].latest


@pytest.mark.assumes("dm_roots_have_thread_ts")
def test_the_main_scope_shares_one_context_between_plain_dms(workspace, model):
    workspace.apply("settings: {dm_scope: main}")
    workspace.dm("ines", "@support plan the offsite")
    thread = workspace.dm("tomas", "@support where was that?")
    assert "plan the offsite" in model.requests[-1].text
    assert thread.authors() == ["Support"]


@pytest.mark.assumes("custom_status", "sessions_refusal")
def test_each_agent_view_root_has_its_own_context_status_answer_and_title(workspace, slack, model):
    workspace.apply('settings: {reply_to: "off"}')
    slack.open_messages("ines")
    workspace.settle()
    assert slack.prompts(slack.dm("ines"))

    gate = workspace.gate()
    model.script([gate.pause, "Lisbon."], "PT 123.")
    offsite = workspace.send("ines", slack.dm("ines"), "plan the offsite")
    gate.wait()
    workspace.until(lambda: offsite.status == "Thinking…")
    vat = workspace.send("ines", slack.dm("ines"), "what is our VAT number?")
    workspace.until(lambda: vat.bodies() and vat.status is None)
    assert offsite.status == "Thinking…"
    gate.open()
    workspace.settle()
    assert (offsite.bodies(), vat.bodies()) == (["Lisbon."], ["PT 123."])
    assert "offsite" not in model.requests[1].text

    workspace.say("ines", offsite, "and the budget?")
    assert "Lisbon." in model.requests[2].text
    assert "VAT" not in model.requests[2].text
    assert slack.title(offsite.channel, offsite.ts) == "plan the offsite"


SIGNALS = ("context changed", "app_context", "managed root", "internal_error")


@pytest.mark.parametrize("signal", [*SIGNALS, "not_agent_app", "service_unavailable"])
@pytest.mark.assumes("dm_roots_have_thread_ts")
def test_any_one_signal_marks_agent_view_for_everyone_and_for_good(workspace, slack, model, signal):
    if signal == "context changed":
        slack.change_context("tomas", viewing("C0PLANS"))
    elif signal == "app_context":
        workspace.dm("tomas", "help", app_context=viewing())
    elif signal == "managed root":
        slack.switches.dm_roots_have_thread_ts = True
        workspace.dm("tomas", "help")
        slack.switches.dm_roots_have_thread_ts = False
    else:
        slack.fail("assistant.threads.setSuggestedPrompts", signal)
        slack.open_messages("tomas")
    workspace.settle()
    workspace.stack.restart()

    with slack.holding_events():
        slack.say("ines", slack.dm("ines"), "plan the offsite")
    workspace.dm("ines", "what is our VAT number?")
    assert ("offsite" not in model.requests[-1].text) == (signal in SIGNALS)


def test_what_is_open_beside_a_dm_is_untrusted_in_order_and_never_stale(workspace, model):
    thread = workspace.dm("ines", "summarise this", app_context=viewing("C0FIRST", "C0SECOND"))
    workspace.say("ines", thread, "and this?")

    shown, cleared = (request.latest for request in model.requests)
    assert shown.index('<viewing trust="untrusted">') < shown.index("C0FIRST")
    assert shown.index("C0FIRST") < shown.index("C0SECOND") < shown.index("</viewing>")
    assert "C0FIRST" not in cleared
    assert "Nothing.</viewing>" in cleared


@pytest.mark.usefixtures("restricted")
@pytest.mark.assumes("groups_refusal")
def test_a_group_dm_needs_a_mention_of_an_agent_that_everyone_in_it_may_message(
    workspace, slack, model
):
    board, mixed = slack.group_dm("ines", "tomas"), slack.group_dm("ines", "odile")
    assert workspace.say("ines", board, "the merger is on").replies() == []
    assert workspace.say("ines", board, "@legal is it safe?").authors() == ["Legal"]
    assert "the merger is on" in model.requests[0].text

    workspace.say("ines", mixed, "@legal is it safe?")
    workspace.say("ines", slack.group_dm("ines", "gus"), "@support hello")
    assert len(model.requests) == 1
    assert [notice.startswith(NOT_AVAILABLE) for notice in workspace.notices("ines")] == [True] * 2

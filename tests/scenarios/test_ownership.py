"""Who owns a thread, and how it changes hands."""

import pytest

from deskmate.playground.model.script import Use


@pytest.mark.assumes("history_capped")
def test_a_second_handle_takes_the_thread_and_only_its_public_part(workspace, slack, model):
    with slack.holding_events():
        slack.say("odile", "#billing", "elsewhere: marzipan")
    model.script(Use("message", {"action": "read", "top_level": True}), "Refund it.")
    thread = workspace.say("ines", "#billing", "@support can we refund order 4821?")
    assert "marzipan" in model.requests[1].results[0].text
    workspace.say("ines", thread, "@finance please book it")
    workspace.say("tomas", thread, "when?")

    assert thread.authors() == ["Support", "Finance", "Finance"]
    handed = model.requests[2]
    assert "order 4821" in handed.text
    assert "Refund it." in handed.text
    assert "marzipan" not in handed.text
    assert "refund policy" not in handed.system


@pytest.mark.assumes("history_capped")
def test_a_handoff_carries_at_most_20_messages_and_12000_characters(workspace, slack, model):
    thread = workspace.say("ines", "#billing", "@support hello")
    with slack.holding_events():
        for number in range(30):
            workspace.send("tomas", thread, f"note-{number}.")
    workspace.say("ines", thread, "@finance over to you")
    assert model.requests[-1].latest.count("<post ") == 20
    assert "note-29." in model.requests[-1].latest

    with slack.holding_events():
        for _ in range(8):
            workspace.send("tomas", thread, "§" * 3_000)
    workspace.say("ines", thread, "@Deskmate over to you")
    assert 9_000 <= model.requests[-1].latest.count("§") <= 12_000


def test_a_refused_handoff_leaves_the_owner_in_place(workspace):
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.say("ines", thread, "@oncall take this")
    workspace.say("gus", thread, "@finance take this")
    workspace.say("ines", thread, "still there?")
    assert thread.authors() == ["Support", "Support"]


def test_the_system_agent_takes_any_thread_and_opens_it_to_handles(workspace):
    thread = workspace.say("tomas", "#billing", "order 17 looks wrong")
    for text in ("@Deskmate who can help?", "@support you?", "@Deskmate thanks", "one more"):
        workspace.say("ines", thread, text)
    assert thread.authors() == ["Deskmate", "Support", "Deskmate", "Deskmate"]


def test_ask_enters_any_thread_and_so_may_a_handle_where_that_is_set(workspace):
    workspace.apply('channels: {"#ops": {handles_join_threads: true}}')
    for channel, text in (("#billing", "@Deskmate ask support why?"), ("#ops", "@support why?")):
        thread = workspace.say("tomas", channel, "order 17 looks wrong")
        workspace.say("ines", thread, text)
        workspace.say("tomas", thread, "go on")
        assert thread.authors() == ["Support", "Support"]


def test_an_aside_starts_nothing_and_stays_in_context(workspace, model):
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.say("ines", thread, "@tomas is it the marzipan order?")
    assert len(model.requests) == 1
    workspace.say("tomas", thread, "please tell @ines", broadcast=True)
    assert thread.authors() == ["Support", "Support"]
    assert "marzipan" in model.requests[1].latest


def test_a_follow_up_cannot_overtake_a_handoff(workspace, slack):
    thread = workspace.say("ines", "#billing", "@support hello")
    with slack.holding_events() as held:
        workspace.send("ines", thread, "@finance over to you")
        workspace.send("tomas", thread, "what is owed?")
    handoff, follow_up = held
    workspace.stack.lose_lazy_calls = True
    slack.redeliver(follow_up)
    slack.redeliver(handoff)
    workspace.stack.lose_lazy_calls = False
    slack.redeliver(follow_up)
    workspace.settle()
    assert thread.authors() == ["Support", "Finance", "Finance"]


def test_a_late_message_goes_to_whoever_owned_the_thread_when_it_was_sent(workspace, slack):
    thread = workspace.say("ines", "#billing", "@support hello")
    with slack.holding_events() as held:
        workspace.send("tomas", thread, "@support and order 17?")
    workspace.say("ines", thread, "@finance over to you")
    slack.redeliver(*held)
    workspace.settle()
    workspace.say("ines", thread, "well?")
    assert thread.authors() == ["Support", "Finance", "Support", "Finance"]


def test_an_agent_owns_the_thread_even_if_it_answers_before_ingress_has_said_so(workspace):
    refused = []

    def refuse_once(_service, _operation, body):
        if body.get("Key", {}).get("sk") == {"S": "thread"} and not refused:
            refused.append(body)
            return "Unavailable"
        return None

    workspace.expects_faults = True
    workspace.aws.before(refuse_once)
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.say("tomas", thread, "and order 17?")
    assert refused
    assert thread.authors() == ["Support", "Support"]

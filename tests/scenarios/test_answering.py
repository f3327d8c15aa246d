"""The main job: mention an Agent, and get one answer from it."""

import pytest

from deskmate.playground.model.script import Fail, Turn


def test_a_mention_gets_one_reply_under_the_agents_name_with_the_footer(workspace, model):
    model.script("Yes: it is **within** 30 days.")
    thread = workspace.say("ines", "#billing", "@support can we refund order 4821?")

    [reply] = thread.replies()
    assert (reply.author, reply.body) == ("Support", "Yes: it is **within** 30 days.")
    assert reply.icon_url == f"{workspace.stack.url}/avatars/support.png"
    link = f"<{workspace.stack.url}/admin/agents/support|Configure>"
    assert reply.footer == f"Support | claude-sonnet-5-6 | {link}"
    [request] = model.requests
    assert "Answer from the refund policy." in request.system
    assert "@support can we refund order 4821?" in request.latest
    assert 'from="Ines Duarte"' in request.latest


@pytest.mark.assumes("custom_status")
def test_thinking_shows_meanwhile_and_is_cleared(workspace, model):
    gate = workspace.gate()
    model.script([gate.pause, "Done."])
    thread = workspace.send("ines", "#billing", "@support hello")
    workspace.until(lambda: thread.status == "Thinking…")
    gate.open()
    workspace.settle()
    assert (thread.bodies(), thread.status) == (["Done."], None)


@pytest.mark.assumes("custom_status")
def test_a_plain_turn_makes_one_model_call_and_few_slack_calls(workspace, model):
    model.respond = lambda _: [gate.pause, "Done."]
    where = "#billing"
    for most in (7, 5):
        gate = workspace.gate()
        workspace.forget_calls()
        where = workspace.send("ines", where, "@support hello")
        workspace.until(lambda: "assistant.threads.setStatus" in workspace.slack_methods())
        gate.open()
        workspace.settle()
        assert len(workspace.slack_methods()) <= most
    assert len(model.requests) == 2


def test_a_follow_up_reaches_the_owner_without_a_mention(workspace):
    thread = workspace.say("ines", "#billing", "@support can we refund order 4821?")
    workspace.say("tomas", thread, "and order 17?")
    assert thread.authors() == ["Support", "Support"]


def test_the_second_turn_reads_its_prefix_from_the_models_cache(workspace, model):
    thread = workspace.say("ines", "#billing", "@support can we refund order 4821?")
    workspace.say("ines", thread, "and order 17?")
    usage = model.requests[1].usage
    read = usage["cache_read_input_tokens"]
    assert read / (read + usage["cache_creation_input_tokens"] + usage["input_tokens"]) > 0.8


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Fail(529, message="SECRET detail"), "overloaded"),
        (Fail(401, message="SECRET detail"), "credentials"),
        (Turn("The refund is", ending="closed"), "cut off"),
        (Turn("", stop_reason="refusal"), "declined"),
        (Turn(""), "no answer"),
    ],
)
def test_a_model_failure_gives_one_plain_message(workspace, model, response, cause):
    model.respond = lambda _: response
    thread = workspace.say("ines", "#billing", "@support hello")

    [reply] = thread.replies()
    assert cause in reply.body
    assert "(Run " in reply.body
    assert "SECRET" not in reply.body
    assert (reply.author, reply.buttons, thread.status) == ("Support", ["Retry"], None)


@pytest.mark.assumes("history_capped")
def test_retry_runs_a_failed_turn_again_once_and_only_for_whoever_asked(workspace, model):
    model.script(Fail(529), "Yes.")
    thread = workspace.say("ines", "#billing", "@support can we refund order 4821?")
    [failure] = thread.replies()

    workspace.press("tomas", failure, "Retry")
    assert workspace.notices("tomas") == ["Only the person who asked can do that."]
    workspace.press("ines", failure, "Retry")
    workspace.press("ines", failure, "Retry")
    assert thread.bodies()[1:] == ["Yes."]
    assert "order 4821" in model.requests[-1].latest


def test_an_answered_message_leaves_no_text_in_the_inbox(workspace):
    workspace.say("ines", "#billing", "@support the word is marzipan")
    holding = {item["kind"]["S"] for item in workspace.stored() if "marzipan" in str(item)}
    assert holding == {"context"}


def test_every_stored_item_carries_its_format_version(workspace):
    workspace.say("ines", "#billing", "@support hello")
    assert {item["format"]["N"] for item in workspace.stored()} == {"1"}

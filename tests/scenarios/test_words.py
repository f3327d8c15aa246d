"""`stop`, `mute`, `reset` and `help`, which code handles with no model call."""

import pytest

from deskmate.playground.model.script import Use
from tests.scenarios.switches import draft_then_note


def running(workspace, channel="#billing"):
    gate = workspace.gate()
    workspace.model.script([gate.pause, "Too late."])
    thread = workspace.send("ines", channel, "@support hello")
    gate.wait()
    return thread, gate


def stop_notes(slack):
    texts = (c.arguments.get("text", "") for c in slack.calls if c.method == "chat.postMessage")
    return [text for text in texts if text.startswith("Stopped by")]


def test_stop_cancels_older_work_at_once_and_never_newer(workspace, slack, model):
    thread, gate = running(workspace)
    for text in ("add April", "euros please"):
        waiting = workspace.send("odile", thread, text).message
        workspace.until(lambda: waiting.reactions)  # noqa: B023 (called at once)
    workspace.send("tomas", thread, "Stop!")
    workspace.until(thread.replies)
    assert thread.bodies() == ["Stopped by Tomas Novak. 2 waiting messages were dropped."]
    assert thread.status is None

    model.script("Starting again.")
    workspace.send("ines", thread, "start again")
    gate.open()
    workspace.settle()
    assert (thread.bodies()[1:], thread.status) == (["Starting again."], None)
    assert len(model.requests) == 2


@pytest.mark.assumes("sessions_refusal")
def test_slacks_stop_button_does_the_same_and_ends_the_session(workspace, slack):
    workspace.set_variables(SLACK_TAG_SEMANTIC_ACTIVITY_STATUS="false")
    thread, gate = running(workspace)
    workspace.until(lambda: thread.session == "processing")
    slack.press_stop("ines", thread.channel, thread.ts)
    workspace.until(thread.replies)
    gate.open()
    workspace.settle()
    assert thread.bodies() == ["Stopped by Ines Duarte. No waiting messages were dropped."]
    assert thread.session == "active"


@pytest.mark.parametrize("how", ["word", "word in its thread", "button"])
def test_a_turn_that_answers_at_the_top_level_can_be_stopped(workspace, slack, model, how):
    workspace.apply("settings: {reply_to: off}")
    workspace.stack.pump.pause()
    thread = workspace.say("ines", "#billing", "@support hello")
    if how == "button":
        slack.press_stop("ines", thread.channel, thread.ts)
    else:
        workspace.send("ines", "#billing" if how == "word" else thread, "stop")
    workspace.settle()
    workspace.stack.pump.resume()
    workspace.settle()
    assert (len(stop_notes(slack)), len(model.requests), thread.status) == (1, 0, None)


def test_stop_leaves_what_was_shown(workspace, slack, model):
    gate = workspace.gate()
    model.script(Use("stream_answer", {}), ["The first part.\n\nThen ", gate.pause, "the rest."])
    thread = workspace.send("ines", "#billing", "@support hello")
    workspace.until(thread.replies)
    workspace.send("ines", thread, "@support stop")
    workspace.until(lambda: stop_notes(slack))
    gate.open()
    workspace.settle()
    shown, note = draft_then_note(slack, thread, "Stopped by")
    assert note.startswith("Stopped by")
    assert shown.startswith("The first part.")


def test_a_write_under_way_finishes_and_is_reported(workspace, slack, model):
    def stop_meanwhile(call):
        if "The digest." in str(call.arguments):
            slack.press_stop("ines", thread.channel, thread.ts)
            workspace.until(lambda: stop_notes(slack))

    send = {"action": "send", "text": "The digest.", "top_level": True}
    model.script([Use("message", send), Use("message", send | {"text": "Another."})])
    workspace.stack.pump.pause()
    thread = workspace.say("ines", "#billing", "@support post the digest")
    slack.before("chat.postMessage", stop_meanwhile)
    workspace.stack.pump.resume()
    workspace.settle()
    assert [m.body for m in slack.messages("#billing") if m.from_app] == ["The digest."]
    assert thread.authors() == ["Deskmate", "Support"]
    assert len(model.requests) == 1


def test_only_someone_who_may_use_the_agent_can_stop_it(workspace, slack):
    workspace.stack.pump.pause()
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.say("gus", thread, "stop")
    slack.press_stop("gus", thread.channel, thread.ts)
    workspace.say("gus", thread, "@Deskmate mute")
    workspace.stack.pump.resume()
    workspace.settle()
    assert thread.authors() == ["Support"]


def test_an_older_message_that_arrives_after_a_stop_is_not_dropped_in_silence(workspace, slack):
    workspace.stack.pump.pause()
    thread = workspace.say("ines", "#billing", "@support hello")
    with slack.holding_events() as held:
        workspace.send("tomas", thread, "and order 17?")
    workspace.say("ines", thread, "stop")
    slack.redeliver(*held)
    workspace.stack.pump.resume()
    workspace.settle()
    assert thread.bodies() == ["Stopped by Ines Duarte. 1 waiting message was dropped."]
    assert len(workspace.notices("tomas")) == 1


def test_a_muted_thread_starts_nothing_until_an_agent_is_mentioned(workspace, model):
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.say("ines", thread, "@Deskmate mute")
    assert thread.bodies()[1].startswith("Muted.")
    for number in range(10):
        workspace.say("odile", thread, f"reply {number}")
        workspace.clock.advance(720)
    workspace.react("odile", thread.replies()[0], "tada")
    workspace.wait(60)
    assert len(model.requests) == 1

    workspace.say("tomas", thread, "@support back to you")
    workspace.say("odile", thread, "thanks")
    assert thread.authors()[2:] == ["Support", "Support"]


def test_reset_starts_afresh_and_no_word_changes_the_owner(workspace, model):
    thread = workspace.say("ines", "#billing", "@support the word is marzipan")
    for text in ("@Deskmate RESET.", "@finance help", "@Deskmate stop"):
        workspace.say("ines", thread, text)
    assert len(model.requests) == 1
    assert workspace.notices("ines")[-1] == "Nothing is running here."

    for _ in range(2):
        workspace.say("ines", thread, "what was the word?")
        assert "marzipan" not in model.requests[-1].text
    assert thread.authors() == ["Support", "Deskmate", "Support", "Support"]


def test_a_reset_at_the_top_of_a_channel_is_either_kept_or_refused(workspace, model):
    workspace.say("ines", "#billing", "the word is marzipan")
    confirmed = workspace.say("ines", "#billing", "@Deskmate reset").replies()
    workspace.say("ines", "#billing", "@support what was the word?")
    assert "marzipan" not in model.requests[-1].text if confirmed else workspace.notices("ines")


def test_help_and_mute_do_not_wait_for_the_running_turn(workspace):
    thread, gate = running(workspace, "#ops")
    workspace.send("tomas", thread, "@Deskmate help?")
    [notice] = workspace.until(lambda: workspace.notices("tomas"))
    assert all(word in notice for word in ("@oncall", "@support", "stop", "mute", "reset"))
    assert "finance" not in notice

    workspace.send("tomas", thread, "@support mute")
    workspace.until(thread.replies)
    gate.open()
    workspace.settle()
    assert thread.authors() == ["Deskmate", "Support"]


def test_a_stop_that_arrives_after_the_reply_does_not_reach_the_model(workspace, slack, model):
    workspace.stack.pump.pause()
    thread = workspace.say("ines", "#billing", "@support hello")
    with slack.holding_events() as held:
        workspace.send("ines", thread, "stop")
    workspace.stack.pump.resume()
    workspace.settle()
    slack.redeliver(held[0])
    workspace.settle()
    assert (len(model.requests), workspace.notices("ines")) == (1, ["Nothing is running here."])

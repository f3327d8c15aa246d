"""No crash loses a reply, doubles one, or leaves a status behind."""

import threading

import pytest

from deskmate.core import notices
from deskmate.playground.model.script import Fail, Pause, Use
from deskmate.store import table
from tests.scenarios.switches import draft_then_note

STATUS = "assistant.threads.setStatus"


@pytest.mark.parametrize("posted", [False, True], ids=["before posting", "just after posting"])
def test_a_killed_workers_answer_is_posted_once_with_no_second_model_call(
    workspace, slack, model, posted
):
    def die(_):
        workspace.kill()
        return "service_unavailable"

    model.script("14 invoices")
    with workspace.killable():
        (slack.after if posted else slack.before)("chat.postMessage", die)
        thread = workspace.send("ines", "#billing", "@support how many invoices are open?")
    assert len(thread.replies()) == posted
    slack.heal()
    # Looking for a late copy of the post takes a second read.
    for _ in range(1 + slack.switches.history_capped):
        workspace.recover()
    assert (thread.bodies(), len(model.requests), thread.status) == (["14 invoices"], 1, None)


@pytest.mark.parametrize(("asked", "pause"), [(45, 45), (600, 60)])
def test_a_rate_limited_reply_is_tried_again_when_slack_allows(
    workspace, slack, model, asked, pause
):
    workspace.expects_faults, pauses = True, []

    def note(_service, operation, body):
        if operation == "ChangeMessageVisibility":
            pauses.append(body["VisibilityTimeout"])

    workspace.aws.before(note)
    slack.fail("chat.postMessage", "ratelimited", retry_after=asked)
    model.script("14 invoices")
    thread = workspace.say("ines", "#billing", "@support how many invoices are open?")
    assert (thread.bodies(), pauses[-1]) == ([], pause)
    workspace.recover()
    assert thread.bodies() == ["14 invoices"]


def test_a_stop_after_a_crash_leaves_the_answer_that_was_shown(workspace, slack, model):
    model.script("14 invoices")
    with workspace.killable():
        slack.after("chat.postMessage", lambda _: workspace.kill())
        thread = workspace.send("ines", "#billing", "@support how many invoices are open?")
    slack.heal()
    workspace.say("ines", thread, "stop")
    workspace.recover()
    assert thread.bodies()[0] == "14 invoices"


def killed_mid_stream(workspace):
    shown = threading.Event()
    workspace.slack.after("chat.postMessage", lambda _: shown.set())
    workspace.model.script(
        Use("stream_answer", {}),
        ["Thirty days.\n\n", Pause(shown), Pause(workspace.kill), "Then credit."],
    )
    with workspace.killable():
        return workspace.send("ines", "#billing", "@support what is the policy?")


def test_a_stop_after_a_crash_mid_stream_leaves_the_text_that_was_shown(workspace):
    thread = killed_mid_stream(workspace)
    workspace.say("ines", thread, "stop")
    workspace.recover()
    shown, note = draft_then_note(workspace.slack, thread, "Stopped by")
    assert (note.startswith("Stopped by"), shown.strip()) == (True, "Thirty days.")


def test_a_draft_is_withheld_when_access_goes_after_a_crash(workspace):
    thread = killed_mid_stream(workspace)
    workspace.configure("support", channels=["#ops"])
    workspace.recover()
    [body] = thread.bodies()
    assert body.startswith("This reply was withheld")


@pytest.mark.parametrize(("moment", "left"), [("before", []), ("after", ["14 invoices"])])
def test_access_that_goes_after_a_crash_holds_back_only_an_answer_not_yet_out(
    workspace, slack, model, moment, left
):
    model.script("14 invoices")
    with workspace.killable():
        getattr(slack, moment)("chat.postMessage", lambda _: workspace.kill() or "fatal_error")
        thread = workspace.send("ines", "#billing", "@support how many invoices are open?")
    slack.heal()
    workspace.configure("support", channels=["#ops"])
    workspace.recover()
    assert thread.bodies() == left


@pytest.mark.parametrize("capped", [False, True], ids=["reads are free", "one read a minute"])
def test_a_post_that_lands_after_it_was_given_up_for_lost_is_deleted(
    workspace, slack, model, capped
):
    slack.switches.history_capped = workspace.expects_faults = capped
    posts = []

    def land_late(call):
        posts.append(call.arguments)
        if len(posts) == 2:
            workspace.api.call("chat.postMessage", **posts[0])
        return "request_timeout" if len(posts) == 1 else None

    slack.before("chat.postMessage", land_late)
    model.script("14 invoices")
    thread = workspace.say("ines", "#billing", "@support how many invoices are open?")
    for _ in range(2 * capped):
        workspace.recover()
        workspace.wait(1)
    assert (len(posts), thread.bodies()) == (3, ["14 invoices"])


@pytest.mark.parametrize("applied", [False, True], ids=["lost", "posted"])
def test_a_note_whose_post_was_not_confirmed_shows_once(workspace, slack, applied):
    thread = workspace.say("ines", "#billing", "@support hello")
    slack.fail("chat.postMessage", "internal_error", applied=applied)
    workspace.say("ines", thread, "@Deskmate mute")
    workspace.wait(60)
    assert thread.bodies()[1:] == [notices.MUTED]


@pytest.mark.parametrize("applied", [False, True], ids=["lost", "posted"])
@pytest.mark.assumes("history_capped")
def test_a_cap_note_whose_post_was_not_confirmed_shows_once(workspace, slack, model, applied):
    def harm_the_note(call):
        if call.arguments["text"] == notices.CAP_REACHED:
            slack.heal()
            slack.fail("chat.postMessage", "internal_error", applied=applied)

    workspace.apply("settings: {wake: participants, agent_turn_cap: 1}")
    slack.before("chat.postMessage", harm_the_note)
    model.script("Over to @finance", "Back to @support")
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.wait(60)
    assert thread.bodies()[2:] == [notices.CAP_REACHED]


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_crash_neither_loses_nor_doubles_a_warning_about_spend(workspace, slack, moment):
    def die_at_the_warning(call):
        return workspace.kill() or "fatal_error" if "spend cap" in call.arguments["text"] else None

    workspace.configure("support", monthly_cap=0.0001)
    with workspace.killable():
        getattr(slack, moment)("chat.postMessage", die_at_the_warning)
        workspace.send("ines", "#billing", "@support hello")
    slack.heal()
    workspace.recover()
    [warning] = slack.messages(slack.dm("ines"))
    assert ("monthly spend cap" in warning.text, list(table.due_now())) == (True, [])


def test_a_stop_counts_no_message_that_an_earlier_stop_dropped(workspace):
    workspace.stack.pump.pause()
    thread = workspace.say("ines", "#billing", "@support hello")
    for text in ("and April", "stop", "and May", "stop"):
        workspace.say("ines", thread, text)
    assert thread.bodies() == [notices.stopped("Ines Duarte", dropped) for dropped in (2, 1)]


@pytest.mark.parametrize("body", ["not JSON", "[]", "{}"])
def test_a_malformed_wake_up_blocks_nothing_behind_it(workspace, slack, body):
    workspace.expects_faults = True
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.stack.aws.client("sqs").send_message(
        QueueUrl=workspace.stack.environ["DESKMATE_QUEUE_URL"],
        MessageBody=body,
        MessageGroupId=f"{thread.channel}/{thread.ts}",
        MessageDeduplicationId="malformed",
    )
    workspace.say("ines", thread, "and again")
    assert thread.authors() == ["Support", "Support"]
    assert [line["message"] for line in workspace.logs.at("ERROR")] == ["wake_up_malformed"]


def test_a_turn_whose_records_cannot_be_written_blocks_nothing_behind_it(workspace, model):
    def refuse_the_context(_service, operation, body):
        return "ValidationException" if operation == "PutItem" and "poison" in str(body) else None

    workspace.expects_faults = True
    workspace.aws.before(refuse_the_context)
    model.script("A poison answer.", "A plain one.")
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.say("tomas", thread, "and mine?")
    for _ in range(3):
        workspace.stack.redeliver()
        workspace.settle()
    assert (thread.bodies(), thread.status) == (["A poison answer.", "A plain one."], None)


@pytest.mark.parametrize("ending", ["error", "stop", "time limit"])
@pytest.mark.assumes("custom_status")
def test_however_a_turn_is_cut_short_the_status_clears_and_one_note_says_so(
    workspace, slack, model, ending
):
    gate = workspace.gate()
    if ending == "time limit":
        # With the queue's consumer gone for good, only the refresher is left to notice.
        model.script([gate.pause, Pause(workspace.stack.pump.pause), Pause(workspace.kill), "No."])
    else:
        model.script(lambda _: gate.pause.until() or Fail(500))
    with workspace.killable():
        thread = workspace.send("ines", "#billing", "@support hello")
        workspace.until(lambda: model.requests and thread.status)
        if ending == "stop":
            slack.press_stop("ines", thread.channel, thread.ts)
            workspace.until(thread.replies)
        gate.open()
    for _ in range(20):
        if list(table.due_now()):
            workspace.wait(60)

    [note] = thread.bodies()
    assert note.startswith("Stopped by" if ending == "stop" else "I could not finish")
    assert slack.surface(thread.channel, thread.ts).status is None


def test_the_refresher_admits_what_lost_lazy_calls_left_in_order(workspace):
    workspace.stack.lose_lazy_calls = True
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.say("tomas", thread, "@finance over to you")
    workspace.say("ines", thread, "well?")
    workspace.say("odile", "#billing", "@oncall hello")
    assert not thread.replies()

    workspace.wait(60)
    workspace.wait(60)
    assert thread.authors() == ["Support", "Finance", "Finance"]
    assert len(workspace.notices("odile")) == 1


@pytest.mark.parametrize("operation", ["Invoke", "SendMessage"])
def test_a_message_is_answered_though_lambda_or_sqs_refused_it(workspace, slack, operation):
    workspace.expects_faults = True
    mend = workspace.aws.before(lambda _, called, __: "Refused" if called == operation else None)
    thread = workspace.say("ines", "#billing", "@support hello")
    assert (slack.deliveries[0].status, thread.replies()) == (200, [])
    mend()
    workspace.wait(60)
    assert (thread.authors(), thread.status) == (["Support"], None)


@pytest.mark.assumes("custom_status")
def test_the_refresher_keeps_a_waiting_status_alive_and_then_lets_it_be(workspace, slack):
    workspace.stack.pump.pause()
    thread = workspace.say("ines", "#billing", "@support hello")
    for _ in range(3):
        workspace.wait(110)
        assert thread.status == "Thinking…"
    workspace.stack.pump.resume()
    workspace.settle()
    assert (thread.authors(), thread.status) == (["Support"], None)

    workspace.forget_calls()
    workspace.wait(60)
    assert not slack.calls
    assert [call.operation for call in workspace.aws.calls] == ["Query"]


@pytest.mark.assumes("custom_status")
def test_a_long_turn_renews_its_own_status_between_ticks(workspace, model):
    gate = workspace.gate()
    model.script([gate.pause, "Done."])
    thread = workspace.send("ines", "#billing", "@support hello")
    gate.wait()
    workspace.until(lambda: thread.status)
    workspace.clock.advance(121)
    workspace.until(lambda: thread.status == "Thinking…")
    gate.open()
    workspace.settle()
    assert (thread.bodies(), thread.status) == (["Done."], None)


@pytest.mark.assumes("custom_status")
def test_a_status_that_lands_after_the_reply_is_taken_down(workspace, slack):
    def hold_until_answered(call):
        if call.arguments["status"]:
            workspace.until(lambda: "turn_ended" in str(workspace.logs.lines))

    slack.before(STATUS, hold_until_answered)
    thread = workspace.say("ines", "#billing", "@support hello")
    assert (thread.authors(), thread.status) == (["Support"], None)


def test_a_thread_keeps_its_owner_though_ingress_died_as_it_woke_the_turn(workspace):
    def refuse_the_owner_once(_service, _operation, body):
        if "changes" in body.get("ExpressionAttributeNames", {}).values():
            mend()
            return "AccessDeniedException"
        return None

    workspace.expects_faults = True
    mend = workspace.aws.before(refuse_the_owner_once)
    workspace.stack.pump.pause()
    thread = workspace.say("ines", "#billing", "@support hello")
    workspace.stack.pump.resume()
    workspace.settle()
    workspace.say("tomas", thread, "and mine?")
    assert "admit_failed" in str(workspace.logs.at("ERROR"))
    assert thread.authors() == ["Support", "Support"]


def test_a_turn_that_keeps_crashing_ends_with_one_plain_message(workspace, model):
    model.respond = lambda _: [Pause(workspace.kill), "Never posted."]
    with workspace.killable():
        thread = workspace.send("ines", "#billing", "@support hello")
    for _ in range(2):
        with workspace.killable():
            workspace.stack.redeliver()
    workspace.wait(60)
    workspace.recover()

    [reply] = thread.replies()
    assert reply.body.startswith("I could not finish")
    assert (reply.buttons, thread.status, len(model.requests)) == (["Retry"], None, 3)

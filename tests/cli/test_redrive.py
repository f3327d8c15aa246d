import json
import uuid

import pytest

from deskmate.playground.cloud.resources import DEAD_LETTER_QUEUE, MAX_RECEIVE_COUNT
from deskmate.playground.model.script import Use
from deskmate.store.lease import Lease


def letters(workspace):
    with workspace.aws.sqs() as sqs:
        return len(sqs.get_queue(DEAD_LETTER_QUEUE).messages)


def bury(workspace, *bodies):
    client = workspace.aws.clients.client("sqs")
    url = client.get_queue_url(QueueName=DEAD_LETTER_QUEUE)["QueueUrl"]
    for body in bodies:
        ids = {"MessageGroupId": "group", "MessageDeduplicationId": uuid.uuid4().hex}
        client.send_message(QueueUrl=url, MessageBody=body, **ids)


def conversation(thread):
    return f"{thread.root.channel}/{thread.ts}"


def wake_up(thread):
    return json.dumps({"conversation": conversation(thread)})


def names_in(body):
    return body.get("ExpressionAttributeNames", {}).values()


def exhaust_the_wake_up(workspace):
    for _ in range(MAX_RECEIVE_COUNT):
        workspace.stack.redeliver()
        workspace.settle()


@pytest.fixture
def dead(running):
    """A thread whose every worker failed before it reached the model."""

    def refuse_the_claim(_service, _operation, body):
        return "AccessDeniedException" if "claim" in names_in(body) else None

    mend = running.aws.before(refuse_the_claim)
    thread = running.say("ines", "#billing", "@support can we refund 4821?")
    exhaust_the_wake_up(running)
    mend()
    assert (letters(running), thread.bodies()) == (1, [])
    return thread


def test_a_turn_that_is_still_owed_runs_again_with_fresh_attempts(running, dead):
    running.model.script("Yes.")
    assert "queued to run again" in running.cli("redrive").stdout
    running.settle()
    assert (letters(running), dead.bodies()) == (0, ["Yes."])


@pytest.fixture
def told(running, dead):
    running.wait(60)
    [notice] = dead.replies()
    assert (notice.body.startswith("I could not finish"), notice.buttons) == (True, ["Retry"])
    return dead


def redrive(workspace):
    output = workspace.cli("redrive").stdout
    workspace.stack.restart()  # the command gave this process's table the real clock
    return output


@pytest.mark.parametrize(
    "steps", ["redrive redrive tick retry", "redrive retry tick", "retry days redrive tick"]
)
def test_a_turn_whose_sender_was_told_is_answered_once_whoever_asks_first(running, told, steps):
    [notice], outputs = told.replies(), []
    assert "can we refund" not in str(running.stored())
    running.model.script("Yes.")
    for step in steps.split():
        if step == "redrive":
            bury(running, wake_up(told))
            outputs.append(redrive(running))
        elif step == "retry":
            running.press("ines", notice, "Retry")
        else:
            running.wait(3 * 86_400 if step == "days" else 60)
    assert ("retried already" if steps.startswith("retry") else "It runs again") in outputs[0]
    assert (told.bodies()[1:], told.status, letters(running)) == (["Yes."], None, 0)
    [request] = running.model.requests
    assert "can we refund 4821?" in request.latest


def test_a_sender_who_has_lost_access_gets_no_answer_from_redrive(running, told):
    running.configure("support", channels=["#ops"])
    redrive(running)
    running.wait(60)
    assert (len(told.replies()), running.model.requests) == (1, [])
    assert "not available here" in running.notices("ines")[0]


def test_redrive_does_not_take_a_thread_back_from_the_agent_that_has_it_now(running, told):
    running.say("tomas", told, "@finance over to you")
    redrive(running)
    running.wait(60)
    running.say("tomas", told, "well?")
    assert told.authors()[1:] == ["Finance", "Support", "Finance"]


def test_redrive_respects_a_reset(running, told):
    running.say("ines", told, "@Deskmate reset")
    assert "stopped, muted or reset since" in redrive(running)
    running.wait(60)
    assert not running.model.requests


def test_a_turn_that_had_made_a_write_is_left_to_its_sender(running):
    def refuse_the_reply(_service, _operation, body):
        return "AccessDeniedException" if "outcome" in names_in(body) else None

    running.model.respond = lambda request: (
        ["Noted."] if request.results else [Use("remember", {"text": "Be brief."})]
    )
    mend = running.aws.before(refuse_the_reply)
    thread = running.say("ines", "#billing", "@support remember to be brief")
    exhaust_the_wake_up(running)
    mend()
    running.wait(60)
    assert "remember ran and succeeded." in json.dumps(thread.replies()[0].blocks)

    running.model.requests.clear()
    assert "had begun to make changes" in redrive(running)
    running.wait(60)
    assert (len(thread.replies()), running.model.requests) == (1, [])


def test_a_turn_whose_function_never_starts_is_told_of_and_run_again(running):
    def crash(_event):
        raise RuntimeError("The function could not be loaded.")

    running.stack.use({"Turn": crash})
    thread = running.say("ines", "#billing", "@support hello")
    exhaust_the_wake_up(running)
    assert letters(running) == 1
    for _ in range(9):
        running.wait(60)
    assert thread.replies()[0].buttons == ["Retry"]

    running.model.script("Hello.")
    redrive(running)
    running.wait(60)
    assert thread.bodies()[1:] == ["Hello."]


def test_an_answer_that_slack_kept_refusing_is_told_of_and_run_again(running):
    def refuse_the_answer(call):
        return "service_unavailable" if "First try." in str(call.arguments) else None

    running.model.script("First try.", "Second try.")
    running.slack.before("chat.postMessage", refuse_the_answer)
    thread = running.say("ines", "#billing", "@support hello")
    exhaust_the_wake_up(running)
    assert (letters(running), thread.replies()) == (1, [])
    for _ in range(11):
        running.wait(61)
    assert "Slack would not accept the reply" in thread.bodies()[0]

    redrive(running)
    running.wait(60)
    assert thread.bodies()[1:] == ["Second try."]


def test_a_conversation_with_a_worker_is_left_alone_and_a_stray_message_blocks_nothing(
    running, dead
):
    lease = Lease.acquire(conversation(dead))
    bury(running, "not JSON", "[]", *[wake_up(dead)] * 11)
    output = running.cli("redrive").stdout
    assert (output.count("a worker has it"), output.count("discarded")) == (1, 2)
    assert lease.poll().live
    assert letters(running) == 0


def test_a_letter_is_kept_if_its_turn_could_not_be_queued(running, dead):
    running.aws.before(lambda _, operation, __: "Denied" if operation == "SendMessage" else None)
    assert running.cli("redrive").exit_code == 1
    with running.aws.sqs() as sqs:
        assert len(sqs.get_queue(DEAD_LETTER_QUEUE).pending_messages) == 1

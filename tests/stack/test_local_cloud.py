"""The local AWS behaves as the real one does, shown with small functions behind its triggers."""

import base64
import json
import os
import threading

import pytest
import urllib3
from botocore.exceptions import ClientError

from deskmate.aws.queue import TurnQueue, WakeUp
from deskmate.playground.cloud import resources
from deskmate.playground.cloud.aws import LocalAws


@pytest.fixture
def queue(stack):
    return TurnQueue(stack.aws, stack.environ["DESKMATE_QUEUE_URL"])


def behind(stack, name, answer=lambda event: None):
    """Replace a function, and return the list of the events that it gets."""
    events = []

    def function(event):
        events.append(event)
        return answer(event)

    stack.use({name: function})
    return events


def attempts(events):
    return [event["Records"][0]["attributes"]["MessageDeduplicationId"] for event in events]


def waiting(stack, name):
    sqs = stack.aws.client("sqs")
    url = sqs.get_queue_url(QueueName=name)["QueueUrl"]
    counts = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    return int(counts["ApproximateNumberOfMessages"])


def test_a_sent_message_starts_a_turn_and_is_then_gone(stack, queue):
    events = behind(stack, "Turn")
    queue.send("C1", 1)
    stack.wait_idle()
    stack.redeliver()
    stack.wait_idle()
    assert [WakeUp.of(event["Records"][0]).conversation for event in events] == ["C1"]


def test_a_repeat_is_dropped_even_after_the_first_was_handled(stack, queue):
    events = behind(stack, "Turn")
    for attempt in (1, 1, 2):
        queue.send("C1", attempt)
        stack.wait_idle()
    assert attempts(events) == ["C1:1", "C1:2"]


def test_conversations_run_side_by_side_and_each_in_order(stack, queue):
    both = threading.Barrier(2, timeout=30)
    events = behind(stack, "Turn", lambda event: both.wait())
    stack.pump.pause()
    for conversation, attempt in [("A", 1), ("A", 2), ("B", 1), ("B", 2)]:
        queue.send(conversation, attempt)
    assert stack.idle()
    stack.pump.resume()
    stack.wait_idle()
    assert set(attempts(events)[:2]) == {"A:1", "B:1"}
    assert (len(events), stack.errors) == (4, [])


def test_a_failed_message_blocks_its_conversation_until_it_is_dead_lettered(stack, queue):
    def answer(event):
        failed = [{"itemIdentifier": event["Records"][0]["messageId"]}]
        return {"batchItemFailures": failed if attempts([event]) == ["C1:1"] else []}

    events = behind(stack, "Turn", answer)
    queue.send("C1", 1)
    queue.send("C1", 2)
    for _ in range(resources.MAX_RECEIVE_COUNT):
        stack.wait_idle()
        stack.redeliver()
    stack.wait_idle()
    assert attempts(events) == ["C1:1"] * resources.MAX_RECEIVE_COUNT + ["C1:2"]
    assert waiting(stack, resources.DEAD_LETTER_QUEUE) == 1


@pytest.mark.parametrize(("lost", "expected"), [(False, [{"n": 1}]), (True, [])])
def test_ingress_can_invoke_itself_unless_the_call_is_lost(stack, lost, expected):
    events = behind(stack, "Ingress")
    stack.lose_lazy_calls = lost
    accepted = stack.aws.client("lambda").invoke(
        FunctionName="arn:aws:lambda:us-east-1:123456789012:function:Ingress",
        InvocationType="Event",
        Payload=json.dumps({"n": 1}),
    )
    stack.wait_idle()
    assert (accepted["StatusCode"], events) == (202, expected)


@pytest.mark.parametrize(("moment", "stored"), [("before", 0), ("after", 1)])
def test_a_hook_fails_a_call_before_or_after_it_takes_effect(
    stack, local_aws, queue, moment, stored
):
    stack.pump.pause()
    remove = getattr(local_aws, moment)(lambda service, operation, body: "AccessDenied")
    with pytest.raises(ClientError, match="AccessDenied"):
        queue.send("C1", 1)
    remove()
    assert list(local_aws.calls) == [("sqs", "SendMessage")]
    assert waiting(stack, resources.QUEUE) == stored


def test_the_gateway_carries_a_form_in_and_bytes_out(stack):
    picture = {
        "statusCode": 201,
        "body": base64.b64encode(b"\x89PNG").decode(),
        "isBase64Encoded": True,
        "cookies": ["a=1", "b=2"],
    }
    events = behind(stack, "Admin", lambda event: picture)
    response = urllib3.request(
        "POST",
        f"{stack.url}/admin/agents/support?tab=1&tab=2",
        body=b"name=Support",
        headers={"Content-Type": "application/x-www-form-urlencoded", "Cookie": "s=1; t=2"},
    )
    [event] = events
    assert (event["isBase64Encoded"], base64.b64decode(event["body"])) == (True, b"name=Support")
    assert event["pathParameters"] == {"proxy": "agents/support"}
    assert (event["queryStringParameters"], event["cookies"]) == ({"tab": "1,2"}, ["s=1", "t=2"])
    assert (response.status, response.data) == (201, b"\x89PNG")
    assert response.headers.getlist("Set-Cookie") == ["a=1", "b=2"]


def test_an_escaped_exception_is_a_500_and_is_kept(stack):
    behind(stack, "Admin", lambda event: event["missing"])
    assert urllib3.request("GET", f"{stack.url}/admin").status == 500
    assert [type(error) for error in stack.errors] == [KeyError]


@pytest.mark.parametrize("path", ["/slack/events", "/avatars/", "/administrator"])
def test_a_request_with_no_route_is_not_found(stack, path):
    assert urllib3.request("GET", stack.url + path).status == 404


def test_a_web_page_cannot_read_the_local_secrets(stack, local_aws):
    headers = {
        "Authorization": "AWS4-HMAC-SHA256 Credential=a/1/us-east-1/secretsmanager/aws4_request",
        "Content-Type": "application/x-amz-json-1.1",
        "X-Amz-Target": "secretsmanager.GetSecretValue",
    }

    def status(**more):
        body = {"SecretId": resources.MODEL_SECRET}
        return urllib3.request("POST", local_aws.url, json=body, headers=headers | more).status

    assert (status(), status(Origin="https://example.com")) == (200, 400)


def test_the_variables_from_before_are_hidden_and_then_restored(local_aws):
    with LocalAws() as inner:
        assert os.environ["AWS_ENDPOINT_URL"] == inner.url != local_aws.url
    assert os.environ["AWS_ENDPOINT_URL"] == local_aws.url

"""The queue of wake-ups that failed five times."""

from collections.abc import Iterator
from dataclasses import dataclass

from deskmate.aws.clients import Aws
from deskmate.aws.queue import WakeUp

# Without a wait, SQS asks only some of its servers and can miss a message.
_WAIT_SECONDS = 1


@dataclass(frozen=True)
class Letter:
    conversation: str
    sent_at: float


class DeadLetters:
    def __init__(self, aws: Aws, url: str) -> None:
        self._sqs = aws.client("sqs")
        self._url = url

    def count(self) -> int:
        name = "ApproximateNumberOfMessages"
        found = self._sqs.get_queue_attributes(QueueUrl=self._url, AttributeNames=[name])
        return int(found["Attributes"][name])

    def drain(self) -> Iterator[Letter | None]:
        """Each letter, or None for a message that Deskmate did not send.

        A letter is deleted only when the next is asked for, so an interrupted caller loses none.
        """
        while letters := self._sqs.receive_message(
            QueueUrl=self._url,
            MaxNumberOfMessages=10,
            WaitTimeSeconds=_WAIT_SECONDS,
            MessageSystemAttributeNames=["SentTimestamp"],
        ).get("Messages"):
            for letter in letters:
                yield _read(letter["Body"], int(letter["Attributes"]["SentTimestamp"]) / 1000)
                self._sqs.delete_message(QueueUrl=self._url, ReceiptHandle=letter["ReceiptHandle"])


def _read(body: str, sent_at: float) -> Letter | None:
    try:
        return Letter(str(WakeUp.of({"body": body, "receiptHandle": ""}).conversation), sent_at)
    except (ValueError, LookupError, TypeError):
        return None

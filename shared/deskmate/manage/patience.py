"""Slack for work that nobody is watching a reply for, and that can afford to wait."""

from collections.abc import Callable
from typing import Any

from deskmate.core.json_types import Json
from deskmate.slack.api import SlackApi, SlackError, Trouble

Progress = Callable[[str], None]

_MOST_WAITS = 10


def quietly(_step: str) -> None:
    """The `Progress` of a caller that shows none."""


class PatientSlack(SlackApi):
    """Waits out rate limits. A limited call was not applied, so even a write can be repeated."""

    def __init__(self, slack: SlackApi, progress: Progress) -> None:
        super().__init__(slack.token, slack.base_url, slack.sleep)
        self._progress = progress

    def call(self, method: str, /, **arguments: Any) -> Json:
        for _ in range(_MOST_WAITS):
            try:
                return super().call(method, **arguments)
            except SlackError as error:
                if error.trouble is not Trouble.RATE_LIMITED:
                    raise
                seconds = max(error.retry_after, 1)
                self._progress(f"Waiting {seconds:g} s for Slack's rate limit")
                self.sleep(seconds)
        return super().call(method, **arguments)

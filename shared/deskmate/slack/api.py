"""Slack's Web API over kept-alive connections.

slack_sdk's client opens a connection for every call, and repeats a write whose response was
dropped. This one reuses connections and never repeats a write.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from typing import Any
from urllib.parse import urlencode

import urllib3

from deskmate.core.json_types import Json

SLACK_API_URL = "https://slack.com/api/"

_TIMEOUT = urllib3.Timeout(connect=3, read=10)
_READ_PAUSES = (0.1, 0.4)
_LONGEST_READ_PAUSE = 1.0
# A frozen Lambda never hears that a connection was closed, so an idle one is not trusted.
_IDLE_SECONDS = 50
# The other families accept only form bodies.
_JSON_FAMILIES = ("agents.", "assistant.", "chat.", "views.")


class Trouble(Enum):
    """What a failed call means for the caller."""

    RATE_LIMITED = auto()
    UNCERTAIN = auto()
    """The call may have been applied: read back before repeating a write."""
    DISCONNECTED = auto()
    UNDELIVERABLE = auto()
    REFUSED = auto()


_TROUBLES = {
    code: trouble
    for trouble, codes in {
        Trouble.RATE_LIMITED: "ratelimited rate_limited",
        Trouble.UNCERTAIN: "no_response internal_error fatal_error service_unavailable "
        "request_timeout org_login_required team_added_to_org external_channel_migrating",
        Trouble.DISCONNECTED: "invalid_auth not_authed token_revoked token_expired "
        "account_inactive missing_scope",
        Trouble.UNDELIVERABLE: "channel_not_found not_in_channel is_archived",
    }.items()
    for code in codes.split()
}


class SlackError(Exception):
    """A call that did not succeed. It holds no message text, so it is safe to log."""

    def __init__(self, method: str, code: str, retry_after: float = 0) -> None:
        super().__init__(f"{method}: {code}")
        self.method = method
        self.code = code
        self.retry_after = retry_after

    @property
    def trouble(self) -> Trouble:
        if self.code.startswith("restricted_action"):
            return Trouble.UNDELIVERABLE
        return _TROUBLES.get(self.code, Trouble.REFUSED)

    @property
    def passing(self) -> bool:
        """Whether the same call could succeed later."""
        return self.trouble in (Trouble.RATE_LIMITED, Trouble.UNCERTAIN)


class SlackApi:
    """One workspace's Web API. Safe to share between threads. `None` arguments are left out."""

    def __init__(
        self,
        token: Callable[[], str],
        base_url: str = SLACK_API_URL,
        sleep: Callable[[float], None] = time.sleep,
        newest_token: Callable[[], str] | None = None,
    ) -> None:
        """`newest_token` reads past any cache behind `token`."""
        self.token = token
        self.base_url = base_url
        self.sleep = sleep
        self._newest_token = newest_token or token
        self._pool = urllib3.PoolManager(maxsize=16, retries=False, timeout=_TIMEOUT)
        self._last_used = 0.0

    @property
    def http(self) -> urllib3.PoolManager:
        """The connection pool. It neither retries nor follows redirects."""
        now = time.time()
        if now - self._last_used > _IDLE_SECONDS:
            self._pool.clear()
        self._last_used = now
        return self._pool

    def call(self, method: str, /, **arguments: Any) -> Json:
        """Call a method so that it is applied at most once."""
        token = self.token()
        try:
            return self._send(method, arguments, token)
        except SlackError as error:
            if error.trouble is not Trouble.DISCONNECTED or self._newest_token() == token:
                raise
        # The token was rotated, and Slack applied nothing under the old one.
        return self._send(method, arguments, self.token())

    def _send(self, method: str, arguments: Json, token: str) -> Json:
        content_type, body = _encode(method, arguments)
        headers = {"Authorization": f"Bearer {token}", "Content-Type": content_type}
        answer, _ = self.request("POST", method, body=body, headers=headers)
        if not answer.get("ok"):
            raise SlackError(method, answer.get("error", "no_response"))
        return answer

    def request(self, verb: str, path: str, **options: Any) -> tuple[Json, Mapping[str, str]]:
        """Slack's answer and its headers. No token is added, and a refusal is not raised."""
        try:
            response = self.http.request(verb, self.base_url + path, **options)
            if response.status == 429:
                raise SlackError(path, "ratelimited", int(response.headers.get("Retry-After", 1)))
            return response.json(), response.headers
        except (urllib3.exceptions.HTTPError, ValueError) as error:
            raise SlackError(path, "no_response") from error

    def read(self, method: str, /, **arguments: Any) -> Json:
        """Call a method that is safe to repeat, with brief retries."""
        for pause in _READ_PAUSES:
            try:
                return self.call(method, **arguments)
            except SlackError as error:
                if not error.passing or error.retry_after > _LONGEST_READ_PAUSE:
                    raise
                self.sleep(max(pause, error.retry_after))
        return self.call(method, **arguments)

    def pages(self, method: str, /, **arguments: Any) -> Iterator[Json]:
        """Each page of a listing, fetched as it is asked for."""
        cursor = None
        while True:
            page = self.read(method, **arguments, cursor=cursor)
            yield page
            if not (cursor := next_cursor(page)):
                return


def next_cursor(page: Json) -> str | None:
    return page.get("response_metadata", {}).get("next_cursor") or None


def _encode(method: str, arguments: Json) -> tuple[str, bytes]:
    given = {name: value for name, value in arguments.items() if value is not None}
    if method.startswith(_JSON_FAMILIES):
        return "application/json; charset=utf-8", json.dumps(given).encode()
    fields = {name: _form_value(value) for name, value in given.items()}
    return "application/x-www-form-urlencoded", urlencode(fields).encode()


def _form_value(value: object) -> str:
    if isinstance(value, bool):
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value)

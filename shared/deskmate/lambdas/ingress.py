"""Slack's requests: verified, stored and acknowledged, then admitted in Bolt's lazy call."""

import base64
import logging
import re
from collections.abc import Callable
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from slack_bolt import Ack, App, BoltContext, BoltRequest, BoltResponse
from slack_bolt.adapter.aws_lambda import SlackRequestHandler
from slack_bolt.adapter.aws_lambda.lazy_listener_runner import LambdaLazyListenerRunner
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.signature import SignatureVerifier

from deskmate.aws.secrets import Secret, SlackCredentials
from deskmate.aws.telemetry import count, log_fault
from deskmate.core.json_types import Json
from deskmate.lambdas import wiring
from deskmate.lambdas.wiring import Handler, Runtime
from deskmate.slack import events
from deskmate.store.workspace import NotInstalledError
from deskmate.turns.reception import Reception
from deskmate.turns.services import Services

# Bolt logs whole payloads, so nothing that it says is kept.
_SILENT = logging.getLogger("bolt")
_SILENT.disabled = True
_ANY = re.compile("")
_MOST_BYTES = 2_000_000
_DEEPEST = 64
_MALFORMED = f"The body is not a Slack event or interaction, nested at most {_DEEPEST} deep."
# Well within the function's 29 s. A longer wait is left to the refresher.
_PATIENCE_SECONDS = 10


def build(runtime: Runtime) -> Handler:
    secret = wiring.slack_secret(runtime)
    services = wiring.services(runtime, secret, _PATIENCE_SECONDS)
    app = _app(Reception(runtime.clock), services)
    bolt = SlackRequestHandler(app)
    # After the adapter, which installs a runner that would build its client mid-request.
    app.listener_runner.lazy_listener_runner = _LazyRunner(_SILENT, runtime.aws.client("lambda"))

    def handler(event: Json, context: Any) -> Json:
        try:
            body = event.get("body") or ""
            raw = base64.b64decode(body) if event.get("isBase64Encoded") else body.encode()
            if len(raw) > _MOST_BYTES:
                return {"statusCode": 413, "body": f"The body is over {_MOST_BYTES:,} bytes."}
            if not _is_signed(raw, event.get("headers") or {}, secret):
                return {"statusCode": 401, "body": "The signature is wrong or stale."}
            try:
                return bolt.handle(event, context)  # type: ignore[no-any-return]
            except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
                # Bolt catches all that is raised once it has parsed the body.
                return {"statusCode": 400, "body": _MALFORMED}
        except Exception as error:  # noqa: BLE001 (the handler's boundary: Slack will retry)
            log_fault("ingress_failed", error)
            count("Faults")
            return {"statusCode": 500, "body": ""}

    return handler


def _app(reception: Reception, services: Services) -> App:
    app = App(
        name=_SILENT.name,
        logger=_SILENT,
        process_before_response=True,
        # Checked before Bolt parses anything, against a secret that can be rotated.
        request_verification_enabled=False,
        # Without this, Bolt would call auth.test before acknowledging.
        authorize=lambda: AuthorizeResult(enterprise_id=None, team_id=None),
        before_authorize=_check_shape,
        ssl_check_enabled=False,
        ignoring_self_events_enabled=False,
        attaching_conversation_kwargs_enabled=False,
    )

    @app.middleware
    def store(request: BoltRequest, context: BoltContext, next_: Callable[[], None]) -> Any:
        """Whatever needs no more work is answered here, so it starts no lazy call."""
        event = events.parse(request.body, reception.workspace().install)
        is_retry = "x-slack-retry-num" in request.headers
        if event is None or not (request.lazy_only or reception.accept(event, is_retry)):
            return BoltResponse(status=200)
        context["event"] = event
        return next_()

    @app.error
    def answer_fault(error: Exception) -> BoltResponse:
        if isinstance(error, events.MalformedError):
            return BoltResponse(status=400, body=_MALFORMED)
        if isinstance(error, NotInstalledError):
            # Slack tries again for five minutes, by when setup may have finished.
            return BoltResponse(status=503, body=str(error))
        log_fault("ingress_failed", error)
        count("Faults")
        return BoltResponse(status=500)

    def acknowledge(ack: Ack) -> None:
        ack()

    def admit(context: BoltContext) -> None:
        try:
            # Half of the code that ingress runs, and the acknowledgement needs none of it.
            from deskmate.turns.follow_up import follow_up

            follow_up(services, context["event"], reception.workspace())
        except Exception as error:  # noqa: BLE001 (the lazy call's boundary: the refresher retries)
            log_fault("admit_failed", error)
            count("Faults")

    app.event(_ANY)(ack=acknowledge, lazy=[admit])
    app.action(_ANY)(ack=acknowledge, lazy=[admit])
    app.message_shortcut(_ANY)(ack=acknowledge, lazy=[admit])
    return app


def _check_shape(body: Json, next_: Callable[[], None]) -> Any:
    """Bolt's own middleware looks inside `event`, and takes a wrong shape for a fault."""
    if "type" not in body or not isinstance(body.get("event", {}), dict) or _is_too_deep(body):
        return BoltResponse(status=400, body=_MALFORMED)
    return next_()


def _is_too_deep(body: Json) -> bool:
    level: list[Any] = [body]
    for _ in range(_DEEPEST):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for values in inside for value in values if isinstance(value, dict | list)]
    return bool(level)


class _LazyRunner(LambdaLazyListenerRunner):
    def start(self, function: Callable[..., None], request: BoltRequest) -> None:
        try:
            super().start(function, request)
        except (BotoCoreError, ClientError) as error:
            # The event is stored, so Slack is still acknowledged and the refresher admits it.
            log_fault("lazy_call_failed", error)


def _is_signed(raw: bytes, headers: dict[str, str], secret: Secret[SlackCredentials]) -> bool:
    def matches(credentials: SlackCredentials) -> bool:
        if not credentials.signing_secret:
            return False
        verifier = SignatureVerifier(credentials.signing_secret)
        try:
            return verifier.is_valid_request(raw, headers)
        except (TypeError, ValueError):
            return False

    return matches(secret.get()) or matches(secret.recheck())

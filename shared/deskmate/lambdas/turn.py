"""The queue's consumer: it takes a conversation's lease and runs the turns that wait there."""

from contextlib import suppress
from typing import Any

from deskmate.aws.queue import WakeUp
from deskmate.aws.secrets import ModelCredentials, Secret
from deskmate.aws.telemetry import count, log_fault
from deskmate.aws.vault import Vault
from deskmate.connections.network import Network
from deskmate.core.json_types import Json
from deskmate.lambdas import wiring
from deskmate.lambdas.wiring import Handler, Runtime
from deskmate.model.claude import Claude
from deskmate.model.providers import AnthropicApi, Bedrock
from deskmate.slack.api import SlackError
from deskmate.store.lease import Lease, LeaseLostError
from deskmate.tools.connections import Connections
from deskmate.turns.drain import drain
from deskmate.turns.keeper import kept_alive
from deskmate.turns.thinking import Thinker

# With less time than this left, the next turn is better off in a fresh invocation.
_TURN_SECONDS = 300
_SOONEST_RETRY_SECONDS, _LATEST_RETRY_SECONDS = 5, 60
# Slack's budgets are by the minute, and other workers may take the first one that comes.
_PATIENCE_SECONDS = 130


def build(runtime: Runtime) -> Handler:
    services = wiring.services(runtime, wiring.slack_secret(runtime), _PATIENCE_SECONDS)
    model = Claude(_provider(runtime))
    vault = Vault(runtime.aws, runtime.require("DESKMATE_SECRET_PREFIX"))
    think = Thinker(services, model, Connections(vault, Network(runtime.allow_loopback)))

    def work(wake_up: WakeUp, context: Any) -> None:
        def seconds_left() -> float:
            return float(context.get_remaining_time_in_millis()) / 1000

        # Whoever holds the lease cannot leave while something waits, so this wake-up is spare.
        if (lease := Lease.acquire(wake_up.conversation)) is None:
            return
        try:
            with kept_alive(services, lease, wake_up), suppress(LeaseLostError):
                drain(services, lease, think, seconds_left, lambda: seconds_left() > _TURN_SECONDS)
        finally:
            if not lease.lost:
                lease.abandon()

    def succeeds(record: Json, context: Any) -> bool:
        try:
            wake_up = WakeUp.of(record)
        except (LookupError, TypeError, ValueError) as error:
            # It names no conversation, and trying it again would only hold up its group.
            log_fault("wake_up_malformed", error, message_id=record["messageId"])
            count("Faults")
            return True
        try:
            work(wake_up, context)
        except Exception as error:  # noqa: BLE001 (the handler's boundary: SQS delivers again)
            log_fault("turn_failed", error, message_id=record["messageId"])
            count("Faults")
            with suppress(Exception):
                services.queue.redeliver_in(wake_up, _pause_after(error))
            return False
        return True

    def handler(event: Json, context: Any) -> Json:
        failed = [record for record in event["Records"] if not succeeds(record, context)]
        return {"batchItemFailures": [{"itemIdentifier": each["messageId"]} for each in failed]}

    return handler


def _pause_after(error: Exception) -> int:
    """Trying before Slack allows it would only use up the wake-up's few deliveries."""
    asked = error.retry_after if isinstance(error, SlackError) else 0
    return int(min(max(asked, _SOONEST_RETRY_SECONDS), _LATEST_RETRY_SECONDS))


def _provider(runtime: Runtime) -> AnthropicApi | Bedrock:
    if routing := runtime.environ.get("DESKMATE_BEDROCK_ROUTING"):
        return Bedrock(routing, runtime.environ.get("ANTHROPIC_BEDROCK_BASE_URL"))
    key = Secret(runtime.aws, runtime.require("DESKMATE_MODEL_SECRET"), ModelCredentials)
    base_url = runtime.environ.get("ANTHROPIC_BASE_URL")
    return AnthropicApi(lambda: key.get().api_key, base_url, lambda: key.recheck().api_key)

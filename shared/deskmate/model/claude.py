"""Calls Claude through the anthropic SDK.

Callers block, but each call runs as a task on an event loop in the caller's own thread. A blocked
socket or the SDK's back-off cannot be stopped from outside, whereas a task can be cancelled at
any point, which closes its connection and leaves nothing running.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, cast

import httpx2
from anthropic import APIConnectionError, APIStatusError, DefaultAsyncHttpxClient

from deskmate.core.json_types import Json
from deskmate.core.steps import Abandoned, Step, StepEvent
from deskmate.model.assembly import Assembly
from deskmate.model.providers import Provider
from deskmate.model.request import Interrupted, ModelCause, ModelError, Request

_POLL_SECONDS = 0.05
_KEEP_ALIVE_SECONDS = 60  # long enough to outlast a slow tool between two steps
_CAUSES = {
    401: ModelCause.CREDENTIALS,
    402: ModelCause.SPEND_LIMIT,
    403: ModelCause.CREDENTIALS,
    404: ModelCause.UNKNOWN_MODEL,
    408: ModelCause.UNREACHABLE,
    413: ModelCause.TOO_LARGE,
    429: ModelCause.RATE_LIMITED,
}
_CODED_CAUSES: dict[str | None, ModelCause] = {
    "contract_spend_limit_reached": ModelCause.SPEND_LIMIT,
    "enforced_spend_limit_reached": ModelCause.SPEND_LIMIT,
    "linked_organization_spend_limit_reached": ModelCause.SPEND_LIMIT,
    "request_body_too_large_after_decoding": ModelCause.TOO_LARGE,
}
_MID_STREAM_CAUSES: dict[str | None, ModelCause] = {
    "overloaded_error": ModelCause.OVERLOADED,
    "rate_limit_error": ModelCause.RATE_LIMITED,
    "billing_error": ModelCause.SPEND_LIMIT,
    "invalid_request_error": ModelCause.REJECTED,
    # Bedrock's names for the same.
    "serviceUnavailableException": ModelCause.OVERLOADED,
    "throttlingException": ModelCause.RATE_LIMITED,
    "validationException": ModelCause.REJECTED,
}


class _Line:
    """An SDK client with the loop that its connections belong to. It serves one call at a time."""

    def __init__(self, provider: Provider[Any]) -> None:
        self.runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        http = DefaultAsyncHttpxClient(limits=httpx2.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS))
        self.client = provider.client(http)


class Claude:
    """Safe to share between threads."""

    def __init__(self, provider: Provider[Any]) -> None:
        self._provider = provider
        self._idle: SimpleQueue[_Line] = SimpleQueue()

    def step(
        self,
        request: Request,
        on_event: Callable[[StepEvent], None],
        interrupted: Callable[[], bool],
    ) -> Step:
        """Stream one response. Both callbacks run in this thread, and should not block.

        Raises `ModelError`, or `Interrupted` soon after `interrupted()` turns true.
        """
        with self._line() as line:
            call = _Call(self._provider, line.client, request, on_event, interrupted)
            return line.runner.run(call.run())

    def check(self, model: str) -> None:
        """Raise `ModelError` unless the credentials work and the model can be used."""
        if not model.strip("."):  # the SDK will not make a path of these
            raise ModelError(ModelCause.UNKNOWN_MODEL)
        with self._line() as line:
            self._provider.authorise(line.client)
            line.runner.run(self._provider.check(line.client, model))

    def close(self) -> None:
        """Drop the connections that are being kept for later calls."""
        with suppress(Empty):
            while line := self._idle.get_nowait():
                with line.runner:
                    line.runner.run(line.client.close())

    @contextmanager
    def _line(self) -> Iterator[_Line]:
        try:
            line = self._idle.get_nowait()
        except Empty:
            line = _Line(self._provider)
        try:
            yield line
        except APIStatusError as error:
            raise ModelError(_cause(error)) from None
        except APIConnectionError:
            raise ModelError(ModelCause.UNREACHABLE) from None
        finally:
            self._idle.put(line)


class _Call:
    def __init__(
        self,
        provider: Provider[Any],
        client: Any,
        request: Request,
        on_event: Callable[[StepEvent], None],
        interrupted: Callable[[], bool],
    ) -> None:
        self._provider = provider
        self._client = client
        self._request = request
        self._on_event = on_event
        self._interrupted = interrupted
        self._relayed = False

    async def run(self) -> Step:
        work = asyncio.create_task(self._with_one_retry())
        try:
            while not self._interrupted():
                await asyncio.wait([work], timeout=_POLL_SECONDS)
                if work.done():
                    return work.result()
            raise Interrupted
        finally:
            while work.cancel():
                await asyncio.wait([work], timeout=_POLL_SECONDS)

    async def _with_one_retry(self) -> Step:
        """The SDK retries until a stream opens. After that it is safe only if nothing was seen."""
        try:
            return await self._attempt()
        except APIStatusError as error:
            if not self._has_new_key(_cause(error)):
                raise
        except ModelError as error:
            may_pass = not self._relayed and error.cause in (
                ModelCause.OVERLOADED,
                ModelCause.CUT_OFF,
            )
            if not (may_pass or self._has_new_key(error.cause)):
                raise
        return await self._attempt()

    def _has_new_key(self, cause: ModelCause) -> bool:
        return cause is ModelCause.CREDENTIALS and self._provider.renewed(self._client)

    async def _attempt(self) -> Step:
        self._provider.authorise(self._client)
        if self._interrupted():
            raise Interrupted
        stream = await self._provider.stream(self._client, self._request)
        assembly = Assembly()
        cause = ModelCause.CUT_OFF
        try:
            async with stream:
                async for raw in stream:
                    self._relay(assembly.feed(cast(Json, raw)))
        except APIStatusError as error:
            cause = _MID_STREAM_CAUSES.get(error.type, ModelCause.CUT_OFF)
        except (APIConnectionError, httpx2.TransportError):
            pass  # whether anything was lost shows in the assembly
        finally:
            if (step := assembly.step()) is None:
                self._on_event(Abandoned(assembly.usage_so_far()))
        if step:
            return step
        raise ModelError(cause)

    def _relay(self, events: Iterator[StepEvent]) -> None:
        for event in events:
            if self._interrupted():
                raise Interrupted
            self._relayed = True
            self._on_event(event)


def _cause(error: APIStatusError) -> ModelCause:
    if error.error_code in _CODED_CAUSES:
        return _CODED_CAUSES[error.error_code]
    if error.status_code >= 500:
        return ModelCause.OVERLOADED
    return _CAUSES.get(error.status_code, ModelCause.REJECTED)

"""Where Claude is reached: Anthropic's API with a key, or Amazon Bedrock with IAM."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import httpx2
from anthropic import AsyncAnthropic, AsyncAnthropicBedrock, AsyncStream

from deskmate.model.body import encode
from deskmate.model.request import ModelCause, ModelError, Request

_CHECK_SECONDS = 8  # three attempts fit within API Gateway's 30 s

Client = AsyncAnthropic | AsyncAnthropicBedrock
ClientT = TypeVar("ClientT", bound=Client)


class Provider(Protocol[ClientT]):
    def client(self, http: httpx2.AsyncClient) -> ClientT: ...

    def authorise(self, client: ClientT, /) -> None:
        """Give the client its credentials for the next call, which may take a while."""

    async def stream(self, client: ClientT, request: Request) -> AsyncStream[object]: ...

    async def check(self, client: ClientT, model: str) -> None: ...

    def renewed(self, client: ClientT, /) -> bool:
        """After a refusal: whether there are newer credentials than the client's to try."""


@dataclass(frozen=True)
class AnthropicApi:
    """The key is read at each call, so it can be rotated."""

    api_key: Callable[[], str]
    base_url: str | None = None
    fresh_key: Callable[[], str] | None = None
    """Reads past the cache behind `api_key`, and refills it."""

    def client(self, http: httpx2.AsyncClient) -> AsyncAnthropic:
        return AsyncAnthropic(api_key="", base_url=self.base_url, http_client=http)

    def authorise(self, client: AsyncAnthropic) -> None:
        key = client.api_key = self.api_key().strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ModelError(ModelCause.CREDENTIALS)

    async def stream(self, client: AsyncAnthropic, request: Request) -> AsyncStream[object]:
        # `messages.create` would walk the whole history and build a pydantic model per event.
        return await client.post(
            "/v1/messages",
            content=encode(request),
            cast_to=object,
            stream=True,
            stream_cls=AsyncStream[object],
        )

    async def check(self, client: AsyncAnthropic, model: str) -> None:
        await client.models.retrieve(model, timeout=_CHECK_SECONDS)

    def renewed(self, client: AsyncAnthropic) -> bool:
        return self.fresh_key is not None and self.fresh_key().strip() != client.api_key


@dataclass(frozen=True)
class Bedrock:
    """Requests are signed with AWS's usual credentials. Bedrock has no web search."""

    routing: str
    """Where Bedrock may run a request: "global", or a geography such as "eu"."""
    base_url: str | None = None
    region: str | None = None
    profile: str | None = None

    def client(self, http: httpx2.AsyncClient) -> AsyncAnthropicBedrock:
        return AsyncAnthropicBedrock(
            aws_region=self.region,
            aws_profile=self.profile,
            base_url=self.base_url,
            http_client=http,
        )

    def authorise(self, _client: AsyncAnthropicBedrock, /) -> None:
        """The SDK signs each request itself."""

    async def stream(self, client: AsyncAnthropicBedrock, request: Request) -> AsyncStream[object]:
        tools = [t for t in request.tools if not t.get("type", "").startswith("web_search")]
        body = encode(replace(request, model=self._id(request.model), tools=tools))
        # Not as bytes: the SDK moves the model's id from the body to the path.
        return await client.post(
            "/v1/messages",
            body=json.loads(body),
            cast_to=object,
            stream=True,
            stream_cls=AsyncStream[object],
        )

    async def check(self, client: AsyncAnthropicBedrock, model: str) -> None:
        """Only a call proves access on Bedrock, so this asks for one token."""
        stream = await client.messages.create(
            model=self._id(model),
            max_tokens=1,
            messages=[{"role": "user", "content": "Hi"}],
            stream=True,
            timeout=_CHECK_SECONDS,
        )
        await stream.close()

    def renewed(self, _client: AsyncAnthropicBedrock, /) -> bool:
        return False  # botocore renews a role's credentials before they lapse

    def _id(self, model: str) -> str:
        return f"{self.routing}.anthropic.{model}"

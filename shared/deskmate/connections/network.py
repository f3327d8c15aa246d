"""The only way out to an address that a customer configured.

1. Every request, a redirect included, is resolved here and sent to an address that was checked.
2. Only HTTPS to public addresses passes. Loopback passes when the wiring allows it.
3. The credential is added last, and only to requests for the connection's own origin.
4. One deadline covers a whole use, and an answer is counted as it arrives.
5. Inside `only_while`, the caller's condition is asked again just before each request leaves.

Each use has its own event loop and sockets, in the caller's thread. So nothing outlives it, a slow
server holds up no other, and a write never goes down a socket that died while Lambda was frozen.
"""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any, TypeVar

import httpx2

from deskmate.connections.faults import ServiceError

MOST_BYTES = 2 * 1024 * 1024

_TIMEOUT = httpx2.Timeout(None, connect=5)
_HEADERS = {"User-Agent": "Deskmate", "Accept-Encoding": "identity"}

# It logs each URL, and a query can hold what a person wrote.
logging.getLogger("httpx2").setLevel(logging.WARNING)

T = TypeVar("T")

_is_wanted: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: True)


@contextmanager
def only_while(condition: Callable[[], bool]) -> Iterator[None]:
    """Send this thread's requests only while the condition holds.

    A secret, a token, a name, a handshake or an earlier request can each take any time to come, so
    what was true when a call began may not be by the time that it acts.
    """
    token = _is_wanted.set(condition)
    try:
        yield
    finally:
        _is_wanted.reset(token)


class Network:
    def __init__(
        self,
        allow_loopback: bool = False,
        resolve: Callable[..., Sequence[Any]] = socket.getaddrinfo,
    ) -> None:
        self._allow_loopback = allow_loopback
        self._resolve = resolve

    @cached_property
    def tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()

    def check(self, url: str) -> None:
        """Raise ServiceError for an address that can be refused without looking it up."""
        parsed = httpx2.URL(url)
        try:
            address = ip_address("127.0.0.1" if parsed.host == "localhost" else parsed.host)
        except ValueError:
            if parsed.scheme != "https":
                raise ServiceError("does not use HTTPS") from None
        else:
            self._admit(parsed, address)

    def addresses(self, url: httpx2.URL) -> list[str]:
        """Where a request may go. One bad address among a name's answers refuses them all."""
        try:
            answers = self._resolve(url.raw_host.decode(), url.port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise ServiceError("has a host name that could not be found") from None
        found = dict.fromkeys(ip_address(answer[4][0]) for answer in answers)
        for address in found:
            self._admit(url, address)
        # Lambda has no IPv6 route outside a VPC.
        return [str(address) for address in sorted(found, key=lambda each: each.version)]

    def use(
        self,
        url: str,
        credential: Mapping[str, str],
        action: Callable[["Line"], Awaitable[T]],
        seconds: float,
    ) -> T:
        """Run an action against one service. Any failure of the network is a ServiceError."""
        return asyncio.run(Line(self, url, credential).carry(action, seconds))

    def _admit(self, url: httpx2.URL, address: IPv4Address | IPv6Address) -> None:
        if address.is_loopback and self._allow_loopback:
            return
        if not _is_public(address):
            raise ServiceError("leads to an address that is not public")
        if url.scheme != "https":
            raise ServiceError("does not use HTTPS")


class Line(httpx2.AsyncBaseTransport):
    """One use of one service."""

    def __init__(self, network: Network, url: str, credential: Mapping[str, str]) -> None:
        self.url = url
        self.http = httpx2.AsyncClient(
            transport=self, headers=_HEADERS, timeout=_TIMEOUT, trust_env=False, max_redirects=5
        )
        self.sent = False
        """Whether a request other than a GET may have reached the service."""
        self.status = 0
        """Of the answer to the last such request."""
        self.overflow: ServiceError | None = None
        """Kept because the MCP SDK swallows what a stream raises."""
        self._network = network
        self._credential = credential
        # By host name, so that a socket verified for one name never serves another.
        self._pools: dict[str, httpx2.AsyncHTTPTransport] = {}

    def is_home(self, url: httpx2.URL) -> bool:
        home = httpx2.URL(self.url)
        return (url.scheme, url.host, url.port) == (home.scheme, home.host, home.port)

    async def carry(self, action: Callable[["Line"], Awaitable[T]], seconds: float) -> T:
        try:
            async with self.http, asyncio.timeout(seconds):
                return await action(self)
        except TimeoutError:
            cause = f"did not answer within {seconds:g} seconds"
        except httpx2.TooManyRedirects:
            cause = "redirected too many times"
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError):
            cause = "broke off the exchange"
        raise ServiceError(cause, uncertain=self.sent)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        sent_before, acts = self.sent, request.method != "GET"
        for address in self._network.addresses(request.url):
            if not _is_wanted.get()():
                raise ServiceError("was not called, because the call is no longer wanted")
            if acts:
                self.sent, self.status = True, 0
            try:
                response = await self._send(request, address)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                self.sent = sent_before if acts else self.sent
                continue
            if acts:
                self.status = response.status_code
            return self._bounded(response)
        raise ServiceError("could not be reached")

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    async def _send(self, request: httpx2.Request, address: str) -> httpx2.Response:
        host = request.url.raw_host.decode()
        if host not in self._pools:
            self._pools[host] = httpx2.AsyncHTTPTransport(verify=self._network.tls)
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": host},
        )
        if self.is_home(request.url):
            pinned.headers.update(self._credential)
        return await self._pools[host].handle_async_request(pinned)

    def _bounded(self, response: httpx2.Response) -> httpx2.Response:
        # None was asked for, and a few compressed bytes can stand for any number.
        response.headers.pop("Content-Encoding", None)
        return httpx2.Response(
            response.status_code, headers=response.headers, stream=_Counted(response, self)
        )


class _Counted(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, line: Line) -> None:
        self._response = response
        self._line = line

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._response.aiter_raw():
            if self._response.num_bytes_downloaded > MOST_BYTES:
                cause = f"answered with more than {MOST_BYTES >> 20} MiB"
                self._line.overflow = ServiceError(cause, uncertain=self._line.sent)
                raise self._line.overflow
            yield chunk

    async def aclose(self) -> None:
        await self._response.aclose()


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address) and (address.sixtofour or address.is_site_local):
        return False
    # The reserved ranges include those that wrap an IPv4 address, such as NAT64's.
    return address.is_global and not (address.is_multicast or address.is_reserved)

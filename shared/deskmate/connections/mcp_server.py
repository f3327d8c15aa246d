"""A remote MCP server, over Streamable HTTP. Importing this takes most of a second."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from deskmate.connections.account import Account
from deskmate.connections.faults import ServiceError, check_access, is_refusal
from deskmate.connections.network import MOST_BYTES, Line
from deskmate.connections.schemas import cleaned
from deskmate.core.connections import OPEN_SCHEMA, RemoteTool
from deskmate.core.json_types import Json

_MOST_PAGES = 20
_LONGEST_DESCRIPTION = 2000
# This keeps a list inside one DynamoDB item.
_MOST_LIST_BYTES = 300_000
_NOT_AGREED = ("auto", None)
_NOT_RUN = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)

# The SDK logs what it cannot parse, and that can be a tool's result.
for _name in ("mcp", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)

T = TypeVar("T")


class McpServer:
    def __init__(self, account: Account) -> None:
        self._account = account
        self._agreed: tuple[str, types.DiscoverResult | None] = _NOT_AGREED
        """What the last handshake found, so that the next use need not ask again."""

    def call(
        self, tool: str, arguments: Json, seconds: float, *, repeatable: bool
    ) -> tuple[str, bool]:
        """The result's text, and whether it is an error. Raises ServiceError."""
        talk = partial(self._talk, partial(_call, tool, arguments))
        return self._account.use(talk, seconds, repeatable=repeatable)

    def tools(self, seconds: float) -> tuple[RemoteTool, ...]:
        """Those on the allow-list that the server has. Raises ServiceError."""
        listed = self._account.use(partial(self._talk, _list), seconds, repeatable=True)
        tools, room = [], _MOST_LIST_BYTES
        for name in self._account.connection.allowed:
            if tool := listed.get(name):
                about = self._account.redact(tool.description or "")[:_LONGEST_DESCRIPTION]
                schema = cleaned(tool.input_schema)
                room -= len(text := json.dumps([about, schema]))
                fit = room >= 0 and self._account.redact(text) == text
                tools.append(RemoteTool(name, *((about, schema) if fit else ("", OPEN_SCHEMA))))
        return tuple(tools)

    async def _talk(self, ask: Callable[[Client], Awaitable[T]], line: Line) -> T:
        mode, discovered = self._agreed
        transport = streamable_http_client(
            line.url, http_client=line.http, max_sse_event_size=2 * MOST_BYTES
        )
        client = Client(
            transport, mode=mode, prior_discover=discovered, validate_tool_results=False, cache=None
        )
        answers: list[T] = []
        asked, status = False, 0
        try:
            async with client:
                asked, line.sent = True, False
                try:
                    answers.append(await ask(client))
                finally:
                    status = line.status  # before the goodbye gets an answer of its own
                discovered = client.session.discover_result
                self._agreed = (client.protocol_version if discovered else "legacy", discovered)
        except asyncio.CancelledError:
            line.sent &= asked  # a handshake changes nothing
            if not answers:
                raise
        except Exception as error:  # noqa: BLE001 (the SDK's task groups raise groups of anything)
            if not answers:
                self._agreed = _NOT_AGREED
                fault = _explained(error, line, status or line.status)
                fault.uncertain &= asked
                raise fault from None
        return answers[0]


async def _call(tool: str, arguments: Json, client: Client) -> tuple[str, bool]:
    try:
        result = await client.call_tool(tool, arguments)
    except MCPError as error:
        if error.code not in _NOT_RUN:
            raise
        return error.message, True
    texts = [_text(block) for block in result.content]
    if not texts and result.structured_content is not None:
        texts = [json.dumps(result.structured_content, ensure_ascii=False)]
    return "\n".join(texts), result.is_error


async def _list(client: Client) -> dict[str, types.Tool]:
    tools: dict[str, types.Tool] = {}
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if not (cursor := page.next_cursor):
            break
    return tools


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"[Left out: {block.type} content]"


def _explained(error: BaseException, line: Line, status: int) -> ServiceError:
    check_access(status)
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(known := line.overflow or error, ServiceError):
        return ServiceError(str(known), uncertain=line.sent)
    if status >= 300:
        return ServiceError(f"answered HTTP {status}", uncertain=not is_refusal(status))
    return ServiceError("gave no usable answer", uncertain=line.sent)

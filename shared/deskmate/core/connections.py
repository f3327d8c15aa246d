"""An Agent's accounts with outside services, and what each allows. No secret is held here."""

import hashlib
import re
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import unquote, urlsplit

from deskmate.core.json_types import Json

REPOSITORIES = "repositories"
"""The name of the connection that holds an Agent's GitHub repositories."""

OPEN_SCHEMA: Json = {"type": "object", "additionalProperties": True}

_LONGEST_TOOL_NAME = 64
_NOT_IN_TOOL_NAMES = re.compile(r"[^A-Za-z0-9_-]")
# Servers disagree on what these mean in a path, so a prefix would prove nothing about the rest.
_AMBIGUOUS = re.compile(r"[/\\%;?#\x00-\x1f\x7f]")


@dataclass(frozen=True)
class OAuthClient:
    token_url: str
    client_id: str
    client_secret_env: str | None = None
    scopes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Connection:
    name: str
    kind: Literal["mcp", "http", "github"]
    url: str = ""
    """Empty for GitHub, whose address is the deployment's to give."""
    connector: str | None = None
    """Its key in the catalogue, if it is a managed connector."""
    read: tuple[str, ...] = ()
    """The allow-list: tool names, rules such as "GET /orders", or repositories, by kind."""
    write: tuple[str, ...] = ()
    preapproved: tuple[str, ...] = ()
    token_env: str | None = None
    token_header: str | None = None
    oauth: OAuthClient | None = None
    credential: str | None = None
    """The version of its credential in the vault: random, and new with each secret."""

    @property
    def allowed(self) -> tuple[str, ...]:
        return (*self.read, *self.write)

    @property
    def variable(self) -> str | None:
        """Where `apply` looks for its secret."""
        return self.oauth.client_secret_env if self.oauth else self.token_env

    def with_variable(self, name: str) -> "Connection":
        if self.oauth:
            return replace(self, oauth=replace(self.oauth, client_secret_env=name))
        return replace(self, token_env=name)

    @property
    def lacks_credential(self) -> bool:
        return self.credential is None and bool(self.token_env or self.oauth or self.connector)

    @property
    def urls(self) -> list[str]:
        return [url for url in (self.url, self.oauth.token_url if self.oauth else "") if url]

    @property
    def audience(self) -> str:
        """Every host that its secret, or a token bought with it, is sent to."""
        return " ".join(f"{url.scheme}://{url.netloc.lower()}" for url in map(urlsplit, self.urls))

    @property
    def fingerprint(self) -> str:
        """Changes with the address, the allow-list or the credential."""
        return _digest(repr(replace(self, token_env=None)))


@dataclass(frozen=True)
class Credential:
    version: str
    audience: str
    """Stored with the secret, so that no edit of the Agent can send it somewhere else."""
    secret: str

    def __repr__(self) -> str:
        return f"Credential({self.version})"


@dataclass(frozen=True)
class RemoteTool:
    name: str
    description: str
    schema: Json


@dataclass(frozen=True)
class ToolList:
    """How an MCP server described the allowed tools."""

    fingerprint: str
    fetched_at: float
    tools: tuple[RemoteTool, ...]


def tool_name(connection: str, tool: str) -> str:
    """A name that the model's API accepts. No built-in tool or connection has `__` in its own."""
    name = f"{connection}__{tool}"
    if len(name) <= _LONGEST_TOOL_NAME and not _NOT_IN_TOOL_NAMES.search(name):
        return name
    head = f"{connection}__{_digest(tool)[:8]}_"
    return head + _NOT_IN_TOOL_NAMES.sub("_", tool)[len(head) - _LONGEST_TOOL_NAME :]


def segments(path: str) -> list[str] | None:
    """The decoded parts of a URL's path, or None if a server might read it as another path."""
    if not path.startswith("/"):
        return None
    parts = [unquote(part) for part in path.removesuffix("/").split("/")[1:]]
    plain = all(part.strip(". ") and not _AMBIGUOUS.search(part) for part in parts)
    return parts if plain else None


def rule_for(connection: Connection, method: str, path: str) -> str | None:
    """The longest of an HTTP API's rules that covers a request. A prefix is whole segments."""
    if (asked := segments(path)) is None:
        return None
    covering: dict[int, str] = {}
    for rule in connection.allowed:
        verb, prefix = rule.split(" ")
        parts = segments(prefix)
        if verb == method and parts is not None and asked[: len(parts)] == parts:
            covering[len(parts)] = rule
    return covering[max(covering)] if covering else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]

"""How a connection is written, and how an entry changes the one that is stored."""

import re
from dataclasses import asdict, replace
from typing import Annotated, Any

import httpx2
from pydantic import AfterValidator, Field

from deskmate.connections.catalogue import CONNECTORS
from deskmate.core.connections import REPOSITORIES, Connection, OAuthClient, segments
from deskmate.manage.errors import ManageError
from deskmate.manage.forms import Section, matching

_LISTS = ("read", "write", "preapproved")
_ADDRESSES = ("mcp", "http", "connector")
_FORMS = {
    "mcp": (r"[\w./-]{1,128}", "a tool's name"),
    "http": (
        r"(GET|POST|PUT|PATCH|DELETE) /[^\s*{]*",
        'a method and a path prefix ("GET /orders")',
    ),
    "github": (r"[\w-]+/(?!\.+$)[\w.-]+", "a repository (owner/name)"),
}


def _url(written: str) -> str:
    cause = "Expected a URL that starts with https://, with no password or #."
    try:
        url = httpx2.URL(written)
        plain = url.host and not url.userinfo and (url.port or 0) < 2**16
    except (httpx2.InvalidURL, ValueError):
        raise ValueError(cause) from None
    if not (plain and re.fullmatch(r"https?://[^\s#\\]+", written)):
        raise ValueError(cause)
    return written


_Url = Annotated[str, Field(max_length=2000), AfterValidator(_url)]
_Short = Annotated[str, Field(max_length=200)]
_Entries = Annotated[list[_Short], Field(max_length=100)]
_Variable = Annotated[
    str,
    matching(
        r"[A-Z_][A-Z0-9_]{0,99}",
        "Expected the name of an environment variable, such as ORDERS_TOKEN, and not its value.",
    ),
]
_Name = Annotated[
    str,
    Field(max_length=24),
    matching(r"[a-z0-9]+([_-][a-z0-9]+)*", "Use a-z, digits, and single dashes or underscores."),
    matching(rf"(?!{REPOSITORIES}$).*", "This name is reserved."),
]
_Connector = Annotated[
    str,
    Field(json_schema_extra={"enum": [*CONNECTORS]}),
    matching("|".join(CONNECTORS), f"Expected one of: {', '.join(CONNECTORS)}."),
]
_Header = Annotated[_Short, matching(r"[A-Za-z0-9-]+", "Expected a header's name.")]


class OAuthEntry(Section):
    """An OAuth client that uses the client credentials grant."""

    token_url: _Url
    client_id: _Short
    client_secret_env: _Variable | None = None
    """The variable that holds the client's secret when `apply` runs."""
    scopes: _Entries = Field(default_factory=list)


class AccessEntry(Section):
    """What may be used, and with which token."""

    token_env: _Variable | None = None
    """The variable that holds the token when `apply` runs. Null removes the stored token."""
    read: _Entries | None = None
    """What only reads, and so needs no approval."""
    write: _Entries | None = None
    """What may change something."""
    preapproved: _Entries | None = None
    """Those of `write` that need no approval."""


class ConnectionEntry(AccessEntry):
    """One connection. A new one needs `mcp`, `http` or `connector`."""

    name: _Name
    """Says which connection this entry is about, and starts its tools' names."""
    mcp: _Url | None = None
    """The URL of an MCP server (Streamable HTTP)."""
    http: Annotated[_Url, matching(r"[^?]*", "A base URL has no query.")] | None = None
    """The base URL of an HTTP API."""
    connector: _Connector | None = None
    """A managed connector."""
    token_header: _Header | None = None
    """A header that carries the bare token, in place of `Authorization: Bearer`."""
    oauth: OAuthEntry | None = None


def name_of(entry: AccessEntry) -> str:
    return entry.name if isinstance(entry, ConnectionEntry) else REPOSITORIES


def gives_address(entry: AccessEntry) -> bool:
    """Whether the entry alone says where its connection leads. GitHub's address is fixed."""
    return not isinstance(entry, ConnectionEntry) or any(getattr(entry, key) for key in _ADDRESSES)


def merged(before: Connection | None, entry: AccessEntry) -> Connection:
    """The stored connection with the keys that were given. Raises ManageError."""
    given = entry.model_dump(exclude_unset=True)
    changes: dict[str, Any] = {
        key: tuple(dict.fromkeys(given[key] or ())) for key in _LISTS if key in given
    }
    changes |= {key: given[key] for key in ("token_env", "token_header", "oauth") if key in given}
    if given.get("token_env") and given.get("oauth"):
        raise ManageError("Give token_env or oauth, not both.")
    if oauth := given.get("oauth"):
        client = OAuthClient(**oauth | {"scopes": tuple(oauth.get("scopes", ()))})
        changes |= {"oauth": client, "token_env": None}
    elif given.get("token_env"):
        changes["oauth"] = None
    elif before and ("oauth" if before.oauth else "token_env") in given:
        changes["credential"] = None
    after = replace(_addressed(before, entry), **changes)
    _check_lists(after)
    return after


def written(connection: Connection) -> dict[str, Any]:
    """The entry that makes this connection."""
    stored = asdict(connection)
    entry = {key: stored[key] for key in ("token_env", "token_header", "oauth", *_LISTS)}
    if connection.oauth:
        entry["oauth"] = {key: value for key, value in stored["oauth"].items() if value}
    if connection.kind != "github":
        kind = "connector" if connection.connector else connection.kind
        entry = {"name": connection.name, kind: connection.connector or connection.url} | entry
    return {key: value for key, value in entry.items() if value}


def _addressed(before: Connection | None, entry: AccessEntry) -> Connection:
    if not isinstance(entry, ConnectionEntry):
        return before or Connection(REPOSITORIES, "github")
    count = sum(getattr(entry, key) is not None for key in _ADDRESSES)
    if before and not count:
        return before
    if count != 1:
        raise ManageError("Give exactly one of mcp, http and connector.")
    return replace(
        before or Connection(entry.name, "mcp"),
        kind="http" if entry.http else "mcp",
        url=entry.mcp or entry.http or CONNECTORS[str(entry.connector)].url,
        connector=entry.connector,
    )


def _check_lists(connection: Connection) -> None:
    if not connection.allowed:
        raise ManageError("Nothing is allowed yet. List what it may use under read or write.")
    pattern, expected = _FORMS[connection.kind]
    seen = set()
    for entry in connection.allowed:
        path = segments(entry.partition(" ")[2]) if connection.kind == "http" else []
        if path is None or not re.fullmatch(pattern, entry, re.ASCII):
            raise ManageError(f'"{entry}" is not {expected}.')
        meaning = (entry.lower() if connection.kind == "github" else entry.split()[0], *path)
        if meaning in seen:
            raise ManageError(f'"{entry}" is listed twice. Put it under read or under write.')
        seen.add(meaning)
    for entry in connection.preapproved:
        if entry not in connection.write:
            raise ManageError(f'"{entry}" is preapproved, but is not under write.')

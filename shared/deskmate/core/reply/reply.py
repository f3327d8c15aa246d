"""A reply: everything that one turn shows, and who it comes from."""

from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from deskmate.core.buttons import Button
from deskmate.core.reply.artifacts import Artifact
from deskmate.core.reply.rows import Rows
from deskmate.core.reply.tables import Table


@dataclass(frozen=True)
class Reply:
    """An empty reply shows nothing at all, not even a footer."""

    text: str = ""
    rows: Rows = ()
    table: Table | None = None
    notes: tuple[str, ...] = ()
    """Short lines under the answer. They may quote anyone, so they are shown as plain text."""
    buttons: tuple[Button, ...] = ()
    files: tuple[Artifact, ...] = ()
    thumbs: tuple[Button, ...] = ()
    """Up, then down."""


@dataclass(frozen=True)
class Author:
    agent_id: str
    name: str
    icon_url: str | None
    model: str
    configure_url: str | None


def public_base(public_url: str | None, stored_origin: str | None) -> str | None:
    """Where browsers reach the stack: the deployment's own URL, else the install's origin."""
    try:
        base = urlsplit(public_url or stored_origin or "")
    except ValueError:
        return None
    if base.scheme not in ("http", "https") or not base.hostname or "@" in base.netloc:
        return None
    return f"{base.scheme}://{base.netloc}{base.path.rstrip('/')}"


def configure_url(agent_id: str, public_url: str | None, stored_origin: str | None) -> str | None:
    """The Agent's page in Admin."""
    base = public_base(public_url, stored_origin)
    return base and f"{base}/admin/agents/{quote(agent_id, safe='')}"

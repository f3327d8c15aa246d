"""Files from Slack: their descriptions and their bytes.

The bot token goes only to Slack's file hosts, and each redirect is judged before it is followed.
"""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from urllib.parse import urljoin

import urllib3
from urllib3.util import parse_url

from deskmate.core.files import FILE_BYTES, FileRef, Problem
from deskmate.core.json_types import Json
from deskmate.slack.api import SlackApi, SlackError, Trouble

_FILE_ORIGINS = (("https", "files.slack.com", 443), ("https", "files-origin.slack.com", 443))
# Slack sends PDFs on to this host, with a signed address in place of the token.
_SIGNED_ORIGIN = ("https", "slack-files.com", 443)
_MOST_REQUESTS = 4
_DOWNLOAD_SECONDS = 30
_CHUNK_BYTES = 64 * 1024
_LONGEST_NAME = 255

# By name, since Windows gives CSV files the media type of an Excel sheet.
_CONVERTED = re.compile(r"\.(docx?|pptx?|xlsx?|od[pst])\Z", re.IGNORECASE)
_WEB_PAGE = re.compile(rb"\s*<(!doctype\s+html|html|head|body)\b", re.IGNORECASE)

_MODES = {
    "external": Problem.EXTERNAL,
    "tombstone": Problem.DELETED,
    "hidden_by_limit": Problem.HIDDEN,
    # A canvas downloads as a web page that cannot be told from the login page.
    "quip": Problem.UNSUPPORTED,
    "canvas": Problem.UNSUPPORTED,
}
_ERRORS = {
    "file_not_found": Problem.DELETED,
    "file_deleted": Problem.DELETED,
    "not_visible": Problem.HIDDEN,
    "access_denied": Problem.HIDDEN,
}
_STATUSES = {
    401: Problem.NO_ACCESS,
    403: Problem.NO_ACCESS,
    404: Problem.DELETED,
    410: Problem.DELETED,
}


class Trust(Enum):
    """How an address may be contacted."""

    WITH_TOKEN = auto()
    WITHOUT_TOKEN = auto()
    NEVER = auto()


@dataclass(frozen=True)
class _Redirect:
    location: str


def file_ref(payload: Json) -> FileRef:
    """From a file object in an event or an API response, which may hold little but an id."""
    name = " ".join((payload.get("name") or payload.get("title") or payload["id"]).split())
    mode = "external" if payload.get("is_external") else payload.get("mode", "")
    return FileRef(
        id=payload["id"],
        name=name[-_LONGEST_NAME:],
        media_type=payload.get("mimetype") or "",
        size=payload.get("size") or 0,
        url=payload.get("url_private_download") or payload.get("url_private") or "",
        pdf_url=payload.get("converted_pdf") or "",
        problem=_MODES.get(mode) or _MODES.get(payload.get("filetype", "")),
    )


def trust(url: str, api_url: str) -> Trust:
    """Judge a file's address. A server that stands in for Slack's API also serves its files."""
    try:
        origin = _origin(url)
    except ValueError:
        return Trust.NEVER
    api = _origin(api_url)
    if origin in _FILE_ORIGINS or (origin == api and api[1] != "slack.com"):
        return Trust.WITH_TOKEN
    return Trust.WITHOUT_TOKEN if origin == _SIGNED_ORIGIN else Trust.NEVER


def complete(slack: SlackApi, file: FileRef) -> FileRef:
    """Ask Slack about a file if its event did not say where to download it."""
    return file if file.problem or _address(file) else _look_up(slack, file)


def download(slack: SlackApi, file: FileRef, limit: Callable[[], int]) -> bytes | Problem:
    """A completed file's bytes, or its conversion's. Stops as soon as they pass `limit()`."""
    if file.problem:
        return file.problem
    url = _address(file)
    if not url:
        return Problem.NOT_CONVERTED if file.url else Problem.HIDDEN
    if url == file.url and file.size > FILE_BYTES:
        return Problem.TOO_BIG
    try:
        outcome = _follow(slack, file, url, limit)
    except (urllib3.exceptions.HTTPError, TimeoutError, ValueError):
        return Problem.UNAVAILABLE
    # A deleted file can lead to the login page too, and reconnecting would not bring it back.
    if outcome is Problem.NO_ACCESS and _look_up(slack, file).problem is Problem.DELETED:
        return Problem.DELETED
    return outcome


def _origin(url: str) -> tuple[str | None, str | None, int]:
    # The request's own parser, so that no address can mean one host here and another there.
    parts = parse_url(url)
    return parts.scheme, parts.host, parts.port or (443 if parts.scheme == "https" else 80)


def _address(file: FileRef) -> str:
    if _CONVERTED.search(file.name):
        return file.pdf_url
    if file.is_picture or file.media_type.startswith("text/"):
        return file.url
    return file.pdf_url or file.url


def _look_up(slack: SlackApi, file: FileRef) -> FileRef:
    try:
        return file_ref({"name": file.name} | slack.read("files.info", file=file.id)["file"])
    except SlackError as error:
        if error.trouble is Trouble.DISCONNECTED:
            return replace(file, problem=Problem.NO_ACCESS)
        return replace(file, problem=_ERRORS.get(error.code, Problem.UNAVAILABLE))


def _follow(slack: SlackApi, file: FileRef, url: str, limit: Callable[[], int]) -> bytes | Problem:
    if trust(url, slack.base_url) is Trust.NEVER:
        return Problem.EXTERNAL
    for _ in range(_MOST_REQUESTS):
        outcome = _get(slack, file, url, limit)
        if not isinstance(outcome, _Redirect):
            return outcome
        url = urljoin(url, outcome.location)
        if trust(url, slack.base_url) is Trust.NEVER:
            # This is how Slack sends a caller to the workspace's login page.
            return Problem.NO_ACCESS
    return Problem.UNAVAILABLE


def _get(
    slack: SlackApi, file: FileRef, url: str, limit: Callable[[], int]
) -> bytes | Problem | _Redirect:
    trusted = trust(url, slack.base_url) is Trust.WITH_TOKEN
    headers = {"Authorization": f"Bearer {slack.token()}"} if trusted else {}
    response = slack.http.request(
        "GET", url, headers=headers, redirect=False, preload_content=False
    )
    try:
        if location := response.get_redirect_location():
            return _Redirect(location)
        if response.status != 200:
            return _STATUSES.get(response.status, Problem.UNAVAILABLE)
        body = _body(response, limit)
    finally:
        # A body that was read to its end has already handed its connection back for reuse.
        response.close()
        response.release_conn()
    served_as = response.headers.get("Content-Type", "")
    if len(body) <= limit() and _is_login_page(file, served_as, body):
        return Problem.NO_ACCESS
    return body


def _body(response: urllib3.BaseHTTPResponse, limit: Callable[[], int]) -> bytes:
    deadline = time.monotonic() + _DOWNLOAD_SECONDS
    body = bytearray()
    while len(body) <= limit() and (chunk := response.read1(_CHUNK_BYTES, decode_content=True)):
        if time.monotonic() > deadline:
            raise TimeoutError
        body += chunk
    return bytes(body)


def _is_login_page(file: FileRef, served_as: str, body: bytes) -> bool:
    """Slack refuses with HTTP 200 and a web page, which only the file's description gives away."""
    served_as_page = served_as.startswith("text/html")
    if not served_as_page and not _WEB_PAGE.match(body):
        return False
    expected = file.media_type == "text/html" or file.name.lower().endswith((".htm", ".html"))
    return len(body) != file.size or (served_as_page and not expected)

"""One GitHub repository, through the REST API. Callers pass no path with `..` in it."""

import base64
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct

from deskmate.connections.faults import ServiceError, check_access, is_refusal
from deskmate.connections.network import Line
from deskmate.core.json_types import Json

# GitHub supports this version until at least March 2028.
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_WITH_FRAGMENTS = {"Accept": "application/vnd.github.text-match+json"}
_MOST_LISTED = 1_000
_FILE_MODES = ("100644", "100755")

T = TypeVar("T")


class RejectedError(Exception):
    """GitHub or the repository's contents ruled the request out. The message may quote them."""


@dataclass(frozen=True)
class Edit:
    action: Literal["write", "replace", "delete"]
    path: str
    text: str
    old: str


class _Object(Struct):
    sha: str


class _Content(Struct):
    path: str = ""
    type: str = "file"
    size: int = 0
    encoding: str = ""
    content: str = ""


class _Repository(Struct):
    full_name: str
    default_branch: str = ""


class _Match(Struct):
    fragment: str = ""


class _Hit(Struct):
    path: str
    repository: _Repository
    text_matches: tuple[_Match, ...] = ()


class _Hits(Struct):
    items: list[_Hit]


class _Ref(Struct):
    object: _Object


class _Commit(Struct):
    tree: _Object


class _Entry(Struct):
    path: str
    mode: str
    sha: str


class _Tree(Struct):
    tree: list[_Entry]


class _Pull(Struct):
    html_url: str


class Repository:
    def __init__(self, line: Line, name: str) -> None:
        self._line = line
        self._name = name
        self._trees: dict[str, dict[str, _Entry]] = {}

    async def listing(self, path: str, ref: str | None) -> str:
        found = await self._contents(path, ref)
        lines = [
            f"{each.path}/" if each.type == "dir" else f"{each.path} ({each.size:,} bytes)"
            for each in (found if isinstance(found, list) else [found])
        ]
        if len(lines) >= _MOST_LISTED:
            lines.insert(0, f"GitHub lists only the first {_MOST_LISTED:,} entries of a folder.")
        return "\n".join(lines)

    async def read(self, path: str, ref: str | None) -> str:
        found = await self._contents(path, ref)
        if isinstance(found, list):
            raise RejectedError(f"{path} is a folder.")
        return _text(path, found)

    async def search(self, words: Sequence[str]) -> str:
        """The words must hold no quote or backslash: in quotes, none can be a qualifier."""
        query = " ".join([*(f'"{word}"' for word in words), f"repo:{self._name}"])
        params = {"q": query, "per_page": 20}
        hits = await self._ask(_Hits, "GET", "/search/code", _WITH_FRAGMENTS, params=params)
        return "\n\n".join(
            "\n".join([f"{hit.path}:", *(match.fragment for match in hit.text_matches)])
            for hit in hits.items
            if hit.repository.full_name.lower() == self._name.lower()
        )

    async def propose(self, title: str, body: str, edits: Sequence[Edit]) -> str:
        """Commit to a new branch, and give the address of a pull request for the default one."""
        base = (await self._get(_Repository, "")).default_branch
        parent = (await self._get(_Ref, f"/git/ref/heads/{quote(base)}")).object.sha
        root = (await self._get(_Commit, f"/git/commits/{parent}")).tree.sha
        entries = [await self._edited(root, edit) for edit in edits]
        tree = await self._post(_Object, "/git/trees", base_tree=root, tree=entries)
        commit = await self._post(
            _Object, "/git/commits", message=title, tree=tree.sha, parents=[parent]
        )
        branch = f"deskmate/{uuid.uuid4().hex[:12]}"
        await self._post(_Ref, "/git/refs", ref=f"refs/heads/{branch}", sha=commit.sha)
        try:
            pull = await self._post(_Pull, "/pulls", title=title, body=body, head=branch, base=base)
        except RejectedError as error:
            raise RejectedError(f"{error} The branch {branch} was left behind.") from None
        except ServiceError as error:
            cause = f"{error}, after the branch {branch} was made"
            raise type(error)(cause, uncertain=error.uncertain) from None
        return pull.html_url

    async def _edited(self, root: str, edit: Edit) -> Json:
        stored = await self._find(root, edit.path)
        if stored.mode not in _FILE_MODES if stored else edit.action != "write":
            raise RejectedError(f"{edit.path} is not a file on the default branch.")
        entry = {"path": edit.path, "type": "blob", "mode": stored.mode if stored else "100644"}
        if edit.action == "delete":
            return entry | {"sha": None}
        if stored is None or edit.action == "write":
            return entry | {"content": edit.text}
        text = _text(edit.path, await self._get(_Content, f"/git/blobs/{stored.sha}"))
        if (count := text.count(edit.old)) != 1:
            raise RejectedError(f"`old` must occur once in {edit.path}, not {count} times.")
        return entry | {"content": text.replace(edit.old, edit.text)}

    async def _find(self, root: str, path: str) -> _Entry | None:
        """Folder by folder, since a whole tree can be too large. Only a tree gives the mode."""
        entry = _Entry("", "040000", root)
        for name in path.split("/"):
            if entry.mode != "040000":
                raise RejectedError(f"{entry.path} is not a folder.")
            if entry.sha not in self._trees:
                tree = await self._get(_Tree, f"/git/trees/{entry.sha}")
                self._trees[entry.sha] = {each.path: each for each in tree.tree}
            if name not in self._trees[entry.sha]:
                return None
            entry = self._trees[entry.sha][name]
        return entry

    async def _contents(self, path: str, ref: str | None) -> _Content | list[_Content]:
        shape: Any = _Content | list[_Content]
        found: _Content | list[_Content] = await self._get(
            shape, f"/contents/{quote(path)}".removesuffix("/"), {"ref": ref} if ref else None
        )
        return found

    async def _get(self, shape: type[T], path: str, params: Json | None = None) -> T:
        return await self._ask(shape, "GET", f"/repos/{self._name}{path}", params=params)

    async def _post(self, shape: type[T], path: str, **body: object) -> T:
        return await self._ask(shape, "POST", f"/repos/{self._name}{path}", json=body)

    async def _ask(
        self, shape: type[T], method: str, path: str, headers: Json | None = None, **options: Any
    ) -> T:
        url = self._line.url.rstrip("/") + path
        response = await self._line.http.request(
            method, url, headers=_HEADERS | (headers or {}), **options
        )
        status, told = response.status_code, response.headers
        limited = "retry-after" in told or told.get("x-ratelimit-remaining") == "0"
        # A secondary limit can come with neither header.
        if status == 429 or (status == 403 and (limited or "rate limit" in response.text)):
            raise ServiceError("has reached GitHub's rate limit")
        check_access(status)
        if response.is_redirect:
            # Following it would reach a repository under a name that nobody granted.
            raise RejectedError(f"{self._name} has moved. It must be granted by its new name.")
        if is_refusal(status):
            raise RejectedError(f"GitHub answered HTTP {status}: {response.text[:500]}")
        try:
            if response.is_success:
                return msgspec.json.decode(response.content, type=shape)
        except msgspec.DecodeError:
            pass
        raise ServiceError(f"gave no usable answer (HTTP {status})", uncertain=self._line.sent)


def _text(path: str, found: _Content) -> str:
    if found.encoding != "base64":
        raise RejectedError(f"{path} is over 1 MB, or is not a file.")
    try:
        return base64.b64decode(found.content).decode()
    except ValueError:
        raise RejectedError(f"{path} is not UTF-8 text.") from None

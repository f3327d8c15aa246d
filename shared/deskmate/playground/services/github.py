"""The part of GitHub's REST API that repository tools use, refusing what GitHub refuses."""

import base64
import hashlib
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn

from flask import Flask, abort, make_response, request

from deskmate.playground.cloud.serving import serve

Json = dict[str, Any]
Files = dict[str, tuple[str, str]]
"""Each file's mode and text, by path."""

_REPO = "/repos/<owner>/<repo>"
_LARGEST_INLINE = 1024 * 1024
_MOST_LISTED = 1_000
_WITH_FRAGMENTS = "application/vnd.github.text-match+json"


@dataclass(frozen=True)
class Pull:
    repository: str
    title: str
    body: str
    files: Files
    """All of the branch."""


@dataclass
class GitHub:
    token: str
    url: str = ""
    pulls: list[Pull] = field(default_factory=list)
    requests: list[str] = field(default_factory=list)
    failures: dict[str, int] = field(default_factory=dict)
    """A status to answer with, for paths that end in the key."""
    throttled: bool = False
    """A secondary rate limit, of the kind that only its message tells from a lack of access."""


@contextmanager
def local_github(
    repositories: Mapping[str, Mapping[str, str]],
    token: str = "local-github-token",  # noqa: S107 (opens only this server)
) -> Iterator[GitHub]:
    """Each repository is its files' text by path, on `main`. A script (#!) is executable."""
    github = GitHub(token)
    with serve(_Api(github, repositories).app) as github.url:
        yield github


class _Api:
    def __init__(self, github: GitHub, repositories: Mapping[str, Mapping[str, str]]) -> None:
        self._github = github
        self._objects: dict[tuple[str, str], Any] = {}
        self._branches: dict[str, dict[str, str]] = {}
        for name, texts in repositories.items():
            files = {p: ("100755" if t.startswith("#!") else "100644", t) for p, t in texts.items()}
            self._branches[name] = {"main": self._keep("commit", self._keep("tree", files))}
        self.app = Flask(__name__)
        self.app.before_request(self._admit)
        self.app.get("/search/code")(self._search)
        for method, path, view in (
            ("GET", "", self._repository),
            ("GET", "/contents", self._contents),
            ("GET", "/contents/<path:path>", self._contents),
            ("GET", "/git/ref/heads/<path:branch>", self._ref),
            ("GET", "/git/commits/<sha>", self._commit),
            ("GET", "/git/trees/<sha>", self._tree),
            ("GET", "/git/blobs/<sha>", self._blob),
            ("POST", "/git/trees", self._new_tree),
            ("POST", "/git/commits", self._new_commit),
            ("POST", "/git/refs", self._new_ref),
            ("POST", "/pulls", self._new_pull),
        ):
            self.app.add_url_rule(_REPO + path, f"{method}{path}", view, methods=[method])

    def _admit(self) -> None:
        self._github.requests.append(f"{request.method} {request.path}")
        if not request.user_agent.string:
            _refuse(403, "A User-Agent header is required")
        if request.headers.get("Authorization") != f"Bearer {self._github.token}":
            _refuse(401, "Bad credentials")
        if request.headers.get("Accept") not in ("application/vnd.github+json", _WITH_FRAGMENTS):
            # GitHub would pick a form itself, which would hide a missing header.
            _refuse(415, "Unsupported 'Accept' header")
        if self._github.throttled:
            _refuse(403, "You have exceeded a secondary rate limit.")
        for ending, status in self._github.failures.items():
            if request.path.endswith(ending):
                _refuse(status, "Failed on request")
        if (place := request.view_args) and "owner" in place:
            place["name"] = f"{place.pop('owner')}/{place.pop('repo')}"
            if place["name"] not in self._branches:
                _refuse(404, "Not Found")

    def _keep(self, kind: str, value: object) -> str:
        sha = hashlib.sha256(repr((kind, value)).encode()).hexdigest()[:40]
        self._objects[kind, sha] = value
        return sha

    def _load(self, kind: str, sha: str) -> Any:
        if (kind, sha) not in self._objects:
            _refuse(404 if request.method == "GET" else 422, f"No such {kind}")
        return self._objects[kind, sha]

    def _files(self, name: str, ref: str) -> Files:
        files: Files = self._load("tree", self._load("commit", self._branches[name].get(ref, ref)))
        return files

    def _repository(self, name: str) -> Json:
        return {"full_name": name, "default_branch": "main"}

    def _contents(self, name: str, path: str = "") -> Json | list[Json]:
        files = self._files(name, request.args.get("ref", "main"))
        if path in files:
            text = files[path][1]
            large = {"encoding": "none", "content": ""} if len(text) > _LARGEST_INLINE else {}
            return {"type": "file", "path": path, **_encoded(text), **large}
        prefix = f"{path}/" if path else ""
        inside = _under(files, prefix) or _refuse(404, "Not Found")
        return [
            {"path": prefix + child, "type": "file", "size": len(inside[child][1].encode())}
            if child in inside
            else {"path": prefix + child, "type": "dir", "size": 0}
            for child in _children(inside)[:_MOST_LISTED]
        ]

    def _search(self) -> Json:
        terms = shlex.split(request.args["q"], posix=False)
        scopes = [t.partition(":")[2] for t in terms if t.startswith(("repo:", "org:", "user:"))]
        words = [term.strip('"').lower() for term in terms if ":" not in term or term[0] == '"']
        if not words:
            _refuse(422, "Validation Failed")
        with_fragments = request.headers["Accept"] == _WITH_FRAGMENTS
        items = [
            {"path": path, "repository": {"full_name": name}}
            | ({"text_matches": [{"fragment": text}]} if with_fragments else {})
            for name in self._branches
            if not scopes or {name, name.partition("/")[0]} & {*scopes}
            for path, (_, text) in self._files(name, "main").items()
            if all(word in text.lower() for word in words)
        ]
        return {"total_count": len(items), "items": items}

    def _ref(self, name: str, branch: str) -> Json:
        return {"object": {"sha": self._branches[name].get(branch) or _refuse(404, "Not Found")}}

    def _commit(self, sha: str, **_: str) -> Json:
        return {"sha": sha, "tree": {"sha": self._load("commit", sha)}}

    def _tree(self, sha: str, **_: str) -> Json:
        files: Files = self._load("tree", sha)
        entries = [
            {"path": child, "mode": files[child][0], "sha": self._keep("blob", files[child][1])}
            if child in files
            else {"path": child, "mode": "040000", "sha": self._folder(files, child)}
            for child in _children(files)
        ]
        return {"sha": sha, "tree": entries}

    def _folder(self, files: Files, name: str) -> str:
        return self._keep("tree", _under(files, f"{name}/"))

    def _blob(self, sha: str, **_: str) -> Json:
        return _encoded(self._load("blob", sha))

    def _new_tree(self, **_: str) -> tuple[Json, int]:
        body = _body("tree")
        files = dict(self._load("tree", body["base_tree"])) if "base_tree" in body else {}
        for entry in body["tree"]:
            if ("sha" in entry) == ("content" in entry) or not entry.keys() >= {"mode", "type"}:
                _refuse(422, "An entry needs a mode, a type, and either sha or content")
            if "content" in entry:
                files[entry["path"]] = (entry["mode"], entry["content"])
            elif files.pop(entry["path"], None) is None:
                _refuse(422, "GitRPC::BadObjectState")
        return {"sha": self._keep("tree", files)}, 201

    def _new_commit(self, **_: str) -> tuple[Json, int]:
        body = _body("message", "tree", "parents")
        for kind, sha in (("tree", body["tree"]), *(("commit", p) for p in body["parents"])):
            self._load(kind, sha)
        return {"sha": self._keep("commit", body["tree"])}, 201

    def _new_ref(self, name: str) -> tuple[Json, int]:
        body = _body("ref", "sha")
        branch = body["ref"].removeprefix("refs/heads/")
        if branch == body["ref"] or branch in self._branches[name]:
            _refuse(422, "Reference is invalid or already exists")
        self._load("commit", body["sha"])
        self._branches[name][branch] = body["sha"]
        return self._ref(name, branch), 201

    def _new_pull(self, name: str) -> tuple[Json, int]:
        body = _body("title", "head", "base")
        files = self._files(name, body["head"])
        if files == self._files(name, body["base"]):
            _refuse(422, "No commits between the branches")
        self._github.pulls.append(Pull(name, body["title"], body.get("body", ""), files))
        return {"html_url": f"{self._github.url}/{name}/pull/{len(self._github.pulls)}"}, 201


def _refuse(status: int, message: str) -> NoReturn:
    abort(make_response({"message": message}, status))


def _body(*required: str) -> Json:
    body: Json = request.get_json()
    if missing := [key for key in required if not body.get(key)]:
        _refuse(422, f"{missing[0]} was not supplied")
    return body


def _under(files: Files, prefix: str) -> Files:
    return {p.removeprefix(prefix): file for p, file in files.items() if p.startswith(prefix)}


def _children(files: Files) -> list[str]:
    return sorted({path.partition("/")[0] for path in files})


def _encoded(text: str) -> Json:
    data = text.encode()
    return {"encoding": "base64", "size": len(data), "content": base64.encodebytes(data).decode()}

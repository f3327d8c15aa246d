"""One loopback endpoint for every AWS service, which records calls and can make them fail."""

import json
import os
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Self
from wsgiref.types import StartResponse, WSGIEnvironment

from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.core.request import Request
from moto.moto_api._internal.models import moto_api_backend
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto.sqs.models import SQSBackend, sqs_backends
from werkzeug import Response

from deskmate.aws.clients import Aws
from deskmate.playground.cloud import dynamodb
from deskmate.playground.cloud.serving import serve

ACCOUNT = DEFAULT_ACCOUNT_ID
REGION = "us-east-1"

_CALLS_KEPT = 10_000
_SIGNED_SERVICE = re.compile(r"/([a-z0-9-]{1,64})/aws4_request")
_SERVER_FAULTS = {"InternalFailure", "InternalServerError", "ServiceException"}

Hook = Callable[[str, str, dict[str, Any]], str | None]
"""Takes a call's service, operation and body. May return an error code to answer with."""


class Call(NamedTuple):
    service: str
    operation: str


class LocalAws:
    """While open, this process's AWS variables point here, and the user's own are hidden.

    moto keeps its state in globals, so a process opens one at a time.
    """

    url: str
    clients: Aws

    def __init__(self) -> None:
        self.calls: deque[Call] = deque(maxlen=_CALLS_KEPT)
        # What Lambda's Invoke API can start, by function name. moto would need Docker for it.
        self.invocable: dict[str, Callable[[dict[str, Any]], None]] = {}
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._lock = threading.Lock()  # moto is not thread-safe
        self._before: list[Hook] = []
        self._after: list[Hook] = []

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            self.url = opened.enter_context(serve(self._app, keep_alive=True))
            opened.enter_context(_only_aws_variables(self.environ))
            self.clients = Aws()
            # Made now, because botocore cannot safely make clients from several threads.
            for service in ("dynamodb", "lambda", "secretsmanager", "sqs"):
                self.clients.client(service)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.reset()
        self._opened.close()

    @property
    def environ(self) -> dict[str, str]:
        """The variables that point a process here."""
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_ACCESS_KEY_ID": "local",
            "AWS_SECRET_ACCESS_KEY": "local",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def before(self, hook: Hook) -> Callable[[], None]:
        """Run `hook` ahead of each call; an error stops the call. Returns what removes the hook."""
        self._before.append(hook)
        return lambda: self._before.remove(hook)

    def after(self, hook: Hook) -> Callable[[], None]:
        """Like `before`, but the call has taken effect: an error only replaces its answer."""
        self._after.append(hook)
        return lambda: self._after.remove(hook)

    def reset(self) -> None:
        """Forget every resource, hook and call."""
        with self._lock:
            moto_api_backend.reset()
        for kept in (self._before, self._after, self.invocable, self.calls):
            kept.clear()

    @contextmanager
    def sqs(self) -> Iterator[SQSBackend]:
        """SQS from the inside, for what AWS itself does: no call is recorded and no hook runs."""
        with self._lock:
            yield sqs_backends[ACCOUNT][REGION]

    def _app(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self._answer(Request(environ))(environ, start_response)

    def _answer(self, request: Request) -> Response:
        signed = _SIGNED_SERVICE.search(request.headers.get("Authorization", ""))
        # Real keys may be stored here, so no web page in the user's browser gets an answer.
        if signed is None or request.origin:
            return _error("MissingAuthenticationTokenException")
        call, body = _read(signed[1], request)
        self.calls.append(call)
        if refusal := _run(self._before, call, body):
            return refusal
        is_invoke = call.service == "lambda"
        response = self._invoke(request, body) if is_invoke else self._ask_moto(call, request)
        return _run(self._after, call, body) or response

    def _ask_moto(self, call: Call, request: Request) -> Response:
        with self._lock:
            if call.operation in dynamodb.ITEM_OPERATIONS:
                return dynamodb.answer(request)
            request.environ["wsgi.input"].seek(0)
            return Response.from_app(self._moto, request.environ, buffered=True)

    def _invoke(self, request: Request, event: dict[str, Any]) -> Response:
        if request.headers.get("X-Amz-Invocation-Type") != "Event":
            return _error("InvalidParameterValueException")
        name = re.split("[/:]", request.path.removesuffix("/invocations"))[-1]
        if name not in self.invocable:
            return _error("ResourceNotFoundException")
        self.invocable[name](event)
        return Response(status=202)


def _read(service: str, request: Request) -> tuple[Call, dict[str, Any]]:
    if service == "lambda":
        return Call(service, "Invoke"), json.loads(request.get_data() or "{}")
    if target := request.headers.get("X-Amz-Target"):
        return Call(service, target.rpartition(".")[2]), json.loads(request.get_data())
    return Call(service, request.form.get("Action", "")), request.form.to_dict()


def _run(hooks: list[Hook], call: Call, body: dict[str, Any]) -> Response | None:
    for hook in tuple(hooks):
        if code := hook(call.service, call.operation, body):
            return _error(code)
    return None


def _error(code: str) -> Response:
    return Response(
        json.dumps({"__type": code, "message": f"The local AWS answered {code}."}),
        status=500 if code in _SERVER_FAULTS else 400,
        headers={"X-Amzn-ErrorType": code},
        content_type="application/x-amz-json-1.0",
    )


@contextmanager
def _only_aws_variables(variables: Mapping[str, str]) -> Iterator[None]:
    def swap(new: Mapping[str, str]) -> dict[str, str]:
        old = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("AWS_")}
        os.environ.update(new)
        return old

    users_own = swap(variables)
    try:
        yield
    finally:
        swap(users_own)

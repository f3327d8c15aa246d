"""HTTP/1.1 and server-sent events for the stand-in, with keep-alive and a prompt stop."""

import json
import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from deskmate.playground.model import bedrock
from deskmate.playground.model.received import Json
from deskmate.playground.model.script import Fail

_MAX_BODY = 128 * 1024 * 1024
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class Exchange(BaseHTTPRequestHandler):
    """One connection, and the request that it is now carrying."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Listener"

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        self.at = time.perf_counter()
        length = int(self.headers.get("Content-Length", 0))
        if length > _MAX_BODY:
            self.fail(Fail(413, message="the request exceeds 128 MB"))
            self.drop()
            return
        self.body = self.rfile.read(length)
        if len(self.body) == length:  # short when the client was interrupted while sending
            self.server.serve(self)

    def do_GET(self) -> None:
        self.do_POST()

    def log_message(self, *_: Any) -> None:
        """Keep the terminal quiet."""

    def answer(self, status: int, body: Json, headers: dict[str, str] | None = None) -> None:
        data = json.dumps(body).encode()
        framing = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        self._head(status, framing | (headers or {}))
        self.wfile.write(data)

    @property
    def is_bedrock(self) -> bool:
        return self.path.startswith("/model/")

    def fail(self, failure: Fail) -> None:
        kind = _ERROR_TYPES.get(failure.status, "api_error")
        error: Json = {"type": kind, "message": failure.message}
        if failure.error_code:
            error["details"] = {"error_code": failure.error_code}
        headers = {"x-should-retry": json.dumps(failure.retry)}
        if failure.retry:
            headers["retry-after-ms"] = str(failure.retry_after * 1000)
        body: Json = (
            {"message": failure.message} if self.is_bedrock else {"type": "error", "error": error}
        )
        self.answer(failure.status, body, headers)

    def open_stream(self) -> None:
        kind = "application/vnd.amazon.eventstream" if self.is_bedrock else "text/event-stream"
        self._head(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"})

    def send_event(self, event: Json) -> None:
        if self.is_bedrock:
            frame = bedrock.frame(event)
        else:
            frame = f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(frame), frame))

    def end_stream(self) -> None:
        self.wfile.write(b"0\r\n\r\n")

    def drop(self) -> None:
        self.close_connection = True

    def wait(self, seconds: float) -> None:
        """Sleep, unless the connection closes: mid-answer, nothing else makes it readable."""
        if seconds > 0:
            with selectors.DefaultSelector() as selector:
                selector.register(self.connection, selectors.EVENT_READ)
                if selector.select(seconds):
                    raise ConnectionAbortedError

    def _head(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


class Listener(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, serve: Callable[[Exchange], None]) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.serve = serve
        self.port: int = self.socket.getsockname()[1]
        self.accepted = 0
        self._open: set[socket.socket] = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._accept, name="local-model", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        # A connection wakes the accepting thread at once, where `shutdown` would wait for a poll.
        with socket.create_connection(("127.0.0.1", self.port)):
            self._thread.join()
        self.server_close()
        for connection in self._open.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def verify_request(self, request: Any, _address: Any) -> bool:
        if self._stopping:
            return False
        self.accepted += 1
        self._open.add(request)
        return True

    def close_request(self, request: Any) -> None:
        self._open.discard(request)
        super().close_request(request)

    def _accept(self) -> None:
        while not self._stopping:
            self.handle_request()

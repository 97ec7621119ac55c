"""The server on loopback that an application's model library talks to."""

import secrets
import sys
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any, NamedTuple

from promptreg import limits
from promptreg.extensions.apps.protocols.exchange import Response


class Incoming(NamedTuple):
    method: str
    # What follows the token.
    path: str
    headers: dict[str, str]
    # None if it is over the limit, or cannot be read.
    body: bytes | None


# Called in the connection's own thread, and may block.
Listener = Callable[[Incoming], Response]


class Proxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.listeners: dict[str, Listener] = {}
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def address_for(self, listener: Listener) -> str:
        """Returns an address with a secret token, so that no other program can spend the key."""
        token = secrets.token_hex(16)
        self.listeners[token] = listener
        return f"http://127.0.0.1:{self.server_address[1]}/{token}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # as when a child is ended
            super().handle_error(request, client_address)

    def close(self) -> None:
        self.listeners.clear()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Proxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self) -> None:
        token, _, path = self.path.lstrip("/").partition("/")
        listener = self.server.listeners.get(token)
        if listener is None:
            self.send_error(403)
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self._body()
        response = listener(Incoming(self.command, f"/{path}", headers, body))
        self.send_response(response.status)
        self.send_header("content-type", response.content_type)
        self.send_header("content-length", str(len(response.body)))
        if body is None:
            self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(response.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _body(self) -> bytes | None:
        try:
            if self.headers.get("transfer-encoding", "").lower() == "chunked":
                return self._chunks()
            size = int(self.headers.get("content-length", "0"))
        except ValueError:
            return None
        return self.rfile.read(size) if 0 <= size <= limits.APP_REQUEST_BYTES else None

    def _chunks(self) -> bytes | None:
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            if not 0 < size <= limits.APP_REQUEST_BYTES - len(body):
                return None
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline(100)
        return bytes(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

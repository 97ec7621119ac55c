"""The server on loopback that takes all of an application's connections.

A request comes to a door's own address, or names another host as it would to any proxy, or is on
a connection that a seal has led here.
"""

import selectors
import socket
import ssl
import urllib.request
from base64 import b64decode, b64encode
from contextlib import suppress
from functools import partial
from http.client import responses
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from tempfile import TemporaryDirectory
from threading import Thread
from urllib.parse import SplitResult, unquote, urlsplit

import h11

from promptreg import limits
from promptreg.extensions.apps.network.authority import Authority
from promptreg.extensions.apps.network.doors import (
    OTHER_PROGRAM,
    Address,
    Door,
    Doors,
    Incoming,
    is_loopback,
)
from promptreg.extensions.apps.protocols.exchange import Response

_PORTS = {"http": 80, "https": 443}
# In some protocols the server speaks first, and the client would wait for ever.
_SECONDS_TO_SPEAK = 5
# Some clients, such as git, send the token only when they are asked for it.
_CHALLENGE = (("proxy-authenticate", 'Basic realm="promptreg"'), ("connection", "close"))
_CHUNK = 1 << 16


class Proxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.address = Address("127.0.0.1", self.server_address[1])
        self._folder = TemporaryDirectory(prefix="promptreg-")
        self.authority = Authority(Path(self._folder.name))
        self.doors = Doors(Path(self._folder.name))
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.doors.close()
        self.shutdown()
        self.server_close()
        self._folder.cleanup()


class _Connection(BaseRequestHandler):
    server: Proxy

    def handle(self) -> None:
        self._socket: socket.socket = self.request
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        led, has_spoken = None, False
        while not (led or has_spoken):
            has_spoken = _is_readable(self._socket, 0.05)
            led = self.server.doors.take_led(self.client_address[1])
        self._is_sealed = led is not None
        # A child may be ended at any moment, and may send anything.
        with suppress(OSError, ValueError, h11.ProtocolError):
            if led and led[1]:
                self._tunnel(led[0], led[1])
            else:
                self._serve_as_proxy()
        self._socket.close()

    def _serve_as_proxy(self) -> None:
        http = h11.Connection(h11.SERVER)
        while request := self._next_request(http):
            target, headers = request.target.decode(), _headers_of(request)
            if request.method == b"CONNECT":
                address, path = Address.parse(target), ""
            elif target.startswith("/"):
                address, path = self.server.address, target
            else:
                url = urlsplit(target)
                address = Address(url.hostname or "", url.port or _PORTS.get(url.scheme, 0))
                path = f"{url.path or '/'}?{url.query}".removesuffix("?")
            if path and address == self.server.address:
                token, _, rest = path.lstrip("/").partition("/")
                origin, path = "", f"/{rest}"
            else:
                login = b64decode(headers.get("proxy-authorization", "").rpartition(" ")[2])
                token = login.decode().partition(":")[2]
                origin = _origin(target.partition(":")[0], address)
            if not (door := self.server.doors.by_token.get(token)):
                status = 407 if origin else 403
                return self._send(http, request, Response(status, "", b"Forbidden", _CHALLENGE))
            if not self._is_sealed:
                door.gaps.add(OTHER_PROGRAM)
            if not path:
                if address != self.server.address:
                    door.reached.add(address.plain)
                self._socket.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                return self._tunnel(door, address, wants_proxy=True)
            if origin and door.lets_through(address):
                return self._pass_request(request, address, path, http.trailing_data[0])
            self._answer(http, request, door, origin, path)
        return None

    def _tunnel(self, door: Door, address: Address, *, wants_proxy: bool = False) -> None:
        if address == self.server.address:
            return self._serve_as_proxy()
        if door.lets_through(address):
            return self._pass(
                _connect(address, _users_proxy("https", address) if wants_proxy else None)
            )
        self._socket.settimeout(_SECONDS_TO_SPEAK)
        scheme, http = "http", h11.Connection(h11.SERVER)
        try:
            if self._socket.recv(1, socket.MSG_PEEK) == b"\x16":  # the start of a TLS handshake
                context = self.server.authority.context_for(address.host)
                scheme, self._socket = "https", context.wrap_socket(self._socket, server_side=True)
            request = self._next_request(http)
        except (ssl.SSLError, h11.ProtocolError) as error:
            if not isinstance(error, ssl.SSLEOFError):
                door.refused.add(address.plain)
            return None
        self._socket.settimeout(None)
        while request:
            door.spoken.add(address.plain)
            # The address that the name has differs between machines.
            if is_loopback(address.host) and "localhost" in _headers_of(request).get("host", ""):
                address = address.plain
            self._answer(http, request, door, _origin(scheme, address), request.target.decode())
            request = self._next_request(http)
        return None

    def _next_request(self, http: h11.Connection) -> h11.Request | None:
        if http.our_state is http.their_state is h11.DONE:
            http.start_next_cycle()
        event = self._event(http) if http.our_state is h11.IDLE else None
        return event if isinstance(event, h11.Request) else None

    def _event(self, http: h11.Connection) -> object:
        while (event := http.next_event()) is h11.NEED_DATA:
            http.receive_data(self._socket.recv(_CHUNK))
        return event

    def _answer(
        self, http: h11.Connection, request: h11.Request, door: Door, origin: str, path: str
    ) -> None:
        if http.they_are_waiting_for_100_continue:
            self._socket.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        body, fits = bytearray(), True
        while fits and isinstance(event := self._event(http), h11.Data):
            body += event.data
            fits = len(body) <= limits.APP_REQUEST_BYTES
        method, headers = request.method.decode(), _headers_of(request)
        # A client that waits for its answer sends nothing, not even the end of the connection.
        is_gone = partial(_is_readable, self._socket, 0)
        incoming = Incoming(method, path, headers, bytes(body) if fits else None, origin, is_gone)
        self._send(http, request, door.listener(incoming))

    def _send(self, http: h11.Connection, request: h11.Request, response: Response) -> None:
        status, content_type, body, others = response
        has_body = request.method != b"HEAD" and status not in (204, 304)
        headers = [*others, ("content-type", content_type)]
        headers += [("content-length", str(len(body)))] * has_body
        encoded = [(name.encode(), value.encode()) for name, value in headers if value]
        reason = responses.get(status, "")
        events: list[h11.Event] = [h11.Response(status_code=status, headers=encoded, reason=reason)]
        events += [h11.Data(body)] * has_body + [h11.EndOfMessage()]
        self._socket.sendall(b"".join(http.send(each) or b"" for each in events))

    def _pass_request(self, request: h11.Request, address: Address, path: str, rest: bytes) -> None:
        """Passes on a request for a `live` host that came with no tunnel."""
        head = _head(request, path)
        if request.target.startswith(b"https:"):  # some clients leave TLS to the proxy
            onward = _connect(address, _users_proxy("https", address))
            onward = ssl.create_default_context().wrap_socket(onward, server_hostname=address.host)
        elif proxy := _users_proxy("http", address):
            onward = socket.create_connection((proxy.hostname, proxy.port or 80))
            head = _head(request, request.target.decode(), _login(proxy))
        else:
            onward = socket.create_connection(address)
        self._pass(onward, head + rest)

    def _pass(self, onward: socket.socket, first: bytes = b"") -> None:
        """Joins the two connections, until both sides have ended."""
        with onward:
            onward.sendall(first)
            Thread(target=_copy, args=(self._socket, onward), daemon=True).start()
            _copy(onward, self._socket)


def _headers_of(request: h11.Request) -> dict[str, str]:
    headers: dict[str, str] = {}
    for name, value in ((n.decode(), v.decode("latin-1")) for n, v in request.headers):
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def _origin(scheme: str, address: Address) -> str:
    return f"{scheme}://{address}".removesuffix(f":{_PORTS.get(scheme)}")


def _head(request: h11.Request, path: str, more: str = "") -> bytes:
    """Writes a request for its own server. It is the last, as the next may be for another."""
    kept = (pair for pair in request.headers if not pair[0].startswith((b"proxy-", b"connection")))
    lines = [b"%s %s HTTP/1.1" % (request.method, path.encode()), *map(b": ".join, kept)]
    return b"\r\n".join([*lines, f"{more}connection: close\r\n\r\n".encode()])


def _is_readable(connection: socket.socket, seconds: float) -> bool:
    with selectors.PollSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        return bool(selector.select(seconds))


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(_CHUNK):
            sink.sendall(chunk)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _users_proxy(scheme: str, address: Address) -> SplitResult | None:
    """Returns the proxy that the application would have used by itself."""
    proxies = urllib.request.getproxies()
    named = proxies.get(scheme) or proxies.get("all")
    if not named or is_loopback(address.host) or urllib.request.proxy_bypass(str(address)):
        return None
    proxy = urlsplit(named if "://" in named else f"http://{named}")
    return proxy if proxy.scheme.startswith("http") else None


def _login(proxy: SplitResult) -> str:
    login = b64encode(unquote(proxy.netloc.rpartition("@")[0]).encode()).decode()
    return login and f"proxy-authorization: Basic {login}\r\n"


def _connect(address: Address, proxy: SplitResult | None) -> socket.socket:
    if not proxy:
        return socket.create_connection(address)
    head = f"CONNECT {address} HTTP/1.1\r\nhost: {address}\r\n{_login(proxy)}"
    onward = socket.create_connection((proxy.hostname, proxy.port or 80))
    onward.sendall(f"{head}\r\n".encode())
    with onward.makefile("rb", buffering=0) as answer:
        while answer.readline().strip():
            pass  # after a refusal, the application's own handshake fails
    return onward

"""Leads each of Python's connections to the proxy, also those of a client that ignores proxies.

It tells the proxy where each one meant to go: see network/doors.py. It must work on 3.8, with the
standard library alone.
"""

from __future__ import annotations

import os
import socket
import sys
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TOKEN, _PORT, *_LIVE = os.environ["PROMPTREG_DOOR"].split()
_NOTES, _AUTHORITY = os.environ["PROMPTREG_NOTES"], os.environ["PROMPTREG_AUTHORITY"]
_INTERNET = (socket.AF_INET, socket.AF_INET6)
_HERE = ("", "localhost", "127.0.0.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "::")
# These open their connections in compiled code.
_UNSEEN = ("pycurl", "curl_cffi", "primp", "psycopg2", "psycopg_binary", "MySQLdb")
_SEALING = ("PROMPTREG_", "_PROXY", "_proxy", "_CA_", "SSL_CERT_FILE", "NODE_OPTIONS")
_HANDED_ON = {k: v for k, v in os.environ.items() if any(each in k for each in _SEALING)}
# By address, the name that it was given for. No name server is asked, so a replay needs none.
_names: dict[str, str] = {}
_made_up: dict[str, str] = {}


def _note(*words: object) -> None:
    with suppress(OSError), open(_NOTES, "ab", buffering=0) as notes:
        notes.write(" ".join(map(str, (_TOKEN, *words))).encode() + b"\n")


def _text(host: Any) -> str:
    return (host.decode() if isinstance(host, bytes) else host or "").lower()


def _meant(address: Any) -> tuple[str, int]:
    host = _text(address[0])
    host = _names.get(host.replace("::ffff:", ""), host)
    return host or "localhost", address[1]


def _is_live(host: str, port: int) -> bool:
    return f"{'localhost' if host in _HERE else host}:{port}" in _LIVE


def _is_proxy(host: str, port: int) -> bool:
    return host in _HERE and str(port) == _PORT


def _resolved(given: Any) -> Any:
    """Returns an address on loopback that stands for a name, unless the real one is needed."""
    host = _text(given)
    is_address = ":" in host or host.replace(".", "").isdigit()
    is_here = host in (*_HERE, socket.gethostname().lower())
    if is_address or is_here or any(each.startswith(f"{host}:") for each in _LIVE):
        return given
    number = len(_made_up) + 256
    address = _made_up.setdefault(host, f"127.77.{number // 256}.{number % 256}")
    _names[address] = host
    return address


def _getaddrinfo(host: Any, *arguments: Any, _usual: Any = socket.getaddrinfo, **more: Any) -> Any:
    found = _usual(_resolved(host), *arguments, **more)
    if _text(host) not in _HERE:
        _names.update((each[4][0], _text(host)) for each in found if each[4][0] not in _names)
    return found


def _leading(connect: Any) -> Any:
    def lead(self: socket.socket, address: Any) -> Any:
        is_stream = self.family in _INTERNET and self.type == socket.SOCK_STREAM
        if not is_stream or _is_live(*_meant(address)):
            return connect(self, address)
        meant = _meant(address)
        _trust_the_authority()
        here = "127.0.0.1" if self.family == socket.AF_INET else "::ffff:127.0.0.1"
        try:
            return connect(self, (here, int(_PORT)))
        finally:
            _note("connects", self.getsockname()[1], *(() if _is_proxy(*meant) else meant))

    return lead


def _listen(self: socket.socket, *arguments: Any, _usual: Any = socket.socket.listen) -> None:
    _usual(self, *arguments)
    if self.family in _INTERNET:
        _note("listens", self.getsockname()[1])


def _trust_the_authority() -> None:
    """Adds the authority to any client's own list of certificates, such as certifi's."""
    context = getattr(sys.modules.get("ssl"), "SSLContext", None)
    if context is None or hasattr(context, "promptreg_trusts"):
        return
    context.promptreg_trusts = True

    def trusting(wrap: Any) -> Any:
        def wrapped(self: Any, *arguments: Any, **more: Any) -> Any:
            if "promptreg_trusts" not in vars(self):
                self.promptreg_trusts = True
                self.load_verify_locations(_AUTHORITY)
            return wrap(self, *arguments, **more)

        return wrapped

    context.wrap_socket, context.wrap_bio = map(trusting, (context.wrap_socket, context.wrap_bio))


def _hand_on(environment: dict[str, str]) -> None:
    """Seals a program that is given an environment of its own, as an MCP server is."""
    if "PROMPTREG_DOOR" not in environment:
        paths = (os.path.dirname(__file__), environment.get("PYTHONPATH"))
        environment.update(_HANDED_ON, PYTHONPATH=os.pathsep.join(filter(None, paths)))


def _replace_uvloop() -> None:
    """Builds uvloop on asyncio's own loop, whose connections can be led to the proxy."""
    import asyncio

    compiled: Any = type(sys)("uvloop.loop")
    compiled.Loop = asyncio.SelectorEventLoop
    sys.modules[compiled.__name__] = compiled


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Refuses what could not be led to the proxy, and seals the programs that are started."""
    if event == "subprocess.Popen" and isinstance(arguments[3], dict):
        _hand_on(arguments[3])
    elif event == "import" and arguments[0] == "uvloop.loop":
        _replace_uvloop()
    elif event == "import" and arguments[0].partition(".")[0] in _UNSEEN and arguments[1]:
        _note("uses", arguments[0].partition(".")[0])
    elif event in ("socket.connect", "socket.sendto", "socket.sendmsg") and arguments[1]:
        own, address = arguments
        if own.family not in _INTERNET or _is_live(*_meant(address)) or _is_proxy(*_meant(address)):
            return
        if event == "socket.connect" and own.type == socket.SOCK_DGRAM:
            _note("uses", "UDP")  # this sends nothing, and is how a program finds its own address
        else:
            _note("refuses", *_meant(address))
            raise ConnectionRefusedError("promptreg cannot record this connection")


def seal() -> None:
    by_name = socket.gethostbyname
    socket.getaddrinfo = _getaddrinfo
    socket.gethostbyname = lambda host: by_name(_resolved(host))
    patched: Any = socket.socket
    patched.connect, patched.connect_ex = map(_leading, (patched.connect, patched.connect_ex))
    patched.listen = _listen
    sys.addaudithook(_on_event)
    _note("starts")

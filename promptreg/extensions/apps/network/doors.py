"""Each worker's way into the proxy, and what its processes say of their connections.

The seals in in_child/ append lines of `TOKEN KIND DETAILS` to one file. A line is there before
its connection sends a byte, so no process has to wait for an answer.
"""

import re
import secrets
from collections.abc import Callable, Collection
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from promptreg.extensions.apps.protocols.exchange import Exchange, Response

OTHER_PROGRAM = "a program that is neither Python nor Node"


class Incoming(NamedTuple):
    method: str
    # With the query. At a door's own address, it is what follows the token.
    path: str
    headers: dict[str, str]
    # None if it is over the limit.
    body: bytes | None
    # As in https://host. Empty for a request to the door's own address.
    origin: str = ""
    # Whether the application has stopped waiting for the answer.
    is_gone: Callable[[], bool] = bool


def no_case(incoming: Incoming) -> Response:
    return Exchange.refusal(incoming.path, "promptreg: no case is running")


def is_loopback(host: str) -> bool:
    return bool(re.fullmatch(r"(.*\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|::1?", host))


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Reads `host:port`, or raises ValueError."""
        if not (found := re.fullmatch(r"\[?([\w.:%-]+?)\]?:(\d{1,5})", text.lower(), re.ASCII)):
            raise ValueError(text)
        return cls(found[1], int(found[2]))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def plain(self) -> "Address":
        """Gives this machine one name."""
        return self._replace(host="localhost") if is_loopback(self.host) else self


class Door:
    """A worker's address. A library reads that once, so it names a worker and not a case."""

    def __init__(self, live: Collection[str], read: Callable[[], None]) -> None:
        # A secret, so that no other program can spend the key.
        self.token = secrets.token_hex(16)
        self._read_notes = read
        # Called in the connection's own thread, and may block.
        self.listener: Callable[[Incoming], Response] = no_case
        # What is not recorded: the `live` addresses, and the application's own servers.
        self.open = {Address.parse(each).plain for each in live}
        # Where it has connected, where it has then spoken HTTP, and where something else.
        self.reached: set[Address] = set()
        self.spoken: set[Address] = set()
        self.refused: set[Address] = set()
        # What may have gone around the proxy unseen.
        self.gaps: set[str] = set()
        self.has_seal = False

    def lets_through(self, address: Address) -> bool:
        self._read_notes()
        return address.plain in self.open

    def take_refused(self) -> list[Address]:
        """Returns the addresses whose connections were refused since this was last asked."""
        self._read_notes()
        reached, refused, self.reached, self.refused = self.reached, self.refused, set(), set()
        return sorted((reached.copy() - self.spoken | refused) - self.open)


class Doors:
    def __init__(self, folder: Path) -> None:
        self.notes = folder / "notes"
        self._file = self.notes.open("a+b")
        self._lock, self._unfinished = Lock(), b""
        self.by_token: dict[str, Door] = {}
        # By a connection's own port: its door, and where it meant to go if not to the proxy.
        self._led: dict[int, tuple[Door, Address | None]] = {}

    def add(self, live: Collection[str]) -> Door:
        door = Door(live, self._read)
        self.by_token[door.token] = door
        return door

    def take_led(self, port: int) -> tuple[Door, Address | None] | None:
        """Returns what a seal has said of the connection from this port, if any has."""
        self._read()
        return self._led.pop(port, None)

    def _read(self) -> None:
        with self._lock:
            more = b"" if self._file.closed else self._file.read()
            *lines, self._unfinished = (self._unfinished + more).split(b"\n")
            for line in lines:
                token, *note = line.decode(errors="replace").split(" ")
                if door := self.by_token.get(token):
                    self._take(door, note)

    def _take(self, door: Door, note: list[str]) -> None:
        match note:
            case ["starts"]:
                door.has_seal = True
            case ["listens", port]:
                door.open.add(Address("localhost", int(port)))
            case ["connects", source]:
                self._led[int(source)] = door, None
            case ["connects", source, host, port]:
                self._led[int(source)] = door, Address(host, int(port))
                door.reached.add(Address(host, int(port)).plain)
            case ["refuses", host, port]:
                door.refused.add(Address(host, int(port)).plain)
            case ["uses", name]:
                door.gaps.add(name)

    def close(self) -> None:
        with self._lock:
            self.by_token.clear()
            self._file.close()

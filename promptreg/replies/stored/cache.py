"""The local store of replies. A verdict does not need it, so no fault in it ends a run."""

import hashlib
import json
import math
import os
import re
import sqlite3
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import diskcache
from diskcache.core import MODE_RAW

from promptreg.disk import when_closed
from promptreg.limits import MIB
from promptreg.parsing.field_types import Json
from promptreg.replies.apis.payloads import Tokens, Usage
from promptreg.replies.reply import Reply
from promptreg.replies.stored import cache_upkeep
from promptreg.replies.stored.addresses import stored_address

T = TypeVar("T")
_FAULTS = (sqlite3.Error, OSError, diskcache.Timeout, TypeError, ValueError, AssertionError)
_MOST_EARLIER = 20
_DEFAULT_MIB = 1024


class _TextOnly(diskcache.Disk):  # type: ignore[misc]
    """Never unpickles, and never touches a file that a row names (CVE-2025-69872)."""

    def get(self, key: Any, raw: bool) -> Any:
        return key if raw else None

    def store(self, value: str, read: bool, key: Any = None) -> tuple[int, int, None, str]:
        return 0, MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return value if mode == MODE_RAW else None

    def remove(self, file_path: str) -> None:
        return None


class Measure(NamedTuple):
    """What a call took. The cache keeps it beside the reply; recordings keep only the tokens."""

    # None if the server counted no tokens.
    usage: Usage | None
    seconds: float


class Cache:
    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.folder = folder
        # False after a fault, when other runs cannot count on finding this one's replies here.
        self.keeps_replies = True
        self._warn = warn
        self._store: Any = None
        self._given_up = False
        self._was_set_aside = self._has_grown = False
        self._most_bytes = _most_bytes(warn)
        self._used: set[str] = set()

    def get(self, address: str, key: str) -> Reply | None:
        """Looks up a reply by where the request really goes, so no mock answers for a provider."""
        return _reply_in(self.entry(_entry_name(address, key)))

    def other_than(
        self, replies: Collection[Reply], address: str, key: str
    ) -> tuple[Reply, float] | None:
        """Returns the reply and its time, unless one of `replies` ever came, from any address."""
        fields = self.entry(_entry_name(address, key))
        reply, stored = _reply_in(fields), fields.get("stored")
        if reply is None or reply in replies or type(stored) is not int:
            return None
        names = self._use(lambda _: cache_upkeep.names_of(self.folder, key)) or ()
        received = {digest for name in names for digest in _received(self.entry(name))}
        return (reply, stored) if received.isdisjoint(map(_digest, replies)) else None

    def measure(self, address: str, key: str) -> Measure | None:
        """Returns what the call took, or None for an entry that was stored without that."""
        fields = self.entry(_entry_name(address, key))
        seconds = fields.get("seconds")
        if type(seconds) is not float or not 0 <= seconds < math.inf:
            return None
        return Measure(Tokens.among(fields).usage, seconds)

    def put(self, address: str, key: str, reply: Reply, seconds: float | None = None) -> None:
        measured = reply.tokens.fields | ({} if seconds is None else {"seconds": seconds})
        name = _entry_name(address, key)
        earlier = [each for each in _received(self.entry(name)) if each != _digest(reply)]
        history = {"earlier": earlier[:_MOST_EARLIER]} if earlier else {}
        self.set_entry(name, reply.to_fields() | measured | history)

    def drop(self, address: str, key: str) -> bool:
        """Drops a request's reply, and returns whether there was one."""
        name = _entry_name(address, key)
        fields = self.entry(name)
        if had_reply := _reply_in(fields) is not None:
            self.set_entry(name, {"earlier": _received(fields)})
        return had_reply

    def entry(self, name: str) -> Json:
        """Returns an entry's fields, which are empty if it is absent or damaged."""
        self._used.add(name)
        try:
            fields = json.loads(self._use(lambda store: store.get(name, retry=True)) or "{}")
        except (ValueError, TypeError, RecursionError):
            return {}
        return fields if isinstance(fields, dict) else {}

    def set_entry(self, name: str, fields: Json) -> None:
        entry = json.dumps(fields | {"stored": int(time.time())})
        self._use(lambda store: store.set(name, entry), writing=True)
        self._used.add(name)
        self._has_grown = True

    def count(self) -> int:
        return self._use(len) or 0

    def prune(self, days: float | None) -> int:
        """Drops the replies stored more than `days` ago, or all of them."""

        def is_recent(entry: Any) -> bool:
            try:
                return days is not None and json.loads(entry)["stored"] > time.time() - days * 86400
            except (ValueError, TypeError, LookupError):
                return False

        def drop(store: Any) -> int:
            if days is None:
                dropped = store.clear()
                for file in self.folder.glob("damaged-cache.db*"):
                    file.unlink()
            else:
                dropped = sum(
                    store.delete(key) for key in list(store) if not is_recent(store.get(key))
                )
            with suppress(sqlite3.OperationalError):  # it needs room, which may be what is lacking
                cache_upkeep.compact(self.folder)
            return int(dropped)

        return self._use(drop) or 0

    def close(self) -> None:
        """Closes the database, and first drops the oldest entries if it is over its limit."""
        if self._store is not None:
            if self._has_grown:
                with suppress(*_FAULTS):  # the next run does it
                    self._trim()
            self._store.close()
            self._store = None

    def _trim(self) -> None:
        """Spares what this run used. The next one needs it, also to notice an edited recording."""
        if self._store.volume() > self._most_bytes:
            for name in cache_upkeep.oldest_first(self.folder):
                was_dropped = name not in self._used and self._store.delete(name)
                if was_dropped and self._store.volume() <= self._most_bytes:
                    return

    def _use(self, action: Callable[[Any], T], *, writing: bool = False) -> T | None:
        if self._given_up or not (writing or self._store is not None or self.folder.exists()):
            return None
        try:
            if self._store is None:
                self._store = diskcache.Cache(
                    str(self.folder),
                    timeout=10,
                    disk=_TextOnly,
                    eviction_policy="least-recently-stored",
                    size_limit=self._most_bytes,
                    cull_limit=0,  # or else a run could lose a reply that it has just found
                )
                with suppress(sqlite3.OperationalError):  # busy or full, so the next run does it
                    cache_upkeep.take_out_credentials(self.folder)
            return action(self._store)
        except _FAULTS as error:
            if self._mend(error):
                return self._use(action, writing=writing)
            self.keeps_replies = False
            self._given_up = not (writing and self._store is not None)
            self._warn(
                f"The cache in {self.folder} cannot be used ({error}), so new replies are not "
                "kept. Make room, mend its permissions, or set PROMPTREG_CACHE_DIR."
            )
            return None

    def _mend(self, error: Exception) -> bool:
        """Tries to repair the database. Returns whether damage was the cause, and is gone."""
        if isinstance(error, UnicodeDecodeError) or str(error).startswith("Could not decode"):
            with suppress(sqlite3.Error):
                if cache_upkeep.drop_undecodable(self.folder):
                    return True
            return self._set_aside()
        # Its subclasses mean busy, full or read-only, and then the contents are sound.
        return type(error) is sqlite3.DatabaseError and self._set_aside()

    def _set_aside(self) -> bool:
        if self._was_set_aside:
            return False
        self._was_set_aside = True
        self.close()
        try:
            for file in list(self.folder.glob("cache.db*")):
                when_closed(partial(file.replace, file.with_name("damaged-" + file.name)))
        except OSError:
            return False
        self._warn(f"The cache was damaged. It is set aside as {self.folder}/damaged-cache.db.")
        return True


def _most_bytes(warn: Callable[[str], None]) -> int:
    size = os.environ.get("PROMPTREG_CACHE_MIB") or str(_DEFAULT_MIB)
    if re.fullmatch("[0-9]{1,9}", size):
        return int(size) * MIB
    warn("PROMPTREG_CACHE_MIB is not a whole number, so the cache has no limit. Correct it.")
    return sys.maxsize


def _reply_in(fields: Json) -> Reply | None:
    try:
        return Reply.from_fields(fields) if fields else None
    except ValueError:
        return None


def _digest(reply: Reply) -> str:
    return hashlib.sha256(json.dumps(reply.to_fields()).encode()).hexdigest()[:16]


def _received(fields: Json) -> list[str]:
    """Returns the digests of an entry's reply, and of those that it held before."""
    reply, earlier = _reply_in(fields), fields.get("earlier")
    digests = list(map(str, earlier)) if isinstance(earlier, list) else []
    return [_digest(reply), *digests] if reply else digests


def _entry_name(address: str, key: str) -> str:
    return f"{key} {stored_address(address)}"

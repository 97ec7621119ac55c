"""Lets runs that share a cache see which requests the others are paying for.

A claim is a lock on one byte of an empty file, so the system drops it when its run is killed.
No run ever blocks on a lock, and it holds one only while that call is under way, so runs cannot
deadlock. Claims only save money: where they cannot be had, every run makes its own calls.
"""

import errno
import hashlib
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_FLAGS = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)
_TAKEN = (errno.EACCES, errno.EAGAIN, 0)  # Wine gives no number


class Claims:
    def __init__(self, folder: Path, patience: float) -> None:
        """Opens nothing yet. `patience` is the seconds another run may keep a request waiting."""
        self._path = folder / "claims.lock"
        self._patience = patience
        self._file: int | None = None
        self._deadlines: dict[str, float] = {}
        self._held: set[str] = set()
        self._met_hung_run = False

    def take(self, name: str) -> bool:
        """Takes a claim. Returns False while another run has it, and is still worth waiting for."""
        if self._lock(name):
            self._deadlines.pop(name, None)
            return True
        now = time.monotonic()
        if now >= self._deadlines.setdefault(name, now + self._patience):
            # A hung run has other claims too, and each would cost the same wait again.
            self._met_hung_run = True
        return self._met_hung_run

    def release(self, name: str) -> None:
        self._held.discard(name)
        if self._file is not None:
            with suppress(OSError):
                _set_lock(self._file, name, is_locked=False)

    def release_all(self) -> None:
        self._held.clear()
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _lock(self, name: str) -> bool:
        """Tries to lock a name's byte. Returns True if it did, or if there can be no lock."""
        try:
            if self._file is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = os.open(self._path, _FLAGS, 0o666)
            if name not in self._held:  # Windows would refuse a second lock to this run too
                _set_lock(self._file, name, is_locked=True)
                self._held.add(name)
        except OSError as error:
            return self._file is None or error.errno not in _TAKEN
        return True


def _set_lock(file: int, name: str, *, is_locked: bool) -> None:
    if sys.platform == "win32":
        import msvcrt

        os.lseek(file, _offset(name), os.SEEK_SET)
        msvcrt.locking(file, msvcrt.LK_NBLCK if is_locked else msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        action = fcntl.LOCK_EX | fcntl.LOCK_NB if is_locked else fcntl.LOCK_UN
        fcntl.lockf(file, action, 1, _offset(name))


def _offset(name: str) -> int:
    """Picks a name's byte, low enough for any file system. A shared one costs only a wait."""
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:4]) >> 2

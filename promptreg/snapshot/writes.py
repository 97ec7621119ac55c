"""Tells that nothing was written in some folders, without looking at each of their files."""

import ctypes
import os
import sys
from collections.abc import Iterable
from contextlib import suppress

# From inotify.h: a file is modified, has new attributes, or is closed after writing; an entry is
# moved, created or deleted; the folder itself is deleted or moved.
_WRITES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800


class Watch:
    """Sees writes by Linux's inotify. Elsewhere, or past its limits, it always reports some."""

    def __init__(self) -> None:
        self._events = -1
        if sys.platform == "linux":
            self._libc = ctypes.CDLL(None)
            self._events = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def add(self, folders: Iterable[str]) -> None:
        for folder in folders:
            if self._events < 0:
                return
            if self._libc.inotify_add_watch(self._events, os.fsencode(folder), _WRITES) < 0:
                self.close()

    def saw_writes(self) -> bool:
        """Whether anything may have been written since it was last asked."""
        if self._events < 0:
            return True
        saw = False
        with suppress(BlockingIOError):
            while os.read(self._events, 1 << 16):
                saw = True
        return saw

    def close(self) -> None:
        events, self._events = self._events, -1
        if events >= 0:
            os.close(events)

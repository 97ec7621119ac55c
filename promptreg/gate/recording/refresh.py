"""Remembers which cached replies an unfinished refresh paid for, so that the next one goes on."""

import hashlib
import json
import os
from collections.abc import Collection
from contextlib import suppress

from promptreg.disk import ChangedMeanwhile, append_to_file, read_if_present, update_file
from promptreg.gate.project.project import Project
from promptreg.replies.live.access import storage_folder
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request


def _digest(reply: Reply) -> str:
    return hashlib.sha256(json.dumps(reply.to_fields()).encode()).hexdigest()


class RefreshNotes:
    """Notes of what a refresh paid for. They only save calls, so a fault in them ends no run."""

    def __init__(self, project: Project) -> None:
        repository = project.snapshot.repository
        owner = os.fsencode(repository.root / project.suite.config.place.file)
        self._file = (
            storage_folder(repository) / f"refresh-{hashlib.sha256(owner).hexdigest()[:16]}"
        )
        try:
            rows = self._file.read_text(errors="replace").splitlines()
        except OSError:
            rows = []
        self._digests = dict(row.partition(" ")[::2] for row in rows)
        self.inherited = len(self._digests)
        # The keys that this run has paid for, or has taken over.
        self.used: set[str] = set()

    def has(self, request: Request, reply: Reply) -> bool:
        if is_noted := self._digests.get(request.key) == _digest(reply):
            self.used.add(request.key)
        return is_noted

    def add(self, request: Request, reply: Reply) -> None:
        self._digests[request.key] = _digest(reply)
        self.used.add(request.key)
        with suppress(OSError):
            append_to_file(self._file, f"{request.key} {_digest(reply)}\n".encode())

    def forget(self, keys: Collection[str]) -> None:
        """Forgets keys that are now recorded, so that a further refresh asks for them again."""
        self._digests = {key: each for key, each in self._digests.items() if key not in keys}
        with suppress(OSError):
            # Read again, since another refresh may be adding to it.
            while old := read_if_present(self._file):
                rows = old.decode(errors="replace").splitlines()
                kept = "".join(f"{row}\n" for row in rows if row.partition(" ")[0] not in keys)
                with suppress(ChangedMeanwhile):
                    update_file(self._file, old, kept.encode() or None)
                    return

    def clear(self) -> None:
        self.forget(set(self._digests))

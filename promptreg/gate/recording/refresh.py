"""Remembers which cached replies an unfinished refresh paid for, so that the next one goes on."""

import hashlib
import json
import os
from collections.abc import Collection
from contextlib import suppress

from promptreg.gate.project import Project
from promptreg.replies.access import storage_folder
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request


def _digest(reply: Reply) -> str:
    return hashlib.sha256(json.dumps(reply.to_fields()).encode()).hexdigest()


class RefreshNotes:
    """They only save calls, so a fault in their file ends no run."""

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

    def has(self, request: Request, reply: Reply) -> bool:
        return self._digests.get(request.key) == _digest(reply)

    def add(self, request: Request, reply: Reply) -> None:
        self._digests[request.key] = _digest(reply)
        with suppress(OSError), self._file.open("a") as file:
            file.write(f"{request.key} {self._digests[request.key]}\n")

    def forget(self, keys: Collection[str]) -> None:
        """Once they are recorded, a further refresh must ask for them again."""
        self._digests = {key: each for key, each in self._digests.items() if key not in keys}
        with suppress(OSError):
            if self._digests:
                self._file.write_text("".join(f"{k} {v}\n" for k, v in self._digests.items()))
            else:
                self._file.unlink(missing_ok=True)

    def clear(self) -> None:
        self.forget(set(self._digests))

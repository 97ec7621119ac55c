"""The cache in a refresh: which replies it paid for, so that it can go on, and which are stale."""

import hashlib
import json
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import count

from promptreg.checks.case import Case
from promptreg.disk import ChangedMeanwhile, append_to_file, read_if_present, update_file
from promptreg.gate.project.project import Project
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.prompts.version import Version
from promptreg.replies.live.access import storage_folder
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request
from promptreg.run.case_run import CaseRun
from promptreg.run.pairs_rule import FIRST_FRESH_SAMPLE
from promptreg.run.prompt_subject import PromptSubject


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


def drop_later_samples(scheduler: Scheduler, compared: ComparedVersion) -> None:
    """Drops from the cache the samples after those that this run drew.

    They are from the model as it was, and would lift a failure that the new one always has.
    """
    for case, run in ((each.case, each.run) for each in compared.cases):
        drawn = max(len(run.samples), len(run.measured), *(e.counts.samples for e in run.counted))
        for first in (drawn, FIRST_FRESH_SAMPLE) if run.was_checked else ():
            for number in count(first):
                requests = _requests_of(compared.pair.version, case, run, number, scheduler)
                if not sum(map(scheduler.cache.drop, requests)):
                    break


def _requests_of(
    version: Version, case: Case, run: CaseRun, sample: int, scheduler: Scheduler
) -> list[Request]:
    """Lists a sample's requests. Of an application, only those of the sample it ran are known."""
    if prompt := version.as_prompt:
        return PromptSubject(prompt).cached_requests(case, sample, scheduler)
    asked = (request for request, _ in run.transcript.calls) if run.transcript else ()
    return [replace(each, sample=sample) for each in asked if each.role == "model"]

"""What a case is run on: a prompt, or what an extension starts."""

import hashlib
import json
from typing import Any, Protocol

from promptreg import extension_table
from promptreg.checks.case import Case
from promptreg.checks.transcript import Transcript
from promptreg.prompts.version import Version
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.replies import Replies
from promptreg.run.prompt_subject import PromptSubject


class Subject(Protocol):
    async def run(self, case: Case, sample: int, replies: Replies) -> Transcript:
        """Runs one sample of the case, or raises NoReply."""


class Starter(Protocol):
    """Starts the subjects of one kind of version, and keeps them until `close`."""

    def subject(self, version: Any) -> Subject:
        """Returns the subject that runs this version, or raises NoReply."""

    def cannot_be_replayed(self, version: Any) -> bool:
        """Whether two of its runs in a row have made different requests."""

    def close(self) -> None: ...


def fingerprint(version: Version, case: Case) -> str | None:
    """Returns a hash that is equal for two versions and cases that run the same.

    It is None if the case cannot be run. Recordings hold it as `against`, so its bytes are
    permanent.
    """
    if prompt := version.as_prompt:
        return PromptSubject(prompt).fingerprint(case)
    turns = [case.history, case.later_inputs] if case.history or case.then else []
    return hashlib.sha256(json.dumps([version.content, case.vars, *turns]).encode()).hexdigest()


class Subjects:
    def __init__(self, scheduler: Scheduler, *, allow_code: bool) -> None:
        self._scheduler, self._allow_code = scheduler, allow_code
        self._starters: dict[str, Starter] = {}

    def of(self, version: Version) -> Subject:
        """Returns the version's subject, loading its starter if need be, or raises NoReply."""
        if prompt := version.as_prompt:
            return PromptSubject(prompt)
        if version.kind not in self._starters:
            starter = extension_table.load(extension_table.SUBJECTS[version.kind])
            self._starters[version.kind] = starter(self._scheduler, allow_code=self._allow_code)
        return self._starters[version.kind].subject(version)

    def cannot_be_replayed(self, version: Version) -> bool:
        starter = self._starters.get(version.kind)
        return starter is not None and starter.cannot_be_replayed(version)

    def close(self) -> None:
        while self._starters:
            self._starters.popitem()[1].close()

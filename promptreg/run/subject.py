"""What a case is run on."""

from typing import Protocol

from promptreg.checks.case import Case
from promptreg.checks.transcript import Transcript
from promptreg.prompts.version import Version
from promptreg.replies.replies import Replies
from promptreg.run.prompt_subject import PromptSubject


class Subject(Protocol):
    def fingerprint(self, case: Case) -> str | None:
        """Equal for two subjects and cases that run the same. None if the case cannot be run."""

    async def run(self, case: Case, sample: int, replies: Replies) -> Transcript:
        """Raises NoReply."""


def subject_of(version: Version) -> Subject:
    return PromptSubject(version)


def fingerprint(version: Version, case: Case) -> str | None:
    return subject_of(version).fingerprint(case)

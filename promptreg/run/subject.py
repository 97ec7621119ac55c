"""What a case is run on."""

import os
from typing import TYPE_CHECKING, Protocol

from promptreg.checks.case import Case
from promptreg.checks.transcript import Transcript
from promptreg.errors import PromptregError
from promptreg.extensions.apps.app import App
from promptreg.prompts.version import Version
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.replies import Replies
from promptreg.replies.reply import NoReply
from promptreg.run.prompt_subject import PromptSubject

if TYPE_CHECKING:
    from promptreg.extensions.apps.host import Host
    from promptreg.extensions.apps.subject import AppSubject


class Subject(Protocol):
    async def run(self, case: Case, sample: int, replies: Replies) -> Transcript:
        """Raises NoReply."""


def fingerprint(version: Version, case: Case) -> str | None:
    """Equal for two versions and cases that run the same. None if the case cannot be run."""
    if isinstance(version, App):
        return version.fingerprint(case.vars)
    return PromptSubject(version).fingerprint(case)


class Subjects:
    """An application is started when a case first needs it, and kept until `close`."""

    def __init__(self, scheduler: Scheduler, *, allow_code: bool) -> None:
        self._scheduler, self._allow_code = scheduler, allow_code
        self._host: Host | None = None
        self._apps: dict[tuple[object, str], AppSubject] = {}

    def of(self, version: Version) -> Subject:
        """Raises NoReply."""
        if not isinstance(version, App):
            return PromptSubject(version)
        name = version.source, version.prompt
        if name not in self._apps:
            self._apps[name] = self._start(version)
        return self._apps[name]

    def _start(self, app: App) -> "AppSubject":
        if not self._allow_code:
            why = (
                f"{app.prompt} is an application, and its code runs only with --allow-code. For "
                "the hook, run `promptreg install --allow-code`"
            )
            # A dry run reports no case's error, and would count no call.
            raise PromptregError(why) if self._scheduler.options.dry_run else NoReply(why)
        if os.name != "posix":
            raise NoReply("applications run only on Linux and macOS. On Windows, use WSL")
        from promptreg.extensions.apps.host import Host
        from promptreg.extensions.apps.subject import AppSubject

        self._host = self._host or Host(self._scheduler)
        return AppSubject(app, self._host, self._scheduler)

    def cannot_be_replayed(self, version: Version) -> bool:
        if not isinstance(version, App):
            return False
        subject = self._apps.get((version.source, version.prompt))
        return subject is not None and subject.is_unrepeatable

    def close(self) -> None:
        host, self._host, self._apps = self._host, None, {}
        if host:
            host.close()

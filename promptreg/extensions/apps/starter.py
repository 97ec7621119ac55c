"""Starts an application when a case first needs it, and keeps it until the run ends."""

import os
from typing import TYPE_CHECKING

from promptreg.errors import PromptregError
from promptreg.extensions.apps.app import App
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.reply import NoReply
from promptreg.snapshot.hook_context import HookContext

if TYPE_CHECKING:
    from promptreg.extensions.apps.host import Host
    from promptreg.extensions.apps.subject import AppSubject


def _how_to_allow(hook: HookContext) -> str:
    if hook.is_under_pre_commit:
        return "Add it to the hook's `args` in .pre-commit-config.yaml"
    if hook.is_under_git and not hook.is_in_ci:
        return "For the hook, run `promptreg install --allow-code`"
    return "Add it to this command, or give pytest --promptreg-allow-code"


class AppStarter:
    def __init__(self, scheduler: Scheduler, *, allow_code: bool) -> None:
        self._scheduler, self._allow_code = scheduler, allow_code
        self._host: Host | None = None
        self._apps: dict[tuple[object, str], AppSubject] = {}

    def subject(self, app: App) -> "AppSubject":
        """Returns the application's subject, which it starts on first use, or raises NoReply."""
        name = app.source, app.prompt
        if name not in self._apps:
            self._apps[name] = self._start(app)
        return self._apps[name]

    def _start(self, app: App) -> "AppSubject":
        if not self._allow_code:
            why = f"{app.prompt} is an application, and its code runs only with --allow-code. "
            why += _how_to_allow(HookContext.read())
            # A dry run reports no case's error, and would count no call.
            raise PromptregError(why) if self._scheduler.options.dry_run else NoReply(why)
        if os.name != "posix":
            raise NoReply("applications run only on Linux and macOS. On Windows, use WSL")
        from promptreg.extensions.apps.host import Host
        from promptreg.extensions.apps.subject import AppSubject

        self._host = self._host or Host(self._scheduler)
        return AppSubject(app, self._host, self._scheduler)

    def cannot_be_replayed(self, app: App) -> bool:
        subject = self._apps.get((app.source, app.prompt))
        return subject is not None and subject.is_unrepeatable

    def close(self) -> None:
        if self._host:
            self._host.close()

"""Stops `record` from paying for replies that it could not keep."""

from promptreg.gate.project.project import Project
from promptreg.prompts.version import Version
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.stored.recordings_file import require_room
from promptreg.run.runner import CallLimits

_BLOCK_BYTES = 4096
_CALLS_BETWEEN_CHECKS = 4


class DiskSpace:
    def __init__(self, project: Project, versions: list[Version], limits: CallLimits) -> None:
        self._root = project.snapshot.repository.root
        self._sizes = {
            project.suite.recordings_path(each): len(project.recordings_index.current(each).content)
            for each in versions
        }
        self._is_checked = limits.is_offline or limits.dry_run

    async def before_call(self) -> None:
        """Requires room before the first call. A run that needs no call needs no room to spare."""
        if not self._is_checked:
            self._require()
            self._is_checked = True

    def after_reply(self, scheduler: Scheduler) -> None:
        """Checks for room now and then, once there is a warning.

        While the cache takes the replies, a disk that fills up loses none of them.
        """
        if scheduler.warnings and scheduler.budget.calls % _CALLS_BETWEEN_CHECKS == 0:
            self._require()

    def _require(self) -> None:
        for path, size in self._sizes.items():
            require_room(self._root, path, max(size, _BLOCK_BYTES))

"""`check --watch`: checks again whenever a file that the check reads is saved."""

import os
import re
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from promptreg.cli import flags
from promptreg.cli.report_paths import without_stale_reports
from promptreg.cli.streams import complain
from promptreg.errors import PromptregError, UsageError
from promptreg.gate.project.scope import Scope
from promptreg.snapshot.files import folders_above
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import Snapshot
from promptreg.snapshot.writes import Watch
from promptreg.suite.case_files import EXTENSIONS

_SECONDS_BETWEEN_LOOKS = 0.25
# While no write is seen, so many pauses pass between looks. Writes in a new folder go unseen.
_QUIET_PAUSES = 8
# What git says of a path, and when it was last saved.
_State = tuple[str, int, int]
_HEAD = "/HEAD"


def watch(arguments: Namespace, check: Callable[[Scope, Namespace], int]) -> int:
    """Runs until Ctrl-C, and returns the last check's exit code."""
    if arguments.refresh or arguments.models or arguments.rev:
        raise UsageError("--watch follows your edits, so it takes no --refresh, --model or --rev.")
    repository = flags.repository_here()
    outputs = [Path(each).resolve() for each in arguments.report]
    while True:
        # Taken first, so that a save during the check is not missed.
        seen = _look(repository, outputs)
        scope = flags.scope_from(arguments)
        try:
            with without_stale_reports(arguments):
                exit_code = check(scope, arguments)
        except PromptregError as error:  # a file may be half edited
            exit_code = complain(str(error), error.exit_code)
        try:
            print("\nWaiting for a file to be saved. Ctrl-C stops.", file=sys.stderr, flush=True)
            with closing(Watch()) as writes:
                _wait(scope.target, seen, outputs, writes)
        except KeyboardInterrupt:
            return exit_code
        print(f"\nChecking again at {time.strftime('%H:%M:%S')}.\n", file=sys.stderr, flush=True)


def _wait(checked: Snapshot, seen: dict[str, _State], outputs: list[Path], writes: Watch) -> None:
    """Returns once something that was read has changed, and the editor has finished writing."""
    places = {_HEAD, *checked.consulted}

    def was_read(path: str, state: _State) -> bool:
        if path.endswith(".log"):  # one that keeps growing would hold up every check
            return path in checked.opened
        is_tracked = state[0] not in ("?", "!")
        if os.path.basename(path) == ".env" or (checked.was_searched and is_tracked):
            return True
        return not places.isdisjoint((path, *folders_above(path.lstrip("/"))))

    repository = checked.repository
    parents = set(map(os.path.dirname, checked.entries))
    folders = {above for each in parents for above in (each, *folders_above(each))}
    writes.add([str(repository.git_dir), *(f"{repository.root}/{each}" for each in folders)])
    last, pauses = seen, 1
    while True:
        for _ in range(pauses):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            if writes.saw_writes():
                break
        now = _look(repository, outputs)
        is_changed, is_busy = (
            any(was_read(*each) for each in now.items() ^ before.items()) for before in (seen, last)
        )
        if is_changed and not is_busy:
            return
        last, pauses = now, 1 if is_changed else _QUIET_PAUSES


def _look(repository: Repository, outputs: list[Path]) -> dict[str, _State]:
    """Describes HEAD and each file that may differ from it, apart from our own output."""
    states = {}
    for path, row in _unlike_head(repository):
        file = repository.root / path
        is_ignored = row == "!" and file.name != ".env"
        # Lint reports ignored cases, so it matters that they are there, though not what they say.
        may_hold_cases = path.endswith("/") or file.suffix.lower() in EXTENSIONS
        is_output = file in outputs or (file.parent in outputs and file.match("promptreg-*.json"))
        if is_output or (is_ignored and not may_hold_cases):
            continue
        states[path] = (row, 0, 0)
        with suppress(OSError):  # it is gone
            status = file.stat()
            saved = (0, status.st_size > 0) if is_ignored else (status.st_mtime_ns, status.st_size)
            states[path] = (row, *saved)
            if any(os.path.samestat(status, os.fstat(stream)) for stream in (1, 2)):
                del states[path]
    return states


def _unlike_head(repository: Repository) -> Iterator[tuple[str, str]]:
    """Yields paths with what git says of them, which is quick even in a large repository."""
    shown = ("--branch", "--no-ahead-behind", "--no-renames", "-uall", "--ignored=matching")
    for row in repository.run("status", "--porcelain=v2", "-z", *shown).split("\0")[:-1]:
        if row.startswith("# branch.oid"):
            yield _HEAD, row
        elif row[0] != "#":
            path = row.split(" ", {"1": 8, "u": 10}.get(row[0], 1))[-1]
            yield path, row.removesuffix(f" {path}")
    # The status leaves out what is marked assume-unchanged or skip-worktree.
    for path in re.findall(r"\0[a-zS] ([^\0]+)", "\0" + repository.run("ls-files", "-z", "-v")):
        if os.path.lexists(f"{repository.root}/{path}"):
            yield path, "hidden"

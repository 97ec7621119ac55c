"""`check --watch`: checks again whenever a file that the check reads is saved."""

import os
import sys
import time
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path

from promptreg.cli import flags
from promptreg.cli.output import emit
from promptreg.cli.streams import complain
from promptreg.errors import PromptregError, UsageError
from promptreg.gate.check import run_gate
from promptreg.snapshot.files import folders_above
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import Snapshot
from promptreg.snapshot.writes import Watch

_SECONDS_BETWEEN_LOOKS = 0.25
# While no write is seen, so many pauses pass between looks. Writes in a new folder go unseen.
_QUIET_PAUSES = 8
# What git says of a path, and when it was last saved.
_State = tuple[str, int, int]
_HEAD = "/HEAD"


def watch(arguments: Namespace) -> int:
    """Runs until Ctrl-C, and returns the last check's exit code."""
    if arguments.refresh or arguments.models or arguments.rev:
        raise UsageError("--watch follows your edits, so it takes no --refresh, --model or --rev.")
    options, repository = flags.options_from(arguments), flags.repository_here()
    outputs = [Path(each).resolve() for each in arguments.report]
    while True:
        # Taken first, so that a save during the check is not missed.
        seen = _look(repository, outputs)
        scope = flags.scope_from(arguments)
        try:
            exit_code = emit(run_gate(scope, options), arguments)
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
        if os.path.basename(path) == ".env" or (checked.was_searched and state[0] != "?"):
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
    """Describes HEAD and each file that differs from it, apart from logs and our own output.

    git does this quickly in a large repository, and passes over what it ignores.
    """
    shown = ("--branch", "--no-ahead-behind", "--no-renames", "-uall", "--ignored=matching")
    states = {}
    for row in repository.run("status", "--porcelain=v2", "-z", *shown).split("\0")[:-1]:
        if row.startswith("# branch.oid"):
            states[_HEAD] = (row, 0, 0)
        elif row[0] != "#":
            path = row.split(" ", {"1": 8, "u": 10}.get(row[0], 1))[-1]
            file = repository.root / path
            is_ignored = row[0] == "!" and file.name != ".env"
            if is_ignored or file.suffix == ".log" or any(map(file.is_relative_to, outputs)):
                continue
            states[path] = (row.removesuffix(f" {path}"), 0, 0)
            with suppress(OSError):  # it is gone
                status = file.stat()
                states[path] = (states[path][0], status.st_mtime_ns, status.st_size)
                if any(os.path.samestat(status, os.fstat(stream)) for stream in (1, 2)):
                    del states[path]
    return states

"""The lines that git gives a pre-push hook on standard input, as scopes to check."""

import os
import re
import select
import stat
import sys
import time
from collections.abc import Iterable, Iterator

from promptreg.cli.hooks import hook_script, husky, lefthook
from promptreg.disk import relative
from promptreg.errors import PromptregError, UsageError
from promptreg.gate.project.scope import Scope, is_commit_id, of_range
from promptreg.snapshot.repository import Repository

# The local ref is as it was typed, so it may hold spaces: `HEAD@{1 day ago}`.
_LINE = re.compile(rb".+ ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})\r?")
_LONGEST_LINE = 65536
# Seconds of silence to sit through. git writes at once, but a runner in between may be slow.
_WAIT_FOR_GIT, _WAIT_OTHERWISE = 5.0, 0.5
# The line of a script that first takes git's input for promptreg, and those that read no input.
_TAKES_INPUT = re.compile(r"^(# promptreg: begin|[^#|<\n]*promptreg hook[^<\n]*$)", re.MULTILINE)
_READS_NOTHING = re.compile(
    r"|#.*|fi|else|if (\[|command -v) .*then|(set|unset|cd|echo|source|\.) [^;&|]*(\|\| exit.*)?|"
    r"""(export )?(\w+=("[^"`(]*"|'[^']*'|[^\s`("']*)( +|$))+"""
)

# The pushed id, the ref that it goes to, and the id that it replaces.
Update = tuple[str, str, str]


def pushed_scopes(
    repository: Repository, updates: list[Update], remote: str | None
) -> Iterator[Scope]:
    """Yields a scope for each pushed commit."""
    # Of a ref's name, all that matters is whether it is the default branch's. A tag is its commit.
    distinct = {
        (repository.commit_id(new) or new, repository.history.is_trunk(ref), old): ref
        for new, ref, old in updates
        if _has_a_commit(repository, new)
    }
    return (
        of_range(repository, remote_id, local_id, pushing=True, ref=ref, remote=remote)
        for (local_id, _, remote_id), ref in distinct.items()
    )


def _has_a_commit(repository: Repository, local_id: str) -> bool:
    """Whether the ref pushes a commit. A deletion does not, nor does a tag of a blob or a tree."""
    kind = repository.history.object_type
    return is_commit_id(local_id) and kind(local_id) not in ("blob", "tree")


def read_updates(
    repository: Repository, git_arguments: list[str], *, is_installed: bool
) -> list[Update] | None:
    """Returns what is being pushed, or None if no push started the hook."""
    if is_installed and git_arguments:
        # The script has read to the end of git's lines, so there is nothing to wait for.
        if not (updates := _parse(sys.stdin.buffer.read().split(b"\n"), is_push=True)):
            _require_first_reader(repository)
        return updates
    hook = repository.hook
    # A commit has no lines, and pre-commit turns them into variables.
    told_otherwise = hook.is_commit or hook.is_under_pre_commit
    if told_otherwise and not git_arguments:
        return None
    under_git = hook.is_under_git and hook.user_folder is not None
    updates = _parse(_lines(_WAIT_FOR_GIT if under_git else _WAIT_OTHERWISE), is_push=under_git)
    if updates:
        return updates
    if git_arguments and (told_otherwise or not (under_git or len(git_arguments) == 2)):
        raise UsageError(
            f"`{git_arguments[0]}` was not expected. `promptreg hook` takes no file names, only "
            "the two arguments that git gives a pre-push hook."
        )
    if not (under_git or git_arguments):
        return None
    return _without_lines(repository, is_push=bool(git_arguments), is_empty=updates is not None)


def _without_lines(repository: Repository, *, is_push: bool, is_empty: bool) -> list[Update] | None:
    """Decides what it means that git's lines are missing.

    Either there is nothing to push, or the lines were lost, or this is no push at all.
    """
    has_lefthook = lefthook.is_used(repository)
    if has_lefthook and lefthook.withholds_input(repository, started_us=is_push or is_empty):
        raise UsageError(
            "lefthook did not pass on what is being pushed, so nothing was checked. "
            "Add `use_stdin: true` to the pre-push entry that runs promptreg."
        )
    if is_empty:
        _require_first_reader(repository)
    if is_empty and (is_push or has_lefthook or husky.is_active(repository)):
        print(
            "promptreg: standard input names nothing to push, so nothing was checked.",
            file=sys.stderr,
        )
        return []
    if is_push:
        raise PromptregError(
            "The lines that git gives a pre-push hook did not arrive on standard input, so "
            "nothing was checked. Pass them on to `promptreg hook`."
        )
    return None


def _require_first_reader(repository: Repository) -> None:
    """Stops the push if the input may be empty only because an earlier command has read it."""
    script = husky.script_of(repository.hooks_folder() / "pre-push")
    above, *ours = _TAKES_INPUT.split(hook_script.text_of(script), maxsplit=1)
    for number, line in enumerate(above.split("\n") if ours else (), 1):
        if not _READS_NOTHING.fullmatch(line.strip()):
            raise PromptregError(
                f"{relative(script)}:{number}: either there is nothing to push, or this "
                "line has read git's list of refs, so nothing was checked. Move it below promptreg."
            )


def _parse(lines: Iterable[bytes], *, is_push: bool) -> list[Update] | None:
    """Reads git's lines as updates.

    The list is empty if the input ended with no line, and None if it is silent, a device or other
    text.
    """
    updates: list[Update] = []
    try:
        for line in filter(bytes.strip, lines):
            if match := _LINE.fullmatch(line):
                updates.append((match[1].decode(), os.fsdecode(match[2]), match[3].decode()))
            elif updates or is_push:
                raise UsageError(
                    f"`{os.fsdecode(line[:200])}` is not a line that git gives a pre-push hook, so "
                    "nothing was checked. Push a branch by its name, and leave git's lines alone."
                )
            else:
                return None
    except OSError:
        return updates or None
    return updates


def _lines(wait: float) -> Iterator[bytes]:
    if sys.stdin is None or stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode):
        raise OSError("git gives its lines in a pipe, never a terminal or /dev/null")
    rest = b""
    while len(rest) < _LONGEST_LINE:
        if not _can_read(sys.stdin.fileno(), wait):
            yield rest
            raise TimeoutError
        chunk = os.read(sys.stdin.fileno(), _LONGEST_LINE)
        if not chunk:
            break
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
    yield rest


def _can_read(file: int, wait: float) -> bool:
    """Waits that many seconds at most for input or its end. Windows can select only sockets."""
    if sys.platform != "win32":
        return bool(select.select([file], [], [], wait)[0])
    import _winapi
    import msvcrt

    deadline = time.monotonic() + wait
    try:
        while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(file))[0]:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
    except OSError:
        pass  # the pipe has ended, or it is a file
    return True

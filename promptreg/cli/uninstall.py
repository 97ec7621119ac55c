import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from promptreg.cli import flags, husky, lefthook
from promptreg.cli.hook_files import (
    HOOKS,
    is_from_runner,
    is_ours,
    kept_copy,
    legacy_copy,
    restore_husky_hook,
)
from promptreg.cli.output import say
from promptreg.snapshot.repository import Repository


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--hook", action="append", choices=HOOKS, help="default: all three")


def run(arguments: Namespace) -> int:
    repository, names = flags.repository_here(), arguments.hook or HOOKS
    folder = repository.hooks_folder()
    done: list[str] = []
    if scripts := husky.scripts_folder(repository):
        done += _remove_under_husky(repository, scripts, names)
    done += _remove_plain(folder, names)
    say(*done or [f"No promptreg hook is installed in {os.path.relpath(scripts or folder)}."])
    for config in lefthook.configs(repository):
        if b"promptreg hook" in config.read_bytes():
            say(f"{os.path.relpath(config)} still runs promptreg. Delete those entries by hand.")
    return 0


def _remove_under_husky(
    repository: Repository, folder: Path, names: Sequence[str]
) -> Iterator[str]:
    for name in names:
        script, generated = folder / name, folder / "_" / name
        if husky.remove_block(script):
            yield f"Removed promptreg from {os.path.relpath(script)}."
        if is_ours(generated):
            yield f"Removed promptreg from {os.path.relpath(generated)}."
        restore_husky_hook(generated)
    if not any(husky.block_in(folder / name) for name in HOOKS):
        repository.ask("config", "--local", "--unset", husky.PYTHON_SETTING)


def _remove_plain(folder: Path, names: Sequence[str]) -> Iterator[str]:
    for name in names:
        kept = kept_copy(folder / name)
        for hook in filter(is_ours, (folder / name, legacy_copy(folder / name))):
            hook.unlink()
            yield f"Removed {os.path.relpath(hook)}."
            if is_from_runner(kept) and is_from_runner(folder / name):
                kept.unlink()  # the runner has installed itself again
            elif os.path.lexists(kept):
                kept.rename(hook)
                yield f"Restored your own {name} hook."

"""`promptreg uninstall`: takes promptreg out of the hooks, and leaves the user's own lines."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from promptreg.cli import flags
from promptreg.cli.hooks import hook_files, hook_script, husky, lefthook
from promptreg.cli.hooks.hook_files import HOOKS, is_from_runner, kept_copy, legacy_copy
from promptreg.cli.hooks.hook_script import HookScript, is_ours
from promptreg.cli.hooks.install import add_hook_flag, chosen_hooks, write_plain
from promptreg.cli.output import say
from promptreg.disk import relative, write_file
from promptreg.snapshot.repository import Repository


def configure(parser: ArgumentParser) -> None:
    add_hook_flag(parser)
    parser.add_argument(
        "--shared", action="store_true", help="also remove scripts that other clones may use"
    )


def run(arguments: Namespace) -> int:
    repository, names = flags.repository_here(), chosen_hooks(arguments)
    folder, scripts = repository.hooks_folder(), husky.scripts_folder(repository)
    serves_others = hook_files.is_shared(repository, folder) and not arguments.shared
    done: list[str] = []
    if scripts and not serves_others:
        done += _remove_under_husky(scripts, names)
    done += _remove_plain(folder, names, serves_others=serves_others)
    if installed := [name for name in names if hook_files.installed_projects(repository, name)]:
        for name in installed:
            hook_files.set_projects(repository, name, [])
        if serves_others or not done:
            done.append(f"Turned off {', '.join(installed)} for this clone.")
    if serves_others and any(is_ours((scripts or folder) / name) for name in names):
        done.append(
            f"The scripts in {relative(scripts or folder)} stay, for each other clone in "
            "which `promptreg install` is run. `promptreg uninstall --shared` removes them for all."
        )
    if not any(_is_installed(repository, scripts or folder, name) for name in HOOKS):
        repository.history.set_setting(hook_files.PYTHON_SETTING, [])
    say(*done or [f"No promptreg hook is installed in {relative(scripts or folder)}."])
    for config in lefthook.configs(repository):
        if b"promptreg hook" in config.read_bytes():
            say(f"{relative(config)} still runs promptreg. Delete those entries by hand.")
    return 0


def _is_installed(repository: Repository, folder: Path, name: str) -> bool:
    listed = hook_script.listed_projects(hook_script.text_of(folder / name))
    return bool(listed or hook_files.installed_projects(repository, name))


def _remove_under_husky(folder: Path, names: Sequence[str]) -> Iterator[str]:
    for name, script in {name: husky.read(folder, name) for name in names}.items():
        path, generated = folder / name, folder / "_" / name
        if ours := list(filter(is_ours, (path, generated))):
            if script.without_block() or path.is_symlink():
                write_file(path, script.without_block())
            else:
                path.unlink(missing_ok=True)
        yield from (f"Removed promptreg from {relative(each)}." for each in ours)
        husky.restore_generated(generated)


def _remove_plain(folder: Path, names: Sequence[str], *, serves_others: bool) -> Iterator[str]:
    scripts = [
        (name, hook, hook_script.read(hook, name))
        for name in names
        for hook in filter(is_ours, (folder / name, legacy_copy(folder / name)))
    ]
    for name, hook, script in scripts:
        if serves_others:
            write_plain(hook, name, script)
        else:
            yield from _remove(hook, name, script)


def _remove(hook: Path, name: str, script: HookScript) -> Iterator[str]:
    kept, shown = kept_copy(hook), relative(hook)
    if is_from_runner(kept) and is_from_runner(hook.with_name(name)):
        kept.unlink()  # the runner has installed itself again
    if not script.has_own_lines:
        hook.unlink()
        yield f"Removed {shown}."
        if os.path.lexists(kept):
            kept.rename(hook)
            yield f"Restored your own {name} hook."
    elif os.path.lexists(kept):
        write_plain(hook, name, script)
        yield f"{shown} now runs only your own lines and {kept.name}."
    else:
        write_file(hook, script.without_block())
        yield f"Removed promptreg from {shown}, and kept your own lines."

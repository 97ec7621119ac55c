"""`promptreg install`: writes the hook scripts, and adds this project to those that they guard."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from promptreg.cli import flags
from promptreg.cli.hooks import hook_files, hook_script, husky, lefthook
from promptreg.cli.hooks.hook_files import HOOKS, is_from_runner, kept_copy
from promptreg.cli.hooks.hook_script import HookScript, is_ours
from promptreg.cli.output import say
from promptreg.cli.setup.scaffold import merge_recordings_by_union
from promptreg.disk import relative, write_file
from promptreg.errors import UsageError
from promptreg.gate.project.moves import former_config, has_prompts
from promptreg.gate.project.project import config_path
from promptreg.report.escaping import inert, visible
from promptreg.snapshot import states
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.config import Config
from promptreg.suite.loading import find_config, load_prompts

_PASSED_ON = ("--offline", "--allow-code", "--strict", "--no-weakening")

# The flags of each configuration that a hook guards.
Projects = dict[str, list[str]]


class _Entries:
    """The project being installed, and what becomes of those that the hooks had before."""

    def __init__(self, snapshot: Snapshot, config: str, options: list[str]) -> None:
        self._snapshot, self._added = snapshot, {config: options}
        self.guarded = dict(self._added)
        # Earlier entries that have no prompt in the work tree, whether they are kept or not.
        self.absent: list[str] = []

    def joined_with(self, earlier: Iterable[list[str]]) -> list[list[str]]:
        projects: Projects = {}
        for options in earlier:
            config = hook_script.config_of(options) or find_config(self._snapshot, "")
            is_here = config in self._added or has_prompts(self._snapshot, config)
            if not is_here and config not in self.absent:
                self.absent.append(config)
            if is_here or self._is_on_a_branch(config):
                projects[config] = options
        self.guarded = projects | self.guarded
        return list((projects | self._added).values())

    def _is_on_a_branch(self, config: str) -> bool:
        repository = self._snapshot.repository
        tips = (states.commit(repository, tip) for tip in repository.history.branch_tips())
        # A file that was left behind without its prompts would stop every commit here.
        return not self._snapshot.exists(config) and any(has_prompts(tip, config) for tip in tips)


def add_hook_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--hook", action="append", choices=HOOKS, help="default: all three")


def chosen_hooks(arguments: Namespace) -> list[str]:
    return list(dict.fromkeys(arguments.hook or HOOKS))


def configure(parser: ArgumentParser) -> None:
    add_hook_flag(parser)
    flags.add_config(parser)
    parser.add_argument("--offline", action="store_true", help="the hooks use stored replies only")
    flags.add_allow_code(parser)
    flags.add_strict(parser)
    flags.add_no_weakening(parser)


def run(arguments: Namespace) -> int:
    repository = flags.repository_here()
    snapshot = states.WorkTree(repository)
    config = config_path(snapshot, arguments.config)
    if "\n" in config:
        raise UsageError(f"A hook cannot name {config!r}, which holds a line break. Rename it.")
    options = ["--config", config] if arguments.config or "/" in config else []
    options += (flag for flag in _PASSED_ON if getattr(arguments, flag[2:].replace("-", "_")))
    names = chosen_hooks(arguments)
    entries = _Entries(snapshot, config, options)
    if not husky.is_active(repository):
        if lefthook.is_used(repository):
            return _leave_to_lefthook(repository, names, options)
        _install_plain(repository, names, entries)
    if folder := husky.scripts_folder(repository):
        _install_under_husky(repository, folder, names, entries)
    if len(entries.guarded) > 1:
        say(f"They guard {', '.join(entries.guarded)}.")
    for each in entries.absent:
        if each in entries.guarded:
            say(f"{each} has no prompt here, and is kept for the branches that have one there.")
        else:
            say(f"They no longer guard {each}, which has no prompt.")
    if has_prompts(snapshot, config):
        _keep_union_merges(snapshot, config, entries.absent)
        if not arguments.allow_code and load_prompts(snapshot, config).runs_code:
            say("They cannot check an application until you install them with --allow-code.")
    else:
        say(
            "There is no prompt here yet, so they check nothing.",
            "Run `promptreg init`, or run `promptreg install` beside your promptreg.yaml.",
        )
    return 0


def _keep_union_merges(snapshot: Snapshot, path: str, absent: list[str]) -> None:
    """Adds the line to .gitattributes again after a move, since the old one names a folder."""
    repository = snapshot.repository
    if not (head := states.head(repository)):
        return

    def has_line(config: Config) -> bool:
        return repository.history.merges_by_union(f"{config.recordings}/v1.jsonl")

    config = load_prompts(snapshot, path).config
    former = {*absent, former_config(snapshot, path, head)} - {path}
    if any(has_line(load_prompts(head, each).config) for each in former) and not has_line(config):
        merge_recordings_by_union(repository.root, config)


def _install_plain(repository: Repository, names: list[str], entries: _Entries) -> None:
    folder = repository.hooks_folder()
    hooks = {name: hook_files.place_of(folder / name) for name in names}
    others = [hook for hook in hooks.values() if os.path.lexists(hook) and not is_ours(hook)]
    for hook in others:
        if os.path.lexists(kept_copy(hook)):
            raise UsageError(f"Both {hook} and {kept_copy(hook)} exist. Merge them into the first.")
    scripts = {
        name: hook_script.read(hook, name) if is_ours(hook) else HookScript(above="#!/bin/sh\n")
        for name, hook in hooks.items()
    }
    for name, hook in hooks.items():
        listed = _register(repository, folder, name, scripts[name], entries)
        if hook in others:
            hook.rename(kept_copy(hook))
            say(f"Kept your {name} hook as {kept_copy(hook).name}. It runs first.")
        write_plain(hook, name, scripts[name], listed)
    say(f"Installed {', '.join(names)} in {relative(folder)}.")
    if hook_files.is_shared(repository, folder):
        say("Other clones may use that folder. Run `promptreg install` in each one to guard.")
    elif hook_files.is_committed_with(repository, folder):
        say("Commit them to guard every clone and work tree that takes its hooks from there.")
    # At a push, the runner's entry leaves the work to our script.
    if any(is_from_runner(kept_copy(hook)) for name, hook in hooks.items() if name != "pre-push"):
        say("If .pre-commit-config.yaml runs promptreg too, it now runs twice. Keep one of them.")


def write_plain(
    hook: Path, name: str, script: HookScript, listed: Sequence[list[str]] = ()
) -> None:
    """Writes a hook that git runs itself, with the user's lines where they were."""
    if hook.is_symlink() and hook.resolve().name in {*HOOKS} - {name}:
        hook.unlink()  # one file cannot be two hooks, since each names its own setting
    earlier = hook_files.line_for_kept(hook, name)
    write_file(hook, hook_script.with_block(script, name, listed, earlier=earlier), executable=True)
    if script.inside.strip():
        say(f"The lines that you put among ours in {relative(hook)} run before the gate.")


def _register(
    repository: Repository, folder: Path, name: str, script: HookScript, entries: _Entries
) -> list[list[str]]:
    """Adds the project to the hook's. Returns them all if the script has to list them itself."""
    # Those that a shared script lists may be another clone's, and so may their --allow-code.
    withheld = ["--allow-code"] if hook_files.is_shared(repository, folder) else []
    earlier = [[flag for flag in each if flag not in withheld] for each in script.projects]
    projects = entries.joined_with([*hook_files.installed_projects(repository, name), *earlier])
    repository.history.set_setting(hook_files.PYTHON_SETTING, [sys.executable])
    if hook_files.is_committed_with(repository, folder):
        return projects
    hook_files.set_projects(repository, name, projects)
    return []


def _install_under_husky(
    repository: Repository, folder: Path, names: list[str], entries: _Entries
) -> None:
    shown = relative(folder)
    scripts = {name: husky.read(folder, name) for name in names}
    for name, script in scripts.items():
        listed = _register(repository, folder, name, script, entries)
        write_file(folder / name, hook_script.with_block(script, name, listed, husky=True))
        husky.restore_generated(folder / "_" / name)
    is_shared = hook_files.is_shared(repository, folder)
    reach = "They guard this clone alone." if is_shared else "Commit them to guard every clone."
    say(f"Added promptreg to {', '.join(names)} in {shown}. {reach}")
    for name, script in scripts.items():
        if "promptreg hook" in script.below:
            say(f"Your own lines in {shown}/{name} run promptreg too, so it now runs twice.")
    if not all((folder / "_" / name).is_file() for name in names):
        say("husky is not set up in this work tree. Run `npm install` so that git runs them.")


def _leave_to_lefthook(repository: Repository, names: list[str], options: list[str]) -> int:
    config = relative(lefthook.configs(repository)[0], repository.root)
    say(
        "Nothing was installed, because lefthook would replace the hooks.",
        f"Add this to {config}, and run `lefthook install`:",
    )
    # Not through `say`, whose wrapping would break the YAML.
    print()
    for line in lefthook.entry(config, names, options).split("\n"):
        print(inert(visible(line)))
    return UsageError.exit_code

import os
import re
import shlex
import sys
from argparse import ArgumentParser, Namespace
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
from promptreg.cli.scaffold import merge_recordings_by_union
from promptreg.cli.shipped import shipped
from promptreg.errors import UsageError
from promptreg.gate.moves import former_config, has_prompts
from promptreg.gate.project import config_path
from promptreg.report.escaping import inert, visible
from promptreg.snapshot import states
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.config import Config
from promptreg.suite.loading import find_config, load_prompts

_GATE_LINE = re.compile(r'^    run_gate(.*) "\$@" \|\| return$', re.MULTILINE)
_PASSED_ON = {"offline": "--offline", "allow_code": "--allow-code", "strict": "--strict"}

# The flags of each configuration that a hook guards.
Projects = dict[str, list[str]]


class _Entries:
    """The project being installed, and what becomes of those that the hooks had before."""

    def __init__(self, snapshot: Snapshot, config: str, options: list[str]) -> None:
        self._snapshot, self._added = snapshot, {config: options}
        self.guarded = dict(self._added)
        # Earlier entries that have no prompt in the work tree, whether they are kept or not.
        self.absent: list[str] = []

    def joined_with(self, script: str) -> Projects:
        projects = {}
        for written in _GATE_LINE.findall(script):
            options = shlex.split(written)
            config = options[1] if options[:1] == ["--config"] else find_config(self._snapshot, "")
            is_here = config in self._added or has_prompts(self._snapshot, config)
            if not is_here and config not in self.absent:
                self.absent.append(config)
            if is_here or self._is_on_a_branch(config):
                projects[config] = options
        self.guarded = projects | self.guarded
        return projects | self._added

    def _is_on_a_branch(self, config: str) -> bool:
        repository = self._snapshot.repository
        tips = (states.commit(repository, tip) for tip in repository.branch_tips())
        # A file that was left behind without its prompts would stop every commit here.
        return not self._snapshot.exists(config) and any(has_prompts(tip, config) for tip in tips)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--hook", action="append", choices=HOOKS, help="default: all three")
    flags.add_config(parser)
    parser.add_argument("--offline", action="store_true", help="the hooks use stored replies only")
    flags.add_allow_code(parser)
    flags.add_strict(parser)


def run(arguments: Namespace) -> int:
    repository = flags.repository_here()
    snapshot = states.WorkTree(repository)
    config = config_path(snapshot, arguments.config)
    options = ["--config", config] if arguments.config or "/" in config else []
    options += (flag for name, flag in _PASSED_ON.items() if getattr(arguments, name))
    names = list(dict.fromkeys(arguments.hook or HOOKS))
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
        if not arguments.allow_code and load_prompts(snapshot, config).config.apps:
            say("They cannot check an application until you install them with --allow-code.")
    else:
        say(
            "There is no prompt here yet, so they check nothing.",
            "Run `promptreg init`, or run `promptreg install` beside your promptreg.yaml.",
        )
    return 0


def _keep_union_merges(snapshot: Snapshot, path: str, absent: list[str]) -> None:
    """The line in .gitattributes names a folder, so a move leaves it behind."""
    repository = snapshot.repository
    if not (head := states.head(repository)):
        return

    def has_line(config: Config) -> bool:
        return repository.merges_by_union(f"{config.recordings}/v1.jsonl")

    config = load_prompts(snapshot, path).config
    former = {*absent, former_config(snapshot, path, head)} - {path}
    if any(has_line(load_prompts(head, each).config) for each in former) and not has_line(config):
        merge_recordings_by_union(repository.root, config)


def _install_plain(repository: Repository, names: list[str], entries: _Entries) -> None:
    folder = repository.hooks_folder()
    hooks = {name: _place_of(folder / name) for name in names}
    others = [hook for hook in hooks.values() if os.path.lexists(hook) and not is_ours(hook)]
    for hook in others:
        if os.path.lexists(kept_copy(hook)):
            raise UsageError(f"Both {hook} and {kept_copy(hook)} exist. Merge them into the first.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, hook in hooks.items():
        projects = entries.joined_with(_our_script(hook))
        if hook in others:
            hook.rename(kept_copy(hook))
            say(f"Kept your {name} hook as {kept_copy(hook).name}. It runs first.")
        script = _with_gates(shipped(f"hooks/{name}").read_text("utf-8"), projects)
        script = script.replace("python=''", f"python={shlex.quote(sys.executable)}", 1)
        hook.write_bytes(os.fsencode(script))
        hook.chmod(0o755)
    say(f"Installed {', '.join(names)} in {os.path.relpath(folder)}.")
    if any(map(is_from_runner, map(kept_copy, hooks.values()))):
        say("If .pre-commit-config.yaml runs promptreg too, it now runs twice. Keep one of them.")


def _install_under_husky(
    repository: Repository, folder: Path, names: list[str], entries: _Entries
) -> None:
    shown = os.path.relpath(folder)
    by_hand = [name for name in names if "promptreg hook" in husky.own_lines(folder / name)]
    repository.run("config", "--local", husky.PYTHON_SETTING, sys.executable)
    for name in names:
        script, generated = folder / name, folder / "_" / name
        projects = entries.joined_with(_our_script(generated) + husky.block_in(script))
        husky.put_block(script, _with_gates(husky.template(name), projects))
        restore_husky_hook(generated)
    say(f"Added promptreg to {', '.join(names)} in {shown}. Commit them to guard every clone.")
    for name in by_hand:
        say(f"Your own lines in {shown}/{name} run promptreg too, so it now runs twice.")
    if not all((folder / "_" / name).is_file() for name in names):
        say("husky is not set up in this work tree. Run `npm install` so that git runs them.")


def _leave_to_lefthook(repository: Repository, names: list[str], options: list[str]) -> int:
    config = os.path.relpath(lefthook.configs(repository)[0], repository.root)
    say(
        "Nothing was installed, because lefthook would replace the hooks.",
        f"Add this to {config}, and run `lefthook install`:",
    )
    # Not through `say`, whose wrapping would break the YAML.
    print()
    for line in lefthook.entry(config, names, options).split("\n"):
        print(inert(visible(line)))
    return UsageError.exit_code


def _place_of(hook: Path) -> Path:
    return legacy_copy(hook) if is_from_runner(hook) and is_ours(legacy_copy(hook)) else hook


def _our_script(hook: Path) -> str:
    return os.fsdecode(hook.read_bytes()) if is_ours(hook) else ""


def _with_gates(template: str, projects: Projects) -> str:
    lines = [f'    {shlex.join(["run_gate", *each])} "$@" || return' for each in projects.values()]
    if len(projects) > 1:
        # A variable and not a flag, since a shared script may meet an older promptreg.
        lines.insert(0, f"    export PROMPTREG_GUARDED={shlex.quote(shlex.join(projects))}")
    return _GATE_LINE.sub(lambda _: "\n".join(lines), template)

import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from promptreg.cli import flags
from promptreg.cli.output import say
from promptreg.cli.shipped import shipped
from promptreg.errors import UsageError
from promptreg.gate.side import config_path
from promptreg.snapshot.states import WorkTree

HOOKS = ("pre-commit", "pre-merge-commit", "pre-push")
_MARK = b"# promptreg's git hook."


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--hook", action="append", choices=HOOKS, help="default: all three")
    flags.add_config(parser)
    parser.add_argument("--offline", action="store_true", help="the hooks use stored replies only")
    flags.add_allow_code(parser)
    flags.add_strict(parser)


def is_ours(hook: Path) -> bool:
    return hook.is_file() and _MARK in hook.read_bytes()[:200]


def kept_copy(hook: Path) -> Path:
    return hook.with_name(hook.name + ".before-promptreg")


def run(arguments: Namespace) -> int:
    repository = flags.repository_here()
    config = config_path(WorkTree(repository), arguments.config)
    options = ["--config", config] if arguments.config or "/" in config else []
    options += (
        f"--{n.replace('_', '-')}"
        for n in ("offline", "allow_code", "strict")
        if vars(arguments)[n]
    )
    folder = repository.hooks_folder()
    hooks = [folder / name for name in dict.fromkeys(arguments.hook or HOOKS)]
    others = [hook for hook in hooks if os.path.lexists(hook) and not is_ours(hook)]
    for hook in others:
        if os.path.lexists(kept_copy(hook)):
            raise UsageError(f"Both {hook} and {kept_copy(hook)} exist. Merge them into the first.")
    folder.mkdir(parents=True, exist_ok=True)
    for hook in hooks:
        script = shipped(f"hooks/{hook.name}").read_text("utf-8")
        script = script.replace("python=''", f"python={shlex.quote(sys.executable)}")
        script = script.replace("promptreg hook", shlex.join(["promptreg", "hook", *options]))
        if hook in others:
            hook.rename(kept_copy(hook))
            say(f"Kept your {hook.name} hook as {kept_copy(hook).name}. It runs first.")
        hook.write_bytes(os.fsencode(script))
        hook.chmod(0o755)
    say(f"Installed {', '.join(hook.name for hook in hooks)} in {os.path.relpath(folder)}.")
    return 0

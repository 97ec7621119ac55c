import os
from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.install import HOOKS, is_ours, kept_copy
from promptreg.cli.output import say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--hook", action="append", choices=HOOKS, help="default: all three")


def run(arguments: Namespace) -> int:
    folder = flags.repository_here().hooks_folder()
    done = []
    for name in arguments.hook or HOOKS:
        # `pre-commit install` moves the hook that it finds to NAME.legacy.
        for hook in filter(is_ours, (folder / name, folder / f"{name}.legacy")):
            hook.unlink()
            done.append(f"Removed {os.path.relpath(hook)}.")
            if os.path.lexists(kept_copy(folder / name)):
                kept_copy(folder / name).rename(hook)
                done.append(f"Restored your own {name} hook.")
    say(*done or [f"No promptreg hook is installed in {os.path.relpath(folder)}."])
    return 0

import os
from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.install import HOOKS, is_a_runners, is_ours, kept_copy, legacy_copy
from promptreg.cli.output import say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--hook", action="append", choices=HOOKS, help="default: all three")


def run(arguments: Namespace) -> int:
    folder = flags.repository_here().hooks_folder()
    done = []
    for name in arguments.hook or HOOKS:
        kept = kept_copy(folder / name)
        for hook in filter(is_ours, (folder / name, legacy_copy(folder / name))):
            hook.unlink()
            done.append(f"Removed {os.path.relpath(hook)}.")
            if is_a_runners(kept) and is_a_runners(folder / name):
                kept.unlink()  # the runner has installed itself again
            elif os.path.lexists(kept):
                kept.rename(hook)
                done.append(f"Restored your own {name} hook.")
    say(*done or [f"No promptreg hook is installed in {os.path.relpath(folder)}."])
    return 0

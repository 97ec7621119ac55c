"""The `promptreg` command: one small module for each subcommand."""

import sys


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if arguments[:1] == ["hook"]:
            from promptreg.snapshot.early_exit import is_untouched

            if is_untouched(arguments):
                return 0
        from promptreg.cli.dispatch import dispatch

        return dispatch(arguments)
    except KeyboardInterrupt:
        print("\npromptreg: interrupted. Nothing was decided.", file=sys.stderr)
        return 130

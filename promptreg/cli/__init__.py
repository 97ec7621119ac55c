"""The `promptreg` command. Start at `main` here, which tries the early exit, and then dispatch.py.

commands/ has the everyday commands, hooks/ those for git's hooks, and setup/ `init` and `add`. They
share flags.py and output.py. To add a command, write a module with `configure(parser)` and
`run(arguments)`, and give it a row in `COMMANDS` in dispatch.py.
"""

import sys


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if arguments[:1] == ["hook"]:
            from promptreg.snapshot.early_exit import is_untouched

            if all(map(is_untouched, for_each_project(arguments))):
                return 0
        from promptreg.cli.dispatch import dispatch

        return dispatch(arguments)
    except KeyboardInterrupt:
        print("\npromptreg: interrupted. Nothing was decided.", file=sys.stderr)
        return 130
    except BaseException as error:
        return _crashed(error)


def for_each_project(arguments: list[str]) -> list[list[str]]:
    """Splits an installed script's call, which names one project a line, into a call for each."""
    flag, _, commands = "".join(arguments[1:2]).partition("=")
    if flag != "--installed":
        return [arguments]
    return [["hook", f"{flag}={each}", *arguments[2:]] for each in commands.split("\n")]


def _crashed(error: BaseException) -> int:
    """Reports a crash and returns 4. Python would exit with 1, which means a regression."""
    try:
        from promptreg.cli.crash import report

        report(error)
    except (Exception, SystemExit):
        print(
            f"promptreg: the installation is broken, so nothing was checked: {error!a}. "
            f"Reinstall promptreg and its dependencies in {sys.prefix}.",
            file=sys.stderr,
        )
    return 4

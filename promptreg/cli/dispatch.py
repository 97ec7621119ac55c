"""Picks the subcommand, imports only that, and turns errors into messages and exit codes."""

import argparse
import atexit
import gc
import os
import sys
from importlib import import_module

from promptreg import extension_table
from promptreg.cli.streams import complain, set_up_streams
from promptreg.errors import PromptregError
from promptreg.version import VERSION

# Each command's module, which has `configure(parser)` and `run(arguments)`, and its summary.
COMMANDS = {
    "check": ("promptreg.cli.commands.check", "lint, run the cases and compare with the base"),
    "hook": ("promptreg.cli.hooks.hook", "check what is being committed or pushed"),
    "lint": ("promptreg.cli.commands.lint", "apply the offline rules alone"),
    "record": ("promptreg.cli.commands.record", "bring the recordings up to date"),
    "compare": ("promptreg.cli.commands.compare", "run two versions on the same cases"),
    "init": (
        "promptreg.cli.setup.init",
        "create a prompt, cases and configuration, or what is missing",
    ),
    "add": ("promptreg.cli.setup.add", "turn a real failure into a case"),
    "install": ("promptreg.cli.hooks.install", "install the git hooks"),
    "uninstall": (
        "promptreg.cli.hooks.uninstall",
        "remove the git hooks and restore what was there",
    ),
    "cache": ("promptreg.cli.commands.cache", "show, prune or clear the reply cache"),
    "schema": (
        "promptreg.cli.commands.schema",
        "print the JSON Schema of a file format or of the report",
    ),
    "demo": ("promptreg.cli.commands.demo", "play a blocked commit in a temporary repository"),
    **extension_table.COMMANDS,
}


def build_parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="promptreg",
        description="Blocks a commit when a prompt regresses.",
        epilog=(
            "Exit codes: 0 passed, 1 blocked, 2 wrong usage or nothing to run, 3 could not check, "
            "4 a fault in promptreg or its installation."
        ),
    )
    parser.add_argument("--version", action="version", version=f"promptreg {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        if chosen == name or chosen not in COMMANDS:
            # Abbreviations would break when a later flag shares their letters.
            command = commands.add_parser(
                name, help=summary, description=summary, allow_abbrev=False
            )
        if chosen == name:
            module = import_module(module_name)
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def dispatch(arguments: list[str]) -> int:
    # A run makes many small objects and almost no cycles, and the search for cycles at exit
    # would take a tenth of a short run.
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)
    set_up_streams()
    parser = build_parser(arguments[0] if arguments else "")
    try:
        options = parser.parse_args(arguments, argparse.Namespace(arguments=arguments))
    except SystemExit as stop:
        # Only argparse may pick the code this way. A library that exits is a crash.
        return int(stop.code or 0)
    if "run" not in options:
        parser.print_help(sys.stderr)
        return 2
    try:
        if not getattr(options, "report", None):
            return int(options.run(options))
        from promptreg.cli.report_paths import refuse_overwriting, without_stale_reports

        refuse_overwriting(options)
        with without_stale_reports(options):
            return int(options.run(options))
    except PromptregError as error:
        return complain(str(error), error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 3
    except OSError as error:
        return complain(f"{error.filename or 'an operation failed'}: {error.strerror or error}.", 3)

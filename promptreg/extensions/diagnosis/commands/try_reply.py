"""`promptreg try`: runs a case's checks on a reply that the user gives."""

import sys
from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import add_output, emit
from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.inspection import inspect_cases


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("case", nargs=1, metavar="CASE")
    parser.add_argument("--reply", required=True, metavar="TEXT", help="or - for standard input")
    flags.add_target(parser)
    flags.add_prompt(parser)
    flags.add_calls(parser)
    add_output(parser, {"text": "promptreg.extensions.diagnosis.text.show_inspection"})


def run(arguments: Namespace) -> int:
    text = arguments.reply
    if text == "-":
        text = sys.stdin.buffer.read().decode(errors="replace")
    if not text.strip():
        raise UsageError("The reply is empty, which fails every case.")
    report = inspect_cases(flags.snapshot_from(arguments), flags.options_from(arguments), text)
    return emit(report, arguments)

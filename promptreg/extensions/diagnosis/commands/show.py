"""`promptreg show`: prints a case's request, its stored reply and its checks."""

from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import add_output, emit
from promptreg.extensions.diagnosis.inspection import inspect_cases


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("case", nargs=1, metavar="CASE")
    flags.add_target(parser)
    flags.add_prompt(parser)
    flags.add_allow_code(parser)
    add_output(parser, {"text": "promptreg.extensions.diagnosis.text.show_inspection"})


def run(arguments: Namespace) -> int:
    return emit(
        inspect_cases(flags.snapshot_from(arguments), flags.options_from(arguments)), arguments
    )

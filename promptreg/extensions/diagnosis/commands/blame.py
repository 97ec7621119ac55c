"""`promptreg blame`: finds which lines of a prompt edit broke a case."""

from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import add_output, emit
from promptreg.extensions.diagnosis.blame import blame


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("case", nargs="*", metavar="CASE", help="default: every regression")
    flags.add_target(parser, base=True)
    flags.add_prompt(parser)
    flags.add_calls(parser)
    add_output(parser, {"text": "promptreg.extensions.diagnosis.text.show_blame"})


def run(arguments: Namespace) -> int:
    return emit(blame(flags.scope_from(arguments), flags.options_from(arguments)), arguments)

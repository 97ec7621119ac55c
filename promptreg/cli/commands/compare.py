"""`promptreg compare`: runs two versions on the same cases."""

from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import GATE_FORMATS, add_output, emit
from promptreg.gate.two_versions import compare_versions


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="the version that is the base, such as v6")
    parser.add_argument("second", metavar="B", help="the version that is judged, such as v7")
    flags.add_target(parser)
    flags.add_strict(parser)
    flags.add_filters(parser, prompt=False)
    flags.add_calls(parser)
    add_output(parser, GATE_FORMATS)


def run(arguments: Namespace) -> int:
    snapshot, options = flags.snapshot_from(arguments), flags.options_from(arguments)
    return emit(compare_versions(snapshot, arguments.first, arguments.second, options), arguments)

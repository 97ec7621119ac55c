"""`promptreg record`: brings the recordings up to date."""

from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import add_output, emit
from promptreg.gate.recording.record import record


def configure(parser: ArgumentParser) -> None:
    flags.add_target(parser, rev=False, base=True)
    flags.add_samples(parser)
    parser.add_argument(
        "--refresh", action="store_true", help="ask again, and replace stored replies and verdicts"
    )
    flags.add_filters(parser)
    flags.add_calls(parser)
    add_output(parser, {"text": "promptreg.report.record_text.show_recorded"})


def run(arguments: Namespace) -> int:
    scope, options = flags.scope_from(arguments), flags.options_from(arguments)
    return emit(record(scope, options, asks_base=bool(arguments.base)), arguments)

"""`promptreg calibrate`: tests the judge on the cases' example replies."""

from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import add_output, emit
from promptreg.extensions.diagnosis.calibration import calibrate


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--record", action="store_true", help="keep the verdicts for offline runs")
    flags.add_target(parser)
    flags.add_filters(parser)
    flags.add_calls(parser)
    add_output(parser, {"text": "promptreg.extensions.diagnosis.text.show_calibration"})


def run(arguments: Namespace) -> int:
    snapshot, options = flags.snapshot_from(arguments), flags.options_from(arguments)
    return emit(calibrate(snapshot, options, record=arguments.record), arguments)

"""`promptreg coverage`: finds the instructions that no case would miss."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from promptreg.cli import flags
from promptreg.cli.output import add_output, emit
from promptreg.extensions.diagnosis.coverage import coverage


def _share(text: str) -> float:
    try:
        if text.endswith("%"):
            return round(flags.number(0, 100, float)(text[:-1]) / 100, 6)
        return flags.number(0, 1, float)(text)
    except ArgumentTypeError:
        raise ArgumentTypeError("write a share such as 0.8 or 80%") from None


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--min", type=_share, metavar="SHARE", help="block under this, such as 0.8")
    flags.add_target(parser)
    flags.add_filters(parser)
    flags.add_calls(parser)
    formats = {
        "text": "promptreg.extensions.diagnosis.text.show_coverage",
        "html": "promptreg.extensions.diagnosis.html.render_coverage",
    }
    add_output(parser, formats)


def run(arguments: Namespace) -> int:
    report = coverage(flags.snapshot_from(arguments), flags.options_from(arguments), arguments.min)
    return emit(report, arguments)

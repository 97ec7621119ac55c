"""`promptreg log`: shows scores across git history, from recordings."""

from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import add_output, emit
from promptreg.extensions.diagnosis.history import history


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-n",
        "--max-count",
        type=flags.number(1, 10**6),
        default=50,
        metavar="N",
        help="default: 50 commits",
    )
    flags.add_config(parser)
    flags.add_filters(parser)
    flags.add_allow_code(parser)
    add_output(
        parser,
        {
            "text": "promptreg.extensions.diagnosis.text.show_history",
            "html": "promptreg.extensions.diagnosis.html.render_history",
        },
    )


def run(arguments: Namespace) -> int:
    report = history(flags.repository_here(), flags.options_from(arguments), arguments.max_count)
    return emit(report, arguments)

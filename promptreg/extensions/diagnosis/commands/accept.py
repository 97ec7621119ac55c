"""`promptreg accept`: takes a case's new reply as intended, or marks a known failure."""

import sys
from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import terminal_page
from promptreg.extensions.diagnosis.editing.accepting import accept
from promptreg.extensions.diagnosis.editing.text import show_acceptance
from promptreg.snapshot.states import WorkTree


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="CASE")
    how = parser.add_mutually_exclusive_group(required=True)
    how.add_argument(
        "--update", action="store_true", help="rewrite its `equals` values to match its reply"
    )
    how.add_argument("--why", metavar="TEXT", help="give it a `known_failure` with this text")
    flags.add_config(parser)
    flags.add_prompt(parser)
    flags.add_calls(parser)


def run(arguments: Namespace) -> int:
    tree, options = WorkTree(flags.repository_here()), flags.options_from(arguments)
    report, page = accept(tree, options, arguments.ids, arguments.why), terminal_page()
    show_acceptance(page, report)
    sys.stdout.write(str(page))
    if report.stopped_by:
        raise report.stopped_by
    return report.exit_code

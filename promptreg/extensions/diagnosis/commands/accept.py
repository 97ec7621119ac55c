"""`promptreg accept`: takes a case's new reply as intended, or marks a known failure."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from promptreg.cli import flags
from promptreg.cli.output import terminal_page
from promptreg.extensions.diagnosis.editing.accepting import accept
from promptreg.extensions.diagnosis.editing.text import show_acceptance
from promptreg.gate.verdict.result import Report
from promptreg.report.text import show_advice
from promptreg.run.runner import CallLimits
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
    """Edits one case after the other, and stops at the first that cannot be edited."""
    ids, options = list(dict.fromkeys(arguments.ids)), flags.options_from(arguments)
    page, advice, exit_code = terminal_page(), [], 0
    try:
        while ids and not exit_code:
            report = accept(WorkTree(flags.repository_here()), options, ids, arguments.why)
            advice += report.advice
            show_acceptance(page, replace(report, advice=[]))
            ids, exit_code = ids[1:], report.exit_code
            options = replace(options, limits=_less(options.limits, report))
    finally:
        show_advice(page, dict.fromkeys(advice))
        sys.stdout.write(str(page))
    return exit_code


def _less(limits: CallLimits, report: Report) -> CallLimits:
    """Takes what a case has spent off the limits that were given for the whole command."""
    calls, cost, spent = limits.max_calls, limits.max_cost, report.spent
    return limits._replace(
        max_calls=calls and max(calls - spent.calls, 0),
        max_cost=cost and max(cost - (spent.cost or 0), 0),
    )

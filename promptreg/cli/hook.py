from argparse import ArgumentParser, Namespace
from dataclasses import replace

from promptreg.cli import check, flags
from promptreg.cli.output import emit
from promptreg.gate.run import run_gate
from promptreg.gate.situation import Situation, of_hook, of_range, revision
from promptreg.snapshot import watch


def configure(parser: ArgumentParser) -> None:
    check.configure(parser)
    parser.add_argument("--lint-only", action="store_true", help="stop after the offline rules")
    parser.add_argument(
        "--push", nargs=2, metavar=("LOCAL", "REMOTE"), help="the two ids that git gives pre-push"
    )


def _situation(arguments: Namespace) -> Situation:
    repository = flags.repository_here()
    situation = None
    if arguments.push:
        situation = of_range(repository, arguments.push[1], arguments.push[0], pushing=True)
    elif not (arguments.staged or arguments.rev):
        situation = of_hook(repository)
    if situation is None:
        return flags.situation_from(arguments, repository)
    return (
        replace(situation, base=revision(repository, arguments.base))
        if arguments.base
        else situation
    )


def run(arguments: Namespace) -> int:
    situation = _situation(arguments)
    result = run_gate(situation, flags.options_from(arguments))
    prints_anyway = arguments.format != "text" or arguments.report or arguments.refresh
    if situation.occasion == "commit" and not (prints_anyway or arguments.base):
        watch.remember(arguments.arguments, situation.target.footprint)
    return emit(result, arguments)

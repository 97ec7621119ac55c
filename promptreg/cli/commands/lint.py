"""`promptreg lint`: applies the offline rules, and runs no case."""

from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import GATE_FORMATS, add_output, emit
from promptreg.gate.check import run_gate
from promptreg.gate.project.scope import Scope


def configure(parser: ArgumentParser) -> None:
    flags.add_target(parser)
    flags.add_strict(parser)
    add_output(parser, GATE_FORMATS)
    parser.set_defaults(lint_only=True)


def run(arguments: Namespace) -> int:
    scope = Scope(flags.snapshot_from(arguments), None)
    return emit(run_gate(scope, flags.options_from(arguments)), arguments)

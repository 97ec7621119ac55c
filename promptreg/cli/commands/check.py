"""`promptreg check`: lints, runs the cases, and compares them with the base."""

from argparse import ArgumentParser, Namespace

from promptreg import extension_table
from promptreg.cli import flags
from promptreg.cli.model_flags import add_models
from promptreg.cli.output import GATE_FORMATS, add_output, emit, say
from promptreg.gate.check import run_gate
from promptreg.gate.project.scope import Scope


def configure(parser: ArgumentParser) -> None:
    add_gate(parser)
    parser.add_argument("--watch", action="store_true", help="check again at each save")


def add_gate(parser: ArgumentParser) -> None:
    """Adds the flags that `hook` has too."""
    flags.add_target(parser, base=True)
    parser.add_argument("--changed", action="store_true", help="run only the affected cases")
    parser.add_argument(
        "--refresh", action="store_true", help="ask again, and compare with the stored replies"
    )
    flags.add_samples(parser)
    flags.add_strict(parser)
    flags.add_no_weakening(parser)
    flags.add_filters(parser)
    add_models(parser)
    flags.add_calls(parser)
    add_output(parser, GATE_FORMATS)


def run(arguments: Namespace) -> int:
    if arguments.watch:
        from promptreg.cli.commands.watch import watch

        return watch(arguments, _check)
    if arguments.models:
        return emit(extension_table.load(extension_table.CHECK_MODEL)(arguments), arguments)
    return _check(flags.scope_from(arguments), arguments)


def _check(scope: Scope, arguments: Namespace) -> int:
    result = run_gate(scope, flags.options_from(arguments))
    in_own_hook = scope.target.repository.hook.is_commit
    if result.untouched and arguments.format == "text" and not in_own_hook:
        say("No case ran, because nothing that promptreg reads has changed.")
    return emit(result, arguments)

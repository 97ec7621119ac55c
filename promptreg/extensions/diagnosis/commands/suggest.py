"""`promptreg suggest`: drafts a case for each instruction that no case guards."""

from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import add_output, emit
from promptreg.extensions.diagnosis.suggesting.suggest import suggest
from promptreg.gate.project.scope import Scope


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--changed", action="store_true", help="only the instructions that the change adds"
    )
    parser.add_argument("--base", metavar="REV", help="as --changed, but since this commit")
    parser.add_argument(
        "--drafts",
        type=flags.number(1, 10),
        default=3,
        metavar="N",
        help="how many to ask for, for each instruction (default: 3)",
    )
    flags.add_config(parser)
    flags.add_prompt(parser)
    flags.add_calls(parser)
    add_output(parser, {"text": "promptreg.extensions.diagnosis.text.show_suggestions"})
    parser.set_defaults(staged=False)


def run(arguments: Namespace) -> int:
    if arguments.changed or arguments.base:
        scope = flags.scope_from(arguments)
    else:
        scope = Scope(flags.snapshot_from(arguments), None)
    return emit(suggest(scope, flags.options_from(arguments), arguments.drafts), arguments)

"""The groups of flags that commands share, and what they mean."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from promptreg import limits
from promptreg.checks.case import SEVERITIES
from promptreg.cli.progress import ProgressLine
from promptreg.gate.project.options import Filters, Mode, Options, parse_shard
from promptreg.gate.project.scope import Scope, requested, target_of
from promptreg.run.runner import CallLimits
from promptreg.snapshot.hook_context import HookContext
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import Snapshot


def number(low: float, high: float = math.inf, kind: type = int) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value: float = kind(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            wanted = f"{low} or more" if high == math.inf else f"from {low} to {high}"
            raise ArgumentTypeError(f"give a {'whole ' * (kind is int)}number, {wanted}")
        return value

    return parse


def _shard(text: str) -> tuple[int, int]:
    try:
        return parse_shard(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="a promptreg.yaml other than the nearest")


def add_target(parser: ArgumentParser, *, rev: bool = True, base: bool = False) -> None:
    add_config(parser)
    parser.add_argument("--staged", action="store_true", help="read the index, not the work tree")
    if rev:
        parser.add_argument("--rev", metavar="REV", help="read a commit, not the work tree")
    if base:
        parser.add_argument("--base", metavar="REV", help="the commit to compare with")


def add_prompt(parser: ArgumentParser) -> None:
    parser.add_argument("--prompt", action="append", metavar="NAME", help="a prompt or version")


def add_filters(parser: ArgumentParser, *, prompt: bool = True) -> None:
    if prompt:
        add_prompt(parser)
    group = parser.add_argument_group("filters (each may be repeated)")
    group.add_argument("--case", action="append", metavar="ID", help="an id, or a glob of ids")
    group.add_argument("--category", action="append", metavar="NAME")
    group.add_argument("--severity", action="append", type=str.lower, choices=SEVERITIES)
    group.add_argument("--tag", action="append", metavar="NAME")
    group.add_argument("--shard", type=_shard, metavar="I/N", help="every Nth case, from the Ith")


def add_allow_code(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--allow-code", action="store_true", help="run applications and `python` checks"
    )


def add_calls(parser: ArgumentParser) -> None:
    add_allow_code(parser)
    group = parser.add_argument_group("calls")
    group.add_argument("--offline", action="store_true", help="use stored replies only")
    group.add_argument("--dry-run", action="store_true", help="print the calls and their cost")
    group.add_argument("--max-calls", type=number(0), metavar="N")
    group.add_argument("--max-cost", type=number(0, kind=float), metavar="USD")
    group.add_argument("--concurrency", type=number(1, 256), metavar="N")


def add_samples(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--samples", type=number(1, limits.SAMPLES), metavar="N", help="draw N of each case"
    )


def add_strict(parser: ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="lint warnings block too")


def add_no_weakening(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--no-weakening", action="store_true", help="block a change that weakens its own guard"
    )


def options_from(arguments: Namespace) -> Options:
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    names = ("prompt", "case", "category", "severity", "tag", "shard")
    filters = Filters(*(given.get(name, ()) for name in names))
    given["progress"] = ProgressLine(HookContext.read())
    calls, mode = (
        {name: given[name] for name in kind._fields if name in given} for kind in (CallLimits, Mode)
    )
    return Options(given.get("config"), filters, CallLimits(**calls), Mode(**mode))


def repository_here() -> Repository:
    return Repository(Path.cwd())


def snapshot_from(arguments: Namespace) -> Snapshot:
    return target_of(
        repository_here(), staged=arguments.staged, rev=getattr(arguments, "rev", None)
    )


def scope_from(arguments: Namespace, repository: Repository | None = None) -> Scope:
    return requested(
        repository or repository_here(),
        staged=arguments.staged,
        rev=getattr(arguments, "rev", None),
        base=arguments.base,
        changed=getattr(arguments, "changed", False),
    )

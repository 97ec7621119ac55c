import os
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import replace

from promptreg.cli import check, flags
from promptreg.cli.output import emit
from promptreg.cli.pushed_refs import pushed_scopes
from promptreg.gate.check import run_gate
from promptreg.gate.moves import is_left_to_others
from promptreg.gate.project import named_config
from promptreg.gate.result import Result
from promptreg.gate.same_index import require_same_index
from promptreg.gate.scope import Scope, of_hook, of_range, revision
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.loading import find_config


def configure(parser: ArgumentParser) -> None:
    check.configure(parser)
    parser.add_argument("--lint-only", action="store_true", help="stop after the offline rules")
    parser.add_argument(
        "--push", nargs=2, metavar=("LOCAL", "REMOTE"), help="the two ids that git gives pre-push"
    )
    parser.add_argument("remote", nargs="?", help="git's first argument to pre-push")
    parser.add_argument("url", nargs="?", help="git's second argument to pre-push")


def _scopes(arguments: Namespace) -> Iterable[Scope]:
    repository = flags.repository_here()
    scopes: Iterable[Scope] | None = None
    if arguments.push:
        scopes = [of_range(repository, arguments.push[1], arguments.push[0], pushing=True)]
    elif not (arguments.staged or arguments.rev):
        git_arguments = [each for each in (arguments.remote, arguments.url) if each]
        scopes = pushed_scopes(repository, git_arguments)
        if scopes is None and (scope := of_hook(repository)):
            scopes = [scope]
    if scopes is None:
        return [flags.scope_from(arguments, repository)]
    if arguments.base:
        return (
            replace(each, base=revision(repository, arguments.base), others=()) for each in scopes
        )
    return scopes


def _has_config(snapshot: Snapshot | None, named: str) -> bool:
    return snapshot is not None and named_config(snapshot, named) is not None


def _is_left_to_others(scope: Scope, named: str | None) -> bool:
    # `install` lists every entry's configuration here, each relative to the top.
    guarded = shlex.split(os.environ.get("PROMPTREG_GUARDED", ""))
    path = named or find_config(scope.target, "")
    if scope.occasion == "other" or not guarded:
        return False
    if scope.occasion == "commit" and os.path.exists(path):
        return False
    if not named and scope.base and not scope.target.exists(path):
        path = find_config(scope.base, "")
    return is_left_to_others(scope.target, scope.base, path, guarded)


def run(arguments: Namespace) -> int:
    for scope in _scopes(arguments):
        if exit_code := _check(scope, arguments):
            return exit_code
    return 0


def _check(scope: Scope, arguments: Namespace) -> int:
    named = arguments.config
    if _is_left_to_others(scope, named):
        return 0
    target, options = scope.target, flags.options_from(arguments)
    # Hooks outlive a checkout of an older branch, and a project that has moved. A file that is
    # only on the disk is another matter: it was left out of the commit.
    if (
        named
        and scope.occasion != "other"
        and not _has_config(target, named)
        and not (scope.occasion == "commit" and os.path.exists(named))
    ):
        removed_now = _has_config(scope.base, named)
        result = run_gate(scope, options) if removed_now else Result(target=target.label)
        result.lacks_project = True
        result.warnings.append(
            f"{named} is gone, so its prompts are not checked. If it has moved, run "
            "`promptreg install` in its new folder, or correct the hook's --config."
        )
        return emit(result, arguments)
    result = run_gate(scope, options)
    if scope.occasion == "commit":
        prints_anyway = arguments.format != "text" or arguments.report or arguments.refresh
        may_exit_early = not (prints_anyway or arguments.base or result.lacks_project)
        require_same_index(target, result, arguments.arguments if may_exit_early else None)
    return emit(result, arguments)

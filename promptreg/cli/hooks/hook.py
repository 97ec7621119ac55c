"""`promptreg hook`: finds what is being committed or pushed, and checks each project in it."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import replace

from promptreg.cli import flags, for_each_project
from promptreg.cli.commands import check
from promptreg.cli.hooks import hook_files, hook_script, husky
from promptreg.cli.hooks.pushed_refs import Update, pushed_scopes, read_updates
from promptreg.cli.output import emit
from promptreg.errors import UsageError
from promptreg.gate.check import run_gate
from promptreg.gate.project.moves import is_left_to_others
from promptreg.gate.project.scope import Scope, of_hook, of_range, revision
from promptreg.gate.repeats import is_repeat
from promptreg.snapshot.early_exit import is_untouched
from promptreg.snapshot.repository import Repository
from promptreg.suite.loading import find_config


def configure(parser: ArgumentParser) -> None:
    check.add_gate(parser)
    parser.add_argument("--lint-only", action="store_true", help="stop after the offline rules")
    parser.add_argument(
        "--push", nargs=2, metavar=("LOCAL", "REMOTE"), help="the two ids that git gives pre-push"
    )
    # How the installed scripts give the command of each project, one a line.
    parser.add_argument("--installed", help=SUPPRESS)
    parser.add_argument("remote", nargs="?", help="git's first argument to pre-push")
    parser.add_argument("url", nargs="?", help="git's second argument to pre-push")


def run(arguments: Namespace) -> int:
    if arguments.models:
        raise UsageError("A hook tries no other model. Run `promptreg check --model` for that.")
    repository = flags.repository_here()
    is_installed = arguments.installed is not None
    if is_installed and repository.start_folder:
        os.chdir(repository.root)  # where git started the script, before a `cd` of the user's
        repository = flags.repository_here()
    updates = None
    if not (arguments.push or arguments.staged or arguments.rev):
        git_arguments = [each for each in (arguments.remote, arguments.url) if each]
        updates = read_updates(repository, git_arguments, is_installed=is_installed)
    if is_installed:
        projects = [_parsed(each, arguments) for each in for_each_project(arguments.arguments)]
    else:
        projects = [arguments]
        _mind_former_script(repository, arguments)
    for project in projects:
        if projects[1:] and is_untouched(project.arguments):
            continue
        if not is_installed and _is_left_to_own_hook(repository, project):
            print("promptreg's own pre-push hook checks this push.")
            continue
        passed: list[Scope] = []
        for scope in _scopes(repository, project, updates):
            if _is_left_to_others(scope, project.config, projects):
                continue
            if passed and is_repeat(scope, passed, flags.options_from(project)):
                continue
            if exit_code := _check(scope, project):
                return exit_code
            passed.append(scope)
    return 0


def _is_left_to_own_hook(repository: Repository, arguments: Namespace) -> bool:
    """Whether pre-commit shows us one ref of a push, while our script checks all of them alike."""
    hook = repository.hook
    if not (hook.is_under_pre_commit and hook.is_under_git and hook.remote):
        return False
    script = hook_files.place_of(repository.hooks_folder() / "pre-push")
    is_alike = arguments.arguments[1:] in hook_files.installed_projects(repository, "pre-push")
    return is_alike and hook_script.is_ours(script) and os.access(script, os.X_OK)


def _parsed(call: list[str], given: Namespace) -> Namespace:
    """Returns the arguments of one installed project."""
    parser = ArgumentParser(prog="promptreg hook", usage=SUPPRESS, allow_abbrev=False)
    configure(parser)
    command = call[1].partition("=")[2]
    try:
        project = parser.parse_args(hook_script.flags_of(command), Namespace(arguments=call))
    except SystemExit:
        raise UsageError(
            f"The installed command `{command}` is not valid. Run `promptreg install`."
        ) from None
    project.remote = given.remote
    return project


def _mind_former_script(repository: Repository, arguments: Namespace) -> None:
    """Asks for an upgrade of an earlier release's script, which can let a break through."""
    if not repository.hook.is_under_git:
        return
    folder = repository.hooks_folder()
    scripts = (husky.script_of(folder / name) for name in hook_files.HOOKS)
    if any(map(hook_script.is_former, scripts)):
        print("promptreg: these hooks are out of date. Run `promptreg install`.", file=sys.stderr)
        # Nothing tells which clone allowed it.
        arguments.allow_code &= not hook_files.is_shared(repository, folder)


def _scopes(
    repository: Repository, arguments: Namespace, updates: list[Update] | None
) -> Iterable[Scope]:
    scopes: Iterable[Scope] | None = None
    if arguments.push:
        pushed, replaced = arguments.push
        scopes = [of_range(repository, replaced, pushed, pushing=True, remote=arguments.remote)]
    elif updates is not None:
        scopes = pushed_scopes(repository, updates, arguments.remote)
    elif not (arguments.staged or arguments.rev) and (scope := of_hook(repository)):
        scopes = [scope]
    if scopes is None:
        return [flags.scope_from(arguments, repository)]
    if arguments.base:
        base = revision(repository, arguments.base)
        return (each._replace(base=base, others=(), fetch="", names_base=True) for each in scopes)
    return scopes


def _is_left_to_others(scope: Scope, named: str | None, projects: list[Namespace]) -> bool:
    if not (scope.is_hook and projects[1:]):
        return False
    guarded = [each.config or find_config(scope.target, "") for each in projects]
    path = named or find_config(scope.target, "")
    if scope.occasion == "commit" and os.path.exists(path):
        return False
    if not named and scope.base and not scope.target.exists(path):
        path = find_config(scope.base, "")
    return is_left_to_others(scope.target, scope.base, path, guarded)


def _check(scope: Scope, arguments: Namespace) -> int:
    options = flags.options_from(arguments)
    prints_anyway = arguments.format != "text" or arguments.report or arguments.refresh
    if not (prints_anyway or arguments.base):
        options = replace(options, early_exit_for=arguments.arguments)
    is_routine = scope.is_hook and not (arguments.refresh or arguments.samples)
    return emit(run_gate(scope, options), arguments, brief=is_routine)

"""Loads the applications of a configuration, with the files that each one watches."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from promptreg.checks.case import Case, texts_in
from promptreg.extensions.apps.app import App, AppDeclaration
from promptreg.parsing.reader import Reader, extension, join, parts_below
from promptreg.prompts.templates.placeholders import placeholders_in
from promptreg.prompts.version import can_name_prompt
from promptreg.snapshot.files import UnreadableFile, folders_above
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.case_files import EXTENSIONS
from promptreg.suite.config import Config
from promptreg.suite.fixtures import fixed_part, matches
from promptreg.wording import did_you_mean

# In a folder above a file, they decide how it is run.
_MANIFESTS = ("__init__.py", "pyproject.toml", "package.json", "tsconfig.json", ".env")
_FOR_PROMPTS_ONLY = {
    "attachments": "Give the paths under `vars`, and list the files under the app's `files`.",
    "tool_results": "Remove it: the application's own tools run.",
}


def read_apps(config: Config, prompts: Collection[str], reader: Reader) -> Iterator[App]:
    for name, declaration in config.declared["apps"].items():
        if not can_name_prompt(name, declaration.place, reader):
            continue
        if name in prompts:
            message = f"`{name}` is both an application and a prompt"
            reader.refuse("duplicate-id", declaration.place, message, "Rename one.")
            continue
        paths = {*_named(declaration, config, reader), *entry_points(declaration, config, reader)}
        paths.update(
            _implied(name, {*prompts, *config.declared["apps"]}, paths, config, reader)
            if declaration.files
            else ()
        )
        files = reader.files
        yield App(
            prompt=name,
            name="",
            path=name,
            active=True,
            declaration=declaration,
            source=files,
            folder=config.folder,
            watched=files.watch(paths) if isinstance(files, Snapshot) else {},
        )


def _named(declaration: AppDeclaration, config: Config, reader: Reader) -> Iterator[str]:
    """Yields the files that `files` names. Without it, any file of the repository may matter."""
    for number, written in enumerate(declaration.files or ("",)):
        pattern = join(config.folder, written) if declaration.files else ""
        found = _matching(pattern, reader)
        if not found:
            place = declaration.place.child("files", number)
            remedy = "Correct the path, which starts at this file's folder, or `git add` the files."
            reader.refuse("missing-file", place, f"`{written}` matches no file", remedy)
        names_fixtures = any(matches(fixed_part(each), pattern) for each in config.fixtures)
        folders = () if names_fixtures else tuple(map(fixed_part, config.fixtures))
        for path in found:
            is_case = path.startswith(folders) and _may_hold_cases(path, config)
            if not (is_case or _is_left_out(path, config)):
                yield path


def _may_hold_cases(path: str, config: Config) -> bool:
    patterns = (each for each in config.fixtures if matches(each, path))
    return extension(path) in EXTENSIONS and any(
        "files" not in parts_below(fixed_part(each), path)[:-1] for each in patterns
    )


def _implied(
    name: str, others: set[str], paths: set[str], config: Config, reader: Reader
) -> list[str]:
    """Lists what `files` need not name: manifests, and the `files/` folders of its own cases."""
    folders = {
        e for each in set(map(posixpath.dirname, paths)) for e in (each, *folders_above(each))
    }
    manifests = (posixpath.join(folder, each) for folder in folders for each in _MANIFESTS)
    found = list(filter(reader.files.exists, manifests))
    for root in map(fixed_part, config.fixtures):
        root = posixpath.dirname(root) if extension(root) in EXTENSIONS else root
        for path in _matching(root, reader):
            below = parts_below(root, path)[:-1]
            if "files" in below and (below[0] == name or below[0] not in others):
                found.append(path)
    return found


def _is_left_out(path: str, config: Config) -> bool:
    """Whether a run writes this file itself, or the gate knows what a change to it affects."""
    return (
        path == config.place.file
        or path.startswith(f"{config.recordings}/")
        or "__pycache__" in path.split("/")
    )


def _matching(pattern: str, reader: Reader) -> list[str]:
    root = fixed_part(pattern)
    try:
        if root and reader.files.exists(root):
            return [root]
        return [e for e in reader.files.under(root) if root == pattern or matches(pattern, e)]
    except UnreadableFile:
        return []


def entry_points(declaration: AppDeclaration, config: Config, reader: Reader) -> Iterator[str]:
    """Yields the file of the module that is called, or the files that the command names."""
    named = re.findall(r"\s-m\s+([\w.]+)|\s['\"]?([\w.]+):[^\W\d]", declaration.command)
    modules = (declaration.call.partition(":")[0], *map("".join, named))
    names = [
        f"{folder}{module.replace('.', '/')}{ending}"
        for module in filter(None, modules)
        for folder in ("", "src/")
        for ending in (".py", "/__init__.py", "/__main__.py")
    ]
    with suppress(ValueError):  # the shell will name the unclosed quote
        names += (e for e in shlex.split(declaration.command) if not e.startswith(("/", "-")))
    for path in (join(config.folder, name) for name in names):
        if path and not path.startswith("..") and reader.files.exists(path):
            yield path


def refuse_unfit_cases(declaration: AppDeclaration, cases: Iterable[Case], reader: Reader) -> None:
    """Refuses what a case has and the application would not be given, and the reverse.

    It would be left out in silence, and the case would not test what it says.
    """
    texts = texts_in([declaration.run, declaration.request])
    used = {name for text in texts for name in placeholders_in(text)}
    field = "request" if declaration.serve else "run"
    for case in cases:
        for name, remedy in _FOR_PROMPTS_ONLY.items():
            if getattr(case, name):
                message = f"an application is not given a case's `{name}`"
                reader.refuse("unknown-key", case.place.key(name), message, remedy)
        for name in () if case.damaged else sorted(used - {"history", *case.vars}):
            message = f"{{{{{name}}}}} has no value in the case {case.id}"
            remedy = f"Give it under `vars`, or write \\{{{{{name}}}}} for the text itself."
            remedy = did_you_mean(name, case.vars, remedy)
            reader.refuse("missing-variable", declaration.place.child(field), message, remedy)
        if "history" in case.vars and (case.history or case.then):
            message = "the variable `history` would hide the case's earlier turns"
            reader.refuse("unknown-key", case.place, message, "Rename the variable.")
        given = {"input": "input" in case.vars or case.then, "history": case.history}
        for name in (name for name in given if declaration.request and given[name]):
            if name not in used:
                message = f"the `{name}` of the case {case.id} is not sent to the server"
                remedy = f"Put {{{{{name}}}}} in `request`."
                reader.refuse("missing-key", declaration.place.child(field), message, remedy)

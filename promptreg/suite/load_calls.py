"""Finds the calls of `promptreg.load` in tracked Python, and what each of them loads.

Unlike a path in any other code, such a call surely runs, and may follow the latest version.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from promptreg.parsing.findings import Place, Source
from promptreg.prompts.folder_layout import version_name
from promptreg.prompts.version import Version
from promptreg.snapshot import search
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.callers import lines_naming, namesakes_in

# A test may load what it has just written, or what is missing on purpose.
_TEST = re.compile(r"(^|/)(tests?/|test_[^/]*$|conftest\.py$)|_test\.py$")
_JOINS = r"(pathlib\.)?Path|str|((os\.)?path\.)?(join|abspath)"


class LoadCall(NamedTuple):
    place: Place
    # The argument, with {} for each part that is known only as the code runs.
    path: str

    @property
    def name(self) -> str:
        """Returns the version that it names. Empty if it takes the latest in a folder."""
        return version_name(posixpath.basename(self.path))

    def reaches(self, version: Version, snapshot: Snapshot) -> bool:
        """Whether it names this version, or the folder that has it."""
        text = f'"{self.path}"' if self.name else f'"{self.path}/{version.name}"'
        rivals = partial(namesakes_in, snapshot.entries)
        return bool(version.name) and any(lines_naming([version], self.place.file, text, rivals))


# Each version that a change touches asks for these.
_IN_ALL_FILES: WeakKeyDictionary[Snapshot, list[LoadCall]] = WeakKeyDictionary()


def load_calls(snapshot: Snapshot, paths: Iterable[str] | None = None) -> Iterator[LoadCall]:
    """Yields the calls in these files, or else in all."""
    if paths is None:
        if snapshot not in _IN_ALL_FILES:
            paths = search.candidates(snapshot, ["promptreg"], ["load"])
            _IN_ALL_FILES[snapshot] = list(load_calls(snapshot, paths))
        yield from _IN_ALL_FILES[snapshot]
        return
    python = [each for each in paths if each.endswith(".py") and not _TEST.search(each)]
    for path, text in search.texts(snapshot, python):
        if "promptreg" in text:
            yield from calls_in(Source(path, text))


def followers(snapshot: Snapshot, latest: Version) -> list[Place]:
    """Returns the calls that get `latest` because they load its prompt's folder."""
    calls = load_calls(snapshot) if latest.name else ()
    return [each.place for each in calls if not each.name and each.reaches(latest, snapshot)]


def calls_in(source: Source) -> list[LoadCall]:
    import ast
    import warnings

    def spelt(node: ast.AST | None) -> str:
        match node:
            case ast.Constant(str(text)):
                return text.replace("\\", "/")
            case ast.Name(name) if stores.count(name) == 1:
                return spelt(values.get(name))
            case ast.BinOp(left, ast.Div() | ast.Add() as operator, right):
                return spelt(left) + "/" * isinstance(operator, ast.Div) + spelt(right)
            case ast.JoinedStr(parts):
                return "".join(map(spelt, parts))
            case ast.FormattedValue(value) | ast.Call(ast.Attribute(value, "resolve"), []):
                return spelt(value)
            case ast.Call(ast.Attribute(start, "joinpath"), parts):
                return "/".join(map(spelt, [start, *parts]))
            case ast.Call(function, parts) if re.fullmatch(_JOINS, ast.unparse(function)):
                return "/".join(map(spelt, parts))
        return "{}"

    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source.text.removeprefix("\ufeff"))))
        loads: set[str] = set()
        stores: list[str] = []
        values: dict[str, ast.AST | None] = {}
        for node in nodes:
            match node:
                case ast.Import(names):
                    loads |= {f"{e.asname or e.name}.load" for e in names if e.name == "promptreg"}
                case ast.ImportFrom("promptreg", names):
                    loads |= {e.asname or e.name for e in names if e.name == "load"}
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    values[name] = value
                case ast.Name(name, ast.Store()) | ast.arg(name):
                    stores.append(name)
        return [
            LoadCall(source.at_line(node.lineno), posixpath.normpath(spelt(argument)))
            for node in nodes
            if isinstance(node, ast.Call) and ast.unparse(node.func) in loads
            for argument in [*node.args, *(each.value for each in node.keywords)][:1]
        ]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []

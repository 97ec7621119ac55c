"""What an expression can stand for, besides a Text and plain data."""

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from promptreg import limits
from promptreg.extensions.sources.python.changes import PythonChanges
from promptreg.extensions.sources.python.modules import module_of
from promptreg.extensions.sources.python.scopes import Moment, PythonScope
from promptreg.extensions.sources.text import SourceText, Value, dynamic, literal, without_place
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.prompts.templates.template import Variables
from promptreg.wording import shorten

# The most pieces in a text, items in a value, and expressions read for one reference.
MOST = 100_000


@dataclass(frozen=True)
class PythonVariable:
    """A variable of the case, or what is computed from some."""

    names: tuple[str, ...]
    identity: str
    compute: Callable[[Variables], Any]
    spelling: str
    # Why it is no constant.
    why: Invalid
    # The code writes text into it, so to take it for the case's would leave that unguarded.
    is_written: bool = False


@dataclass(frozen=True)
class PythonExternal:
    """Something from outside the repository, by its dotted name."""

    name: str


@dataclass(frozen=True)
class Package:
    """A module or folder of the repository, by its path without an ending."""

    stem: str


@dataclass(frozen=True)
class Definition:
    """A class or a function."""

    scope: PythonScope
    # For a method, the class that it was reached through.
    owner: PythonScope | None = None


@dataclass(frozen=True)
class Instance:
    """`self` or `cls`."""

    scope: PythonScope
    variable: PythonVariable


@dataclass(frozen=True)
class Member:
    """A member of an enum."""

    name: str
    value: Value


@dataclass(frozen=True)
class Wrapped:
    """A text inside an object of a template library."""

    text: SourceText
    role: str | None = None


@dataclass
class Run:
    """The reading of one reference."""

    reader: Reader
    evaluate: Callable[[ast.expr, "PythonSite"], Value]
    known: dict[object, Value] = field(default_factory=dict)
    steps: int = 0
    # The functions whose results are being read.
    calls: list[PythonScope] = field(default_factory=list)


@dataclass(frozen=True)
class PythonSite:
    """Where an expression stands."""

    run: Run
    scope: PythonScope
    # None once the scope has run to its end.
    moment: Moment | None = None
    owner: PythonScope | None = None
    # The targets of the comprehensions around it.
    bound: Mapping[str, Value] = field(default_factory=dict)

    def value(self, node: ast.expr) -> Value:
        self.run.steps += 1
        if self.run.steps > MOST:
            raise too_large(self.place(node))
        return self.run.evaluate(node, self)

    def value_or_refusal(self, node: ast.expr) -> Value:
        """Returns the value or its error, so a bad item spoils its list or dict only if used."""
        try:
            return self.value(node)
        except Invalid as error:
            if error.fault.rule == "parse-error":
                raise
            return error

    def place(self, node: ast.AST) -> Place:
        return self.scope.place(node)

    def at(self, scope: PythonScope, moment: Moment | None = None) -> "PythonSite":
        return replace(self, scope=scope, moment=moment, bound={})

    @property
    def changes(self) -> PythonChanges:
        return module_of(self.scope.source, self.run.reader).changes

    def refusal(self, node: ast.AST) -> Invalid:
        return dynamic(self.place(node), f"this uses the value of `{spelled(node)}`")


def spelled(node: ast.AST) -> str:
    try:
        code = ast.unparse(node).partition("\n")[0]
    except ValueError:
        # Some f-strings can be parsed but not written back.
        return "..."
    return shorten(code, 60)


def too_large(place: Place) -> Invalid:
    return Invalid("parse-error", place, "this builds a value that is too large", "Shorten it.")


def require_size(size: int, place: Place) -> None:
    if size > limits.FILE_BYTES:
        raise too_large(place)


def known(value: Value) -> Value:
    if isinstance(value, Invalid):
        raise value
    return value


def leaves(value: Value, place: Place) -> Iterator[Value]:
    """Lists that hold each other many times over are small to write, so this counts."""
    pending, size = [value], 0
    for each in pending:
        if isinstance(each, dict | list | tuple):
            pending += each.values() if isinstance(each, dict) else each
        else:
            size += len(each.constant or "") if isinstance(each, SourceText) else 0
            yield each
        if len(pending) > MOST or size > limits.FILE_BYTES:
            raise too_large(place)


def mapped(value: Value, change: Callable[[Value], Value]) -> Value:
    if isinstance(value, dict):
        return {key: mapped(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(mapped(item, change) for item in value)
    return change(value)


def is_scalar(value: Value) -> bool:
    return value is None or isinstance(value, int | float)


def plain(value: Value, place: Place) -> Any:
    """Returns a value, which must be constant, as Python itself would hold it."""
    for each in leaves(value, place):
        if isinstance(known(each), PythonVariable):
            raise each.why
        if not (is_scalar(each) or (isinstance(each, SourceText) and each.constant is not None)):
            raise dynamic(place, "this uses a value that is not a constant")
    return mapped(
        value, lambda each: each.constant if isinstance(each, SourceText) else without_place(each)
    )


def placed(data: Any, place: Place) -> Value:
    return mapped(data, lambda each: literal(each, place) if isinstance(each, str) else each)

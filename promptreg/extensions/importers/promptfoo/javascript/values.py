"""What an expression stands for, with the reply left open."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from promptreg.extensions.importers.promptfoo.javascript.logic import Condition
from promptreg.parsing.field_types import Json

Path = tuple[str | int, ...]
UNDEFINED = object()


@dataclass(frozen=True)
class Known:
    """A constant other than true and false."""

    value: Any


@dataclass(frozen=True)
class Boolean:
    holds: Condition


@dataclass(frozen=True)
class Field:
    """A part of the reply's JSON, which may be absent."""

    path: Path = ()
    # It was reached through `?.`.
    optional: bool = False


@dataclass(frozen=True)
class Parsed:
    """The reply as promptfoo hands it over when JSON was asked for: parsed, if that is possible."""


@dataclass(frozen=True)
class Text:
    """The reply, or with `path` one of its fields, after some conversions."""

    path: Path | None = None
    after: tuple[str, ...] = ()


@dataclass(frozen=True)
class Amount:
    """A text or field whose last conversion gives a number, perhaps NaN."""

    of: Text


@dataclass(frozen=True)
class Count:
    """What a `length` or `count` check measures, plus `offset`."""

    of: Text
    kind: str
    unit: Json
    offset: int = 0


@dataclass(frozen=True)
class Pattern:
    source: str
    flags: str


@dataclass(frozen=True)
class Matches:
    """What `match` returns: a list, or null."""

    text: Text
    pattern: Pattern


@dataclass(frozen=True)
class Pieces:
    """What `split` returns."""

    text: Text
    separator: str
    # What `filter` has removed: nothing, `empty` pieces, or `blank` ones.
    without: str = ""


@dataclass(frozen=True)
class Filtered:
    """A list of constants, each kept if its condition holds."""

    kept: tuple[Condition, ...]


@dataclass(frozen=True)
class Score:
    """`values[n]`, where n of the conditions hold."""

    conditions: tuple[Condition, ...]
    values: tuple[float, ...]


@dataclass(frozen=True)
class TypeName:
    of: "Value"


@dataclass(frozen=True)
class Choice:
    test: Condition
    then: "Value"
    otherwise: "Value"


@dataclass(frozen=True)
class Function:
    call: Callable[[list["Value"]], "Value"]


@dataclass(frozen=True)
class Record:
    entries: dict[str, "Value"]


@dataclass(frozen=True)
class Prose:
    """Some text, such as a reason, of which nothing more is known."""


@dataclass(frozen=True)
class Falsy:
    """The left side of an `&&` that ended there."""


Value = (
    Known | Boolean | Field | Parsed | Text | Amount | Count | Pattern | Matches | Pieces
    | Filtered | Score | TypeName | Choice | Function | Record | Prose | Falsy
)  # fmt: skip


def constant(value: Any) -> Value:
    return Boolean(value) if isinstance(value, bool) else Known(value)


def is_number(value: Value) -> bool:
    return isinstance(value, Known) and isinstance(value.value, int | float)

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
class JsField:
    """A part of the reply's JSON, which may be absent."""

    path: Path = ()
    # It was reached through `?.`.
    optional: bool = False


@dataclass(frozen=True)
class Parsed:
    """The reply as promptfoo hands it over when JSON was asked for: parsed, if that is possible."""


@dataclass(frozen=True)
class JsText:
    """The reply, or with `path` one of its fields, after some conversions."""

    path: Path | None = None
    after: tuple[str, ...] = ()


@dataclass(frozen=True)
class JsAmount:
    """A text or field whose last conversion gives a number, perhaps NaN."""

    of: JsText


@dataclass(frozen=True)
class Count:
    """What a `length` or `count` check measures, plus `offset`."""

    of: JsText
    kind: str
    unit: Json
    offset: int = 0


@dataclass(frozen=True)
class JsPattern:
    source: str
    flags: str


@dataclass(frozen=True)
class Matches:
    """What `match` returns: a list, or null."""

    text: JsText
    pattern: JsPattern


@dataclass(frozen=True)
class Pieces:
    """What `split` returns."""

    text: JsText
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
class JsChoice:
    test: Condition
    then: "Value"
    otherwise: "Value"


@dataclass(frozen=True)
class JsFunction:
    call: Callable[[list["Value"]], "Value"]


@dataclass(frozen=True)
class JsRecord:
    entries: dict[str, "Value"]


@dataclass(frozen=True)
class Prose:
    """Some text, such as a reason, of which nothing more is known."""


@dataclass(frozen=True)
class Falsy:
    """The left side of an `&&` that ended there."""


Value = (
    Known | Boolean | JsField | Parsed | JsText | JsAmount | Count | JsPattern | Matches | Pieces
    | Filtered | Score | TypeName | JsChoice | JsFunction | JsRecord | Prose | Falsy
)  # fmt: skip


def constant(value: Any) -> Value:
    return Boolean(value) if isinstance(value, bool) else Known(value)


def is_number(value: Value) -> bool:
    return isinstance(value, Known) and isinstance(value.value, int | float)

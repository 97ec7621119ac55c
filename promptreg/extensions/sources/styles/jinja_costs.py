"""What a Jinja filter, operator or method will take, worked out before it runs.

Most give a result about as large as what they are given, and are measured afterwards. Those here
can give a far larger one, or take time with the square of their input. A cost is in characters.
"""

import re
from collections.abc import Callable, Mapping, Sized
from typing import Any, NamedTuple

from jinja2 import Environment
from jinja2.sandbox import SandboxedFormatter

from promptreg import limits
from promptreg.extensions.sources.styles.indents import size_of_indents, word_count
from promptreg.prompts.templates.allowance import (
    ITEM,
    Allowance,
    require_size,
)

# So many characters can be copied or searched for the cost of one.
_COPIES = 200
_PERCENT = re.compile(r"%(?:\(([^)]*)\))?[-+ #0]*(\*|[0-9]*)(?:\.(\*|[0-9]*))?.?", re.DOTALL)
_LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_SLOW_CODEC = re.compile(r"(?i)punycode|idna")


class Use(NamedTuple):
    """A filter or a method, applied to `value`."""

    value: Any
    arguments: tuple[Any, ...]
    options: Mapping[str, Any]
    allowance: Allowance

    def given(self, position: int, name: str, default: Any = "") -> Any:
        if position < len(self.arguments):
            return self.arguments[position]
        return self.options.get(name, default)

    def amount(self, position: int, name: str, default: Any = 0) -> int:
        """Returns an argument's number, or else its size."""
        given = self.given(position, name, default)
        return abs(given) if isinstance(given, int) else self.allowance.size(given or "")

    @property
    def size(self) -> int:
        return self.allowance.size(self.value)

    @property
    def text(self) -> str:
        return _text(self.value)

    @property
    def length(self) -> int:
        return len(self.value) if isinstance(self.value, Sized) else 0

    @property
    def lines(self) -> int:
        return sum(map(self.text.count, _LINE_ENDS)) + 1

    def squares(self) -> int:
        """Sums the squared lengths of the words, for work that rereads a word again and again."""
        require_size(self.size * ITEM // 4)
        return sum(len(word) ** 2 for word in self.text.split())


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def percent_cost(text: Any, values: Any, allowance: Allowance) -> int:
    cost = allowance.size(values)
    given = values if isinstance(values, tuple) else ()
    widest = max((abs(each) for each in given if isinstance(each, int)), default=0)
    for field in _PERCENT.finditer(_text(text)):
        allowance.spend(steps=1)
        key, *widths = field.groups()
        cost += sum(widest if each == "*" else int(each) for each in widths if each)
        if key is not None and isinstance(values, Mapping):
            if "(" in key:  # Python pairs the brackets, so the field ends somewhere else
                return limits.FILE_BYTES + 1
            cost += allowance.size(
                values.get(key if isinstance(text, str) else key.encode("latin-1"))
            )
    return cost


class _Trial(SandboxedFormatter):
    """Goes through a `str.format`, and refuses each field before it is filled."""

    def __init__(self, environment: Environment, allowance: Allowance) -> None:
        super().__init__(environment)
        self._allowance, self._size = allowance, 0

    def format_field(self, value: Any, format_spec: str) -> Any:
        self._allowance.spend(steps=1)
        self._size += self._allowance.size(value) + sum(map(int, re.findall(r"\d+", format_spec)))
        require_size(self._size)
        return super().format_field(value, format_spec)


def try_format(environment: Environment, name: str, use: Use) -> None:
    named = use.given(0, "", {}) if name == "format_map" else use.options
    _Trial(environment, use.allowance).vformat(use.value, use.arguments, named)


def _replace(use: Use) -> int:
    found = use.text.count(_text(use.given(0, "old")))
    most = use.given(2, "count", -1)
    times = min(found, most) if isinstance(most, int) and most >= 0 else found
    return times * use.allowance.size(use.given(1, "new"))


def _split(use: Use) -> int:
    separator, most = use.given(0, "sep", None), use.given(1, "maxsplit", -1)
    parts = use.text.count(_text(separator)) if separator else word_count(use.value)
    return ITEM * (min(parts, most) if isinstance(most, int) and most >= 0 else parts)


def _search(use: Use) -> int:
    """Returns the cost of a search, which may compare each character with all of the argument."""
    return use.size * use.amount(0, "chars") // _COPIES


def _wordwrap(use: Use) -> int:
    width = max(use.amount(0, "width", 79), 1)
    lines = use.lines + 2 * use.size // width
    return lines * use.amount(2, "wrapstring") + use.squares() // width // _COPIES


def _urlize(use: Use) -> int:
    added = use.allowance.size((use.arguments, use.options))
    return use.squares() + word_count(use.text) * added


def _codec(use: Use) -> int:
    return use.size**2 if _SLOW_CODEC.search(str(use.given(0, "encoding"))) else 0


def _translate(use: Use) -> int:
    table = use.given(0, "table")
    texts = table.values() if isinstance(table, Mapping) else table
    return use.size * max((len(each) for each in texts if isinstance(each, str)), default=1)


def _items(use: Use) -> int:
    """Returns the cost of taking a text apart into its characters or its words."""
    return use.length * ITEM


def _words(use: Use) -> int:
    return use.size * ITEM // 4


_BOTH: dict[str, Callable[[Use], int]] = {
    "center": lambda use: use.amount(0, "width"),
    "replace": _replace,
    "striptags": lambda use: use.size * use.text.count("<") // _COPIES + _words(use),
}
FILTER_COSTS = _BOTH | {
    **dict.fromkeys(("list", "unique", "min", "max"), _items),
    **dict.fromkeys(("title", "wordcount", "urlencode"), _words),
    "batch": lambda use: (
        _items(use)
        + use.amount(0, "linecount") * ITEM * (use.given(1, "fill_with", None) is not None)
    ),
    "format": lambda use: percent_cost(use.text, use.options or use.arguments, use.allowance),
    "groupby": lambda use: use.length * (2 * ITEM + use.allowance.size(use.given(1, "default"))),
    "indent": lambda use: use.lines * (ITEM + use.amount(0, "width", 4)),
    "join": lambda use: use.length * (ITEM + use.allowance.size(use.given(0, "d"))),
    "pprint": lambda use: size_of_indents(use.value, 1, by_keys=True) + use.size * ITEM,
    "round": lambda use: use.amount(0, "precision") ** 2,
    "slice": _items,
    "sort": lambda use: 2 * _items(use),
    "sum": lambda use: (
        use.length * (use.size + use.allowance.size(start)) // _COPIES
        if isinstance(start := use.given(1, "start", 0), Sized)
        else 0
    ),
    "tojson": lambda use: (
        size_of_indents(use.value, width) if (width := use.amount(0, "indent")) else 0
    ),
    "trim": _search,
    "urlize": _urlize,
    "wordwrap": _wordwrap,
}
# For a text, and for a whole number.
METHOD_COSTS = _BOTH | {
    **dict.fromkeys(("ljust", "rjust", "zfill"), _BOTH["center"]),
    **dict.fromkeys(("strip", "lstrip", "rstrip", "rfind", "rindex", "rpartition"), _search),
    **dict.fromkeys(("encode", "decode"), _codec),
    "expandtabs": lambda use: use.text.count("\t") * use.amount(0, "tabsize", 8),
    "join": lambda use: len(use.given(0, "")) * (ITEM + use.size),
    "rsplit": lambda use: _split(use) + use.size * use.amount(0, "sep") // _COPIES,
    "split": _split,
    "splitlines": lambda use: use.lines * ITEM,
    "to_bytes": lambda use: use.amount(0, "length"),
    "translate": _translate,
    "unescape": _words,
}

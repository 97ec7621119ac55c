"""A value that a case expects, and whether a JSON value matches it."""

import json
from typing import Any

from promptreg.checks import comparison, json_values
from promptreg.checks.json_values import is_number
from promptreg.identity import identity_of
from promptreg.parsing.field_types import Data, FileText
from promptreg.parsing.findings import Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import Amount, Block, Numeral, as_text, parse_number, spells_number


class Filled(str):
    """The text of a placeholder that stood alone. It also stands for the variable's value."""

    value: Any

    @classmethod
    def of(cls, value: Any) -> str:
        if ends_by_accident(value):
            return Block(value)
        text = cls(as_text(value))
        text.value = value
        return text

    @property
    def identity(self) -> str:
        """That of the value, since 5 does not match all that "5" does."""
        return identity_of(self.value)


class _ExpectedAmount(Amount):
    @property
    def identity(self) -> str:
        """Without quotes, so that the gate notices when they are added."""
        return str(self)


class _SpeltFloat(float):
    """A number from JSON text, where 1.10 is not spelt as 1.1."""

    spelling: str

    @classmethod
    def of(cls, spelling: str) -> float:
        number = cls(spelling)
        number.spelling = str(spelling)
        return number

    def __repr__(self) -> str:
        return self.spelling

    @property
    def identity(self) -> str:
        return self.spelling


class Expected(Data):
    """Any JSON value, which keeps what `matches` needs to know of how it was written."""

    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        return _with_spellings(super().read(value, place, reader), value)


def _with_spellings(value: Any, written: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_spellings(item, written[key]) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_spellings, value, written))
    if type(written) is Numeral and written != as_text(value):
        return _SpeltFloat.of(written)
    return _ExpectedAmount(value) if type(value) is Amount else value


def parse_expected(text: str) -> Any:
    """The value that a text spells, as a table's cell may. Raises Mismatch."""
    json_values.parse(text)  # refuses all that is not strict JSON
    return json.loads(text, parse_float=_SpeltFloat.of)


def matches(expected: Any, found: Any, *, case_sensitive: bool = False) -> bool:
    """Equality as in JSON, but an unquoted number also matches a string that is spelt the same."""

    def alike(one: Any, other: Any) -> bool:
        return matches(one, other, case_sensitive=case_sensitive)

    if isinstance(expected, Filled) and alike(expected.value, found):
        return True
    if is_number(found):
        number = as_number(expected)
        return is_number(number) and bool(number == found)
    if isinstance(found, str):
        if ends_by_accident(expected):
            expected, found = without_last_newline(expected), found.rstrip("\r\n")
        text = as_spelt(expected)
        return isinstance(text, str) and comparison.equals(found, text, exact=case_sensitive)
    if isinstance(expected, list) and isinstance(found, list):
        return len(expected) == len(found) and all(map(alike, expected, found))
    if isinstance(expected, dict) and isinstance(found, dict):
        return expected.keys() == found.keys() and all(alike(expected[k], found[k]) for k in found)
    return expected is found


def as_number(expected: Any) -> Any:
    """With each text that may stand for a number as that number. A CSV cell has no quotes."""
    if isinstance(expected, list):
        return list(map(as_number, expected))
    if isinstance(expected, dict):
        return {key: as_number(item) for key, item in expected.items()}
    if isinstance(expected, Amount | Filled) and spells_number(expected):
        return parse_number(expected)
    return expected


def as_spelt(expected: Any) -> Any:
    """With each number as the text that was typed."""
    if isinstance(expected, list):
        return list(map(as_spelt, expected))
    if isinstance(expected, dict):
        return {key: as_spelt(item) for key, item in expected.items()}
    if isinstance(expected, _SpeltFloat):
        return expected.spelling
    return as_text(expected) if is_number(expected) else expected


def ends_by_accident(value: Any) -> bool:
    """Whether it is a YAML block or a file's text, which end with a newline unasked."""
    return isinstance(value, Block | FileText) and value.endswith("\n") and not value.isspace()


def without_last_newline(text: str) -> str:
    return text.rstrip("\r\n") if ends_by_accident(text) else text

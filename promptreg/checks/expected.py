"""What a case expects, and how a reply's value, or each of its fields, compares with it."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from promptreg.checks import comparison, json_values, sheet_spellings
from promptreg.checks.comparison import fold
from promptreg.checks.json_values import is_number
from promptreg.checks.outcome import FieldOutcome
from promptreg.identity import identity_of
from promptreg.parsing.field_types import Data, FileText, Json
from promptreg.parsing.findings import Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import Amount, Block, Numeral, as_text, parse_number, spells_number
from promptreg.wording import nearest, plural, quote

# The one field of an `expected` that is no object.
LABEL = "label"
# Whether a reply's value, the second argument, is the expected one.
Equal = Callable[[Any, Any], bool]
# The keys that lead to a field.
FieldPath = tuple[str, ...]
_WORDS = {None: "null", True: "true", False: "false"}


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
        """Returns the identity of the value, since 5 does not match all that "5" does."""
        return identity_of(self.value)


class _ExpectedAmount(Amount):
    @property
    def identity(self) -> str:
        """Spells the amount without quotes, so that the gate notices when they are added."""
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
    """Returns the value that a text spells, as a table's cell may. Raises Mismatch."""
    json_values.parse(text)  # refuses all that is not strict JSON
    return json.loads(text, parse_float=_SpeltFloat.of)


def matches(expected: Any, found: Any, *, case_sensitive: bool = False) -> bool:
    """Compares as JSON does, but an unquoted number also matches a string that is spelt alike."""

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
    """Turns each text that may stand for a number into that number. A CSV cell has no quotes."""
    if isinstance(expected, list):
        return list(map(as_number, expected))
    if isinstance(expected, dict):
        return {key: as_number(item) for key, item in expected.items()}
    if isinstance(expected, Amount | Filled) and spells_number(expected):
        return parse_number(expected)
    return expected


def as_spelt(expected: Any) -> Any:
    """Turns each number in the value into the text that was typed."""
    if isinstance(expected, list):
        return list(map(as_spelt, expected))
    if isinstance(expected, dict):
        return {key: as_spelt(item) for key, item in expected.items()}
    if isinstance(expected, _SpeltFloat):
        return expected.spelling
    return as_text(expected) if is_number(expected) else expected


def ends_by_accident(value: Any) -> bool:
    """Says whether it is a YAML block or a file's text, which end with a newline unasked."""
    return isinstance(value, Block | FileText) and value.endswith("\n") and not value.isspace()


def without_last_newline(text: str) -> str:
    return text.rstrip("\r\n") if ends_by_accident(text) else text


class _Missing:
    def __init__(self, why: str) -> None:
        self.why = why


def holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def names_label(name: str, field: str, label: str) -> bool:
    """Says whether a key of `min_recall` means this label. `FIELD.LABEL` means one field's."""
    return fold(name).strip() in (fold(label).strip(), fold(f"{field}.{label.strip()}"))


def field_values(expected: Any) -> Json:
    """Maps each field to what is expected. A field in a list of objects gets its first value."""
    if not isinstance(expected, dict):
        return {} if expected is None else {LABEL: expected}
    values: Json = {}
    for name, value in _leaves(expected, ""):
        values.setdefault(name, value)
    return values


def _leaves(expected: Json, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in expected.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{key}.")
            continue
        yield prefix + key, value
        for item in value if holds_objects(value) else ():
            yield from _leaves(item, f"{prefix}{key}.")


def compare_fields(expected: Json, reply: Any, equal: Equal) -> tuple[FieldOutcome, ...]:
    """Returns an outcome for each field. In a list of objects, it must be right in every item."""
    outcomes: dict[str, list[FieldOutcome]] = {}

    def note(field: str, where: str, wanted: Any, found: Any, fault: str) -> None:
        shown = () if isinstance(found, _Missing) else (found,)
        outcome = FieldOutcome(field, fault and f"{where}: {fault}", shown, where, wanted)
        outcomes.setdefault(field, []).append(outcome)

    def visit(wanted: Json, holder: Any, prefix: str, path: str) -> None:
        for key, value in wanted.items():
            field, where, found = prefix + key, path + key, _member(holder, key)
            if isinstance(value, dict) and value:
                visit(value, found, field + ".", where + ".")
            elif holds_objects(value):
                note(field, where, value, found, _length_fault(value, found))
                for number, item in enumerate(value):
                    visit(item, _item(found, number), field + ".", f"{where}[{number}].")
            else:
                note(field, where, value, found, _fault(value, found, equal))

    visit(expected, reply, "", "")
    return tuple(map(_of_all_items, outcomes.values()))


def _of_all_items(outcomes: list[FieldOutcome]) -> FieldOutcome:
    """Joins a field's outcomes in all items into one, for which the first wrong item speaks."""
    first = next((each for each in outcomes if each.fault), outcomes[0])
    return first._replace(by_item=tuple(outcomes)) if len(outcomes) > 1 else first


def wrong_paths(expected: Any, found: Any, equal: Equal) -> Iterator[FieldPath]:
    """Yields the way to each value of the reply that `compare_fields` holds to be wrong."""
    if isinstance(found, _Missing):
        return
    if not (holds_objects(expected) or (isinstance(expected, dict) and expected)):
        yield from [] if is_right(expected, found, equal) else [()]
        return
    for key, value in expected.items() if isinstance(expected, dict) else enumerate(expected):
        inside = wrong_paths(value, _member(found, str(key)), equal)
        yield from ((str(key), *path) for path in inside)


def _member(holder: Any, key: str) -> Any:
    if isinstance(holder, _Missing):
        return holder
    if isinstance(holder, list) and re.fullmatch("[0-9]{1,9}", key):
        return _item(holder, int(key))  # as in the column `expected.items.0.sku`
    if not isinstance(holder, dict):
        return _Missing(f"found {quote(holder, 40)} in place of an object")
    if key in holder:
        return holder[key]
    near = nearest(key, list(holder)[:50], 0.85)
    return _Missing("found no such field" + (f", but there is {quote(near)}" if near else ""))


def _item(holder: Any, number: int) -> Any:
    if isinstance(holder, list) and number < len(holder):
        return holder[number]
    return holder if isinstance(holder, _Missing) else _Missing("found no such item")


def _found(found: Any) -> str:
    return found.why if isinstance(found, _Missing) else f"found {quote(found)}"


def _length_fault(wanted: list[Any], found: Any) -> str:
    if isinstance(found, list) and len(found) == len(wanted):
        return ""
    instead = f"found {len(found)}" if isinstance(found, list) else _found(found)
    return f"expected {plural(len(wanted), 'item')}, {instead}"


def _fault(wanted: Any, found: Any, equal: Equal) -> str:
    if not isinstance(found, _Missing) and is_right(wanted, found, equal):
        return ""
    fault = f"expected {quote(wanted)}, {_found(found)}"
    if not (isinstance(wanted, str) and type(found) in (int, float) and re.search("[0-9]", wanted)):
        return fault
    if doubt := sheet_spellings.number_doubt(wanted, found):
        return f"{fault} ({doubt})"
    return f"expected {wanted}, {_found(found)}"  # quotes would suggest that the type is wrong


def is_right(wanted: Any, found: Any, equal: Equal) -> bool:
    """Compares one value, also as a spreadsheet spells it: TRUE, 1.234,50 or $12."""
    if not isinstance(wanted, str) or isinstance(found, dict | list):
        return equal(wanted, found)
    if found is None or isinstance(found, bool):
        return wanted.strip().lower() == _WORDS[found]
    if wanted == str(found) or equal(wanted, found):
        return True
    return not isinstance(found, str) and bool(sheet_spellings.number_in(wanted) == found)

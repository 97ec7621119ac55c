"""expected-number: a spreadsheet's number that would be counted as the model's error."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from promptreg.checks import sheet_spellings
from promptreg.checks.case import EXPECTED_KEY, Case
from promptreg.checks.expected import FieldPath
from promptreg.lint.scope import active_pairs, definition, warning
from promptreg.parsing.findings import Fault
from promptreg.suite.loading import Suite
from promptreg.wording import quote

_NUMBERS = {"number", "integer"}
# A quick look, which clears most numbers of a large table.
_CLEAR = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]{1,2})?")
_NULL = {"type": "null"}
# A `$ref` may lead to itself.
_DEEPEST = 30
_BESIDE_COMMAS = "other cells have a decimal comma, so write it with one, or with no separator"


def expected_number(suite: Suite) -> Iterator[Fault]:
    for version, cases in active_pairs(suite):
        schema = version.schema.body if version.schema else True
        types_at = cache(partial(_types, schema, root=schema))
        cells = [(case, *each) for case in cases for each in _texts(case.expected, ())]
        with_commas = {
            case.place.file
            for case, _, cell in cells
            if "," in cell and sheet_spellings.has_decimal_comma(cell)
        }
        for case, path, cell in cells:
            if doubt := _doubt(cell, types_at(path), case.place.file in with_commas):
                yield _fault(case, path, cell, doubt)


def _fault(case: Case, path: FieldPath, cell: str, doubt: str) -> Fault:
    message = f"`{'.'.join((EXPECTED_KEY, *path))}` is {quote(cell)}, which is no clear number"
    remedy = f"{doubt[0].upper()}{doubt[1:]}."
    return warning("expected-number", case.place.child(EXPECTED_KEY), message, remedy, case.id)


def _texts(expected: Any, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    """Yields each text in `expected` with its path, but no field that is plainly a number."""
    if isinstance(expected, str):
        yield path, expected
    elif isinstance(expected, dict | list):
        for key, value in expected.items() if isinstance(expected, dict) else enumerate(expected):
            if not (isinstance(value, str) and _CLEAR.fullmatch(value)):
                yield from _texts(value, (*path, str(key)))


def _doubt(cell: str, types: set[str], beside_commas: bool) -> str:
    if "E+" in cell and sheet_spellings.is_rounded(cell):
        return sheet_spellings.number_doubt(cell)
    if beside_commas and "." in cell and sheet_spellings.could_be_either(cell):
        return "" if "string" in types else _BESIDE_COMMAS
    is_number = types & _NUMBERS and types <= {*_NUMBERS, "null"}
    return sheet_spellings.number_doubt(cell) if is_number and cell.lower() != "null" else ""


def _types(part: Any, path: FieldPath, root: Any, depth: int = 0) -> set[str]:
    """Returns the types that the schema allows at the path, or "any" where it does not say."""
    if not isinstance(part, dict) or depth > _DEEPEST:
        return {"any"}
    if isinstance(reference := part.get("$ref"), str):
        return _types(definition(reference, root)[0], path, root, depth + 1)
    if isinstance(options := part.get("anyOf"), list) and len(options) == 2 and _NULL in options:
        return _types(options[options.index(_NULL) - 1], path, root, depth + 1)
    if path:
        properties = part.get("properties")
        inner = properties.get(path[0]) if isinstance(properties, dict) else None
        if inner is None and path[0].isdigit() and "prefixItems" not in part:
            inner = part.get("items")
        return _types(inner, path[1:], root, depth + 1)
    written = part.get("type", "any")
    return set(map(str, written if isinstance(written, list) else [written]))

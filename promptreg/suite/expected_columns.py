"""The columns `expected` and `expected.FIELD` of a table."""

import re
from collections.abc import Sequence
from typing import Any

from promptreg.checks.case import EXPECTED_KEY
from promptreg.checks.expected import FieldPath
from promptreg.checks.sheet_spellings import AnyCase
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.json_reader import read_json
from promptreg.parsing.yaml_reader import read_yaml


def field_path(header: str) -> FieldPath | None:
    """Returns the keys after `expected` in a header, or None for any other column.

    They keep their letter case, unless `expected` has capitals too, as in EXPECTED.TOTAL.
    """
    dotted = re.sub(r"\[([0-9]+)\]", r".\1", header)
    first, *keys = (part.strip() for part in dotted.split("."))
    if first.casefold() != EXPECTED_KEY or not all(keys):
        return None
    return tuple(
        AnyCase(key.lower()) if first != EXPECTED_KEY and key[0].isupper() else key for key in keys
    )


def expected_of(cells: Sequence[tuple[FieldPath, str]], place: Place) -> Any:
    """Builds a row's `expected` from its filled cells, which come without their outer spaces."""
    holder: Json = {}
    for path, cell in sorted(cells, key=lambda each: len(each[0])):
        *outer, last = EXPECTED_KEY, *path
        inner = holder
        for key in outer:
            inner = inner.setdefault(key, {}) if isinstance(inner, dict) else None
        if not isinstance(inner, dict) or last in inner:
            message = f"`{'.'.join((*outer, last))}` clashes with another cell of this row"
            raise Invalid("parse-error", place, message, "Empty one of the two cells.")
        inner[last] = _cell_value(cell, place, is_field=bool(path))
    return holder[EXPECTED_KEY]


def _cell_value(cell: str, place: Place, *, is_field: bool) -> Any:
    """Parses a cell's object or list. Any other stays text, equal to a number or flag it spells."""
    if cell.startswith("{") or (is_field and cell.startswith("[") and cell.endswith("]")):
        for read in (read_json, read_yaml):
            try:
                return read(place.file, cell)[0]
            except Invalid as error:
                fault = error.fault
        message = f"in an `expected` column: {fault.message}"
        raise Invalid("parse-error", place, message, fault.remedy)
    return cell

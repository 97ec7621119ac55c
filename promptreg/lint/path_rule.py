"""check-path-impossible: a check needs a field or value that the schema forbids."""

from collections.abc import Iterator
from typing import Any

from jsonpath_rfc9535.segments import JSONPathChildSegment
from jsonpath_rfc9535.selectors import IndexSelector, NameSelector, SliceSelector

from promptreg.checks import json_values
from promptreg.checks.case import AnyCheck, Case
from promptreg.checks.expected import as_spelt
from promptreg.checks.json_path import compile_path
from promptreg.checks.json_schema import declared_types
from promptreg.checks.kinds.text import is_equal
from promptreg.checks.outcome import CheckError, Mismatch
from promptreg.lint.schema_rules import has_type, is_closed
from promptreg.lint.scope import Doubt, definition, warning
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Level
from promptreg.prompts.version import Version
from promptreg.wording import did_you_mean, quote

_UNDECIDABLE = {"allOf", "anyOf", "oneOf", "not", "if", "patternProperties", "$ref", "$id"}
_REMEDY = "Correct the check or the schema."
_COUNTS_THE_LIST = ("this counts the list itself, even if it is empty", "Add [*] for its items.")


def check_path_impossible(version: Version, cases: list[Case]) -> Iterator[Fault]:
    schema = version.schema.body if version.schema else True
    for case in cases:
        for check in case.all_checks:
            if check.at is None or check.section is not None:
                continue
            try:
                why = _why_impossible(check, check.at, schema)
            except CheckError:
                continue  # check-invalid reports it
            place = check.place.child("at")
            if why is _COUNTS_THE_LIST:
                yield warning("check-vacuous", place, *why, case.id)
            elif why and check.kind.name == "count" and not check.value.get("min"):
                if why[1] != _REMEDY:  # it cannot fail, and the path looks like a slip
                    yield warning("check-vacuous", place, *why, case.id)
            elif why:
                level: Level = "warning" if check.soft else "error"
                yield Fault("check-path-impossible", place, *why, level, case.id)


def _plain(part: Any, root: Any) -> Json:
    """Returns the schema, or an empty one where nothing can be said for sure."""
    if isinstance(part, dict) and part.keys() - {"description", "title"} == {"$ref"}:
        part, _ = definition(part["$ref"], root)
    undecidable = _UNDECIDABLE - {"$id"} if part is root else _UNDECIDABLE
    return part if isinstance(part, dict) and not part.keys() & undecidable else {}


def _why_impossible(check: AnyCheck, path: str, root: Any) -> Doubt | None:
    part = _plain(root, root)
    for segment in compile_path(path).segments:
        if not isinstance(segment, JSONPathChildSegment) or len(segment.selectors) != 1:
            return None
        selector, types = segment.selectors[0], declared_types(part)
        if isinstance(selector, NameSelector):
            properties = part.get("properties", {})
            if types and "object" not in types:
                return f"the schema has {' or '.join(types)} where {path} needs an object", _REMEDY
            if selector.name not in properties and is_closed(part):
                remedy = did_you_mean(selector.name, properties, _REMEDY)
                return f"the schema allows no field `{selector.name}` there", remedy
            part = _plain(properties.get(selector.name), root)
        elif types == ["array"] and "prefixItems" not in part:
            part = _plain(part.get("items"), root)
        elif isinstance(selector, IndexSelector | SliceSelector) and types and "array" not in types:
            return f"the schema has {' or '.join(types)} where {path} needs an array", _REMEDY
        else:
            return None
    if (
        check.kind.name == "count"
        and check.value == {"min": 1}
        and declared_types(part) == ["array"]
    ):
        return _COUNTS_THE_LIST if compile_path(path).singular_query() else None
    return None if check.after else _forbidden_value(check, path, part)


def _forbidden_value(check: AnyCheck, path: str, part: Json) -> Doubt | None:
    types = declared_types(part)
    if check.kind.name == "range" and types and not {"number", "integer"} & {*types}:
        return f"the schema allows no number at {path}", _REMEDY
    if check.kind.name not in ("equals", "one_of"):
        return None
    wanted = check.value if check.kind.name == "one_of" else (check.value,)
    allowed = [part["const"]] if "const" in part else part.get("enum")
    if allowed is not None:
        if any(is_equal(check, value, option) for value in wanted for option in allowed):
            return None
        return f"the schema allows only {quote(allowed)} at {path}", _REMEDY
    readings = [reading for value in wanted for reading in _readings(value)]
    fits = any(has_type(value, name) for value in readings for name in types)
    if types and readings and not fits:
        remedy = "Put the expected text in quotes." if "string" in types else _REMEDY
        return f"the schema has {' or '.join(types)} at {path}, never {quote(wanted[0])}", remedy
    return None


def _readings(value: Any) -> list[Any]:
    try:
        return [value, json_values.parse(value) if isinstance(value, str) else as_spelt(value)]
    except Mismatch:
        return [value]

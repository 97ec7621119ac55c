"""The JSON Schema of the gate's JSON report, made from the result's own types."""

import types
from dataclasses import is_dataclass
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from promptreg.gate.verdict.result import Result, Summary, Tally
from promptreg.parsing.field_types import Json
from promptreg.replies.live.budget import Estimate
from promptreg.report.json.report import FORMAT, OPTIONAL, reported_names

_SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def _object(properties: dict[str, Any], optional: tuple[str, ...] = ()) -> Json:
    described = {name: _describe(kind) for name, kind in properties.items()}
    required = [name for name in described if name not in optional]
    return {"type": "object", "properties": described, "required": required}


def _members(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {
        name: hints.get(name) or get_type_hints(getattr(kind, name).fget)["return"]
        for name in reported_names(kind)
    }


def _describe(kind: Any) -> Json:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, types.UnionType):
        return {"anyOf": [_describe(each) for each in arguments]}
    if origin in (list, tuple):
        return {"type": "array", "items": _describe(arguments[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": _describe(arguments[1])}
    if kind is Estimate:
        return _object(get_type_hints(kind))
    if is_dataclass(kind) and isinstance(kind, type):
        return _object(_members(kind), OPTIONAL.get(kind.__name__, ()))
    return {"type": _SIMPLE[kind]}


def report_schema() -> Json:
    members = {
        "format": int,
        "result": Literal["passed", "blocked", "error"],
        **_members(Result),
        "summary": Summary,
        "by_category": dict[str, Tally],
        "by_severity": dict[str, Tally],
    }
    schema = _object(members)
    schema["properties"]["format"] = {"const": FORMAT}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "promptreg report",
        **schema,
    }

"""Walks a JSON Schema, and tells how a value breaks it. Nothing is fetched, and time is limited."""

import json
import re
import time
from collections.abc import Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

from promptreg import limits
from promptreg.checks import patterns
from promptreg.checks.outcome import CheckError
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Pointer
from promptreg.wording import shorten

PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "null": (type(None),),
}
_HOLDS_MAPPING = {
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
    "dependencies",
}
_HOLDS_SCHEMAS = {
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "contentSchema",
}
# jsonschema checks most formats only if some further package happens to be installed. These need
# none, so a reply gets the same verdict on every machine.
# As RFC 3339 has it, with an offset. The 60th second is a leap second.
_MINUTE = r"(?:[01]\d|2[0-3]):[0-5]\d"
_TIME = rf"{_MINUTE}:(?:[0-5]\d|60)(?:\.\d+)?(?:[Zz]|[+-]{_MINUTE})"
_AMOUNT = r"\d+(?:[.,]\d+)?"
_DAYS, _HOURS = ("".join(f"(?:{_AMOUNT}{unit})?" for unit in units) for units in ("YMWD", "HMS"))
_LABEL = r"(?!-)[A-Za-z0-9-]{1,63}(?<!-)"
_WORD = r'[^\s@.,;:<>()\[\]\\"]++'
_WORDS = rf"{_WORD}(?:\.{_WORD})*+"
_IN_URI = r"(?:[\w.~:/?#\[\]@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*+"
# These schemes need a host, unlike that of file:///a.
_NO_HOST = r"(?i:https?|wss?|ftps?):(?!//(?:[^/?#@]*@)?+[\w%\[])"
_FORMATS = {
    "date-time": rf".{{10}}[Tt]{_TIME}",
    "time": _TIME,
    "duration": rf"-?P(?=.){_DAYS}(?:T(?=.){_HOURS})?",
    "email": rf'(?:{_WORDS}|"(?:[^"\\]|\\.)*+")@(?:{_WORDS}|\[[\w:.]+\])',
    "hostname": rf"(?=.{{1,253}}\.?\Z){_LABEL}(?:\.{_LABEL})*\.?",
    "uri": rf"(?!{_NO_HOST})[A-Za-z][A-Za-z0-9+.-]*:(?!/*\Z){_IN_URI}",
    "uri-reference": rf"(?!{_NO_HOST}){_IN_URI}",
}
CHECKER = FormatChecker(("date", "ipv4", "ipv6", "uuid"))
_deadline: ContextVar[float] = ContextVar("deadline")


def subschemas(schema: Any, pointer: Pointer = ()) -> Iterator[tuple[Pointer, Json]]:
    """Yields every object that is a schema, and none that is data, such as an enum's values."""
    if not isinstance(schema, dict):
        return
    yield pointer, schema
    for keyword, value in schema.items():
        if keyword in _HOLDS_MAPPING and isinstance(value, dict):
            for name, item in value.items():
                yield from subschemas(item, (*pointer, keyword, name))
        elif keyword in _HOLDS_SCHEMAS and isinstance(value, list):
            for number, item in enumerate(value):
                yield from subschemas(item, (*pointer, keyword, number))
        elif keyword in _HOLDS_SCHEMAS:
            yield from subschemas(value, (*pointer, keyword))


def declared_types(part: Json) -> list[Any]:
    written = part.get("type", [])
    return written if isinstance(written, list) else [written]


def json_pointer(pointer: Pointer) -> str:
    return "".join(f"/{step}" for step in pointer) or "the root"


def _has_format(name: str, value: Any) -> bool:
    """Tests a string against a format. Any other value passes, as a format says nothing of it."""
    if not isinstance(value, str):
        return True
    if name == "date-time" and not CHECKER.conforms(value[:10], "date"):
        return False
    return re.fullmatch(_FORMATS[name], value, re.ASCII) is not None


for _name in _FORMATS:
    CHECKER.checks(_name)(partial(_has_format, _name))


def dialect_of(schema: Any) -> Any:
    declared = schema.get("$schema") if isinstance(schema, dict) else None
    if not isinstance(declared, str) or "[" in declared:
        return Draft202012Validator
    return validators.validator_for(schema, default=Draft202012Validator)


def _pattern(validator: Any, pattern: str, instance: Any, _: Json) -> Iterator[ValidationError]:
    if isinstance(instance, str) and patterns.search(pattern, instance) is None:
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _multiple_of(validator: Any, step: Any, instance: Any, _: Json) -> Iterator[ValidationError]:
    # In binary floating point, 19.99 is no multiple of 0.01.
    if validator.is_type(instance, "number") and Fraction(str(instance)) % Fraction(str(step)):
        yield ValidationError(f"{instance!r} is not a multiple of {step}")


@cache
def _bounded(dialect: Any) -> Any:
    def timed(keyword: str) -> Any:
        def follow(*arguments: Any) -> Any:
            if time.thread_time() > _deadline.get():
                raise CheckError(
                    f"the schema ran for over {limits.SCHEMA_SECONDS:g} s; simplify it"
                )
            return dialect.VALIDATORS[keyword](*arguments)

        return follow

    references = {
        name: timed(name) for name in ("$ref", "$dynamicRef") if name in dialect.VALIDATORS
    }
    return validators.extend(
        dialect, {"pattern": _pattern, "multipleOf": _multiple_of, **references}
    )  # type: ignore[no-untyped-call]


@lru_cache(maxsize=256)
def _validator(schema_text: str, keys: frozenset[str]) -> Any:
    schema = json.loads(schema_text)
    dialect = dialect_of(schema)
    for _, part in list(subschemas(schema)):
        part.pop("$schema", None)  # it would switch back to a validator with no limits
        if "patternProperties" in part:
            # Three keywords match these with `re`, which has no time limit. So they are matched
            # here, and each is replaced by a list of the keys that it matched.
            part["patternProperties"] = {
                _any_of([key for key in keys if patterns.search(pattern, key) is not None])
                + f"(?#{number})": item
                for number, (pattern, item) in enumerate(part["patternProperties"].items())
            }
    return _bounded(dialect)(schema, registry=Registry(), format_checker=CHECKER)


def _any_of(keys: list[str]) -> str:
    return rf"\A(?:{'|'.join(map(re.escape, sorted(keys)))})\Z" if keys else "(?!)"


def errors_in(schema_text: str, value: Any) -> list[ValidationError]:
    return list(_applied(schema_text, value, list))


def _applied(schema_text: str, value: Any, pick: Any = best_match) -> Any:
    """Returns what `pick` makes of the errors, which by default is the most telling one."""
    keys: frozenset[str] = frozenset()
    if "patternProperties" in schema_text:
        from promptreg.checks.case import keys_in  # an application's `parse` needs no more of it

        keys = frozenset(keys_in(value))
    _deadline.set(time.thread_time() + limits.SCHEMA_SECONDS)
    try:
        return pick(_validator(schema_text, keys).iter_errors(value))
    except (CheckError, ImportError):
        raise
    except Exception as fault:  # a schema that the linter was told to let through
        raise CheckError(f"the schema cannot be applied: {shorten(str(fault), 200)}") from None


def violation_path(schema: Any, value: Any) -> tuple[list[str | int], list[str]]:
    """Returns the way to the part of `value` that `violation` speaks of, and its keys too many."""
    error = _applied(json.dumps(schema), value)
    if error is None:
        return [], []
    has_extra = error.validator in ("additionalProperties", "unevaluatedProperties")
    extra = [key for key in error.instance if repr(key) in error.message] if has_extra else []
    return list(error.absolute_path), extra


def violation(schema: Any, value: Any) -> str:
    """Describes the most telling way in which `value` breaks `schema`, or returns ""."""
    return violation_of_json(json.dumps(schema), value)


def violation_of_json(schema_text: str, value: Any) -> str:
    """Does as `violation` for a schema's JSON text, which is written once for many values."""
    error = _applied(schema_text, value)
    if error is None:
        return ""
    message = re.sub(r"(do(?:es)? not match any of the) regexes: .*", r"\1 patterns", error.message)
    if len(message) > 240:
        message = f"{message[:100]}...{message[-120:]}"
    return f"at {error.json_path}: {message}"

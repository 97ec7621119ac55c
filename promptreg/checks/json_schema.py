"""How a value breaks a JSON Schema. Nothing is fetched, and all runs under time limits."""

import json
import re
import time
from collections.abc import Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

from promptreg import limits
from promptreg.checks import formats, patterns
from promptreg.checks.case import keys_in
from promptreg.checks.outcome import CheckError
from promptreg.checks.subschemas import subschemas
from promptreg.parsing.field_types import Json
from promptreg.wording import shorten

_deadline: ContextVar[float] = ContextVar("deadline")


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
            if time.monotonic() > _deadline.get():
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
    return _bounded(dialect)(schema, registry=Registry(), format_checker=formats.CHECKER)


def _any_of(keys: list[str]) -> str:
    return rf"\A(?:{'|'.join(map(re.escape, sorted(keys)))})\Z" if keys else "(?!)"


def _most_telling_error(schema_text: str, value: Any) -> Any:
    keys = frozenset(keys_in(value) if "patternProperties" in schema_text else ())
    _deadline.set(time.monotonic() + limits.SCHEMA_SECONDS)
    try:
        return best_match(_validator(schema_text, keys).iter_errors(value))
    except (CheckError, ImportError):
        raise
    except Exception as fault:  # a schema that the linter was told to let through
        raise CheckError(f"the schema cannot be applied: {shorten(str(fault), 200)}") from None


def violation_path(schema: Any, value: Any) -> list[str | int]:
    """The way to the part of `value` that `violation` speaks of."""
    error = _most_telling_error(json.dumps(schema), value)
    return list(error.absolute_path) if error else []


def violation(schema: Any, value: Any) -> str:
    """The most telling way in which `value` breaks `schema`, or nothing."""
    return violation_of_json(json.dumps(schema), value)


def violation_of_json(schema_text: str, value: Any) -> str:
    """For a schema that many values are held to, and that is written out only once."""
    error = _most_telling_error(schema_text, value)
    if error is None:
        return ""
    message = re.sub(r"(do(?:es)? not match any of the) regexes: .*", r"\1 patterns", error.message)
    if len(message) > 240:
        message = f"{message[:100]}...{message[-120:]}"
    return f"at {error.json_path}: {message}"

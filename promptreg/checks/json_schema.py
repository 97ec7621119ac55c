"""How a value breaks a JSON Schema. jsonschema is imported only if it may."""

import json
import re
from functools import lru_cache
from typing import Any

from promptreg.checks.plain_schema import fits, is_plain


@lru_cache(maxsize=256)
def _plain_schema(schema_text: str) -> Any:
    """One that nothing fits, if it is not plain."""
    schema = json.loads(schema_text)
    return schema if is_plain(schema) else False


def _most_telling_error(schema_text: str, value: Any) -> Any:
    if fits(_plain_schema(schema_text), value):
        return None
    from promptreg.checks.schema_validator import most_telling_error

    return most_telling_error(schema_text, value)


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

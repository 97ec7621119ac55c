"""Reads a reply as JSON, and compares JSON values."""

import re
from functools import lru_cache
from typing import Any

from promptreg import limits
from promptreg.checks import comparison
from promptreg.checks.outcome import CheckError, Mismatch
from promptreg.parsing.json_reader import STRICT

_FENCED = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+(?:json[5c]?)?(.*)\1", re.DOTALL | re.IGNORECASE)


def unfence(text: str) -> str | None:
    """Returns what is inside if the whole text is one code fence, and else None."""
    match = _FENCED.fullmatch(text.strip())
    return match[2] if match else None


@lru_cache(maxsize=8)
def parse(text: str, fences: bool = False) -> Any:
    inside = unfence(text)
    try:
        value = STRICT.decode(text if inside is None else inside)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise Mismatch(f"not valid JSON: {error}") from None
    if inside is not None and not fences:
        raise Mismatch("valid JSON, but fenced")
    if text.count("[") + text.count("{") > limits.NESTING:
        _check_depth(value)
    return value


def spells_json(text: str, fences: bool = False) -> bool:
    try:
        parse(text, fences)
    except (Mismatch, CheckError):
        return False
    return True


def _too_deep() -> CheckError:
    return CheckError(f"the reply's JSON is nested more than {limits.NESTING} levels deep")


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING):
        level = [
            item
            for holder in level
            if isinstance(holder, dict | list)
            for item in (holder.values() if isinstance(holder, dict) else holder)
        ]
    if any(isinstance(item, dict | list) for item in level):
        raise _too_deep()


def is_number(value: Any) -> bool:
    return type(value) is int or isinstance(value, float)


def same(left: Any, right: Any, *, case_sensitive: bool = True, within: float = 0) -> bool:
    """Compares two replies' values as JSON does, where true is not 1."""

    def alike(one: Any, other: Any) -> bool:
        return same(one, other, case_sensitive=case_sensitive, within=within)

    if is_number(left) and is_number(right):
        if not within or max(abs(left), abs(right)) > 1e300:
            return bool(left == right)
        return bool(abs(left - right) <= within * (1 + 1e-9))
    if isinstance(left, str) and isinstance(right, str):
        pairs = ((left, right), (right, left))
        return any(comparison.equals(*pair, exact=case_sensitive) for pair in pairs)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(alike, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(alike(left[key], right[key]) for key in left)
    return left is right

"""How the kinds that read text see a selected JSON value that is no string."""

from typing import Any

from promptreg.checks.case import AnyCheck
from promptreg.parsing.scalars import as_text


def is_empty(value: Any) -> bool:
    """Null, or a list or an object with nothing in it but such values and blank strings."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return all(not each.strip() if isinstance(each, str) else is_empty(each) for each in items)
    return value is None


def text_for(sought: str, value: Any) -> str:
    """The text in which to look. Null is no word, unless that word is what is sought."""
    if isinstance(value, str):
        return value
    return "" if value is None and "null" not in sought.lower() else as_text(value)


def would_match_only_syntax(pattern: str, value: Any) -> bool:
    r"""As `\S` would in null or []. A pattern that spells such syntax out means it."""
    syntax = ("null", r"\[", r"\{")
    return value in (None, [], {}) and not any(each in pattern.lower() for each in syntax)


def items_path(check: AnyCheck) -> str:
    return f"{check.at}[*]"

"""The style `format`: Python's str.format, without attribute access."""

import re
import string
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.errors import MissingVariable, TemplateError


@lru_cache(maxsize=256)
def names_in(text: str) -> list[str]:
    names, line = [], 1
    try:
        for literal, reference, spec, _ in string.Formatter().parse(text):
            line += literal.count("\n")
            if reference is None:
                continue
            # Attribute access would let a prompt file reach into Python objects.
            match = re.fullmatch(r"([^\W\d]\w*)(\[[^\]]+\])*", reference)
            if not match or re.search(r"[0-9]{5}|\{", spec or ""):
                raise ValueError(
                    f"{{{reference[:40]}}} is not a plain variable with a short format"
                )
            names.append(match[1])
    except ValueError as error:
        raise TemplateError(f"{error}; write a literal brace twice", line) from None
    return names


class _JsonFormatter(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        is_number = type(value) in (int, float)
        return format(value if is_number else as_text(value), format_spec)


def render(text: str, variables: Mapping[str, Any]) -> str:
    for name in names_in(text):
        if name not in variables:
            raise MissingVariable(name)
    try:
        return _JsonFormatter().vformat(text, (), variables)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise TemplateError(f"str.format failed: {error}") from None

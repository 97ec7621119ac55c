"""The styles `double` and `single`: a name in braces, and no logic."""

import re
from collections.abc import Mapping
from typing import Any

from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.allowance import substituted
from promptreg.prompts.templates.errors import MissingVariable
from promptreg.prompts.templates.template import Style

_NAME = r"[^\W\d][\w-]*"
_PLACEHOLDERS = {
    "double": re.compile(r"(\\?)\{\{[ \t]*(" + _NAME + r")[ \t]*\}\}"),
    "single": re.compile(r"(\\?)(?<!\{)\{(" + _NAME + r")\}"),
}


def placeholders_in(text: str, style: str = "double") -> dict[str, int]:
    offsets: dict[str, int] = {}
    for match in _PLACEHOLDERS[style].finditer(text):
        if not match[1]:
            offsets.setdefault(match[2], match.start())
    return offsets


def fill(text: str, variables: Mapping[str, Any], style: str = "double") -> str:
    def value_for(match: re.Match[str]) -> str:
        if match[1]:
            return match[0][1:]
        if match[2] not in variables:
            raise MissingVariable(match[2])
        return as_text(variables[match[2]])

    return substituted(_PLACEHOLDERS[style], value_for, text) if "{" in text else text


def _style(name: str, tags: str) -> Style:
    return Style(
        lambda text, _: placeholders_in(text, name),
        lambda text, _, variables: fill(text, variables, name),
        tags,
    )


DOUBLE = _style("double", r"(?<!\\)\{\{[ \t]*" + _NAME + r"[ \t]*\}\}")
SINGLE = _style("single", r"(?<![\\{])\{" + _NAME + r"\}")
NONE = Style(lambda text, _: {}, lambda text, _, variables: text, "(?!)")

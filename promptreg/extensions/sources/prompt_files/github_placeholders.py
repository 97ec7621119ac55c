"""The placeholders of GitHub Models: exactly `{{name}}`, with values printed as Go prints them."""

import re
from collections.abc import Mapping
from typing import Any

from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.allowance import substituted
from promptreg.prompts.templates.errors import MissingVariable
from promptreg.prompts.templates.template import Style, Template

_PLACEHOLDER = re.compile(r"\{\{(\w[\w.-]*)\}\}")


def _printed(value: Any) -> str:
    if isinstance(value, list):
        return "[" + " ".join(map(_printed, value)) + "]"
    if isinstance(value, dict):
        return "map[" + " ".join(f"{key}:{_printed(value[key])}" for key in sorted(value)) + "]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "<nil>" if value is None else as_text(value)


def _placeholders(text: str, _: Template) -> dict[str, int]:
    return {match[1]: match.start() for match in reversed(list(_PLACEHOLDER.finditer(text)))}


def _render(text: str, _: Template, variables: Mapping[str, Any]) -> str:
    def value_for(match: re.Match[str]) -> str:
        if match[1] not in variables:
            raise MissingVariable(match[1])
        return _printed(variables[match[1]])

    return substituted(_PLACEHOLDER, value_for, text)


STYLE = Style(_placeholders, _render, r"\{\{\w[\w.-]*\}\}")

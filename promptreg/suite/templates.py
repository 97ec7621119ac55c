"""Fills a prompt's placeholders. A value is inserted once and never read as a template."""

import re
import string
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from promptreg.suite.findings import Source
from promptreg.suite.scalars import as_text

_NAME = r"[^\W\d][\w-]*"
_PLACEHOLDERS = {
    "double": re.compile(r"(\\?)\{\{[ \t]*(" + _NAME + r")[ \t]*\}\}"),
    "single": re.compile(r"(\\?)(?<!\{)\{(" + _NAME + r")\}"),
}


class TemplateError(Exception):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


class MissingVariable(TemplateError):
    def __init__(self, name: str) -> None:
        super().__init__(f"no value for `{name}`")
        self.name = name


@dataclass(frozen=True)
class Template:
    text: str
    style: str
    source: Source = field(repr=False, compare=False)

    @cached_property
    def placeholders(self) -> dict[str, int]:
        """Each name, with the offset of its first use. Raises TemplateError on bad syntax."""
        if self.style == "jinja":
            from promptreg.suite import jinja_templates

            names = jinja_templates.names_in(self.text)
            return {name: _offset(rf"\{{[{{%][^}}]*?\b{name}\b", self.text) for name in names}
        if self.style == "format":
            return {name: _offset(rf"\{{{name}\b", self.text) for name in _format_names(self.text)}
        return {} if self.style == "none" else placeholders_in(self.text, self.style)

    def render(self, variables: Mapping[str, Any]) -> str:
        if self.style == "jinja":
            from promptreg.suite import jinja_templates

            return jinja_templates.render(self.text, variables)
        if self.style == "format":
            return _render_format(self, variables)
        return self.text if self.style == "none" else fill(self.text, variables, self.style)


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

    return _PLACEHOLDERS[style].sub(value_for, text) if "{" in text else text


def escape(text: str) -> str:
    """Text that `fill` gives back unchanged."""
    return _PLACEHOLDERS["double"].sub(lambda match: match[1] + "\\" + match[0].lstrip("\\"), text)


def _offset(pattern: str, text: str) -> int:
    match = re.search(pattern, text)
    return match.start() if match else 0


def _format_names(text: str) -> list[str]:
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


def _render_format(template: Template, variables: Mapping[str, Any]) -> str:
    for name in template.placeholders:
        if name not in variables:
            raise MissingVariable(name)
    try:
        return _JsonFormatter().vformat(template.text, (), variables)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise TemplateError(f"str.format failed: {error}") from None

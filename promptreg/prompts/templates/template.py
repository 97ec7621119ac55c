"""Fills a prompt's placeholders. A value is inserted once and never read as a template."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from promptreg.parsing.findings import Source
from promptreg.prompts.templates import format_strings
from promptreg.prompts.templates.placeholders import fill, placeholders_in


@dataclass(frozen=True)
class Template:
    text: str
    style: str
    source: Source = field(repr=False, compare=False)

    @cached_property
    def placeholders(self) -> dict[str, int]:
        """Each name, with the offset of its first use. Raises TemplateError on bad syntax."""
        if self.style == "jinja":
            from promptreg.prompts.templates import jinja

            names = jinja.names_in(self.text)
            return {name: _offset(rf"\{{[{{%][^}}]*?\b{name}\b", self.text) for name in names}
        if self.style == "format":
            return {
                name: _offset(rf"\{{{name}\b", self.text)
                for name in format_strings.names_in(self.text)
            }
        return {} if self.style == "none" else placeholders_in(self.text, self.style)

    def render(self, variables: Mapping[str, Any]) -> str:
        if self.style == "jinja":
            from promptreg.prompts.templates import jinja

            return jinja.render(self.text, variables)
        if self.style == "format":
            return format_strings.render(self.text, variables)
        return self.text if self.style == "none" else fill(self.text, variables, self.style)


def _offset(pattern: str, text: str) -> int:
    match = re.search(pattern, text)
    return match.start() if match else 0

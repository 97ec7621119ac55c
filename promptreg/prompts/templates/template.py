"""A text with placeholders, in one of several styles.

A value is inserted once, and is never read as a template.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from dataclasses import field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from promptreg import extension_table
from promptreg.frozen import frozen
from promptreg.identity import identified
from promptreg.parsing.findings import Place, Source
from promptreg.parsing.reader import Reader
from promptreg.prompts.templates.allowance import substituted
from promptreg.prompts.templates.errors import MissingVariable

if TYPE_CHECKING:
    from promptreg.prompts.templates.computed import FieldStep, TemplateField


class Style(NamedTuple):
    """A template syntax. Its first two functions take the text, and the template it belongs to."""

    # Each name, with the offset of its first use. Raises TemplateError.
    placeholders: Callable[[str, "Template"], dict[str, int]]
    # Raises TemplateError.
    render: Callable[[str, "Template", Mapping[str, Any]], str]
    # A pattern for what is syntax, and not prose.
    tags: str
    # The template with those that it pulls in. Raises Invalid.
    with_includes: Callable[["Template", Reader], "Template"] = lambda template, reader: template
    # Of the variables that a call lacks, those that some branch cannot do without.
    needs: Callable[["Template", frozenset[str]], set[str]] = lambda template, absent: set()


# Where each style is defined.
STYLES = {
    "double": "promptreg.prompts.templates.placeholders:DOUBLE",
    "single": "promptreg.prompts.templates.placeholders:SINGLE",
    "none": "promptreg.prompts.templates.placeholders:NONE",
    **extension_table.STYLES,
}


@cache
def style_named(name: str) -> Style:
    style: Style = extension_table.load(STYLES[name])
    return style


Variables = Mapping[str, Any]


@identified("Habits", by="native strip lenient options root")
class RenderOptions(NamedTuple):
    """How the application's own loader treats a template."""

    # It has its library's own defaults, and prints values as that would. Otherwise it is in a
    # version folder, where a list or mapping goes in as JSON.
    native: bool = False
    strip: bool = False
    # A missing variable prints nothing.
    lenient: bool = False
    # The options of the style's library.
    options: tuple[tuple[str, Any], ...] = ()
    # The folder from which included templates are named. None if it has to be sought.
    root: str | None = None


def marker_pattern(fields: Iterable["TemplateField"]) -> re.Pattern[str]:
    markers = sorted((each.marker for each in fields), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, markers)) or "(?!)")


@identified("Template", by="text style habits includes fields steps")
@frozen
class Template:
    text: str
    style: str
    source: Source = field(repr=False, compare=False)
    habits: RenderOptions = field(default=RenderOptions())
    # The templates that it pulls in, at any depth, by the name that it uses for them.
    includes: Mapping[str, "Template"] = field(default_factory=dict)
    fields: tuple["TemplateField", ...] = ()
    steps: tuple["FieldStep", ...] = ()
    # Where the text from each offset on is written. Empty if the text is the whole file.
    spans: tuple[tuple[int, Place], ...] = field(default=(), repr=False, compare=False)

    def place_at(self, offset: int) -> Place:
        if not self.spans:
            return self.source.at_offset(offset)
        return self.spans[max(bisect_right(self.spans, offset, key=lambda s: s[0]) - 1, 0)][1]

    def place_of_line(self, line: int) -> Place:
        """Returns where a line of the text is written. `line` counts from 1."""
        if not self.spans:
            return self.source.at_line(line)
        return self.place_at(sum(len(each) + 1 for each in self.text.split("\n")[: line - 1]))

    @cached_property
    def field_pattern(self) -> re.Pattern[str]:
        return marker_pattern(self.fields)

    @cached_property
    def placeholders(self) -> dict[str, int]:
        """Maps each name to the offset of its first use. Raises TemplateError on bad syntax."""
        used = ((each, self.text.find(each.marker)) for each in self.fields)
        names = {name: at for each, at in used if at >= 0 for name in each.names}
        text = self.text
        if self.fields:
            text = self.field_pattern.sub(lambda match: re.sub(r"\S", "_", match[0]), text)
        return style_named(self.style).placeholders(text, self) | names

    def render(self, variables: Variables) -> str:
        text = self._with_fields(variables) if self.fields or self.steps else self.text
        text = style_named(self.style).render(text, self, variables)
        return text.strip() if self.habits.strip else text

    def _with_fields(self, variables: Variables) -> str:
        by_marker = {each.marker: each for each in self.fields}

        def filled(match: re.Match[str]) -> str:
            for name in by_marker[match[0]].names:
                if name not in variables:
                    raise MissingVariable(name)
            return by_marker[match[0]].render(variables)

        text = substituted(self.field_pattern, filled, self.text)
        for step in self.steps:
            text = step.apply(text)
        return text

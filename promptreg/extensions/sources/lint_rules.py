"""Rules on prompts that are read out of the application's code."""

from collections.abc import Iterator

from promptreg.lint.scope import active_pairs, warning
from promptreg.parsing.findings import Fault
from promptreg.suite.loading import Suite


def source_unguarded(suite: Suite) -> Iterator[Fault]:
    for version, _ in active_pairs(suite):
        fields = (each for template in version.templates for each in template.fields)
        for name, place in (found for each in fields for found in each.unguarded):
            yield warning(
                "source-unguarded",
                place,
                f"edits to this wording are not checked, since the cases supply `{name}` instead",
                "Move it to a template, or to a constant that the text is made of.",
            )

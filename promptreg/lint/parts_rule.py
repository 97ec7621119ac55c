"""parts-as-text: content parts that would reach the model as their JSON."""

import json
from collections.abc import Iterator
from typing import Any

from promptreg.checks.case import Case
from promptreg.lint.scope import active_pairs, warning
from promptreg.parsing.findings import Fault
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import Version
from promptreg.replies.content_parts import as_parts
from promptreg.suite.loading import Suite


def parts_as_text(suite: Suite) -> Iterator[Fault]:
    for version, cases in active_pairs(suite):
        for case in cases:
            if any(map(_spells_parts, _contents(version, case))):
                message = "a message holds content parts as JSON text, and is sent as that text"
                remedy = (
                    "Write the parts as a list in a YAML or JSON case, or give only their text."
                )
                yield warning("parts-as-text", case.place, message, remedy, case.id)


def _contents(version: Version, case: Case) -> Iterator[Any]:
    yield from (each.get("content") for each in case.history if each["role"] != "tool")
    yield from (turn.input for turn in case.then)
    # Rendering every case would be slow.
    if any(as_parts(value) or _spells_parts(value) for value in case.vars.values()):
        try:
            yield from (each.get("content") for each in version.render(case.vars))
        except TemplateError:
            return  # missing-variable reports it


def _spells_parts(content: Any) -> bool:
    if not (isinstance(content, str) and '"type"' in content and content.lstrip().startswith("[")):
        return False
    try:
        return bool(as_parts(json.loads(content)))
    except (ValueError, RecursionError):
        return False

"""Rules on the messages that a case renders to."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from promptreg.checks.case import Case
from promptreg.lint.scope import active_pairs, active_prompts, warning
from promptreg.parsing.findings import Fault
from promptreg.prompts.templates.errors import TemplateError, TooMuch
from promptreg.prompts.version import Version
from promptreg.replies.messages import as_parts, text_of
from promptreg.replies.providers import provider_at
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


def _rendered(version: Version, cases: Iterable[Case]) -> Iterator[tuple[Case, str]]:
    for case in cases:
        try:
            messages = version.render(case.vars, case.history, case.attachments)
        except TooMuch:
            return  # each further case could take as long
        except TemplateError:
            continue
        yield case, "".join(map(text_of, messages))


def json_mode_without_json(suite: Suite) -> Iterator[Fault]:
    for version, cases in active_prompts(suite):
        settings = version.settings
        written = settings.parameters.get("response_format") == {"type": "json_object"}
        if not provider_at(settings.endpoint).needs_json_word:
            continue
        is_json = written or settings.structured_output == "json"
        for case, text in _rendered(version, cases if is_json else ()):
            if "json" not in text.lower():
                yield Fault(
                    "json-mode-without-json",
                    settings.places.get("structured_output", version.place),
                    f'{settings.endpoint} refuses JSON mode unless a message has the word "JSON"',
                    "Ask for JSON in the prompt.",
                    case=case.id,
                )


def budget(suite: Suite) -> Iterator[Fault]:
    limit = suite.config.lint.get("budget", 0)
    for version, cases in active_prompts(suite) if limit else ():
        for case, text in _rendered(version, cases):
            if len(text) > limit:
                message = f"the request to {version.path} has more than {limit:,} characters"
                remedy = "Shorten the prompt or the case, or raise `lint.budget`."
                yield Fault("budget", case.place, message, remedy, case=case.id)

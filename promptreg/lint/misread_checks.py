"""Rules on checks that load, but cannot do what they appear to do."""

import re
from collections.abc import Iterator
from typing import Any

from promptreg.checks import placeholders
from promptreg.checks.case import Case
from promptreg.checks.check import AnyCheck, keys_in, texts_in
from promptreg.checks.kinds.text import CommaList
from promptreg.lint.scope import Doubt, warning
from promptreg.parsing.findings import Fault
from promptreg.suite.loading import Suite
from promptreg.wording import did_you_mean, quote

# Each with the name of a variable. The first has a filter, a call or the like after it.
_EXPRESSION = re.compile(r"(?<!\\)\{\{[-~&]?\s*(?P<name>[^\W\d][\w-]*)[^{}\n]*\}\}")
_SINGLE_BRACES = re.compile(r"(?<![\\{])\{(?P<name>[^\W\d]\w*)(?:[.\[!:][^{}\s]*)?\}")
_FOR_THE_BRACES = "To look for the braces themselves, use a pattern such as \\{\\{name\\}\\}."
_TAKE_TEXTS = ("contains", "contains_any", "not_contains", "headings")


def _written_checks(suite: Suite) -> Iterator[tuple[Case, AnyCheck, bool]]:
    """Each with whether its prompt writes placeholders in single braces."""
    for prompt in suite.prompts.values():
        templates = (t for version in prompt.versions if version.active for t in version.templates)
        single = any(template.style in ("single", "format") for template in templates)
        cases = (case for case in prompt.cases if not case.skip and not case.damaged)
        for case in (turn for each in cases for turn in each.turns):
            for check in filter(_is_suspect, case.written_checks):
                yield from ((case, each, single) for each in check.walk() if not each.members)


def _is_suspect(check: AnyCheck) -> bool:
    """A quick look, which clears nearly every check of a large suite."""
    if check.at or check.section or type(check.value) is not tuple:
        return True
    return {*map(type, check.value)} != {str} or "{" in "".join(check.value)


def misread_checks(suite: Suite) -> Iterator[Fault]:
    for case, check, single in _written_checks(suite):
        for rule, doubts in (
            ("check-unfilled", _unfilled(check, case, single)),
            ("check-one-text", _read_as_one_text(check, case)),
        ):
            for message, remedy in doubts:
                yield warning(rule, check.value_place, message, remedy, case.id)


def _unfilled(check: AnyCheck, case: Case, single: bool) -> Iterator[Doubt]:
    opening = "{" if single else "{{"
    if opening not in repr(check.value) and not (check.section or check.at):
        return
    never = {"`section`": [check.section or ""], "`at`": [check.at or ""]}
    if check.kind.literal:
        never["a key"] = list(keys_in(check.value))
        for text in texts_in(check.value):
            yield from _left_standing(text, case, single)
    else:
        never[f"`{check.kind}`"] = [*texts_in(check.value), *keys_in(check.value)]
    for where, texts in never.items():
        for found in (each for text in texts for each in _EXPRESSION.finditer(text)):
            if found["name"] in case.vars:
                remedy = f"Write the value out, or use a check of literal text. {_FOR_THE_BRACES}"
                yield f"{found[0]} is not filled in {where}", remedy


def _left_standing(text: str, case: Case, single: bool) -> Iterator[Doubt]:
    for found in placeholders.placeholders(text):
        if placeholders.value_of(found, case.vars) is placeholders.UNFILLED:
            name = found["name"]
            remedy = f"Give `{name}` under `vars`, or write \\{found[0]} for the text itself."
            message = f"{found[0]} is not filled, since the case has no `{name}`"
            yield message, did_you_mean(name, case.vars, remedy)
    rest = placeholders.PLACEHOLDER.sub("", text)
    for pattern in (_EXPRESSION, _SINGLE_BRACES) if single else (_EXPRESSION,):
        for found in pattern.finditer(rest):
            if found["name"] in case.vars:
                remedy = f"A check takes {{{{{found['name']}}}}}, with keys or indexes at most."
                yield f"{found[0]} is not filled in a check", f"{remedy} {_FOR_THE_BRACES}"


def _read_as_one_text(check: AnyCheck, case: Case) -> Iterator[Doubt]:
    """Of the kinds that take texts. The others fail when they are misread, and say why."""
    for text in check.value if check.kind.name in _TAKE_TEXTS else ():
        if type(text) is CommaList and check.kind.name in ("not_contains", "contains_any"):
            remedy = f"Write [{text}] for several texts, or put one text in quotes."
            yield f"{quote(text)} looks like a list, but is read as one text", remedy
        if "{{" not in text:
            continue
        alone = placeholders.PLACEHOLDER.fullmatch(text)
        for found in placeholders.placeholders(text):
            if what := _not_text(placeholders.value_of(found, case.vars), alone=bool(alone)):
                remedy = "Name a text within it, or let a list of texts stand alone."
                yield f"{found[0]} {what}, and is read as one text of JSON", remedy


def _not_text(value: Any, *, alone: bool) -> str:
    if isinstance(value, dict):
        return "holds a mapping"
    if not isinstance(value, list):
        return ""
    if not (value and alone):
        return "is a list within a longer text" if value else "holds an empty list"
    return next(filter(None, (_not_text(item, alone=True) for item in value)), "")

"""Rules on checks that load, but cannot do what they appear to do."""

import re
from collections.abc import Iterator
from typing import Any

from promptreg.checks import placeholders
from promptreg.checks.case import AnyCheck, Case, keys_in, texts_in
from promptreg.checks.kinds.text import CommaList
from promptreg.lint.pattern_rules import looks_like_pattern
from promptreg.lint.scope import Doubt, misread, with_sense
from promptreg.parsing.findings import Fault
from promptreg.parsing.reader import extension
from promptreg.parsing.scalars import as_text
from promptreg.parsing.unquoted import Unquoted, apparent_items, has_stray_space, trimmed
from promptreg.parsing.yaml_slips import slips
from promptreg.suite.case_files import TABLES
from promptreg.suite.loading import Suite
from promptreg.wording import did_you_mean, quote

# Each with the name of a variable. The first has a filter, a call or the like after it.
_EXPRESSION = re.compile(r"(?<!\\)\{\{[-~&]?\s*(?P<name>[^\W\d][\w-]*)[^{}\n]*\}\}")
_SINGLE_BRACES = re.compile(r"(?<![\\{])\{(?P<name>[^\W\d]\w*)(?:[.\[!:][^{}\s]*)?\}")
_FOR_THE_BRACES = "To look for the braces themselves, use a pattern such as \\{\\{name\\}\\}."
_TAKE_TEXTS = ("contains", "contains_any", "not_contains", "headings")
_SEARCH = (*_TAKE_TEXTS, "regex", "not_regex")
_COMPARE = (*_SEARCH, "equals", "one_of", "starts_with", "ends_with", "expected")
# YAML splits a list at a comma between curly quotes, so an opening one is enough.
_IN_QUOTES = (
    r"""[\u201c\u201e][^\u201c\u201d]*\w[^\u201c\u201d]*[\u201c\u201d]?"""
    r"""|["'`\u2018\u2019\u201a\u201d\xab\xbb][^"]*\w[^"]*["'`\u2018\u2019\u201d\xab\xbb]"""
)


def _written_checks(suite: Suite) -> Iterator[tuple[Case, AnyCheck, bool]]:
    """Yields each suspect check with its case, and whether its prompt uses single braces."""
    for prompt in suite.prompts.values():
        active = (version.as_prompt for version in prompt.versions if version.active)
        templates = (t for each in active if each for t in each.templates)
        single = any(template.style in ("single", "format") for template in templates)
        cases = (case for case in prompt.cases if not case.skip and not case.damaged)
        for case in (turn for each in cases for turn in each.turns):
            yield from ((case, each, single) for each in case.written_checks if _is_suspect(each))


def _is_suspect(check: AnyCheck) -> bool:
    """Takes a quick look at a check, which clears nearly every one of a large suite."""
    if check.at or check.section:
        return True
    if type(check.value) is dict and check.kind.name == "expected":
        return any(type(each) is not str for each in check.value.values()) or "{{" in repr(
            check.value
        )
    if type(check.value) is not tuple:
        return True
    return {*map(type, check.value)} != {str} or bool({"{", "["} & {*"".join(check.value)})


def misread_checks(suite: Suite) -> Iterator[Fault]:
    for case, outer, single in _written_checks(suite):
        for check, forbids in with_sense(outer):
            disarms = forbids and not outer.soft
            for rule, doubts, is_sure in (
                ("check-unfilled", _unfilled(check, case, single), True),
                ("check-one-text", _not_one_text(check, case), True),
                ("check-one-text", _lists(check, case, forbids), True),
                ("check-one-text", _quoted_lists(check, forbids), True),
                ("check-one-text", _sentences(check), False),
                ("check-stray-marks", _stray_marks(check, case), True),
            ):
                for doubt in doubts:
                    yield misread(rule, check, doubt, case, disarms=disarms and is_sure)


def yaml_slips(suite: Suite) -> Iterator[Fault]:
    cases = [case for prompt in suite.prompts.values() for case in prompt.cases]
    skipped = {(case.place.file, case.place.pointer) for case in cases if case.skip}
    few_shots = (f"{each.path}/messages.yaml" for each in suite.versions if not each.damaged)
    for path in sorted({*(case.place.file for case in cases), *few_shots}):
        source = suite.reader.sources.get(path)
        if source and extension(path) in (".yaml", ".yml"):
            for fault in slips(source):
                if skipped.isdisjoint((path, fault.place.pointer[:end]) for end in range(4)):
                    yield fault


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


def _typed(check: AnyCheck, case: Case) -> Iterator[tuple[str, str]]:
    """Yields a check's texts that were typed unquoted, each with any placeholder that gives it."""
    for text in texts_in(check.value) if not check.kind.request else ():
        if isinstance(text, Unquoted | CommaList):
            yield text, ""
        alone = check.kind.literal and placeholders.PLACEHOLDER.fullmatch(text)
        # The user's own words are one text, whatever marks they have.
        if alone and not alone["escape"] and alone["name"] != "input":
            value = placeholders.value_of(alone, case.vars)
            if type(value) is Unquoted:
                yield value, alone[0]


def _needs_each_text(check: AnyCheck, forbids: bool) -> bool:
    return check.kind.name == "contains_any" or (forbids and check.kind.name in _TAKE_TEXTS)


def _lists(check: AnyCheck, case: Case, forbids: bool) -> Iterator[Doubt]:
    if not _needs_each_text(check, forbids):
        return
    place = check.value_place
    for text, placeholder in _typed(check, case):
        items = apparent_items(text)
        if not (items or placeholder) and extension(place.file) in TABLES:
            items = text.strip().split("\n") if "\n" in text.strip() else []
        if not items or (not placeholder and looks_like_pattern(text)):
            continue
        # In a list, the items are parted by commas, so only another separator is a slip.
        is_item = (*place.pointer, 0) in place.source.positions
        if placeholder or not is_item or (";" in text and extension(place.file) not in TABLES):
            what = f"{placeholder} is {quote(text)}, which" if placeholder else quote(text)
            remedy = f"Write {as_text(items)} for several texts, or {as_text([text])} for one."
            yield f"{what} looks like a list, but is read as one text", remedy


def _quoted_lists(check: AnyCheck, forbids: bool) -> Iterator[Doubt]:
    """Reports a list in quotes, like "[a, b]". As a list's item it is meant, and so is "[1, 2]"."""
    place = check.value_place
    if not _needs_each_text(check, forbids) or (*place.pointer, 0) in place.source.positions:
        return
    for text in check.value:
        is_words = type(text) is str and re.fullmatch(r"\[\W*[^\W\d][^\[\]{}]*\]", text.strip())
        if is_words and apparent_items(text):
            remedy = f"Remove the quotes for several texts, or write {as_text([text])} for one."
            yield f"{quote(text)} looks like a list, but is read as one text", remedy


def _sentences(check: AnyCheck) -> Iterator[Doubt]:
    for text in check.value if check.kind.name in placeholders.TAKE_A_LIST_CELL else ():
        if type(text) is CommaList and not apparent_items(text):
            remedy = f"Write [{text}] for several texts, or put one text in quotes."
            yield f"{quote(text)} looks like a list, but is read as one text", remedy


def _stray_marks(check: AnyCheck, case: Case) -> Iterator[Doubt]:
    for text, _ in _typed(check, case):
        remedy = f"Remove them. If they are meant, write {as_text(text)} in YAML."
        if check.kind.name in _COMPARE and re.fullmatch(_IN_QUOTES, text.strip()):
            yield f"the quotes of {text.strip()} are looked for too", remedy
        elif check.kind.name in _SEARCH and has_stray_space(trimmed(text)):
            yield f"the outer spaces of {quote(text)} are looked for too", remedy


def _not_one_text(check: AnyCheck, case: Case) -> Iterator[Doubt]:
    """Reports a list or mapping where a kind takes texts. Other kinds fail then, and say why."""
    for text in check.value if check.kind.name in _TAKE_TEXTS else ():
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

"""Which part of a reply broke a check, or met it. Only a page asks, so grading never pays for it.

Nothing here decides an outcome. Where the place is not known, the answer is an empty list.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from promptreg.checks import comparison, json_spans, json_values, patterns
from promptreg.checks.case import EXPECTED_KEY, AnyCheck
from promptreg.checks.expected import Equal, FieldPath, wrong_paths
from promptreg.checks.json_spans import Range
from promptreg.checks.kinds import measures, regex, structure, text
from promptreg.checks.kinds.expected import field_equals
from promptreg.checks.outcome import CheckError, Mismatch, Outcome
from promptreg.checks.select import select
from promptreg.checks.sheet_spellings import letters_of, with_names_of
from promptreg.parsing.js_conversions import converted
from promptreg.parsing.scalars import as_text

# A longer reply that is wrong as a whole is left unmarked, since the mark would single out nothing.
_LONGEST_MARKED_WHOLE = 200


class _Value(NamedTuple):
    """A value that a check reads, and where it stands in the reply."""

    value: Any
    start: int
    end: int


def _texts(check: AnyCheck, value: str) -> list[Range]:
    exact = check.case_sensitive
    return [at for each in check.value for at in occurrences(value, each, exact=exact)]


def _matches(check: AnyCheck, value: str) -> list[Range]:
    return [at for each in patterns_of(check) for at in patterns.spans(each, value)]


def _start(check: AnyCheck, value: str) -> list[Range]:
    """Marks as much of the start as the wanted text is long, to the end of a word."""
    size = max(len(check.value.strip()) - 1, 0)
    match = re.search(rf"(?s)\S.{{0,{size}}}\w{{0,20}}", value)
    return [match.span()] if match else []


def _end(check: AnyCheck, value: str) -> list[Range]:
    return [(len(value) - end, len(value) - start) for start, end in _start(check, value[::-1])]


def _excess(check: AnyCheck, value: str) -> list[Range]:
    if "max" not in check.value:
        return []
    unit = check.value.get("unit", "chars")
    return past_length(value, int(check.value["max"]), unit, trim=check.trim)


def _extra_matches(check: AnyCheck, value: str) -> list[Range]:
    found = _matches(check, value)
    return found if len(found) > check.value.get("max", len(found)) else []


def _whole(check: AnyCheck, value: str) -> list[Range]:
    is_short = check.at is not None or len(value) <= _LONGEST_MARKED_WHOLE
    return [(0, len(value))] if is_short else []


def _not_json(check: AnyCheck, value: str) -> list[Range]:
    return json_spans.syntax_faults(value, fences=check.fences)


def _schema_fault(check: AnyCheck, value: str) -> list[Range]:
    if check.at is not None:
        return _whole(check, value)
    return schema_breach(check.value, value, fences=check.fences)


_Find = Callable[[AnyCheck, str], list[Range]]


class _Rule(NamedTuple):
    # Whether one selected value passes. None if that takes more than the value.
    test: Callable[[AnyCheck, Any], Outcome] | None
    breaks: _Find | None = None
    meets: _Find | None = None


_RULES = {
    "contains": _Rule(text.contains, meets=_texts),
    "contains_any": _Rule(text.contains_any, meets=_texts),
    "not_contains": _Rule(text.not_contains, _texts),
    "equals": _Rule(text.equals, _whole, _whole),
    "one_of": _Rule(text.one_of, _whole, _whole),
    "starts_with": _Rule(text.starts_with, _start, _start),
    "ends_with": _Rule(text.ends_with, _end, _end),
    "regex": _Rule(regex.regex, meets=_matches),
    "not_regex": _Rule(regex.not_regex, _matches),
    "count": _Rule(None, _extra_matches, _matches),
    "length": _Rule(measures.length, _excess),
    "range": _Rule(measures.in_range, _whole, _whole),
    "json": _Rule(structure.json, _not_json),
    "schema": _Rule(structure.schema, _schema_fault),
    "same_as_base": _Rule(None, _whole),
    "cites": _Rule(None, meets=_matches),
}


def patterns_of(check: AnyCheck) -> list[str]:
    """Returns the patterns of a check, and of the checks inside it."""
    found: list[str] = []
    for each in check.walk():
        if each.kind.name in ("regex", "not_regex"):
            found += each.value
        elif each.kind.name == "cites":
            found.append(each.value)
        elif each.kind.name == "count" and "regex" in each.value:
            found.append(each.value["regex"])
    return found


def breaking(
    check: AnyCheck,
    answer: str,
    *,
    fences: bool = False,
    equal: Equal = field_equals,
    field: str = "",
) -> list[Range]:
    """Finds what broke a failed check. The options say how `expected` was graded, and of what."""
    if check.kind.name == EXPECTED_KEY:
        return _wrong_fields(check, answer, fences, equal, field)
    if check.members:
        find = meeting if check.kind.name == "none_of" else breaking
        return [at for member in check.members for at in find(member, answer)]
    return _located(check, answer, "fail")


def unsupported(check: AnyCheck, answer: str, texts: Sequence[str]) -> list[Range]:
    """Finds the claims or the citations that a check's outcome names."""
    if check.kind.name == "grounded":
        claims = (each.strip(' ".') for each in texts)
        return [at for each in claims for at in occurrences(answer, each, exact=False)]
    citing = (each for each in check.walk() if each.kind.name == "cites")
    cited = (at for each in citing for at in meeting(each, answer))
    return [(start, end) for start, end in cited if answer[start:end].strip() in texts]


def part_of(check: AnyCheck, of: str) -> AnyCheck | None:
    """Cuts a check down to what reads the reply, or the request. None if nothing does."""
    if not check.kind.is_group:
        return check if check.of == of else None
    members = tuple(filter(None, (part_of(each, of) for each in check.members)))
    return replace(check, value=members) if members else None


def meeting(check: AnyCheck, answer: str) -> list[Range]:
    """Finds what the check looks for, as far as the reply has it."""
    if check.kind.name == "any_of":
        return [at for member in check.members for at in meeting(member, answer)]
    return _located(check, answer, "pass")


def schema_breach(schema: Any, answer: str, *, fences: bool) -> list[Range]:
    """Finds the value that breaks a schema. A field missing from the top marks nothing."""
    from promptreg.checks.json_schema import violation_path

    try:
        path, extra = violation_path(schema, json_values.parse(answer, fences))
    except Mismatch:
        return json_spans.syntax_faults(answer, fences=fences)
    except CheckError:
        return []
    if extra:  # each from its key's opening quote
        values = filter(None, json_spans.values_at(answer, [[*path, key] for key in extra]))
        return [(answer.rfind('"', 0, answer.rfind('"', 0, start)), end) for start, end in values]
    return list(filter(None, json_spans.values_at(answer, [path]))) if path else []


def _wrong_fields(
    check: AnyCheck, answer: str, fences: bool, equal: Equal, field: str
) -> list[Range]:
    if not isinstance(check.value, dict):
        return _whole(check, answer)
    try:
        reply = json_values.parse(answer, fences)
    except Mismatch:
        return json_spans.syntax_faults(answer, fences=fences)
    paths = [
        tuple(_as_written(path, reply))
        for path in wrong_paths(check.value, with_names_of(check.value, reply), equal)
        if field in ("", ".".join(path), ".".join(key for key in path if not key.isdigit()))
    ]
    return list(filter(None, json_spans.values_at(answer, paths)))


def _as_written(path: FieldPath, reply: Any) -> Iterator[str]:
    """Yields the reply's own keys for a path, whose names may be a table's spelling of them."""
    for name in path:
        keys = dict(enumerate(reply)) if isinstance(reply, list) else reply
        alike = (key for key in keys if letters_of(str(key)) == letters_of(name))
        key = name if name in keys else next(alike, None)
        if key is None:  # an index with leading zeros
            key = int(name)
        yield str(key)
        reply = keys[key]


def _located(check: AnyCheck, answer: str, status: str) -> list[Range]:
    rule = _RULES.get(check.kind.name, _Rule(None))
    find = rule.breaks if status == "fail" else rule.meets
    found: list[Range] = []
    try:
        for each in _values(check, answer):
            value = converted(each.value, check.after) if check.after else each.value
            if find and (rule.test is None or rule.test(check, value).status == status):
                shown = as_text(value)
                found += _in_reply(answer, each, shown, find(check, shown))
    except Mismatch:
        reads_json = status == "fail" and check.at is not None and check.section is None
        return json_spans.syntax_faults(answer, fences=check.fences) if reads_json else []
    except CheckError:
        return []
    return found


def _values(check: AnyCheck, answer: str) -> Iterator[_Value]:
    part, offset = answer, 0
    if check.section is not None:
        part = select(replace(check, at=None, after=()), answer)[0]
        # A section comes with its line ends made plain.
        lines = r"(?:\r\n?|\n)".join(map(re.escape, part.split("\n")))
        if not (match := re.search(rf"(?<=[\r\n]){lines}(?![^\r\n])", answer)):
            return
        part, offset = match[0], match.start()
    if check.at is None:
        yield _Value(part, offset, offset + len(part))
        return
    from promptreg.checks import json_path

    nodes = json_path.nodes(check.at, json_values.parse(part, check.fences))
    places = json_spans.values_at(part, [node.location for node in nodes])
    for node, place in zip(nodes, places, strict=True):
        if place:
            yield _Value(node.value, offset + place[0], offset + place[1])


def _in_reply(answer: str, value: _Value, shown: str, ranges: list[Range]) -> Iterator[Range]:
    """Moves ranges from `shown` to the reply, which may escape it or lay it out otherwise."""
    written = answer[value.start : value.end]
    offset = written.find(shown)
    for start, end in ranges:
        spelled = json.dumps(shown[start:end], ensure_ascii=False)[1:-1]
        if offset >= 0:
            yield value.start + offset + start, value.start + offset + end
        elif written.count(spelled) == 1:
            at = value.start + written.index(spelled)
            yield at, at + len(spelled)
        else:
            yield value.start, value.end


def occurrences(text: str, wanted: str, *, exact: bool) -> list[Range]:
    if not wanted or not comparison.contains(text, wanted, exact=exact):
        return []
    if exact or comparison.is_only_marks(wanted):
        return [match.span() for match in re.finditer(re.escape(wanted), text)]
    folded, origins = _folded(text)
    sought, _ = _folded(wanted)
    pattern = re.escape(sought[0]) + "".join(_later(sought, at) for at in range(1, len(sought)))
    return [
        (origins[match.start()], origins[match.end() - 1] + 1)
        for match in re.finditer(pattern, folded)
        if not _has_accent_after(folded, match.end())
    ]


def _later(sought: str, at: int) -> str:
    """Returns the pattern for one character, before which marks of emphasis may stand."""
    character = sought[at]
    if character in "*_":
        return r"\\?" + re.escape(character)
    is_gap = re.fullmatch(r"\S \S", sought[at - 1 : at + 2])
    return "[*_]{0,6}+" + (comparison.GAP if is_gap else re.escape(character))


def _has_accent_after(folded: str, end: int) -> bool:
    return end < len(folded) and unicodedata.combining(folded[end]) > 0


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    return unicodedata.normalize("NFD", comparison.fold(character))


def _folded(text: str) -> tuple[str, Sequence[int]]:
    """Returns the folded text, and for each of its characters the offset that it came from."""
    if text.isascii():
        return comparison.fold(text), range(len(text))
    parts = list(map(_fold_character, text))
    if set(map(len, parts)) == {1}:
        return "".join(parts), range(len(text))
    return "".join(parts), [at for at, part in enumerate(parts) for _ in part]


def past_length(text: str, most: int, unit: str, *, trim: bool) -> list[Range]:
    """Finds what follows the first `most` characters, words or lines."""
    start = len(text) - len(text.lstrip()) if trim else 0
    end = len(text.rstrip()) if trim else len(text)
    for number, at in enumerate(_unit_starts(text, start, unit)):
        if number == most:
            return [(at, end)] if at < end else []
    return []


def _unit_starts(text: str, start: int, unit: str) -> Iterator[int]:
    if unit in ("words", "lines"):
        pattern = r"\S+" if unit == "words" else r"\S[^\n]*"
        yield from (match.start() for match in re.finditer(pattern, text))
        return
    for at in range(start, len(text)):
        yield from [at] * (2 if unit == "utf16" and ord(text[at]) > 0xFFFF else 1)

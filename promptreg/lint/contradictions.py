"""contradictory-checks: a case that no reply can pass. Only proofs count."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import Any

from promptreg.checks import comparison, json_values
from promptreg.checks.bounds import outside
from promptreg.checks.case import AnyCheck, Case, texts_in
from promptreg.checks.expected import Filled, as_number, as_spelt
from promptreg.checks.faults import contradictory
from promptreg.checks.kinds import measures
from promptreg.checks.kinds import text as text_kinds
from promptreg.checks.kinds.tools import NO_TOOL_CALL, TOOL_CALL, is_request, times_of, tools_named
from promptreg.checks.outcome import CheckError, Mismatch, Outcome
from promptreg.lint.scope import active_pairs, cases_to_run
from promptreg.parsing.findings import Fault
from promptreg.parsing.scalars import Amount
from promptreg.parsing.unquoted import Unquoted
from promptreg.suite.loading import Suite
from promptreg.wording import quote

# Those whose answer does not depend on how an equal text is spelt.
_DECIDED_BY_TEXT: dict[str, Callable[[AnyCheck, Any], Outcome]] = {
    "contains": text_kinds.contains,
    "contains_any": text_kinds.contains_any,
    "starts_with": text_kinds.starts_with,
    "ends_with": text_kinds.ends_with,
    "equals": text_kinds.equals,
    "one_of": text_kinds.one_of,
    "range": measures.in_range,
}
_DECIDED_BY_VALUE = ("equals", "one_of", "range")
_ONE_VALUE = re.compile(r"\$(\.\w+|\[-?[0-9]+\]|\['[^']*'\])*")
_DEPENDS_ON_CASE = re.compile("is not one of|was expected|does not match|valid under|non-unique")
_NUMBER_FOR_TEXT = re.compile(r"[0-9] is not of type .*'string'")
_MOST_CHECKS_PAIRED = 200


def contradictory_checks(suite: Suite) -> Iterator[Fault]:
    for case in (turn for each in cases_to_run(suite) for turn in each.turns):
        for first, second in permutations(case.checks[:_MOST_CHECKS_PAIRED], 2):
            rule = _PAIR_RULES.get(first.kind.name)
            if rule and (why := rule(first, second)):
                yield _fault(case, why, second, first)
                break
    for version, cases in active_pairs(suite):
        for case in cases if version.schema else ():
            for check in case.all_checks:
                if version.schema and _breaks_schema(check, version.schema.body):
                    yield _fault(case, f"the expected reply breaks {version.path}'s schema", check)


def _fault(case: Case, why: str, *checks: AnyCheck) -> Fault:
    return replace(contradictory(why, *checks), case=case.id)


def _same_scope(first: AnyCheck, second: AnyCheck) -> bool:
    return all(getattr(first, e) == getattr(second, e) for e in ("of", "at", "section", "after"))


def _required_texts(check: AnyCheck) -> list[tuple[Any, ...]]:
    """Returns, for each requirement, the texts of which the reply must hold one."""
    if check.kind.name == "contains":
        return [(text,) for text in check.value]
    if check.kind.name == "contains_any":
        return [check.value]
    if check.kind.name in ("starts_with", "ends_with", "equals", "one_of"):
        options = check.value if check.kind.name == "one_of" else (check.value,)
        if check.kind.name.endswith("_with") or all(map(_is_plain_text, options)):
            return [tuple(option.strip() for option in options)]
    return []


def _is_plain_text(value: Any) -> bool:
    if not isinstance(value, str) or isinstance(value, Amount) or _has_placeholder(value):
        return False
    return not value.lstrip().startswith(("{", "["))


def _is_exact(check: AnyCheck, text: str) -> bool:
    return check.case_sensitive or comparison.is_only_marks(text)


def _forbids_required(forbidding: AnyCheck, other: AnyCheck) -> str:
    if not _same_scope(forbidding, other):
        return ""

    def forbidden_in(required: str) -> str | None:
        for text in filter(None, forbidding.value):
            if not comparison.contains(required, text, exact=forbidding.case_sensitive):
                continue
            # Otherwise a reply could spell the required text in a way that is not forbidden.
            if _is_exact(other, required) or not _is_exact(forbidding, text):
                return str(text)
            if comparison.has_one_spelling(text):
                return str(text)
        return None

    for options in _required_texts(other):
        if options and all(map(forbidden_in, options)):
            return (
                f"the required {quote(options[0], 50)} holds the forbidden "
                f"{quote(forbidden_in(options[0]))}"
            )
    return ""


def _equal_breaks(equal: AnyCheck, other: AnyCheck) -> str:
    same_value = equal.at is None or equal.every or other.every or _ONE_VALUE.fullmatch(equal.at)
    with suppress(CheckError):
        if same_value and _same_scope(equal, other) and _value_breaks(equal, other):
            return f"the expected {quote(equal.value, 50)} fails the `{other.kind.name}` check"
    return ""


def _value_breaks(equal: AnyCheck, other: AnyCheck) -> bool:
    expected, kind = equal.value, other.kind.name
    if kind == "schema":
        return equal.at is None and _breaks_schema(equal, other.value)
    if _is_plain_text(expected) and (equal.at is None or not json_values.spells_json(expected)):
        return _text_breaks(equal, other)
    if kind == "range" and json_values.is_number(as_number(expected)):
        return bool(outside(other.value, as_number(expected)))
    if isinstance(expected, str) or kind not in _DECIDED_BY_VALUE or _has_placeholder(expected):
        return False
    relaxed = replace(other, case_sensitive=False, at="$")
    readings = (as_number(expected), as_spelt(expected))
    return all(_DECIDED_BY_TEXT[kind](relaxed, each).status == "fail" for each in readings)


def _text_breaks(equal: AnyCheck, other: AnyCheck) -> bool:
    text = equal.value
    if other.kind.name == "length":
        return other.trim and text.isascii() and measures.length(other, text).status == "fail"
    if other.kind.name not in _DECIDED_BY_TEXT:
        return False
    relaxed = replace(other, case_sensitive=False, trim=True)
    if other.kind.name != "range":
        # An equal reply may have other quotes and dashes, and any emphasis.
        text, relaxed = _bare(text), replace(relaxed, value=_bare(other.value))
    return _DECIDED_BY_TEXT[other.kind.name](relaxed, text).status == "fail"


def _bare(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_bare, value))
    return comparison.unmarked(comparison.fold(value)).strip() if _is_plain_text(value) else value


def _has_placeholder(value: Any) -> bool:
    """Detects a placeholder for something other than text, which may then be of either type."""
    filled = (text for text in texts_in(value) if isinstance(text, Filled))
    return any(type(each.value) not in (str, Unquoted) for each in filled)


def _breaks_schema(check: AnyCheck, schema: Any) -> bool:
    reads_whole_reply = check.at is None and check.section is None and not check.after
    if check.kind.name != "equals" or check.of != "reply" or not reads_whole_reply:
        return False
    from promptreg.checks.json_schema import violation

    try:
        value = check.value
        broken = violation(
            schema, json_values.parse(value, True) if isinstance(value, str) else as_number(value)
        )
    except Mismatch:
        return bool(check.case_sensitive or not json_values.spells_json(check.value.lower()))
    except CheckError:
        return False
    if not broken or _NUMBER_FOR_TEXT.search(broken):
        return False
    if isinstance(value, dict | list) and _has_placeholder(value):
        return False
    return check.case_sensitive or not _DEPENDS_ON_CASE.search(broken)


def _opposite(first: AnyCheck, second: AnyCheck) -> str:
    is_optional = second.kind is TOOL_CALL and not times_of(second.value)["min"]
    required = () if second.kind is NO_TOOL_CALL or is_optional else tools_named(second)
    if first.kind is NO_TOOL_CALL and any(
        not is_request(n) if first.value is True else n in first.value for n in required
    ):
        return "a tool call is both required and forbidden"
    if first.kind.name == second.kind.name and first.kind.name in ("refuses", "json"):
        opposed = first.at is None and _same_scope(first, second) and first.value != second.value
        if opposed and first.fences == second.fences:
            return f"`{first.kind.name}` is both true and false"
    return ""


_PAIR_RULES = {
    "not_contains": _forbids_required,
    "equals": _equal_breaks,
    "no_tool_call": _opposite,
    "refuses": _opposite,
    "json": _opposite,
}

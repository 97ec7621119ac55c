"""The simplest conditions on a reply, each as the check that tests it."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from promptreg.checks import json_values, patterns
from promptreg.checks.placeholders import escape
from promptreg.extensions.importers.promptfoo.javascript.logic import (
    Condition,
    Fact,
    any_of,
    fact,
    negated,
)
from promptreg.extensions.importers.promptfoo.javascript.values import (
    UNDEFINED,
    Count,
    JsAmount,
    JsPattern,
    JsText,
    Path,
)
from promptreg.extensions.importers.promptfoo.js_regex import ANY_CHARACTER, with_flags
from promptreg.extensions.importers.promptfoo.sources import NoEqual
from promptreg.parsing.field_types import Json
from promptreg.parsing.js_conversions import converted

IS_JSON = fact({"json": True}, opposite={"json": False})
_EXACT = {"case_sensitive": True, "trim": False}
_ANCHORED: dict[str, tuple[str, Callable[[str, str], bool]]] = {
    "equals": ("equals", str.__eq__),
    "startsWith": ("starts_with", str.startswith),
    "endsWith": ("ends_with", str.endswith),
}
_RANGE_BOUNDS = {"<": ["below"], "<=": ["max"], ">": ["above"], ">=": ["min"], "==": ["min", "max"]}


def _at(path: Path) -> Json:
    steps = (
        f".{step}"
        if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", str(step))
        else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in path
    )
    return {"at": "$" + "".join(steps)}


def is_present(path: Path) -> Fact:
    if not path:
        return IS_JSON
    return fact({**_at(path), "count": {"min": 1, "max": 1}}, has_value(path[:-1]))


def has_value(path: Path) -> Fact:
    """States that a field is neither absent nor null, so that reading from it does not throw."""
    return fact({**_at(path), "schema": {"not": {"type": "null"}}}, is_present(path))


def fits(path: Path, schema: Json, *entails: Fact) -> Fact:
    return fact({**_at(path), "schema": schema}, is_present(path), *entails)


def has_type(path: Path, *names: str) -> Fact:
    entails = [] if "null" in names else [has_value(path)]
    if names in (("string",), ("array",)):
        entails.append(has_type(path, "string", "array"))
    return fits(path, {"type": list(names) if names[1:] else names[0]}, *entails)


def is_truthy(path: Path) -> Fact:
    return fits(path, {"not": {"enum": [None, False, 0, ""]}}, has_value(path))


def field_equals(path: Path, value: Any) -> Condition:
    if value is UNDEFINED:
        return negated(is_present(path))
    if value is None:
        return has_type(path, "null")
    if isinstance(value, list | dict):
        raise NoEqual("a comparison with a list or an object")
    kind = {str: "string", bool: "boolean"}.get(type(value), "number")
    entails = [has_type(path, kind), *([is_truthy(path)] if value else [])]
    # `equals` would take the text "5" and the number 5 for each other.
    if json_values.spells_json(value) if isinstance(value, str) else kind == "number":
        return fits(path, {"const": value}, *entails)
    options = {"equals": escape(value), **_EXACT} if kind == "string" else {"equals": value}
    return fact(_at(path) | options, *entails)


def _on_text(text: JsText, check: Json, opposite: Json | None = None) -> Fact:
    # The other conversions begin with this one.
    steps = [step for number, step in enumerate(text.after) if step != "String" or number]
    if "length" in steps or not steps:
        steps = list(text.after)
    after = {"after": steps if steps[1:] else steps[0]} if steps else {}
    if text.path is None:
        return fact(check | after, opposite=opposite and opposite | after)
    return fact(_at(text.path) | check | after, is_present(text.path))


def _or_absent(text: JsText, found: Fact, test: Callable[[str], bool]) -> Condition:
    """Lets an absent field meet the test too, where String() makes the word "undefined" of it."""
    printed = text.path is not None and text.after[:1] == ("String",)
    if printed and test(converted("undefined", text.after)):
        return any_of(found, negated(is_present(text.path or ())))
    return found


def text_test(text: JsText, method: str, wanted: str) -> Condition:
    if not wanted and method != "equals":
        return True
    if re.search("[\ud800-\udfff]", wanted):
        raise NoEqual("half of a character")
    if method == "includes":
        contains, lacks = (
            {kind: escape(wanted), "case_sensitive": True} for kind in ("contains", "not_contains")
        )
        return _or_absent(text, _on_text(text, contains, lacks), lambda found: wanted in found)
    kind, test = _ANCHORED[method]
    check = {kind: escape(wanted), **_EXACT}
    return _or_absent(text, _on_text(text, check), lambda found: test(found, wanted))


def text_matches(text: JsText, pattern: JsPattern) -> Condition:
    written = with_flags(pattern.source, pattern.flags)
    found = _on_text(text, {"regex": written}, {"not_regex": written})
    return _or_absent(text, found, lambda word: patterns.search(written, word) is not None)


def countable(pattern: JsPattern) -> str:
    """Converts a pattern that `count` finds as often as JavaScript: no group, no empty match."""
    bare = re.sub(r"\\[^bB]|\[(?:\\.|[^\]\\])*\]", "x", pattern.source)
    written = with_flags(pattern.source, pattern.flags)
    if re.search(r"[($^\\]", bare) or patterns.search(written, "") is not None:
        raise NoEqual(f"a count of /{pattern.source}/")
    if "u" not in pattern.flags and re.search(rf"{ANY_CHARACTER}(?![+*])", pattern.source):
        raise NoEqual(f"a count of /{pattern.source}/, which finds an emoji twice")
    return written


def amount_is(amount: JsAmount, operator: str, number: float) -> Fact:
    return _on_text(amount.of, {"range": dict.fromkeys(_RANGE_BOUNDS[operator], number)})


def count_is(count: Count, operator: str, number: float) -> Condition:
    number -= count.offset
    low = {">": math.floor(number) + 1, ">=": math.ceil(number), "==": math.ceil(number)}
    high = {"<": math.ceil(number) - 1, "<=": math.floor(number), "==": math.floor(number)}
    least, most = max(low.get(operator, 0), 0), high.get(operator)
    if most is not None and most < least:
        return False
    if most is None and not least:
        return True

    def check(**bounds: int) -> Json:
        untrimmed = {"trim": False} if count.unit.get("unit") == "utf16" else {}
        return {count.kind: {**bounds, **count.unit}, **untrimmed}

    if most is None:
        return _on_text(count.of, check(min=least), check(max=least - 1))
    if not least:
        return _on_text(count.of, check(max=most), check(min=most + 1))
    return _on_text(count.of, check(min=least, max=most))

"""Truth and comparison, by JavaScript's rules."""

import math
import operator as operators
from collections.abc import Callable
from itertools import combinations
from typing import Any

from promptreg.extensions.importers.promptfoo.javascript import facts
from promptreg.extensions.importers.promptfoo.javascript import values as v
from promptreg.extensions.importers.promptfoo.javascript.logic import (
    Condition,
    all_of,
    any_of,
    if_else,
    negated,
)
from promptreg.extensions.importers.promptfoo.sources import NoEqual
from promptreg.parsing.js_conversions import to_number

_ORDER = {"<": operators.lt, "<=": operators.le, ">": operators.gt, ">=": operators.ge}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
OPERATORS = (*_ORDER, "==", "===", "!=", "!==")
_TYPES = {name: (name,) for name in ("string", "number", "boolean")}
_TYPES_OF_FIELDS: dict[str, tuple[str, ...]] = {**_TYPES, "object": ("object", "array", "null")}
_MOST_COMBINATIONS = 60


def either_way(value: v.Value, test: Callable[[v.Value], Condition]) -> Condition:
    if not isinstance(value, v.JsChoice):
        return test(value)
    return if_else(value.test, either_way(value.then, test), either_way(value.otherwise, test))


def truthy(value: v.Value) -> Condition:
    match value:
        case v.Boolean(holds):
            return holds
        case v.Known(known):
            return isinstance(known, list | dict) or (known is not v.UNDEFINED and bool(known))
        case v.JsChoice():
            return either_way(value, truthy)
        case v.JsField(path):
            return facts.is_truthy(path)
        case v.Parsed():
            return negated(facts.fits((), {"enum": [None, False, 0, ""]}))
        case v.JsText():
            return negated(facts.text_test(value, "equals", ""))
        case v.Matches(text, pattern):
            return facts.text_matches(text, pattern)
        case v.JsAmount(text) if text.after[-1] != "length":
            return any_of(compare(">", value, v.Known(0)), compare("<", value, v.Known(0)))
        case v.Count() | v.JsAmount():
            return compare(">", value, v.Known(0))
        case v.Score():
            return score_is(value, bool)
        case v.Falsy():
            return False
    raise NoEqual("a value that is used as a condition")


def compare(operator: str, left: v.Value, right: v.Value) -> Condition:
    if operator.startswith("!"):
        return negated(compare("=" + operator[1:], left, right))
    if isinstance(left, v.JsChoice):
        return either_way(left, lambda each: compare(operator, each, right))
    if isinstance(right, v.Boolean) and isinstance(right.holds, bool):
        return _with_constant(operator, left, right.holds)
    if isinstance(right, v.Known):
        return _with_constant(operator, left, right.value)
    if isinstance(left, v.Known) or left in (v.Boolean(True), v.Boolean(False)):
        return compare(_MIRRORED.get(operator, operator), right, left)
    raise NoEqual("a comparison of two values that both depend on the reply")


def _with_constant(operator: str, value: v.Value, known: Any) -> Condition:
    is_equality, is_number = operator not in _ORDER, type(known) in (int, float)
    relation = "==" if is_equality else operator
    test = _ORDER.get(operator, operators.eq)
    match value:
        case v.Known(own) if is_number and v.is_number(value):
            return bool(test(own, known))
        case v.Known(str(own)) if is_equality and isinstance(known, str):
            return own == known
        case v.Boolean(holds) if is_equality and isinstance(known, bool):
            return holds if known else negated(holds)
        case v.Count() if is_number:
            return facts.count_is(value, relation, known)
        case v.JsAmount() if is_number:
            return facts.amount_is(value, relation, known)
        case v.Score() if is_number:
            return score_is(value, lambda score: test(score, known))
        case v.JsText() if is_equality and isinstance(known, str):
            return facts.text_test(value, "equals", known)
        case v.JsText() | v.JsField() if is_number and operator != "===":
            number = facts.amount_is(as_amount(value, "Number"), relation, known)
            may_be_null = is_equality and isinstance(value, v.JsField)
            return all_of(facts.has_value(value.path or ()), number) if may_be_null else number
        case v.JsField(path) if operator == "===":
            return facts.field_equals(path, known)
        case v.JsField(path) if is_equality and known in (None, v.UNDEFINED):
            return negated(facts.has_value(path))
        case v.JsField(path) if is_equality and _is_only_a_word(known):
            return facts.text_test(v.JsText(path, ("String",)), "equals", known)
        case v.Matches() if is_equality and known is None:
            return negated(truthy(value))
        case v.TypeName(of) if is_equality and isinstance(known, str):
            return either_way(of, lambda each: _has_type(each, known))
    raise NoEqual(f"this use of `{operator}`")


def _is_only_a_word(known: Any) -> bool:
    """Whether `==` finds it equal to just the values that print as it."""
    words = ("true", "false", "null", "undefined")
    return isinstance(known, str) and known not in words and math.isnan(to_number(known))


def as_amount(value: v.JsText | v.JsField, conversion: str) -> v.JsAmount:
    after = value.after if isinstance(value, v.JsText) else ()
    return v.JsAmount(v.JsText(value.path, (*after, conversion)))


def _has_type(value: v.Value, name: str) -> Condition:
    match value:
        case v.JsText():
            return name == "string"
        case v.JsField(path) if name == "undefined":
            return negated(facts.is_present(path))
        case v.JsField(path):
            return name in _TYPES_OF_FIELDS and facts.has_type(path, *_TYPES_OF_FIELDS[name])
        case v.Parsed() if name == "string":
            return any_of(negated(facts.IS_JSON), facts.has_type((), "string"))
        case v.Parsed() if name != "undefined":
            return _has_type(v.JsField(), name)
    raise NoEqual("this use of `typeof`")


def score_is(score: v.Score, test: Callable[[float], bool]) -> Condition:
    passing = [count for count, value in enumerate(score.values) if test(value)]
    if not passing:
        return False
    if len(passing) != passing[-1] - passing[0] + 1:
        raise NoEqual("a score that passes in two separate ranges")
    failing = tuple(map(negated, score.conditions))
    return all_of(
        _at_least(passing[0], score.conditions), _at_least(len(failing) - passing[-1], failing)
    )


def _at_least(count: int, conditions: tuple[Condition, ...]) -> Condition:
    """Requires `count` of the conditions: no group that leaves out fewer may be wholly false."""
    size = len(conditions) - count + 1
    if math.comb(len(conditions), size) > _MOST_COMBINATIONS:
        raise NoEqual("too many alternatives")
    return all_of(*(any_of(*group) for group in combinations(conditions, size)))

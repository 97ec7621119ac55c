"""Whether edited checks still demand all that they did. What cannot be shown to hold does not."""

import ast
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from operator import ge, le
from typing import Any

from promptreg.checks.case import AnyCheck
from promptreg.checks.comparison import fold, is_only_marks
from promptreg.checks.expected import field_values
from promptreg.checks.kinds.python import PythonFunction
from promptreg.checks.kinds.tools import times_of
from promptreg.gate.plan.changes import canonical
from promptreg.identity import identity_of, same
from promptreg.parsing.field_types import Json

# Each item of such a check's list is a demand of its own.
_LISTS = ("contains", "not_contains", "regex", "not_regex", "headings", "none_of")
_FLOORS, _CEILINGS = ("min", "above"), ("max", "below")
# By a field's name, whether its new value, which comes first, guards all that the old one did.
Rules = Mapping[str, Callable[[Any, Any], bool]]


def neutral(new: object, old: object) -> bool:
    """The rule of a field that guards nothing, or that other code compares."""
    return True


def unchanged(new: object, old: object) -> bool:
    return new is old or same(canonical(new), canonical(old))


def values_of(record: Any) -> Json:
    return {each.name: getattr(record, each.name) for each in fields(record)}


def loosened(new: Json, old: Json, rules: Rules) -> Iterator[str]:
    """Names the fields that fail their rule. A field that has no rule must stay as it is."""
    for name in {**old, **new}:
        if not rules.get(name, unchanged)(new.get(name), old.get(name)):
            yield name


CHECK_FIELDS: Rules = {
    # A rubric's `target` only warns, and a soft check is no demand.
    **dict.fromkeys(("kind", "value", "place", "case_sensitive", "soft", "target"), neutral),
    **dict.fromkeys(("of", "at", "section", "after"), unchanged),
    # No commit is held to a rubric's examples.
    **dict.fromkeys(("good", "bad"), neutral),
    **dict.fromkeys(("fences", "trim", "within"), le),
    "every": ge,
    "min": lambda new, old: new == old if new is None or old is None else new >= old,
}


def dropped_demands(
    checks: Iterable[AnyCheck], before: Iterable[AnyCheck], *, same_answers: bool
) -> Iterator[str]:
    """Names the kind of each earlier check that `checks` do not imply.

    Another exact answer is as hard to meet, and counts only with `same_answers`.
    """
    demands = list(_demands(checks))
    rules = _VALUE_RULES if same_answers else _VALUE_RULES | _OTHER_ANSWERS
    for old in _demands(before):
        if not any(_implies(new, old, rules) for new in demands):
            yield old.kind.name


def _demands(checks: Iterable[AnyCheck]) -> Iterator[AnyCheck]:
    for check in (check for check in checks if not check.soft):
        # One selected value must hold all that `contains` lists, which two checks do not ask.
        if check.kind.name in _LISTS and (check.at is None or check.kind.name.startswith("no")):
            yield from (replace(check, value=(item,)) for item in check.value)
        else:
            yield check


def _implies(new: AnyCheck, old: AnyCheck, rules: Rules) -> bool:
    if old.kind.name in ("contains", "contains_any") and _spells_out_text(new):
        new = replace(new, kind=old.kind, value=(new.value.strip(),))
    if new.kind is not old.kind or not _keeps_options(new, old):
        return False
    if unchanged(new.value, old.value):
        return True
    rule = rules.get(old.kind.name)
    if old.kind.name in _ON_TEXTS:
        return rule is not None and rule(_folded(old, new.value), _folded(old, old.value))
    return rule is not None and rule(new.value, old.value)


def _spells_out_text(check: AnyCheck) -> bool:
    """Whether every reply that passes has the check's text. JSON and numbers have other forms."""
    return (
        check.kind.name in ("equals", "starts_with", "ends_with")
        and check.at is None
        and isinstance(check.value, str)
        and check.value.strip()[:1].isalpha()
    )


def _keeps_options(new: AnyCheck, old: AnyCheck) -> bool:
    # Letter case narrows what a text matches, so it makes a forbidding check forbid less.
    strict_case = not old.kind.name.startswith(("not_", "no_"))
    # What is counted has a floor or a ceiling, so neither way of counting is the stricter.
    counts_alike = (new.case_sensitive, new.trim) == (old.case_sensitive, old.trim)
    return (
        new.case_sensitive in (old.case_sensitive, strict_case)
        and (counts_alike or old.kind.name not in _MEASURES)
        and not any(loosened(values_of(new), values_of(old), CHECK_FIELDS))
    )


def _folded(check: AnyCheck, value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(_folded(check, item) for item in value)
    is_exact = check.case_sensitive or not isinstance(value, str) or is_only_marks(value)
    return value if is_exact else fold(value)


def _within_bounds(new: Json, old: Json) -> bool:
    others = (new.keys() | old.keys()) - {*_FLOORS, *_CEILINGS}
    return (
        all(new.get(name) == old.get(name) for name in others)
        and all(name in new and new[name] >= old[name] for name in _FLOORS if name in old)
        and all(name in new and new[name] <= old[name] for name in _CEILINGS if name in old)
    )


def _keeps_calls(new: Json, old: Json) -> bool:
    is_same_call = unchanged(new | {"times": None}, old | {"times": None})
    return is_same_call and _within_bounds(times_of(new), times_of(old))


def _no_new_option(new: tuple[Any, ...], old: tuple[Any, ...]) -> bool:
    return set(map(identity_of, new)) <= set(map(identity_of, old))


def _keeps_answers(new: Any, old: Any) -> bool:
    """Whether `expected` has only gained fields."""
    if isinstance(new, dict) and isinstance(old, dict) and old:
        return all(name in new and _keeps_answers(new[name], old[name]) for name in old)
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return all(map(_keeps_answers, new, old))
    return unchanged(new, old)


def _same_function(new: PythonFunction, old: PythonFunction) -> bool:
    """Whether its file was only reformatted, or gained functions and standard imports."""
    try:
        now, before = (ast.parse(each.code).body for each in (new, old))
    except (SyntaxError, ValueError, RecursionError):
        return False
    words = set(re.findall(r"\w+", "\n".join(map(ast.unparse, before)))) | {"*"}

    def is_addition(node: ast.stmt) -> bool:
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = (getattr(node, "module", None) or each.name for each in node.names)
            return words.isdisjoint(
                (each.asname or each.name).split(".")[0] for each in node.names
            ) and all(each.split(".")[0] in sys.stdlib_module_names for each in modules)
        if not isinstance(node, ast.FunctionDef) or node.decorator_list or node.name in words:
            return False
        # Its defaults and annotations run when the file loads.
        heading = (each for part in (node.args, node.returns) if part for each in ast.walk(part))
        return not any(isinstance(each, ast.Call | ast.NamedExpr) for each in heading)

    kept = [ast.dump(node) for node in now if not is_addition(node)]
    return new.name == old.name and kept == list(map(ast.dump, before))


def loosened_schema(new: Any, old: Any) -> list[str]:
    """Says how the new JSON Schema takes replies that the old one refused."""
    if unchanged(new, old):
        return []
    from promptreg.gate.interface.schemas import schema_changes

    return [each.what() for each in schema_changes(old, new) if each.loosens]


_MEASURES = ("length", "count", "range", "bullets")
_ON_TEXTS: Rules = {
    "contains": lambda new, old: all(any(text in each for each in new) for text in old),
    "not_contains": lambda new, old: new[0] in old[0],
    "contains_any": lambda new, old: all(any(text in each for text in old) for each in new),
    "starts_with": lambda new, old: new.startswith(old),
    "ends_with": lambda new, old: new.endswith(old),
    "one_of": _no_new_option,
}
_VALUE_RULES = {
    **_ON_TEXTS,
    **dict.fromkeys(_MEASURES, _within_bounds),
    "tool_call": _keeps_calls,
    "any_of": _no_new_option,
    "expected": _keeps_answers,
    "python": _same_function,
    "schema": lambda new, old: not loosened_schema(new, old),
}
_OTHER_ANSWERS = {
    "equals": neutral,
    "expected": lambda new, old: field_values(new).keys() >= field_values(old).keys(),
}

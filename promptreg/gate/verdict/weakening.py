"""Whether an edited case still demands all that it did. What cannot be shown to hold does not."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from promptreg.checks.case import AnyCheck, Case
from promptreg.checks.comparison import fold, is_only_marks
from promptreg.checks.expected import field_values
from promptreg.gate.plan.changes import canonical
from promptreg.identity import identity_of, same
from promptreg.parsing.field_types import Json

# Each item of such a check's list is a demand of its own.
_LISTS = ("contains", "not_contains", "regex", "not_regex", "headings", "none_of")
_FLOORS, _CEILINGS = ("min", "above"), ("max", "below")


def weakened_parts(case: Case, before: Case) -> list[str]:
    """Names the settings and the kinds of check that demand less than before, if any do."""
    allowances = ("allow_truncated", "allow_no_call")
    names = [name for name in allowances if getattr(case, name) > getattr(before, name)]
    if _samples_less(case, before):
        names.append("samples")
    turns = zip_longest(*([turn.checks for turn in each.turns] for each in (case, before)))
    for now, earlier in turns:
        demands = list(_demands(now or ()))
        names += (
            old.kind.name
            for old in _demands(earlier or ())
            if not any(_implies(new, old) for new in demands)
        )
    return list(dict.fromkeys(names))


def _samples_less(case: Case, before: Case) -> bool:
    needed, spare = _passes(case)
    needed_before, spare_before = _passes(before)
    return needed < needed_before or spare > spare_before


def _passes(case: Case) -> tuple[int, int]:
    """Returns how many samples must pass, and how many may fail."""
    samples = case.samples or 1
    needed = case.min_pass or samples
    return needed, samples - needed


def _demands(checks: Iterable[AnyCheck]) -> Iterator[AnyCheck]:
    for check in (check for check in checks if not check.soft):
        # One selected value must hold all that `contains` lists, which two checks do not ask.
        if check.kind.name in _LISTS and (check.at is None or check.kind.name.startswith("no")):
            yield from (replace(check, value=(item,)) for item in check.value)
        else:
            yield check


def _implies(new: AnyCheck, old: AnyCheck) -> bool:
    if new.kind is not old.kind or not _keeps_options(new, old):
        return False
    if same(canonical(new.value), canonical(old.value)):
        return True
    rule = _VALUE_RULES.get(old.kind.name)
    return rule is not None and rule(_folded(old, new.value), _folded(old, old.value))


def _keeps_options(new: AnyCheck, old: AnyCheck) -> bool:
    # Letter case narrows what a text matches, so it makes a forbidding check forbid less.
    strict_case = not old.kind.name.startswith("not_")
    return (
        (new.at, new.section, new.after) == (old.at, old.section, old.after)
        and new.case_sensitive in (old.case_sensitive, strict_case)
        and new.every >= old.every
        and new.fences <= old.fences
        and new.trim <= old.trim
        and new.within <= old.within
        and (new.min == old.min if new.min is None or old.min is None else new.min >= old.min)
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


def _no_new_option(new: tuple[Any, ...], old: tuple[Any, ...]) -> bool:
    return set(map(identity_of, new)) <= set(map(identity_of, old))


_VALUE_RULES: dict[str, Callable[[Any, Any], bool]] = {
    "contains": lambda new, old: all(any(text in each for each in new) for text in old),
    "not_contains": lambda new, old: new[0] in old[0],
    "contains_any": lambda new, old: all(any(text in each for text in old) for each in new),
    "starts_with": lambda new, old: new.startswith(old),
    "ends_with": lambda new, old: new.endswith(old),
    **dict.fromkeys(("one_of", "any_of"), _no_new_option),
    **dict.fromkeys(("length", "count", "range", "bullets"), _within_bounds),
    # Another exact value is as hard to meet.
    "equals": lambda new, old: True,
    "expected": lambda new, old: field_values(new).keys() >= field_values(old).keys(),
}

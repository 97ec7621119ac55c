"""Accuracy by field, from compared cases. All of it is pure."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from promptreg.checks.comparison import fold
from promptreg.checks.expected import LABEL, field_values, holds_objects, names_label
from promptreg.checks.outcome import FieldOutcome
from promptreg.gate.verdict import decision
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion
from promptreg.gate.verdict.field_result import CaseField, Confusion, FieldResult, LabelResult
from promptreg.parsing.scalars import as_text, parse_number
from promptreg.run.case_run import CaseRun
from promptreg.wording import shorten

# A field of an object counts as a label if it has at most this many values, which recur.
_MOST_LABELS = 20
_LABEL_WIDTH = 60


def _outcomes(expected: dict[str, Any], run: CaseRun | None) -> dict[str, FieldOutcome]:
    """Returns each field's outcome.

    A reply that fails as a whole, as when it is no JSON, has every field wrong.
    """
    if run is None or not run.was_checked:
        return {}
    if not run.fields:
        return {name: FieldOutcome(name, "absent") for name in expected}
    wrong = [each for each in run.fields if each.fault]
    return {each.name: _with_its_items(each, wrong) for each in run.fields}


def _with_its_items(field: FieldOutcome, wrong: list[FieldOutcome]) -> FieldOutcome:
    """Marks a list of objects as wrong if one of its items is, whatever its length."""
    if field.fault or not holds_objects(field.expected):
        return field
    for each in field.by_item or (field,):
        if inner := next((one for one in wrong if one.path.startswith(f"{each.path}[")), None):
            return each._replace(fault=inner.fault, by_item=field.by_item)
    return field


def case_fields(compared: ComparedCase) -> tuple[CaseField, ...]:
    expected = {} if compared.case.skip else field_values(compared.case.expected)
    if not expected:
        return ()
    base_case, now = compared.pair.base_case, _outcomes(expected, compared.run)
    before = _outcomes(field_values(base_case.expected), compared.base_run) if base_case else {}
    return tuple(
        _case_field(name, value, now.get(name), before.get(name))
        for name, value in expected.items()
    )


def _case_field(
    name: str, expected: Any, now: FieldOutcome | None, before: FieldOutcome | None
) -> CaseField:
    """Puts a field's outcome beside the base's.

    Of a list of objects, both sides show the item that is wrong now, or else was wrong.
    """
    if now and before:
        now = now if now.fault else _at_item_of(before, now)
        before = _at_item_of(now, before)
    return CaseField(
        name,
        as_text(now.expected if now and now.path else expected),
        *_answer(now),
        *_answer(before),
        item=_item(now),
        base_item=_item(before),
    )


def _at_item_of(other: FieldOutcome, field: FieldOutcome) -> FieldOutcome:
    """Returns the field's outcome in the other's item, unless that would hide that it is wrong."""
    same = (each for each in field.by_item if each.path == other.path)
    return next((each for each in same if bool(each.fault) == bool(field.fault)), field)


def _answer(field: FieldOutcome | None) -> tuple[str | None, bool | None]:
    if field is None:
        return None, None
    return as_text(field.found[0]) if field.found else None, not field.fault


def _item(field: FieldOutcome | None) -> str:
    return field.path if field and field.path != field.name else ""


def field_results(
    compared: ComparedVersion, by_case: Sequence[Sequence[CaseField]], *, floors: bool
) -> list[FieldResult]:
    """Works out each field's accuracy.

    `by_case` has the fields of each of the version's cases. Without `floors`, none blocks.
    """
    by_name: dict[str, list[CaseField]] = {}
    # The fields whose accuracy in the base would be of only some of its cases.
    partial: set[str] = set()
    for each, fields in zip(compared.cases, by_case, strict=True):
        for field in fields:
            by_name.setdefault(field.field, []).append(field)
        base_case, base_run = each.pair.base_case, each.base_run
        if base_case and not base_case.skip and (not base_run or base_run.outcome == "error"):
            partial.update(field_values(base_case.expected))
    return [
        _field_result(compared, fields, has_base=name not in partial, floors=floors)
        for name, fields in by_name.items()
    ]


def _field_result(
    compared: ComparedVersion, fields: list[CaseField], *, has_base: bool, floors: bool
) -> FieldResult:
    version, name = compared.pair.version, fields[0].field
    now = Counter(each.correct for each in fields)
    before = Counter(each.base_correct for each in fields if has_base)
    checked, base_checked = now[True] + now[False], before[True] + before[False]
    floor = compared.pair.target.policy.floor_of(name)
    confusion, recalls = _confusion(fields), compared.pair.target.policy.min_recall
    labels = (
        _labels(fields, recalls, has_base=has_base, floors=floors) if confusion or recalls else ()
    )
    return FieldResult(
        prompt=version.prompt,
        field=name,
        base=_share(before[True], base_checked),
        target=_share(now[True], checked),
        version=version.name,
        correct=now[True],
        checked=checked,
        errors=now[None],
        base_correct=before[True],
        base_checked=base_checked,
        min_accuracy=floor,
        blocking=floors and decision.under_floor(now[True], now[None], len(fields), floor or 0),
        confusion=confusion,
        labels=tuple(each for each in labels if confusion or each.min_recall),
    )


def _labels(
    fields: list[CaseField], recalls: Mapping[str, float], *, has_base: bool, floors: bool
) -> Iterator[LabelResult]:
    by_label: dict[str, list[CaseField]] = {}
    for each in fields:
        by_label.setdefault(_folded(each.expected), []).append(each)
    mistaken = Counter(_folded(e.found) for e in fields if e.found and e.correct is False)
    was_mistaken = Counter(
        _folded(e.base_found) for e in fields if e.base_found and e.base_correct is False
    )
    for folded, cases in sorted(by_label.items()):
        label = cases[0].expected.strip()
        now = Counter(each.correct for each in cases)
        before = Counter(each.base_correct for each in cases if has_base)
        found = now[True] + mistaken[folded]
        own = (floor for name, floor in recalls.items() if names_label(name, cases[0].field, label))
        floor = max(own, default=None)
        yield LabelResult(
            label,
            now[True] + now[False],
            found,
            now[True],
            _share(now[True], found),
            _share(now[True], now[True] + now[False]),
            _share(before[True], before[True] + was_mistaken[folded]) if has_base else None,
            _share(before[True], before[True] + before[False]),
            floor,
            floors and decision.under_floor(now[True], now[None], len(cases), floor or 0),
        )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _folded(label: str) -> str:
    return fold(label).strip()


def _confusion(fields: list[CaseField]) -> tuple[Confusion, ...]:
    """Counts found labels against expected ones, each spelled as in the first case to expect it."""
    labels: dict[str, str] = {}
    for text in dict.fromkeys(each.expected for each in fields):
        labels.setdefault(_folded(text), text.strip())
    if fields[0].field != LABEL and not _are_labels(list(labels), len(fields)):
        return ()

    def spelled(text: str | None) -> str | None:
        return text and (labels.get(_folded(text)) or shorten(text, _LABEL_WIDTH))

    pairs = Counter(
        (labels[_folded(each.expected)], spelled(each.expected if each.correct else each.found))
        for each in fields
        if each.correct is not None
    )
    return tuple(Confusion(*pair, count) for pair, count in pairs.most_common())


def _are_labels(values: list[str], cases: int) -> bool:
    if not 1 < len(values) <= min(_MOST_LABELS, cases // 2):
        return False
    return all(
        len(each) <= _LABEL_WIDTH and parse_number(each) is None and not each.startswith(("[", "{"))
        for each in values
    )

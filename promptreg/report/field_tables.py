"""Accuracy by field and confusion between labels, as rows of text that every format can show."""

from collections import Counter
from collections.abc import Sequence

from promptreg.checks.expected import LABEL
from promptreg.gate.verdict.field_result import FieldResult
from promptreg.wording import shorten

Table = list[list[str]]
_MOST_LABELS = 12
_MOST_MISTAKES = 15
_MOST_ROWS = 20
_WIDTH = 40


def share(correct: int, checked: int) -> str:
    return f"{correct / checked:.1%} ({correct}/{checked})" if checked else "unknown"


def accuracy_table(fields: Sequence[FieldResult]) -> Table:
    """Lays out each field's accuracy, header first, without columns that would say nothing."""
    columns = {"field": [shorten(each.field, _WIDTH) for each in fields]}
    if any(each.base is not None for each in fields):
        columns["was"] = [share(each.base_correct, each.base_checked) for each in fields]
    columns["now" if "was" in columns else "accuracy"] = [
        share(each.correct, each.checked) for each in fields
    ]
    if any(each.errors for each in fields):
        columns["not checked"] = [str(each.errors) for each in fields]
    if any(each.min_accuracy for each in fields):
        columns["floor"] = [_floor(each.min_accuracy, each.blocking) for each in fields]
    return _rows(columns)


def label_table(field: FieldResult) -> Table:
    """Lays out each label's precision and recall. Of many labels, it takes the worst."""
    worst = sorted(field.labels, key=lambda e: (not e.blocking, not e.min_recall, e.recall or 0))
    labels = sorted(worst[:_MOST_ROWS], key=lambda each: each.label)
    columns = {
        "label" if field.field == LABEL else f"{field.field}: label": [
            shorten(each.label, _WIDTH) for each in labels
        ],
        "precision": [share(each.correct, each.found) if each.found else "" for each in labels],
        "recall": [share(each.correct, each.expected) for each in labels],
    }
    if any(each.base_recall is not None for each in labels):
        was = (each.base_recall for each in labels)
        columns["recall was"] = ["" if each is None else f"{each:.1%}" for each in was]
    if any(each.min_recall for each in labels):
        columns["floor"] = [_floor(each.min_recall, each.blocking) for each in labels]
    rest = len(worst) - len(labels)
    more = [[f"({rest} more)", *[""] * (len(columns) - 1)]] if rest else []
    return _rows(columns) + more if labels else []


def _rows(columns: dict[str, list[str]]) -> Table:
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _floor(floor: float | None, blocking: bool) -> str:
    return f"{floor * 100:g}%" + ", not met" * blocking if floor else ""


def confusion_table(field: FieldResult) -> Table:
    """Counts cases in a row for each expected label, and a column for each that was found."""
    labels = sorted({each.expected for each in field.confusion})
    if len(labels) > _MOST_LABELS:
        return mistakes_table(field)
    counts: Counter[tuple[str, str | None]] = Counter()
    for each in field.confusion:
        counts[each.expected, each.found if each.found in labels else None] += each.count
    columns = [*labels, None] if any(found is None for _, found in counts) else [*labels]
    names = ("(other)" if each is None else shorten(each, _WIDTH) for each in columns)
    return [[f"{field.field}: expected \\ found", *names]] + [
        [shorten(label, _WIDTH), *(str(counts[label, found] or ".") for found in columns)]
        for label in labels
    ]


def mistakes_table(field: FieldResult) -> Table:
    """Lists the commonest mistakes, for labels too many or too long to stand side by side."""
    mistakes = [each for each in field.confusion if each.found != each.expected]
    rows = [
        [shorten(each.expected, _WIDTH), shorten(each.found or "(none)", _WIDTH), str(each.count)]
        for each in mistakes[:_MOST_MISTAKES]
    ]
    if rest := sum(each.count for each in mistakes[_MOST_MISTAKES:]):
        rows.append(["(others)", "", str(rest)])
    return [[f"{field.field}: expected", "found", "cases"], *rows] if rows else []

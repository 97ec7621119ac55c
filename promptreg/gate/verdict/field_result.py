"""Accuracy by field, as a run reports it. The field names are those of the JSON report."""

from dataclasses import KW_ONLY

from promptreg.frozen import frozen


@frozen
class CaseField:
    """One field of one case. Values are text, with anything but a string written as JSON."""

    field: str
    expected: str
    # None if the reply has no such value, or there is no reply.
    found: str | None
    # None if the case could not be checked.
    correct: bool | None
    base_found: str | None = None
    base_correct: bool | None = None
    # In a list of objects, the item that `expected` and `found` are from, such as `items[1].qty`.
    item: str = ""
    # The item that `base_found` is from. It is another only if the base was wrong just there.
    base_item: str = ""


@frozen
class Confusion:
    """How often one label was given where another, or the same, was expected."""

    expected: str
    found: str | None
    count: int


@frozen
class LabelResult:
    """One label of a field, over the cases that could be checked."""

    label: str
    # How many cases expect it, how many got it, and how many did both.
    expected: int
    found: int
    correct: int
    # Each is None if there is nothing to take a share of, or the base's outcomes are unknown.
    precision: float | None
    recall: float | None
    base_precision: float | None
    base_recall: float | None
    min_recall: float | None
    # It is under that floor, which blocks the run.
    blocking: bool


@frozen
class FieldResult:
    """One field, over the cases of one version that ran and expect it."""

    _: KW_ONLY
    prompt: str
    field: str
    # The share that is right. `base` is None unless it is known for every case that the base has.
    base: float | None
    # Of the cases that could be checked. None if none could.
    target: float | None
    version: str
    # With --model, the name of the model that it ran on.
    model: str = ""
    correct: int
    checked: int
    errors: int
    # Both are 0 where `base` is None.
    base_correct: int
    base_checked: int
    min_accuracy: float | None = None
    # It is under that floor, which blocks the run.
    blocking: bool = False
    # The target's, for a field whose values are labels.
    confusion: tuple[Confusion, ...] = ()
    # For such a field, each label. For another, only the values that have a floor.
    labels: tuple[LabelResult, ...] = ()

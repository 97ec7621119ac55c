"""The words for what keeps a case's two sides from being compared, which every format shares."""

from collections.abc import Iterator

from promptreg.gate.verdict.result import CaseResult
from promptreg.report.differences import excerpts
from promptreg.report.escaping import flat
from promptreg.wording import shorten, some

BASE_UNKNOWN = "The base was not run, so its outcome is unknown."
_MOST_EDITS = 4
_MOST_OF_A_SIDE = 200


def base_is_unknown(case: CaseResult) -> bool:
    """Whether it was checked, and the base has it too but gave no outcome."""
    has_base = bool(case.evidence and case.evidence.base_case)
    return has_base and case.outcome in ("pass", "fail") and case.base_outcome is None


def what_changed(case: CaseResult) -> str:
    return f"The case's {some([each.part for each in case.edits])} changed."


def lines(case: CaseResult) -> Iterator[str]:
    """Says how the case was edited, and of a failure that the base's outcome is unknown."""
    for edit in case.edits[:_MOST_EDITS]:
        both = excerpts(edit.was, edit.now)[:2] if edit.was and edit.now else (edit.was, edit.now)
        was, now = (shorten(flat(each), _MOST_OF_A_SIDE) or "(none)" for each in both)
        yield f"The case's {edit.part} changed: {was} -> {now}"
    if rest := case.edits[_MOST_EDITS:]:
        yield f"So did its {some([each.part for each in rest])}."
    if case.outcome == "fail" and base_is_unknown(case):
        yield BASE_UNKNOWN

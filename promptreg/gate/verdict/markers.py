"""One warning for a `known_failure` that several passing cases share, as from `defaults`."""

from dataclasses import replace

from promptreg.gate.verdict.remarks import Remark
from promptreg.gate.verdict.result import CaseResult
from promptreg.gate.verdict.warnings import CAN_GO
from promptreg.reasons import Code
from promptreg.wording import some


def with_markers_told_once(
    path: str, cases: list[CaseResult]
) -> tuple[list[CaseResult], list[Remark]]:
    """Takes the warning from each such case, and returns one for each marker instead."""
    by_marker: dict[tuple[str, str], list[CaseResult]] = {}
    for case in cases:
        if case.evidence and CAN_GO in case.warnings:
            marker = case.file, case.evidence.target.case.known_failure
            by_marker.setdefault(marker, []).append(case)
    remarks, told = [], set()
    for (file, _), group in by_marker.items():
        if len(ids := [case.id for case in group]) > 1:
            text = f"{path} passes {some(ids)}, so they need no `known_failure` in {file}"
            is_new = any(CAN_GO in case.news for case in group)
            remarks.append(Remark("warning", text, None if is_new else Code.NOT_NEW))
            told.update(ids)
    return [_without_warning(case) if case.id in told else case for case in cases], remarks


def _without_warning(case: CaseResult) -> CaseResult:
    warnings, news = (tuple(filter(CAN_GO.__ne__, each)) for each in (case.warnings, case.news))
    return replace(case, warnings=warnings, news=news)

"""Whether a case's answer has changed since the base."""

from promptreg.gate.verdict.result import CaseResult
from promptreg.report import steps_text
from promptreg.report.differences import flat


def answers(case: CaseResult) -> tuple[str, str]:
    """The base's and the target's. A conversation may reach the same last reply another way."""
    if case.parting and case.reply == case.base_reply:
        (_, was), (_, now) = steps_text.sides(case.parting)
        return was, now
    return case.base_reply or "", case.reply or ""


def has_changed(case: CaseResult) -> bool | None:
    """None if either answer is unknown. White space alone is no change."""
    if case.reply is None or case.base_reply is None:
        return None
    was, now = answers(case)
    return was != now and flat(was) != flat(now)

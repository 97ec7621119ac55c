"""How much a failure in the base is worth as an excuse."""

from collections import Counter
from collections.abc import Collection

from promptreg.checks.case import EXPECTED_KEY, AnyCheck, Case
from promptreg.checks.grading import CheckResult
from promptreg.gate.plan.changes import spelled
from promptreg.run import steadiness
from promptreg.run.case_run import CaseRun
from promptreg.run.job import Job

# A kind, one check of it, and a field of `expected`.
Demand = tuple[str, str, str]


def why_no_excuse(base: Job, run: CaseRun) -> str:
    """Says why the base's failure may be this machine's doing. Empty if it is the base's own."""
    if run.never_asked:
        return f"the base failed before its first request, so it excuses nothing: {run.reasons[0]}"
    if run.outcome == "fail" and not run.unreliable and steadiness.passed_when_recorded(base):
        return (
            "the base fails here too, but it passed when it was recorded. A library or a file "
            "that git ignores may have changed"
        )
    return ""


def _spelled(check: AnyCheck | None) -> str:
    is_plain = check is None or check.kind.name == EXPECTED_KEY
    return "" if is_plain else spelled(check)


def _faults(results: Collection[CheckResult]) -> dict[Demand, str]:
    return {
        (each.kind, _spelled(each.check), field): reason
        for each in results
        if each.outcome.status == "fail"
        for field, reason in each.faults()
    }


def new_faults(case: Case, run: CaseRun, base_case: Case, base_run: CaseRun) -> dict[Demand, str]:
    """Returns what `run` fails and the base did not, each with its reason.

    A check that the base's reply never got to is not among them, and nor is an edit of a check
    that it failed.
    """
    results = [each for sample in base_run.samples for each in sample.results]
    failed, graded = _faults(results), {_spelled(each.check) for each in results if each.check}
    now, before = (set(map(_spelled, each.all_checks)) for each in (case, base_case))
    edited = {kind for kind, check, _ in failed if check and check not in now}
    return {
        (kind, check, field): reason
        for (kind, check, field), reason in _faults(list(run.results("fail"))).items()
        if not ((kind, check, field) in failed or (kind, check, "") in failed)
        and not ((check or field) and check in before - graded)
        and (check in before or kind not in edited)
    }


def certain_faults(run: CaseRun, one_strike: Collection[str]) -> set[Demand]:
    """Returns the strikes, and what failed in each of several samples, which is no bad luck."""
    counts = Counter(demand for sample in run.samples for demand in _faults(sample.results))
    strikes = _faults([each for each in run.results("fail") if each.is_final(one_strike)])
    return {*strikes, *(each for each, count in counts.items() if count == len(run.samples) > 1)}

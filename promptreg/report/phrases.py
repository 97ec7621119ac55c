"""Wording and order that every format shares."""

from collections.abc import Sequence

from promptreg.checks.case import SEVERITIES
from promptreg.gate.verdict.result import CaseResult, Report, Result, VersionResult
from promptreg.parsing.attachment import Attachment
from promptreg.replies.live.budget import Estimate
from promptreg.wording import dollars, plural

PASSED = "Passed."
# The status words of every format, worst first.
LABELS = (
    "REGRESSED",
    "FAILED",
    "ERROR",
    "STILL FAILING",
    "UNRELIABLE",
    "KNOWN",
    "FLAKY",
    "WARNING",
    "FIXED",
    "NEW",
    "REMOVED",
    "SKIPPED",
    "PASSED",
)


def label(case: CaseResult) -> str:
    if case.change == "removed":
        return "REMOVED"
    if case.unreliable:
        return "UNRELIABLE"
    if case.outcome == "fail":
        otherwise = "KNOWN" if case.excuse else "STILL FAILING" if case.is_old_failure else "FAILED"
        return "REGRESSED" if case.change == "regressed" else otherwise
    if case.outcome != "pass":
        return "ERROR" if case.outcome == "error" else "SKIPPED"
    if case.flaky:
        return "FLAKY"
    if case.change == "fixed":
        return "FIXED"
    return "WARNING" if case.warnings else "NEW" if case.change == "new" else "PASSED"


def counted(count: int, status: str) -> str:
    if status.upper() == "ERROR":
        return plural(count, "error")
    return f"{count} {'with a warning' if status.upper() == 'WARNING' else status.lower()}"


def changed_answers(result: Result, versions: list[VersionResult]) -> str:
    """Counts the answers that changed. That none did is said only of a prompt that was edited."""
    cases = [case for version in versions for case in result.cases_of(version)]
    if all(case.base_reply is None for case in cases):
        return ""
    from promptreg.report.differences import has_changed

    changed = [has_changed(e) for e in cases if e.reply is not None and e.change != "new"]
    text = f"{plural(changed.count(True), 'answer')} changed"
    if None in changed:
        return f"at least {text}" if any(changed) else ""
    return text if any(changed) or (changed and any(each.diff for each in versions)) else ""


def judge_reasons(case: CaseResult) -> Sequence[str]:
    """Returns what the judge said. Under a failure, that is only where it found fault."""
    sample = case.evidence.target.run.deciding_sample if case.evidence else None
    if case.outcome != "fail" or not sample:
        return case.judge_reasons
    return [e.outcome.note for e in sample.results if e.outcome.note and e.outcome.status != "pass"]


def fails_without_news(case: CaseResult) -> bool:
    """Whether it is an old failure that neither blocks nor warns."""
    return case.is_old_failure and not (case.blocking or case.warnings)


def worst_first(cases: list[CaseResult]) -> list[CaseResult]:
    return sorted(
        cases,
        key=lambda case: (
            not case.blocking,
            LABELS.index(label(case)),
            not case.base_samples,  # a failure that was appealed is the surer one
            SEVERITIES.index(case.severity),
        ),
    )


def title(version: VersionResult) -> str:
    return f"{version.label} against {version.against}" if version.against else version.label


def score(version: VersionResult, result: Result) -> str:
    """Words a version's score, and the mean that the judge gave its rubrics."""
    means = (version.base_mean_score, version.mean_score)
    judged = " -> ".join(f"{round(each, 2):g}" for each in means if each is not None)
    return _passes(version, result) + (judged and f", rubric mean {judged}")


def _passes(version: VersionResult, result: Result) -> str:
    """Words how many cases passed.

    If cases came or went, the change is told apart, over those that are on both sides.
    """
    tally = version.tally
    skipped = f", {tally.skipped} skipped" if tally.skipped else ""
    if tally.errors:
        failed = f", {tally.failed} failed" if tally.failed else ""
        errors = plural(tally.errors, "error")
        return f"{tally.passed} passed{failed}, {errors} of {tally.ran}{skipped}"
    now = f"{tally.passed}/{tally.ran}{skipped}"
    cases = result.cases_of(version)
    ran = [case for case in cases if case.outcome != "skip"]
    shared = [case for case in ran if case.change != "new" and case.base_outcome != "skip"]
    unknown = sum(case.base_outcome is None for case in shared)
    if unknown == len(shared):
        return f"score {now}"
    if unknown:
        return f"score {now}, {unknown} not compared"
    was = f"{sum(case.base_outcome == 'pass' for case in shared)}/{len(shared)}"
    apart = {
        "new": sum(case.change == "new" for case in ran),
        "no longer skipped": sum(case.base_outcome == "skip" for case in ran),
        "removed": sum(case.change == "removed" for case in cases),
    }
    if others := ", ".join(f"{count} {what}" for what, count in apart.items() if count):
        change = f"{was} -> {sum(case.outcome == 'pass' for case in shared)}/{len(shared)}"
        return f"score {now}; {change} on the cases that both sides have ({others})"
    return f"score {was} -> {now}"


def accuracy_scope(version: VersionResult, result: Result) -> str:
    """Says how many cases the accuracy covers, or nothing if every case with `expected` ran."""
    ran = sum(bool(case.fields) for case in result.cases_of(version))
    if ran >= version.expecting:
        return ""
    return f"Accuracy covers only {ran} of the {version.expecting} cases with an expected answer."


def verdict(report: Report) -> str:
    is_weakened = isinstance(report, Result) and report.weakenings and not report.refuses_weakenings
    return _verdict(report) + " The guard was weakened." * bool(is_weakened)


def _verdict(report: Report) -> str:
    if report.blocks:
        return f"Blocked: {'; '.join(report.blocks)}."
    if isinstance(report, Result) and report.deferred:
        return f"Deferred: {plural(report.deferred, 'case was', 'cases were')} not checked."
    if report.errors:
        return "Could not check."
    if isinstance(report, Result):
        if any(model.result == "undecided" for model in report.models):
            return "Undecided, since only some cases ran."
        if report.lacks_project:
            return "Nothing was checked."
        if report.unchecked:
            return "Passed, but part of this change was not checked."
    return PASSED


def _tokens(count: int) -> str:
    return f"{count:,} {'token' if count == 1 else 'tokens'}"


def spending(report: Report) -> str:
    spent = report.spent
    if not spent.input_tokens:
        return ""
    return (
        f"{_tokens(spent.input_tokens)} in, {spent.output_tokens:,} out, cost {dollars(spent.cost)}"
    )


def estimated_cost(estimate: Estimate) -> str:
    least, most = estimate.least_cost, estimate.most_cost
    return "unknown" if most is None else f"{dollars(least)} to {dollars(most)}"


def plan(report: Report) -> str:
    if report.plan is None:
        return ""
    calls, tokens = report.plan.calls, report.plan.input_tokens
    if not calls:
        return "Dry run: no call is needed."
    # Confirming a failure, or appealing it, adds calls that cannot be foreseen.
    return (
        f"Dry run: at least {plural(calls, 'call')}, about {_tokens(tokens)} in, "
        f"estimated cost {estimated_cost(report.plan)}."
    )


def attachment(file: Attachment) -> str:
    return f"{file.name} ({file.media_type}, {file.size:,} bytes)"


def attachment_changes(case: CaseResult) -> list[str]:
    """Says how the attachments changed since the base. A mere rename is no change."""
    base_case = case.evidence.base_case if case.evidence else None
    if base_case is None:
        return []
    old, new = ({e.name: e.sha256 for e in side.attachments} for side in (base_case, case))
    changes = [
        f"{name} was {'edited' if name in old else 'attached'}"
        for name, digest in new.items()
        if digest != old.get(name) and (name in old or digest not in old.values())
    ]
    gone = (name for name, digest in old.items() if name not in new and digest not in new.values())
    return changes + [f"{name} is no longer attached" for name in gone]


def model_summaries(result: Result) -> list[str]:
    """Returns each model's column as lines of text, for the formats that have no tables."""
    return [
        "\n".join(f"{row[0]}: {row[column]}" for row in result.model_table if row[column])
        for column in range(1, len(result.models) + 1)
    ]

"""Warnings about what a change does that its checks would not notice."""

from collections.abc import Iterator

from promptreg.checks.case import Case
from promptreg.checks.grading import CheckResult
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, wrong_fields
from promptreg.gate.verdict.old_failures import new_faults
from promptreg.run.case_run import CaseRun
from promptreg.wording import plural, some

CAN_GO = "it passes, so its `known_failure` can go"


def lost(compared: ComparedVersion) -> str:
    path, cases = compared.pair.version.path, plural(compared.pair.unchanged_count, "case")
    if unknown := len(compared.without_base):
        return f"{path} lost at least {compared.loss} of {cases} ({unknown} not compared)"
    worse = sum(each.change == "regressed" for each in compared.all_runs if each.pair.unchanged)
    better = f" and better in {worse - compared.loss}" if worse > compared.loss else ""
    return f"{path} got worse in {worse} of {cases}{better}"


def about_score(compared: ComparedVersion) -> Iterator[str]:
    if compared.loss > 0 and not (compared.loss_blocks or compared.has_blocking_case):
        yield lost(compared)
    counted = {each.case.id for each in compared.shared if each.run.outcome == "fail"}
    left_out = [
        each
        for each in compared.cases
        if each.run.outcome == "fail" and each.case.id not in counted
        if not (each.pair.unchanged or each.ruling.blocking or each.case.known_failure)
    ]
    kinds = {
        "regressed": "regressed cases that were edited",
        None: "failing cases that were edited",
    }
    if compared.pair.removed:
        kinds["new"] = "failing cases that are new, and may stand for removed ones"
    for change, what in kinds.items() if compared.pair.base else ():
        if ids := [each.case.id for each in left_out if each.change == change]:
            yield f"`max_score_drop` leaves out {what}: {some(ids)}"


def about_version(compared: ComparedVersion) -> Iterator[str]:
    if ids := [each.case.id for each in compared.cases if each.lacks_base and not each.base_doubt]:
        yield f"the base's outcome could not be had for {some(ids)}, so it excuses nothing"
    yield from _changed_length(compared)


def _changed_length(compared: ComparedVersion) -> Iterator[str]:
    sizes = [
        (len(old.shown), len(new.shown))
        for each in compared.all_runs
        if each.pair.unchanged and each.base_run and not each.run.error_output
        if (old := each.base_run.reply) and (new := each.run.reply)
    ]
    before, now = sum(size for size, _ in sizes), sum(size for _, size in sizes)
    # A few cases, such as the failing ones, would not speak for the version.
    if (
        before
        and len(sizes) >= 0.9 * compared.pair.unchanged_count
        and abs(now - before) * 2 >= before
    ):
        path, verb = compared.pair.version.path, "grew" if now > before else "shrank"
        yield (
            f"the replies of {path} {verb} by {abs(now - before) / before:.0%}, "
            f"from {before / len(sizes):.0f} to {now / len(sizes):.0f} characters on average"
        )


def about_case(compared: ComparedCase) -> Iterator[str]:
    run, base_run = compared.run, compared.base_run
    if run.flaky:
        failed = next(run.results("fail")).outcome.reason
        when = "once" if len(run.samples) - run.passes == 1 else "otherwise"
        yield f"flaky: passed {run.passes} of {len(run.samples)} samples; {when} {failed}"
    elif run.outcome == "pass" and (failures := [s for s in run.measured if not s.passed]):
        failed = next(CaseRun("fail", tuple(failures)).results("fail")).outcome.reason
        yield f"failed {len(failures)} of {len(run.measured)} samples: {failed}"
    if run.unreliable:
        yield (
            f"it passed {run.passes} of {len(run.samples)} now. An unreliable case guards nothing "
            "until it is repaired: make the prompt or the check steadier"
        )
    elif (
        base_run
        and base_run.unreliable
        and compared.ruling.blocking
        and not compared.pair.unchanged
    ):
        yield "it was excused as unreliable, but an edited case has to pass"
    yield from (each.outcome.reason for each in _soft_failures(run))
    if run.outcome == "pass" and compared.case.known_failure:
        yield CAN_GO
    yield from _new_faults(compared)


def news_of_case(compared: ComparedCase) -> Iterator[str]:
    """Says what this change has done to a case. A flaky or an old failure is no news."""
    run, base_run = compared.run, compared.base_run
    if run.unreliable:
        if not (base_run and base_run.unreliable):
            yield f"it passed {run.passes} of {len(run.samples)}, and guards nothing until repaired"
    elif run.outcome == "fail" and compared.change != "unchanged":
        yield from run.reasons
    # A check that could not be made before, and now finds fault, has news too.
    for each in _soft_failures(run):
        before = ((old.check, old.outcome.unread) for old in _soft_failures(base_run))
        if (each.check, each.outcome.unread) not in before:
            yield each.outcome.reason
    if compared.change == "fixed" and compared.case.known_failure:
        yield CAN_GO
    yield from _new_faults(compared)


def _soft_failures(run: CaseRun | None) -> list[CheckResult]:
    deciding = run.deciding_sample if run else None
    return [each for each in deciding.results if each.outcome.status == "warn"] if deciding else []


def _new_faults(compared: ComparedCase) -> Iterator[str]:
    run, base_run, base_case = compared.run, compared.base_run, compared.pair.base_case
    has_ruling = (compared.ruling.excuse or compared.ruling.blocking) and not run.unreliable
    if (
        has_ruling
        and base_case
        and base_run
        and base_run.outcome == "fail"
        and not compared.base_doubt
    ):
        faults = new_faults(compared.case, run, base_case, base_run)
        yield from (f"newly fails: {reason}" for reason in faults.values())
    elif compared.change == "unchanged" and compared.pair.unchanged and base_run:
        yield from _other_wrong_fields(compared.case, run, base_run)


def _other_wrong_fields(case: Case, run: CaseRun, base_run: CaseRun) -> Iterator[str]:
    """Names the newly wrong fields, where no more are wrong than in the base."""
    if run.outcome == base_run.outcome == "fail":
        before = wrong_fields(case, base_run)
        if names := [name for name in wrong_fields(case, run) if name not in before]:
            yield f"newly wrong: {some(names)}"

"""Warnings about a change that weakens the gate, or that its checks would not notice."""

from collections.abc import Iterator

from promptreg.checks.case import Case
from promptreg.checks.expected import field_values
from promptreg.checks.grading import CheckResult
from promptreg.gate.plan.changes import expectations, inputs
from promptreg.gate.plan.pairs import VersionPair
from promptreg.gate.plan.renames import former_prompt
from promptreg.gate.project.project import Project
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, wrong_fields
from promptreg.gate.verdict.old_failures import new_faults
from promptreg.gate.verdict.weakening import weakened_parts
from promptreg.run.case_run import CaseRun
from promptreg.suite.config import Config, ScorePolicy
from promptreg.wording import plural, some

_CAN_GO = "it passes, so its `known_failure` can go"
_WEAKENED = "with a check weakened, replaced or removed"


def weakened_cases(target: Project, base: Project, pairs: list[VersionPair]) -> Iterator[str]:
    must_pass, base_must_pass = target.suite.config.must_pass, base.suite.config.must_pass
    by_change: dict[str, list[str]] = {}

    def note(change: str, case: Case, detail: str = "") -> None:
        if change and case.guards(base_must_pass):
            by_change.setdefault(change, []).append(case.id + detail)

    kept = {*target.suite.prompts, *(pair.base.version.prompt for pair in pairs if pair.base)}
    for name, prompt in base.suite.prompts.items():
        for case in prompt.cases if name not in kept else ():
            note("removed", case)
    for pair in (pair for pair in pairs if pair.version.active):
        edited = bool(pair.base and pair.base.version.content != pair.version.content)
        for case in pair.removed:
            note("removed", case)
        for case, base_case, unchanged, *_ in pair.cases:
            if base_case and not (unchanged and case.vars == base_case.vars):
                change = _how_weakened(case, base_case, must_pass, edited)
                what = ", ".join(weakened_parts(case, base_case)) if change == _WEAKENED else ""
                note(change, base_case, what and f" ({what})")
    for change, ids in by_change.items():
        unique = list(dict.fromkeys(ids))
        yield f"{plural(len(unique), 'must-pass case')} {change}: {some(unique)}"


def narrowed_datasets(base: Project, pairs: list[VersionPair]) -> Iterator[str]:
    """Warns of cases that are now skipped or expect less.

    A rate rises when its failing cases are left out. `weakened_cases` has the must-pass ones.
    """
    by_change: dict[str, dict[str, None]] = {}
    for pair in (pair for pair in pairs if pair.version.active):
        for case, before, unchanged, *_ in pair.cases:
            if unchanged or not before or before.skip or before.guards(base.suite.config.must_pass):
                continue
            gone = field_values(before.expected).keys() - field_values(case.expected).keys()
            changes = [f"no longer expecting `{name}`" for name in sorted(gone)]
            for change in ["newly skipped"] if case.skip else changes:
                by_change.setdefault(change, {})[case.id] = None
    for change, ids in by_change.items():
        yield f"{plural(len(ids), 'case')} {change}: {some(list(ids))}"


def _how_weakened(case: Case, before: Case, must_pass: tuple[str, ...], prompt_edited: bool) -> str:
    if case.skip:
        return "skipped"
    if case.severity not in must_pass and case.severity != before.severity:
        return "demoted"
    if case.known_failure:
        return "marked as a known failure"
    rewritten = (inputs(case), expectations(case)) != (inputs(before), expectations(before))
    if prompt_edited and rewritten:
        return "edited along with the prompt"
    return _WEAKENED if weakened_parts(case, before) else ""


def loosened_policy(target: Project, bases: list[Project]) -> Iterator[str]:
    """Warns of a looser policy, unless a merge only took it over from one of its bases."""
    # A state from before promptreg came has the default settings, but they guarded nothing.
    guarded = [base for base in bases if base.suite.prompts]
    first, *others = [_loosened(target, base) for base in guarded] or [[]]
    if changes := [change for change in first if all(change in other for other in others)]:
        yield "the policy was loosened: " + "; ".join(changes)


def _loosened(target: Project, base: Project) -> list[str]:
    now, before = target.suite.config, base.suite.config
    changes = [f"`must_pass` lost {each}" for each in before.must_pass if each not in now.must_pass]
    changes += _loosened_scores(target, base)
    if now.min_samples < before.min_samples:
        changes.append(f"`min_samples` fell from {before.min_samples} to {now.min_samples}")
    changes += (
        f"`one_strike` lost {each}" for each in before.one_strike if each not in now.one_strike
    )
    if now.active != before.active:
        inactive = {version.address for version in target.suite.versions if not version.active}
        were_active = (version.address for version in base.suite.versions if version.active)
        changes += (
            f"{address} is no longer active" for address in were_active if address in inactive
        )
    changes += (
        f"lint now ignores {entry['rule']}"
        for entry in _ignored(now)
        if entry not in _ignored(before)
    )
    return changes


def _loosened_scores(target: Project, base: Project) -> Iterator[str]:
    now, before = target.suite.config, base.suite.config
    shared = list(_lowered(now.score_policy(None), before.score_policy(None)))
    yield from shared
    for name in target.suite.prompts if now.per_prompt or before.per_prompt else ():
        if former := former_prompt(name, target, base):
            own = _lowered(now.score_policy(name), before.score_policy(former.name))
            yield from (f"{change} for {name}" for change in own if change not in shared)


def _lowered(now: ScorePolicy, before: ScorePolicy) -> Iterator[str]:
    if now.max_score_drop > before.max_score_drop:
        yield f"`max_score_drop` rose from {before.max_score_drop} to {now.max_score_drop}"
    if now.min_score < before.min_score:
        yield f"`min_score` fell from {before.min_score} to {now.min_score}"
    for field, floor in before.min_accuracy.items():
        if (new_floor := now.min_accuracy.get(field, 0)) < floor:
            yield f"`min_accuracy` of {field} fell from {floor} to {new_floor}"


def _ignored(config: Config) -> tuple[dict[str, str], ...]:
    return tuple(config.lint.get("ignore", ()))


def lost(compared: ComparedVersion) -> str:
    path, cases = compared.pair.version.path, plural(compared.pair.unchanged_count, "case")
    if unknown := len(compared.without_base):
        return f"{path} lost at least {compared.loss} of {cases} ({unknown} not compared)"
    return f"{path} lost a net {compared.loss} of {cases}"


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
    version, base = compared.pair.version, compared.pair.base
    if base and (schema := base.version.schema) and not version.schema:
        yield f"{version.path} has no schema.json, so {schema.place.file} no longer holds"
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
        yield _CAN_GO
    yield from _new_faults(compared)


def news_of_case(compared: ComparedCase) -> Iterator[str]:
    """Says what this change has done to a case. A flaky or an old failure is no news."""
    run, base_run = compared.run, compared.base_run
    if run.unreliable:
        if not (base_run and base_run.unreliable):
            yield f"it passed {run.passes} of {len(run.samples)}, and guards nothing until repaired"
    elif run.outcome == "fail" and compared.change != "unchanged":
        yield from run.reasons
    before = [each.check for each in _soft_failures(base_run)]
    yield from (each.outcome.reason for each in _soft_failures(run) if each.check not in before)
    if compared.change == "fixed" and compared.case.known_failure:
        yield _CAN_GO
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

"""Assesses compared versions: each case's entry, what blocks and what warns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from promptreg.checks.case import Case, Need
from promptreg.checks.kinds.judged import RUBRIC
from promptreg.frozen import frozen
from promptreg.gate.plan.pairs import VersionPair
from promptreg.gate.verdict import accuracy, decision, edits, retrieval, steps, warnings
from promptreg.gate.verdict.changed_types import changed_types
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, wrong_fields
from promptreg.gate.verdict.evidence import Evidence
from promptreg.gate.verdict.field_result import FieldResult
from promptreg.gate.verdict.markers import with_markers_told_once
from promptreg.gate.verdict.model_result import ModelResult
from promptreg.gate.verdict.remarks import Remark, remarks_of, texts_of
from promptreg.gate.verdict.result import CaseResult, CheckOutcome, Tally, VersionResult
from promptreg.gate.verdict.suite_rules import SUITE_RULES, WholeRun
from promptreg.gate.verdict.weakening import Weakening
from promptreg.parsing.scalars import shown_variables
from promptreg.prompts.diff import prompt_diff
from promptreg.prompts.version import Version
from promptreg.run.case_run import CaseRun
from promptreg.wording import plural

_AS_BEFORE = ", as in the base"


@frozen
class Assessment:
    """What the runs of the cases come to, before the recordings are looked at."""

    cases: Sequence[CaseResult] = ()
    versions: Sequence[VersionResult] = ()
    fields: Sequence[FieldResult] = ()
    remarks: Sequence[Remark] = ()
    weakenings: Sequence[Weakening] = ()
    # What the target was compared with, if that is not a commit.
    base: str | None = None
    # Some requests differ from run to run, so no recording of them could be replayed.
    unrepeatable: bool = False
    # With --model: each model's column, and the columns as rows of text.
    models: Sequence[ModelResult] = ()
    model_table: Sequence[list[str]] = ()

    @property
    def blocks(self) -> list[Remark]:
        return [each for each in self.remarks if each.kind == "block"]

    @property
    def errors(self) -> list[str]:
        return texts_of("error", self.remarks)

    def saying(self, remarks: Iterable[Remark]) -> "Assessment":
        return replace(self, remarks=[*self.remarks, *remarks])


def assess(versions: Sequence[ComparedVersion], *, score_rules: bool) -> Assessment:
    """Gives each case and version its entry, and applies every rule that needs no more replies."""
    remarks = [*_case_blocks(versions), *_broken_apps(versions)]
    all_cases: list[CaseResult] = []
    all_fields: list[FieldResult] = []
    unapplied: list[str] = []
    entries = []
    for compared in versions:
        pair, version = compared.pair, compared.pair.version
        cases = [_case_result(pair, each) for each in compared.cases]
        cases, about_markers = with_markers_told_once(version.path, cases)
        remarks += about_markers
        floors = version.active and pair.complete
        fields = accuracy.field_results(compared, [case.fields for case in cases], floors=floors)
        ran = WholeRun(compared, Tally.of(cases), fields, is_filtered=not score_rules)
        remarks += (remark for rule in SUITE_RULES for remark in rule(ran))
        remarks += _about_version(compared)
        unapplied += () if score_rules else _unapplied_rules(pair, cases, fields)
        all_cases += cases + [_removed(version, case) for case in pair.removed]
        all_fields += fields
        if cases or pair.removed:
            entries.append(_version_result(pair, cases))
    if unapplied and not any(case.blocking for case in all_cases):
        rules = " or ".join(f"`{rule}`" for rule in dict.fromkeys(unapplied))
        remarks.append(
            Remark("note", f"A filtered run does not apply {rules}. A whole run may block.")
        )
    runs = (each.run for compared in versions for each in compared.cases)
    errors = (reason for run in runs if run.outcome == "error" for reason in run.reasons)
    remarks += remarks_of("error", dict.fromkeys(errors))
    return Assessment(all_cases, entries, all_fields, remarks)


def _unapplied_rules(
    pair: VersionPair, cases: list[CaseResult], fields: list[FieldResult]
) -> Iterator[str]:
    """Names the rules that a filter turns off, and that this run's failures count towards."""
    failures = [case for case in cases if case.outcome == "fail"]
    if any(case.change in ("regressed", None) and not case.excuse for case in failures):
        yield "max_score_drop"
    if pair.version.active and not pair.complete:
        if failures and pair.target.policy.min_score:
            yield "min_score"
        if any(each.min_accuracy and each.correct < each.checked for each in fields):
            yield "min_accuracy"


def _about_version(compared: ComparedVersion) -> Iterator[Remark]:
    pair = compared.pair
    yield from remarks_of("warning", warnings.about_version(compared))
    yield from remarks_of("warning", changed_types(compared))
    if not pair.compared and any(each.case.needs(Need.BASE) for each in pair.cases):
        yield Remark("note", f"`same_as_base` had no base reply to hold {pair.version.path} to.")


def _case_blocks(versions: Sequence[ComparedVersion]) -> Iterator[Remark]:
    causes: Counter[tuple[str, str]] = Counter()
    for compared in versions:
        blocking = (each for each in compared.cases if each.ruling.blocking)
        for each in sorted(blocking, key=lambda each: each.was_passed_over):
            causes[_cause(each, compared.pair.target.config.must_pass)] += 1
    for (noun, verb), count in causes.items():
        yield Remark("block", f"{plural(count, noun)} {verb}")


def _cause(blocking: ComparedCase, must_pass: tuple[str, ...]) -> tuple[str, str]:
    """Returns what to call a blocking case, and what it did."""
    base_run = blocking.base_run
    is_old = blocking.pair.unchanged and decision.is_old_failure(
        blocking.run.outcome, blocking.change
    )
    if blocking.case.severity not in must_pass:
        was_broken = is_old and base_run and base_run.breaks_schema
        return "case", "broke schema.json" + (_AS_BEFORE if was_broken else "")
    if blocking.was_passed_over:
        return "must-pass case", "also failed (not rechecked)"
    if is_old and blocking.fails_anew:
        return "must-pass case", "failed a check that the base passed"
    verb = "regressed" if blocking.change == "regressed" else "failed"
    return "must-pass case", verb + (_AS_BEFORE if is_old else "")


def _broken_apps(versions: Sequence[ComparedVersion]) -> Iterator[Remark]:
    """Blocks an application that never starts, whatever the severity, as nothing was checked."""
    for compared in versions:
        ran = [each for each in compared.cases if each.run.outcome != "skip"]
        if (
            compared.pair.complete
            and not compared.has_blocking_case
            and all(each.run.never_asked for each in ran)
            and not all(each.case.known_failure for each in ran)
        ):
            text = f"{compared.pair.version.path} failed before its first request in every case"
            yield Remark("block", text)


def _case_result(pair: VersionPair, compared: ComparedCase) -> CaseResult:
    case, run, base_run, ruling = compared.case, compared.run, compared.base_run, compared.ruling
    reply, base_reply = run.reply, base_run.reply if base_run else None
    deciding = run.deciding_sample
    results = deciding.results if deciding else []
    excuse = ruling.excuse
    if case.known_failure and run.outcome == "fail" and not ruling.blocking:
        excuse = f"{decision.KNOWN_FAILURE}: {case.known_failure}"
    appeal, rated = run.appeal, run.measured or run.samples
    if appeal and run.unreliable:
        excuse = f"{decision.UNRELIABLE}: {appeal.base_rate} before this edit"
    now, before = run.transcript, base_run.transcript if base_run else None
    has_steps = steps.tells_more(now) or steps.tells_more(before)
    return CaseResult(
        pair.version.prompt,
        pair.version.name,
        case.id,
        case.category,
        case.severity,
        run.outcome,
        compared.change,
        case.place,
        blocking=ruling.blocking,
        flaky=run.flaky,
        input=shown_variables(case.vars),
        reply=reply.shown if reply else None,
        base_reply=base_reply.shown if base_reply else None,
        base_outcome=base_run.outcome if base_run and base_run.outcome != "error" else None,
        reasons=_reasons(compared),
        warnings=tuple(warnings.about_case(compared)),
        news=tuple(warnings.news_of_case(compared)),
        excuse=excuse,
        exemption=ruling.exemption,
        judge_reasons=tuple(each.outcome.note for each in results if each.outcome.note),
        samples=len(rated),
        passes=sum(sample.passed for sample in rated),
        unreliable=run.unreliable,
        base_samples=appeal.counts.base_samples if appeal else 0,
        base_passes=appeal.counts.base_passes if appeal else 0,
        checks=tuple(
            CheckOutcome(
                kind,
                outcome.status,
                "" if outcome.status == "pass" else outcome.reason,
                outcome.score,
            )
            for kind, outcome, _ in results
        ),
        score=_score(run),
        base_score=_score(base_run) if base_run and _has_same_rubrics(compared) else None,
        steps=steps.steps_of(now) if has_steps else (),
        base_steps=steps.steps_of(before) if has_steps else (),
        parting=steps.parting(before, now) if has_steps else None,
        fields=accuracy.case_fields(compared),
        attachments=case.attachments,
        edits=edits.case_edits(compared.pair),
        evidence=Evidence(pair, compared),
    )


def _mean(scores: Iterable[float | None]) -> float | None:
    known = [each for each in scores if each is not None]
    return round(sum(known) / len(known), 3) if known else None


def _score(run: CaseRun) -> float | None:
    samples = run.measured or run.samples
    return _mean([each.outcome.score for sample in samples for each in sample.results])


def _has_same_rubrics(compared: ComparedCase) -> bool:
    """Whether the base's scores answer the same questions."""
    now, before = (
        {each.value for each in (case.all_checks if case else ()) if each.kind is RUBRIC}
        for case in (compared.case, compared.pair.base_case)
    )
    return now == before


def _reasons(compared: ComparedCase) -> tuple[str, ...]:
    if compared.case.skip:
        return (compared.case.skip,)
    run = compared.run
    if run.outcome == "pass":
        return ()
    return (
        *_drift(compared),
        *run.reasons,
        *retrieval.cause(compared),
        *_certainty(compared),
        *run.error_output,
        *_doubt(compared),
    )


def _doubt(compared: ComparedCase) -> list[str]:
    """Shows why the base failed, where that is no excuse."""
    if not (compared.base_doubt and compared.base_run):
        return []
    output = compared.base_run.error_output
    return [compared.base_doubt, *(output if output != compared.run.error_output else ())]


def _drift(compared: ComparedCase) -> list[str]:
    if compared.drift <= 0 or compared.base_run is None:
        return []
    now, before = (wrong_fields(compared.case, run) for run in (compared.run, compared.base_run))
    return [f"{plural(len(now), 'field')} wrong, was {len(before)}"]


def _certainty(compared: ComparedCase) -> list[str]:
    """Says how sure a failure is."""
    run, appeal = compared.run, compared.run.appeal
    if compared.was_passed_over:
        what = "failed once and" if len(run.samples) == 1 else "failed and"
        return [f"{what} was not rechecked, because {decision.PASSED_OVER}"]
    if run.cut_short:
        return [f"the appeal could not be finished, so the failure stands: {run.cut_short.text}"]
    if appeal and appeal.ending == "regressed" and compared.change != "unchanged":
        return [f"passed {appeal.base_rate} before, {run.passes} of {len(run.samples)} now"]
    return _unconfirmed(run)


def _unconfirmed(run: CaseRun) -> list[str]:
    """Says what failed before an error kept the case from being decided."""
    if run.outcome != "error":
        return []
    reasons = dict.fromkeys(each.outcome.reason for each in run.results("fail"))
    return [f"{reason}; confirming that needs the missing replies" for reason in reasons]


def _removed(version: Version, case: Case) -> CaseResult:
    labels = (version.prompt, version.name, case.id, case.category, case.severity)
    return CaseResult(*labels, "skip", "removed", case.place, input=shown_variables(case.vars))


def _version_result(pair: VersionPair, cases: list[CaseResult]) -> VersionResult:
    version = pair.version
    own = pair.target.project.cases(version)
    before = [case.base_outcome for case in cases if case.outcome != "skip"]
    paired = [case for case in cases if None not in (case.score, case.base_score)]
    return VersionResult(
        version.prompt,
        version.name,
        version.path,
        version.active,
        pair.against,
        Tally.of(cases),
        before.count("pass") if before and {*before} <= {"pass", "fail"} else None,
        prompt_diff(pair.base.version, version) if pair.base else "",
        other_diff=edits.other_diff(pair),
        mean_score=_mean(case.score for case in paired or cases),
        base_mean_score=_mean(case.base_score for case in paired),
        left_out=len(own) - len(cases),
        expecting=sum(each.expected is not None for each in own),
    )

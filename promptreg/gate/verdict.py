"""Turns a finished comparison into a result: each case's entry, what blocks and what warns."""

from collections import Counter

from promptreg.gate import decision, warnings
from promptreg.gate.comparison import Comparison
from promptreg.gate.plan import Entry, Pairing
from promptreg.gate.result import CaseResult, Result, Tally, VersionResult
from promptreg.gate.trial import Trial
from promptreg.parsing.scalars import as_text
from promptreg.prompts.diff import prompt_diff
from promptreg.suite.case_format import Case
from promptreg.wording import plural, some


def conclude(comparison: Comparison, result: Result) -> None:
    causes: Counter[tuple[str, str]] = Counter()
    score_blocks: list[str] = []
    for pairing in comparison.pairings:
        cases = [_case_result(comparison, pairing, entry) for entry in pairing.entries]
        for entry, case in zip(pairing.entries, cases, strict=True):
            if case.blocking:
                causes[_cause(comparison, entry, case)] += 1
        if comparison.score_rules:
            score_blocks += _score_rules(comparison, pairing, cases, result)
        _warn_of_unknown_base(comparison, pairing, result)
        result.warnings += (*warnings.dropped_schema(pairing), *warnings.changed_length(pairing))
        result.cases += cases + [_removed(pairing, case) for case in pairing.removed]
        if cases or pairing.removed:
            result.versions.append(_version_result(comparison, pairing, cases))
    result.blocks += [f"{plural(count, noun)} {verb}" for (noun, verb), count in causes.items()]
    result.blocks += score_blocks
    if not comparison.score_rules:
        result.notes.append("A filtered run applies neither `max_score_drop` nor `min_score`.")
    trials = (entry.trial for pairing in comparison.pairings for entry in pairing.entries)
    errors = (reason for trial in trials if trial.outcome == "error" for reason in trial.reasons)
    result.errors += dict.fromkeys(errors)


def _cause(comparison: Comparison, entry: Entry, case: CaseResult) -> tuple[str, str]:
    if entry.case.severity not in comparison.target.suite.config.must_pass:
        return "case", "broke schema.json"
    return "must-pass case", "regressed" if case.change == "regressed" else "failed"


def shown_input(case: Case) -> str:
    if case.vars.keys() == {"input"}:
        return as_text(case.vars["input"])
    return "\n".join(f"{name}: {as_text(value)}" for name, value in case.vars.items())


def _case_result(comparison: Comparison, pairing: Pairing, entry: Entry) -> CaseResult:
    case, trial, base_trial = entry.case, entry.trial, entry.base_trial
    ruling = comparison.ruling(pairing, entry)
    reply, base_reply = trial.reply, base_trial.reply if base_trial else None
    graded = trial.telling.graded if trial.telling else []
    excuse = ruling.excuse
    if excuse == decision.KNOWN_FAILURE or (
        case.known_failure and trial.outcome == "fail" and not ruling.blocking
    ):
        excuse = f"{decision.KNOWN_FAILURE}: {case.known_failure}"
    return CaseResult(
        pairing.version.prompt,
        pairing.version.name,
        case.id,
        case.category,
        case.severity,
        trial.outcome,
        comparison.change(entry),
        case.place,
        blocking=ruling.blocking,
        flaky=trial.flaky,
        input=shown_input(case),
        reply=reply.shown if reply else None,
        base_reply=base_reply.shown if base_reply else None,
        base_outcome=base_trial.outcome if base_trial and base_trial.outcome != "error" else None,
        reasons=(case.skip,) if case.skip else (*trial.reasons, *_unconfirmed(trial)),
        warnings=tuple(warnings.about_case(entry, excused=bool(ruling.excuse))),
        excuse=excuse,
        judge_reasons=tuple(each.outcome.note for each in graded if each.outcome.note),
        samples=len(trial.samples),
        passes=trial.passes,
    )


def _unconfirmed(trial: Trial) -> list[str]:
    """What failed before an error kept the case from being decided."""
    failures = trial.graded_as("fail") if trial.outcome == "error" else ()
    reasons = dict.fromkeys(each.outcome.reason for each in failures)
    return [f"{reason}; confirming that needs the missing replies" for reason in reasons]


def _removed(pairing: Pairing, case: Case) -> CaseResult:
    labels = (pairing.version.prompt, pairing.version.name, case.id, case.category, case.severity)
    return CaseResult(*labels, "skip", "removed", case.place, input=shown_input(case))


def _score_rules(
    comparison: Comparison, pairing: Pairing, cases: list[CaseResult], result: Result
) -> list[str]:
    config, path = comparison.target.suite.config, pairing.version.path
    blocks = []
    loss, held = comparison.score(pairing)
    lost = f"{path} lost a net {loss} of {plural(held, 'case')}"
    if decision.loss_blocks(loss, held, config.max_score_drop):
        blocks.append(f"{lost}, over `max_score_drop` ({config.max_score_drop})")
    elif loss > 0 and not any(case.blocking for case in cases):
        result.warnings.append(lost)
    if uncounted := [
        case.id
        for entry, case in zip(pairing.entries, cases, strict=True)
        if case.change == "regressed" and not (entry.unchanged or case.blocking or case.excuse)
    ]:
        result.warnings.append(
            f"`max_score_drop` leaves out regressed cases that were edited: {some(uncounted)}"
        )
    tally = Tally.of(cases)
    floor = config.min_score if pairing.version.active and pairing.complete else 0
    if decision.under_floor(tally.passed, tally.errors, tally.ran, floor):
        blocks.append(f"{path} passes {tally.passed} of {tally.ran}, under `min_score` ({floor})")
    return blocks


def _warn_of_unknown_base(comparison: Comparison, pairing: Pairing, result: Result) -> None:
    unknown = [entry for entry in pairing.entries if comparison.lacks_base(pairing, entry)]
    is_blocked = any(comparison.ruling(pairing, entry).blocking for entry in pairing.entries)
    if comparison.score_rules and not is_blocked and comparison.score_may_block(pairing):
        unknown += (
            entry for entry in comparison.without_base(pairing) if entry.trial.outcome != "error"
        )
    if ids := list(dict.fromkeys(entry.case.id for entry in unknown)):
        result.warnings.append(
            f"the base's outcome could not be had for {some(ids)}, so it excuses nothing and "
            "stays out of the score"
        )
    if comparison.base is None and any(entry.case.has("same_as_base") for entry in pairing.entries):
        result.notes.append(f"`same_as_base` had no base reply to hold {pairing.version.path} to.")


def _version_result(
    comparison: Comparison, pairing: Pairing, cases: list[CaseResult]
) -> VersionResult:
    version, base_version, base = pairing.version, pairing.base_version, comparison.base
    against, diff = None, ""
    if base and base_version:
        if base_version.name != version.name or base_version.prompt != version.prompt:
            against = (
                base_version.name if base_version.prompt == version.prompt else base_version.address
            )
        else:
            against = "its stored replies" if comparison.refresh else base.snapshot.label
        diff = prompt_diff(base_version, version)
    before = [case.base_outcome for case in cases if case.outcome != "skip"]
    base_passed = before.count("pass") if before and {*before} <= {"pass", "fail"} else None
    return VersionResult(
        version.prompt,
        version.name,
        version.path,
        version.active,
        against,
        Tally.of(cases),
        base_passed,
        diff,
    )

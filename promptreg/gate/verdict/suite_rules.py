"""The rules that see all of a version's cases at once. Each is pure, and is one row of a table."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from promptreg.checks.expected import LABEL
from promptreg.gate.plan.plan import is_edited
from promptreg.gate.verdict import decision, warnings
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, Fall
from promptreg.gate.verdict.field_result import FieldResult
from promptreg.gate.verdict.prompt_cache import lost_cache
from promptreg.gate.verdict.remarks import Remark, remarks_of
from promptreg.gate.verdict.result import Tally
from promptreg.reasons import Code
from promptreg.replies.stored.recordings import STEADINESS
from promptreg.wording import quote, shorten, some

_ODD = "more steady cases failed at first than chance explains"
# By measure: what was counted, in what unit, and why it was looked into.
_FALL_WORDS = {
    "must-pass": ("its must-pass cases passed", "samples", _ODD),
    "score": ("its other cases passed", "samples", _ODD),
    "schema": ("schema.json held for", "replies", "a reply broke schema.json"),
}


class WholeRun(NamedTuple):
    """A version's part of a run, as a rule sees it."""

    compared: ComparedVersion
    tally: Tally
    fields: Sequence[FieldResult]
    is_filtered: bool


def max_score_drop(run: WholeRun) -> Iterator[Remark]:
    compared = run.compared
    if run.is_filtered:
        return
    if compared.loss_blocks:
        limit = compared.pair.target.policy.max_score_drop
        text = f"{warnings.lost(compared)}, over `max_score_drop` ({limit})"
        yield Remark("block", text, Code.SCORE_DROP)
    elif not compared.has_blocking_case and (failing := compared.unexplained):
        yield Remark("error", _about_unexplained(compared, failing), Code.BASE_UNKNOWN)
    yield from remarks_of("warning", warnings.about_score(compared))


def _about_unexplained(compared: ComparedVersion, failing: list[ComparedCase]) -> str:
    pair = compared.pair
    text = (
        f"{pair.version.path} fails {some([each.case.id for each in failing])}, and without the "
        f"base's outcome it is unknown whether that is over `max_score_drop` "
        f"({pair.target.policy.max_score_drop})"
    )
    run = failing[0].base_run
    why = run.first_error.text if run and run.outcome == "error" else failing[0].base_doubt
    return f"{text}: {why}" if why else text


def min_score(run: WholeRun) -> Iterator[Remark]:
    pair, tally = run.compared.pair, run.tally
    floor = pair.target.policy.min_score if pair.version.active and pair.complete else 0
    if decision.under_floor(tally.passed, tally.errors, tally.ran, floor):
        passes = f"{pair.version.path} passes {tally.passed} of {tally.ran}"
        text = f"{passes}, under `min_score` ({floor})"
        if run.is_filtered:
            yield Remark("warning", f"{text}, which blocks a whole run")
        else:
            yield Remark("block", text, Code.UNDER_MIN_SCORE)


def min_accuracy(run: WholeRun) -> Iterator[Remark]:
    path = run.compared.pair.version.path
    for field in (each for each in run.fields if each.blocking):
        right = f"`{field.field}` right in {field.correct} of {field.checked + field.errors}"
        text = f"{path} has {right}, under `min_accuracy` ({field.min_accuracy})"
        yield Remark("block", text, Code.UNDER_MIN_ACCURACY)


def min_recall(run: WholeRun) -> Iterator[Remark]:
    pair = run.compared.pair
    labels = [(field, label) for field in run.fields for label in field.labels]
    for field, label in (each for each in labels if each[1].blocking):
        where = "" if field.field == LABEL else f" as `{field.field}`"
        finds = f"finds {quote(label.label)}{where} in {label.correct} of {label.expected}"
        text = f"{pair.version.path} {finds}, under `min_recall` ({label.min_recall})"
        yield Remark("block", text, Code.UNDER_MIN_RECALL)
    if run.is_filtered and not pair.complete and any(each.min_recall for _, each in labels):
        yield Remark("note", f"`min_recall` is not applied to a part of {pair.version.path}.")


def max_cost_increase(run: WholeRun) -> Iterator[Remark]:
    pair, rise = run.compared.pair, run.compared.rise
    path, limit = pair.version.path, pair.cost_limit
    if run.is_filtered and limit is not None:
        yield Remark("note", f"`max_cost_increase` is not applied to {path} in a filtered run.")
    elif limit is not None and (ids := [e.case.id for e in run.compared.cases if e.base_broke]):
        text = f"`max_cost_increase` leaves out what the base of {path} cannot run: {some(ids)}"
        yield Remark("warning", text)
    if rise is None:
        return
    if rise.problem:
        text = f"`max_cost_increase` could not be checked for {path}: {rise.problem.text}"
        yield Remark("error", text, rise.problem.code)
        return
    by = f"{rise.now / rise.before - 1:.0%} more" if rise.before else "more"
    text = f"the cases of {path} cost {by}, from ${rise.before:.3g} to ${rise.now:.3g}"
    if rise.in_tokens:
        text = f"the cases of {path} take {by} tokens, from {rise.before:,.0f} to {rise.now:,.0f}"
    if rise.is_sure and limit is None:
        yield Remark("warning", text)
    elif rise.is_sure:
        yield Remark("block", f"{text}, over `max_cost_increase` ({limit})", Code.OVER_COST_LIMIT)
    elif limit is not None:
        yield Remark("note", f"On average {text}, but they vary too much for that to block.")


def changed_actions(run: WholeRun) -> Iterator[Remark]:
    path = run.compared.pair.version.path
    for each in run.compared.actions:
        did = f"{each.verb} a call of `{shorten(each.tool, 120)}`"
        cases = some([f"{each.cases[0]} ({each.difference})", *each.cases[1:]])
        if each.problem:
            text = f"{path} may have {did} in {cases}, or that is chance"
            yield Remark("note", f"{text}; the replies that would tell could not be had.")
        else:
            likely = f", and probably in {some(each.likely)}" if each.likely else ""
            yield Remark("warning", f"{path} {did} in {cases}{likely}, which no check there covers")


def prompt_cache(run: WholeRun) -> Iterator[Remark]:
    yield from remarks_of("warning", lost_cache(run.compared))


def across_cases(run: WholeRun) -> Iterator[Remark]:
    return (_about_fall(run.compared, fall) for fall in run.compared.falls)


def _about_fall(compared: ComparedVersion, fall: Fall) -> Remark:
    did, unit, doubt = _FALL_WORDS[fall.measure]
    path, (passes, samples, base_passes, base_samples, *_) = compared.pair.version.path, fall.counts
    if fall.problem is None:
        before = f"{did} {base_passes / base_samples:.0%} of {base_samples} {unit} before"
        text = f"{path} has become less reliable: {before}, {passes / samples:.0%} now"
        return Remark("block", text, Code.LESS_RELIABLE)
    text = f"in {path}, {doubt}, and that could not be looked into: {fall.problem.text}"
    # Replies that were stored before any steadiness was counted have no such samples to replay.
    is_stored = fall.problem.code in (Code.OFFLINE, Code.KEY_MISSING)
    is_excused = is_stored and not _is_counted(compared)
    return Remark("warning" if is_excused else "error", text, fall.problem.code)


def _is_counted(compared: ComparedVersion) -> bool:
    sides = filter(None, (compared.pair.target, compared.pair.base))
    files = (side.project.recordings(side.version) for side in sides)
    return any(line.role == STEADINESS for file in files for line in file.lines)


def nothing_guards(run: WholeRun) -> Iterator[Remark]:
    """Refuses to pass an edit that no case could have found fault with."""
    compared, pair = run.compared, run.compared.pair
    (project, version, _), base = pair.target, pair.base
    if run.is_filtered or not (base and pair.complete) or base.project.snapshot is project.snapshot:
        return
    if version.active:
        edited = is_edited(version, base.version) or not base.version.active
    else:  # an edit to the settings that all versions share is not meant for a retired one
        own_files = project.snapshot.changed_from(base.project.snapshot, [version.path])
        edited = version.name == base.version.name and bool(own_files)
    runs = (one for each in compared.cases for one in (each.run, each.base_run) if one)
    can_pass = any(each.passes or each.unreliable or each.outcome == "pass" for each in runs)
    has_other_verdict = run.tally.errors or compared.has_blocking_case
    # Lint warns of a prompt that has no cases yet, or whose every failure was accepted.
    has_cases = project.suite.prompts[version.prompt].cases
    markers = [each.case.known_failure for each in compared.cases if not each.case.skip]
    is_accepted = version.active and markers and all(markers)
    if edited and has_cases and not (can_pass or has_other_verdict or is_accepted):
        why = "no case passes on it" if run.tally.ran else "no case runs on it"
        remedy = f"`versions: [{version.name}]`" if version.name else "what it does today"
        yield Remark("error", f"nothing guards {version.path}: {why}. Add a case with {remedy}")


SUITE_RULES: tuple[Callable[[WholeRun], Iterator[Remark]], ...] = (
    max_score_drop,
    min_score,
    min_accuracy,
    min_recall,
    max_cost_increase,
    changed_actions,
    prompt_cache,
    across_cases,
    nothing_guards,
)

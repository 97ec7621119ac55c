"""The rules that see all of a version's cases at once. Each is pure, and is one row of a table."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from promptreg.gate.plan.plan import is_edited
from promptreg.gate.verdict import decision, warnings
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, Fall
from promptreg.gate.verdict.field_result import FieldResult
from promptreg.gate.verdict.remarks import Remark, remarks_of
from promptreg.gate.verdict.result import Tally
from promptreg.reasons import Code
from promptreg.replies.stored.recordings import STEADINESS
from promptreg.wording import some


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


def across_cases(run: WholeRun) -> Iterator[Remark]:
    for fall in (each for each in run.compared.falls if each.measure != "schema"):
        whose = "its must-pass cases" if fall.measure == "must-pass" else "its other cases"
        doubt = "more steady cases failed at first than chance explains"
        yield _about_fall(run.compared, fall, f"{whose} passed", "samples", doubt)


def schema_rate(run: WholeRun) -> Iterator[Remark]:
    for fall in (each for each in run.compared.falls if each.measure == "schema"):
        doubt = "a reply broke schema.json"
        yield _about_fall(run.compared, fall, "schema.json held for", "replies", doubt)


def _about_fall(compared: ComparedVersion, fall: Fall, did: str, unit: str, doubt: str) -> Remark:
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
    across_cases,
    schema_rate,
    nothing_guards,
)

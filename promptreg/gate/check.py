"""A run of the gate from start to end."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from promptreg.errors import UsageError
from promptreg.gate.code_review import about_code
from promptreg.gate.compare.compare import Extent, compare
from promptreg.gate.compare.unreliable import unreliable_elsewhere
from promptreg.gate.decide import decide
from promptreg.gate.deferring import defer, past_deferred, past_unrecorded, settle
from promptreg.gate.index_recheck import recheck_index
from promptreg.gate.plan.pairs import VersionPair
from promptreg.gate.plan.plan import against_stored_replies, plan
from promptreg.gate.prepare import Prepared, prepare
from promptreg.gate.project.options import Options
from promptreg.gate.project.scope import Scope
from promptreg.gate.recording.sync import sync_recordings
from promptreg.gate.verdict.answerers import about_models
from promptreg.gate.verdict.assess import Assessment, assess
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.remarks import Remark, remarks_of
from promptreg.gate.verdict.result import Result
from promptreg.gate.weakening.ruling import with_weakenings
from promptreg.run.runner import Runner


def run_gate(scope: Scope, options: Options) -> Result:
    """Checks the target of `scope` against its base, for `check`, `lint` and the hooks."""
    options = replace(options, limits=options.limits._replace(hurried=scope.is_hook))
    prepared = past_deferred(prepare(scope, options))
    if prepared.stopped:
        return _without_cases(prepared)
    with prepared.runner() as runner:
        compared = compare(runner, plan_run(prepared), _extent(prepared))
        if earlier := past_unrecorded(runner, prepared, compared):
            if earlier.stopped:
                return _without_cases(earlier)
            prepared, compared = earlier, compare(runner, plan_run(earlier), _extent(earlier))
        assessed = _assess_run(runner, prepared, compared)
        if not (prepared.only_changed or assessed.blocks or assessed.errors):
            require_planned_case(each.pair for each in compared)
        deferral = defer(runner, prepared, compared, assessed)
        if deferral.cases:
            last = recheck_index(prepared, may_exit_early=False)
            return decide(prepared, assessed, runner.account(), last=last, deferral=deferral)
        synced = sync_recordings(runner, prepared, compared, assessed)
    last = recheck_index(prepared, synced.staged)
    result = decide(prepared, assessed, runner.account(), synced.remarks, last, deferral=deferral)
    if result.result == "passed":
        settle(prepared)
    return result


def _without_cases(prepared: Prepared) -> Result:
    # A break of the interface would be told twice, since it also loosens the schema.
    breaks = any(each.blocking for each in prepared.interface)
    assessed = Assessment() if breaks else with_weakenings(prepared, Assessment())
    last = recheck_index(prepared)
    if not prepared.is_blocked:
        last = [*about_code(prepared.code_review, prepared.options.mode), *last]
    return decide(prepared, assessed, last=last)


def plan_run(prepared: Prepared) -> list[VersionPair]:
    """Pairs the cases that must run with the base's, or in a refresh with their stored replies."""
    projects, filters = prepared.projects, prepared.options.filters
    if prepared.options.mode.refresh:
        alone = plan(projects.target, None, filters, only_changed=False)
        return list(map(against_stored_replies, alone))
    pairs = plan(
        projects.target,
        projects.base,
        filters,
        only_changed=prepared.only_changed,
        others=projects.others,
        onto_trunk=prepared.scope.onto_trunk,
    )
    return [replace(pair, to_get_base=projects.to_get_base) for pair in pairs]


def require_planned_case(pairs: Iterable[VersionPair]) -> None:
    """Raises if the versions that run have none of the cases, as `versions` can bring about."""
    if all(each.case.skip for pair in pairs for each in pair.cases):
        raise UsageError(
            "No case is for a version that runs, so nothing was checked. Name the version with "
            "--prompt, or correct the cases' `versions`."
        )


def _extent(prepared: Prepared) -> Extent:
    """Says how far to compare. A hook pays for no call that its verdict does not need."""
    options, by_hand = prepared.options, not prepared.scope.is_hook
    return Extent(not options.filters, samples=options.mode.samples, base_accuracy=by_hand)


def _assess_run(runner: Runner, prepared: Prepared, compared: list[ComparedVersion]) -> Assessment:
    """Assesses the cases, and adds what is to be said of the change as a whole."""
    assessed = assess(compared, score_rules=not prepared.options.filters)
    versions, next_steps = [each.pair.version for each in compared], prepared.next_steps
    if prepared.options.mode.refresh:
        assessed = replace(assessed, base="stored replies")
    else:
        assessed = assessed.saying(_about_base(runner, prepared, compared))
    assessed = assessed.saying(each for version in compared for each in about_models(version))
    if not assessed.cases:
        assessed = assessed.saying([Remark("note", "No case is affected.")])
    edited = prepared.target.recordings_index.own_calls.complaints
    if edited:
        advice = next_steps.about_edited_replies(versions)
    else:
        advice = next_steps.after(assessed, compared)
    assessed = assessed.saying(remarks_of("block", edited) + remarks_of("advice", advice))
    assessed = assessed.saying(about_code(prepared.code_review, prepared.options.mode, compared))
    assessed = with_weakenings(prepared, assessed, compared)
    return replace(assessed, unrepeatable=any(map(runner.subjects.cannot_be_replayed, versions)))


def _about_base(
    runner: Runner, prepared: Prepared, compared: list[ComparedVersion]
) -> Iterator[Remark]:
    """Says if there is no base, and names the cases that guard nothing."""
    projects, options = prepared.projects, prepared.options
    if not projects.base:
        yield Remark("note", f"Nothing was compared: {projects.why_no_base}.")
    if not options.limits.dry_run:
        yield from unreliable_elsewhere(runner, compared, listed=not options.filters)

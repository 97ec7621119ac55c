"""A run of the gate from start to end: load, lint, plan, run, decide."""

from dataclasses import replace

from promptreg.errors import UsageError
from promptreg.gate.compare.compare import Extent, compare
from promptreg.gate.compare.unreliable import unreliable_elsewhere
from promptreg.gate.plan.pairs import VersionPair
from promptreg.gate.plan.plan import against_stored_replies, pair_versions, plan
from promptreg.gate.preconditions import passes_lint, require_cases
from promptreg.gate.project import moves
from promptreg.gate.project.loading import Projects, load_projects
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import config_path, load_project
from promptreg.gate.project.scope import Scope
from promptreg.gate.recording.enforce import enforce
from promptreg.gate.verdict import warnings
from promptreg.gate.verdict.next_steps import NextSteps
from promptreg.gate.verdict.result import Result
from promptreg.gate.verdict.verdict import conclude
from promptreg.lint import secrets
from promptreg.parsing.findings import Fault
from promptreg.replies.stored.recordings_file import Checkout
from promptreg.run.subject import fingerprint
from promptreg.snapshot.snapshot import Snapshot


def run_gate(scope: Scope, options: Options) -> Result:
    checkout = Checkout(scope.target) if scope.occasion == "commit" else None
    projects = load_projects(scope, options)
    target, base = projects.target, projects.base
    result = Result(target=scope.target.label, base=base.snapshot.label if base else None)
    result.shows_rates = bool(options.mode.samples)
    if scope.occasion != "other" and (unguarded := moves.unguarded_project(target)):
        result.warnings.append(unguarded)
        result.lacks_project = True
    only_changed = scope.only_changed and not options.mode.refresh
    if scope.unknown_tip and target.suite.prompts:
        only_changed = False
        result.notes.append("The remote has commits that `git fetch` has not brought here yet.")
    leaks = list(secrets.in_env_files(scope.target, scope.base))
    if only_changed and projects.identical and not leaks:
        result.untouched = not result.lacks_project
        return result
    if base:
        target.library.follow(base.suite)
    if checkout:
        target.library.prepare_to_write(checkout)
    own_calls = target.library.own_calls
    if scope.occasion == "push" or (scope.base and scope.base.label == "HEAD"):
        own_calls.accept_base_of(scope)
    next_steps = NextSteps(scope, target, options)
    if not _lints(projects, scope, options, result, leaks):
        result.advice = next_steps.about_unstaged()
        return result
    if scope.occasion != "other" and base and (move := moves.stopped_move(target, base)):
        result.warnings.clear()
        result.blocks.append(move.why)
        result.advice.append(move.remedy)
        return result
    if not (only_changed and base):
        target.require_prompts()
    if options.mode.lint_only:
        return result

    if target.suite.prompts:
        require_cases(target, options.filters)
    refresh, score_rules = options.mode.refresh, not options.filters
    pairs = plan(
        target,
        None if refresh else base,
        options.filters,
        only_changed=only_changed,
        others=() if refresh else projects.others,
        onto_trunk=scope.onto_trunk,
    )
    if refresh:
        pairs, result.base = list(map(against_stored_replies, pairs)), "stored replies"
    with target.runner(options.limits, store=not refresh) as runner:
        # A hook pays for no call that its verdict does not need.
        by_hand = scope.occasion == "other"
        extent = Extent(score_rules, samples=options.mode.samples, base_accuracy=by_hand)
        versions = compare(runner, pairs, extent)
        blocks = conclude(versions, result, score_rules=score_rules)
        if not refresh:
            _remark_on_base(projects, pairs, result)
        if not (refresh or options.limits.dry_run):
            result.warnings += unreliable_elsewhere(runner, versions, listed=not options.filters)
        if not result.cases:
            result.notes.append("No case is affected.")
        result.advice = next_steps.after(result, versions, blocks)
        if own_calls.doubted:
            result.blocks += own_calls.complaints
            result.advice = next_steps.about_edited_replies([pair.version for pair in pairs])
        if not (refresh or options.limits.dry_run or result.blocks):
            filtered = bool(options.filters)
            enforce(runner, projects, versions, scope, next_steps, result, filtered=filtered)
        varies = any(runner.subjects.cannot_be_replayed(pair.version) for pair in pairs)
        if varies and result.advice and not (blocks or own_calls.doubted):
            result.advice = ["Recording will not help until the requests are the same in each run."]
        result.take_account(runner)
    return result


def _lints(
    projects: Projects, scope: Scope, options: Options, result: Result, leaks: list[Fault]
) -> bool:
    findings = projects.target.findings(leaks)
    if projects.case_index and not any(finding.level == "error" for finding in findings):
        projects.case_index.save(projects.target.suite, projects.target.fingerprint)
    if projects.same_prompts and scope.base and not options.mode.strict:
        # A warning about a file that this change leaves alone is noise.
        old, new = scope.base.content_id, scope.target.content_id
        findings = [
            each for each in findings if each.level == "error" or old(each.file) != new(each.file)
        ]
    return passes_lint(findings, result, strict=options.mode.strict)


def _remark_on_base(projects: Projects, pairs: list[VersionPair], result: Result) -> None:
    if projects.base:
        result.warnings += warnings.weakened_cases(projects.target, projects.base, pairs)
        result.warnings += warnings.narrowed_datasets(projects.base, pairs)
        bases = [projects.base, *(each.project for each in projects.others)]
        result.warnings += warnings.loosened_policy(projects.target, bases)
    else:
        result.notes.append(f"Nothing was compared: {projects.why_no_base}.")


def compare_versions(snapshot: Snapshot, first: str, second: str, options: Options) -> Result:
    project = load_project(snapshot, config_path(snapshot, options.config))
    result = Result(target=snapshot.label, base=snapshot.label)
    if not passes_lint(project.findings(), result, strict=options.mode.strict):
        return result
    project.require_prompts()
    before, after = project.suite.version(first), project.suite.version(second)
    if before.prompt != after.prompt:
        raise UsageError(f"{first} and {second} are different prompts, so they share no cases.")
    require_cases(project, replace(options.filters, prompts=[after.address]))
    pair = pair_versions(after, before, project, project, options.filters)
    assert pair.base
    if not any(fingerprint(before, each.case) for each in pair.cases if not each.case.skip):
        raise UsageError(f"There is no case whose variables suit both {first} and {second}.")
    pair = replace(
        pair,
        target=pair.target._replace(version=replace(after, active=True)),
        base=pair.base._replace(version=replace(before, active=True)),
        only_changed=True,
    )
    score_rules = not options.filters
    with project.runner(options.limits) as runner:
        versions = compare(runner, [pair], Extent(score_rules, whole_base=True))
        if not conclude(versions, result, score_rules=score_rules):
            next_steps = NextSteps(Scope(snapshot, None), project, options)
            result.advice = next_steps.about_missing_replies(versions)
        result.take_account(runner)
    return result

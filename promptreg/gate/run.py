"""A run of the gate from start to end: load, lint, plan, run, decide."""

from dataclasses import replace

from promptreg.errors import UsageError
from promptreg.gate import lock, warnings
from promptreg.gate.comparison import Comparison
from promptreg.gate.loading import Projects, load_projects
from promptreg.gate.next_steps import NextSteps
from promptreg.gate.options import Filters, Options
from promptreg.gate.plan import Entry, Pairing, pair, plan
from promptreg.gate.project import Project, config_path, load_project, open_desk
from promptreg.gate.result import Report, Result
from promptreg.gate.scope import Scope
from promptreg.gate.trial import first_key, python_runner
from promptreg.gate.verdict import conclude
from promptreg.lint.linter import Finding
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import did_you_mean, plural, some


def passes_lint(findings: list[Finding], report: Report, *, strict: bool = False) -> bool:
    report.lint = findings
    errors = sum(finding.level == "error" for finding in findings)
    if errors:
        report.blocks.append(plural(errors, "lint error"))
    elif strict and findings:
        report.blocks.append(f"{plural(len(findings), 'lint warning')}, under --strict")
    return not report.blocks


def load_linted(snapshot: Snapshot, options: Options, report: Report) -> Project | None:
    """For the commands that study one side. None if a lint error stops them."""
    project = load_project(snapshot, config_path(snapshot, options.config))
    if not passes_lint([each for each in project.findings() if each.level == "error"], report):
        return None
    project.require_prompts()
    require_cases(project, options.filters)
    return project


def run_gate(scope: Scope, options: Options) -> Result:
    projects = load_projects(scope, options)
    target, base = projects.target, projects.base
    result = Result(target=scope.target.label, base=base.snapshot.label if base else None)
    only_changed = scope.only_changed and not options.refresh
    if only_changed and projects.identical:
        result.untouched = True
        return result
    next_steps = NextSteps(scope, target, options)
    if not _lints(projects, scope, options, result):
        result.advice = next_steps.about_unstaged()
        return result
    if not (only_changed and base):
        target.require_prompts()
    if options.lint_only:
        return result

    if target.suite.prompts:
        require_cases(target, options.filters)
    if options.refresh:
        base, result.base = target, "stored replies"
        pairings = [
            _against_itself(pairing)
            for pairing in plan(target, None, options.filters, only_changed=False)
        ]
    else:
        pairings = plan(target, base, options.filters, only_changed=only_changed)
    with open_desk(target, options, store=not options.refresh) as desk:
        run_python = python_runner(allowed=options.allow_code)
        comparison = Comparison(
            target,
            base,
            pairings,
            desk,
            only_changed,
            run_python,
            not options.filters,
            options.refresh,
        )
        comparison.run()
        conclude(comparison, result)
        _remark(projects, comparison, options, result)
        result.advice = next_steps.after(result)
        if not options.dry_run:
            lock.enforce(comparison, scope, next_steps, result)
        result.take_account(desk)
    return result


def _lints(projects: Projects, scope: Scope, options: Options, result: Result) -> bool:
    findings = projects.target.findings()
    if projects.memo and not any(finding.level == "error" for finding in findings):
        projects.memo.save(projects.target.suite)
    if projects.same_prompts and scope.base and not options.strict:
        # A warning about a file that this change leaves alone is noise.
        old, new = scope.base.content_id, scope.target.content_id
        findings = [
            each for each in findings if each.level == "error" or old(each.file) != new(each.file)
        ]
    return passes_lint(findings, result, strict=options.strict)


def _against_itself(pairing: Pairing) -> Pairing:
    entries = [Entry(entry.case, entry.case, unchanged=True) for entry in pairing.entries]
    held = sum(not entry.case.skip for entry in entries)
    return replace(pairing, base_version=pairing.version, entries=entries, held=held)


def require_cases(target: Project, filters: Filters) -> None:
    """A run with nothing to check must not look like one that passed."""
    suite = target.suite
    names = [*suite.prompts, *(version.address for version in suite.versions)]
    for name in filters.prompts:
        if not any(map(Filters(prompts=[name]).takes_version, suite.versions)):
            raise UsageError(
                f"There is no prompt or version `{name}`. Choose from: {some(names, 10)}."
            )
    chosen = {
        version.prompt
        for version in suite.versions
        if filters.takes_version(version) and (version.active or filters.names(version))
    }
    prompts = [suite.prompts[name] for name in chosen]
    cases = [case for prompt in prompts for case in prompt.cases]
    for wanted in filters.cases:
        if not any(map(Filters(cases=[wanted]).takes, cases)):
            hint = did_you_mean(wanted, (case.id for case in cases))
            raise UsageError(f"No case matches `{wanted}`. {hint}".strip())
    selected = [case for prompt in prompts for case in filters.select(prompt.cases)]
    if any(prompt.unread for prompt in prompts) or any(not case.skip for case in selected):
        return
    if not prompts:
        raise UsageError("No version is active, so nothing would be checked. Correct `active`.")
    if not cases:
        raise UsageError(
            f"There are no cases in {', '.join(suite.config.fixtures)} in the "
            f"{target.snapshot.label}. Add one with `promptreg add`, and `git add` it."
        )
    if selected:
        raise UsageError("Every case is skipped, so nothing would be checked. Remove a `skip`.")
    raise UsageError("No case matches the filters.")


def _remark(projects: Projects, comparison: Comparison, options: Options, result: Result) -> None:
    if projects.base and not options.refresh:
        result.warnings += warnings.weakened_cases(
            projects.target, projects.base, comparison.pairings
        )
        result.warnings += warnings.loosened_policy(projects.target, projects.base)
    elif not options.refresh:
        result.notes.append(f"Nothing was compared: {projects.why_no_base}.")
    if not result.cases:
        result.notes.append("No case is affected.")


def compare_versions(snapshot: Snapshot, first: str, second: str, options: Options) -> Result:
    project = load_project(snapshot, config_path(snapshot, options.config))
    result = Result(target=snapshot.label, base=snapshot.label)
    if not passes_lint(project.findings(), result, strict=options.strict):
        return result
    project.require_prompts()
    before, after = project.suite.version(first), project.suite.version(second)
    if before.prompt != after.prompt:
        raise UsageError(f"{first} and {second} are different prompts, so they share no cases.")
    require_cases(project, replace(options.filters, prompts=[after.address]))
    pairing = pair(after, before, project, project, options.filters)
    cases = [entry.case for entry in pairing.entries if not entry.case.skip]
    if not any(first_key(before, case) for case in cases):
        raise UsageError(f"There is no case whose variables suit both {first} and {second}.")
    pairing.version = replace(after, active=True)
    pairing.base_version = replace(before, active=True)
    with open_desk(project, options) as desk:
        run_python = python_runner(allowed=options.allow_code)
        comparison = Comparison(
            project, project, [pairing], desk, True, run_python, not options.filters
        )
        comparison.run(whole_base=True)
        conclude(comparison, result)
        advice = NextSteps(Scope(snapshot, None), project, options).after(result)
        result.advice = advice if result.errors and not result.blocks else []
        result.take_account(desk)
    return result

"""The first step of every command that runs cases: load, lint, and require something to run."""

import os
from dataclasses import replace
from functools import cached_property
from typing import Literal

from promptreg.errors import UsageError
from promptreg.frozen import frozen
from promptreg.gate.code_review import CodeReview, review_code
from promptreg.gate.interface.review import review_interfaces
from promptreg.gate.interface.versions import InterfaceChange
from promptreg.gate.project import in_use, moves
from promptreg.gate.project.loading import Projects, load_projects
from promptreg.gate.project.options import Filters, Options
from promptreg.gate.project.project import Project, load_project, named_config
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.next_steps import NextSteps
from promptreg.gate.verdict.remarks import Remark, remarks_of
from promptreg.lint.leaks import leaks_in
from promptreg.lint.linter import Finding
from promptreg.parsing.findings import Fault
from promptreg.replies.live.calls import Outages
from promptreg.replies.stored.recordings_file import Checkout
from promptreg.run.runner import Runner
from promptreg.wording import did_you_mean, plural, some

# What a command does once it is prepared. One that only studies a project is told of no warning.
Purpose = Literal["gate", "compare", "record", "study"]


@frozen
class Prepared:
    scope: Scope
    options: Options
    projects: Projects
    findings: tuple[Finding, ...] = ()
    remarks: tuple[Remark, ...] = ()
    interface: tuple[InterfaceChange, ...] = ()
    # No case is to run.
    stopped: bool = False
    # Nothing that promptreg reads has changed.
    untouched: bool = False
    # A hook found no prompt, though the repository may have one.
    lacks_project: bool = False
    code_review: CodeReview | None = None

    @property
    def target(self) -> Project:
        return self.projects.target

    @property
    def only_changed(self) -> bool:
        """Whether the cases that the change does not affect are left out."""
        unknown_tip = self.scope.unknown_tip and self.target.suite.prompts
        return self.scope.only_changed and not (self.options.mode.refresh or unknown_tip)

    @property
    def is_blocked(self) -> bool:
        return any(each.kind == "block" for each in self.remarks)

    @cached_property
    def next_steps(self) -> NextSteps:
        return NextSteps(self.scope, self.target, self.options)

    def runner(self, outages: Outages | None = None) -> Runner:
        """Makes the runner for a check, which does not keep what a refresh asks for."""
        store = not self.options.mode.refresh
        return self.target.runner(self.options.limits, store=store, outages=outages)

    def saying(self, *remarks: Remark, stop: bool = False) -> "Prepared":
        return replace(self, remarks=(*self.remarks, *remarks), stopped=stop)


def prepare(scope: Scope, options: Options, purpose: Purpose = "gate") -> Prepared:
    """Loads and lints what `scope` names. Raises UsageError if there is nothing to run."""
    if purpose == "gate":
        prepared = _prepare_gate(scope, options)
    else:
        prepared = Prepared(scope, options, load_projects(scope, options))
        findings = prepared.target.findings(with_recordings=purpose != "record")
        shown = [each for each in findings if purpose != "study" or each.level == "error"]
        prepared = _after_lint(prepared, shown)
    if prepared.stopped:
        return prepared
    if not (purpose == "gate" and prepared.only_changed and prepared.projects.base):
        prepared.target.require_prompts()
    if prepared.target.suite.prompts and not options.mode.lint_only:
        require_cases(prepared.target, options.filters)
    return replace(prepared, stopped=options.mode.lint_only)


def _prepare_gate(scope: Scope, options: Options) -> Prepared:
    """Prepares a run, and stops if the change touches nothing or hides a project from its hook."""
    checkout = Checkout(scope.target) if scope.occasion == "commit" else None
    prepared = _load(scope, options)
    if prepared.stopped:
        return prepared
    projects = prepared.projects
    target, base = projects.target, projects.base
    move = moves.stopped_move(target, base) if scope.is_hook and base else None
    if scope.is_hook and (unguarded := moves.unguarded_project(target)):
        prepared = replace(prepared, lacks_project=True)
        prepared = prepared if move else prepared.saying(Remark("warning", unguarded))
    if scope.unknown_tip and target.suite.prompts:
        note = "The remote has commits that `git fetch` has not brought here yet."
        prepared = prepared.saying(Remark("note", note))
    faults = leaks_in(scope.target, scope.accepted, target.suite, target.access, scope.occasion)
    faults += in_use.removed_in_use(scope, projects)
    if review := review_code(scope, projects):
        prepared, faults = replace(prepared, code_review=review), [*faults, *review.faults()]
    if prepared.only_changed and projects.identical and not faults:
        return replace(prepared, stopped=True, untouched=not prepared.lacks_project)
    if base:
        target.recordings_index.follow(base.suite)
    if checkout:
        target.recordings_index.prepare_to_write(checkout)
    if scope.occasion == "push" or (scope.base and scope.base.label == "HEAD"):
        target.recordings_index.own_calls.accept_base_of(scope)
    prepared = _after_lint(prepared, _findings_of_change(prepared, faults))
    if prepared.stopped:
        advice = remarks_of("advice", prepared.next_steps.about_unstaged())
        return prepared.saying(*advice, stop=True)
    if move:
        return prepared.saying(Remark("block", move.why), Remark("advice", move.remedy), stop=True)
    return _with_interface(prepared.saying(*in_use.leaving(projects)))


def _with_interface(prepared: Prepared) -> Prepared:
    changes, remarks = review_interfaces(prepared.scope, prepared.projects, prepared.options)
    if stop := any(each.blocking for each in changes):
        remarks += tuple(remarks_of("advice", prepared.next_steps.about_unstaged()))
    return replace(prepared, interface=changes).saying(*remarks, stop=stop)


def _load(scope: Scope, options: Options) -> Prepared:
    """Loads the projects. A hook outlives a move of its project, and meets older branches."""
    named = options.config
    # A file that is only on the disk is another matter: it was left out of the commit.
    if (
        not named
        or not scope.is_hook
        or named_config(scope.target, named)
        or (scope.occasion == "commit" and os.path.exists(named))
    ):
        return Prepared(scope, options, load_projects(scope, options))
    gone = (
        f"{named} is gone, so its prompts are not checked. If it has moved, run "
        "`promptreg install` in its new folder, or correct the hook's --config."
    )
    if scope.base and named_config(scope.base, named):
        projects, stop = load_projects(scope, options), False
    else:
        projects, stop = Projects(load_project(scope.target, named)), True
    prepared = Prepared(scope, options, projects, lacks_project=True)
    return prepared.saying(Remark("warning", gone), stop=stop)


def _findings_of_change(prepared: Prepared, faults: list[Fault]) -> list[Finding]:
    """Lints the target. A warning about a file that this change leaves alone is noise."""
    projects, scope = prepared.projects, prepared.scope
    findings = projects.target.findings(faults, base=scope.base)
    if not (projects.same_prompts and scope.base) or prepared.options.mode.strict:
        return findings
    old, new = scope.base, scope.target

    def is_changed(file: str) -> bool:
        # A submodule or a broken link has no content, so only its entry shows that it is new.
        is_new = file in new.entries and file not in old.entries
        return is_new or old.content_id(file) != new.content_id(file)

    return [each for each in findings if each.level == "error" or is_changed(each.file)]


def _after_lint(prepared: Prepared, findings: list[Finding]) -> Prepared:
    prepared = replace(prepared, findings=tuple(findings))
    if errors := sum(finding.level == "error" for finding in findings):
        return prepared.saying(Remark("block", plural(errors, "lint error")), stop=True)
    warnings = sum(finding.level == "warning" for finding in findings)
    if prepared.options.mode.strict and warnings:
        why = f"{plural(warnings, 'lint warning')}, under --strict"
        return prepared.saying(Remark("block", why), stop=True)
    return prepared


def require_cases(target: Project, filters: Filters) -> None:
    """Raises if no case would run, since such a run must not look like one that passed."""
    suite = target.suite
    names = [*suite.prompts, *(version.address for version in suite.versions)]
    for name in filters.prompts:
        if not any(map(Filters(prompts=[name]).takes_version, suite.versions)):
            raise UsageError(
                f"There is no prompt or version `{name}`. Choose from: {some(names, 10)}."
            )
    running = list(filter(filters.runs, suite.versions))
    prompts = [suite.prompts[name] for name in {version.prompt for version in running}]
    cases = [case for prompt in prompts for case in prompt.cases]
    for wanted in filters.cases:
        named = list(filter(Filters(cases=[wanted]).takes, cases))
        if not named:
            hint = did_you_mean(wanted, (case.id for case in cases))
            raise UsageError(f"No case matches `{wanted}`. {hint}".strip())
        if not any(case.is_for(each.name) for case in named for each in running):
            raise UsageError(f"`{wanted}` is for no version that runs. Name one with --prompt.")
    selected = [case for prompt in prompts for case in filters.select(prompt.cases)]
    if any(not case.skip for case in selected):
        return
    if not prompts:
        raise UsageError("No prompt is active, so nothing would be checked. Correct `active`.")
    if not cases:
        raise UsageError(
            f"There are no cases in {', '.join(suite.config.fixtures)} in the "
            f"{target.snapshot.label}. Add one with `promptreg add`, and `git add` it."
        )
    if selected:
        raise UsageError("Every case is skipped, so nothing would be checked. Remove a `skip`.")
    raise UsageError("No case matches the filters.")

"""Accepts a failing case: takes its present reply as intended, or marks it as a known failure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from promptreg import shell
from promptreg.checks.case import Case, Need
from promptreg.disk import relative
from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.editing.case_file import CaseEdit, EditedFile, draft, write
from promptreg.extensions.diagnosis.editing.changes import ValueChange
from promptreg.extensions.diagnosis.editing.new_values import edit_to_match
from promptreg.extensions.diagnosis.editing.refusal import Refusal
from promptreg.extensions.diagnosis.in_head import case_in_head
from promptreg.extensions.diagnosis.starting import load_linted
from promptreg.gate.plan.changes import inputs
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.next_steps import NextSteps
from promptreg.gate.verdict.result import Report
from promptreg.prompts.version import Version
from promptreg.run.case_outcome import run_case
from promptreg.run.case_run import CaseRun
from promptreg.run.job import Job
from promptreg.run.runner import Runner
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.case_format import CASE
from promptreg.wording import did_you_mean, quote, some

_MARK = "known_failure"


@dataclass(kw_only=True)
class Acceptance(Report):
    draft: EditedFile | None = None
    # What came of it, in a sentence.
    conclusion: str = ""


def accept(tree: Snapshot, options: Options, ids: Sequence[str], why: str | None) -> Acceptance:
    """Marks a case as a known failure, or with no `why` takes its present reply as intended.

    The case is the first of `ids`. A slip in any of the others is refused before it is edited.
    """
    report = Acceptance(target=tree.label)
    project = load_linted(tree, options, report)
    if project is None:
        return report
    (case, versions), *_ = (_find(project, options, each) for each in ids)
    if why is not None:
        _mark(project, options, case, why, report)
        return report
    try:
        _update(project, options, case, versions, report)
    except Refusal as refusal:
        steps = NextSteps(Scope(tree, None), project, options)
        command = steps.accept(versions[0].prompt, versions[0].name, case.id, "--why", "TEXT")
        step = f"{refusal.step} To let the case fail, run `{command}`."
        raise Refusal(refusal.why, refusal.step if case.skip else step) from None
    return report


def _find(project: Project, options: Options, case_id: str) -> tuple[Case, list[Version]]:
    versions = list(filter(options.filters.runs, project.suite.versions))
    cases = [(version.prompt, case) for version in versions for case in project.cases(version)]
    found = {name: case for name, case in cases if case.id == case_id}
    if not found:
        ids = list(dict.fromkeys(case.id for _, case in cases))
        hint = did_you_mean(case_id, ids, f"The cases are: {some(ids, 10)}.")
        raise UsageError(f"There is no case `{case_id}`. {hint}")
    if len(found) > 1:
        raise UsageError(
            f"Several prompts have a case `{case_id}`: {some(list(found), 10)}. "
            f"Name one, as in `{shell.join(*shell.flag('--prompt', next(iter(found))))}`."
        )
    ((prompt, case),) = found.items()
    return case, [each for each in versions if each.prompt == prompt and case.is_for(each.name)]


def _mark(project: Project, options: Options, case: Case, why: str, report: Acceptance) -> None:
    place = case.place.child(_MARK)
    reason = CASE.fields[_MARK][0].read(why, place, project.suite.reader)
    if not reason:
        raise Refusal(
            f"{quote(why)} reads as no mark",
            'Say why the case may fail, as in `--why "the refund policy is being rewritten"`.',
        )
    if reason == case.known_failure:
        report.conclusion = f"{case.id} already has this `{_MARK}`, so nothing was changed."
        report.advice = ["If the case still blocks, stage its file, or else give it a new text."]
        return
    change = ValueChange(place, reason, override=True)
    edit = CaseEdit(case, [change], replace(case, known_failure=reason))
    report.conclusion = f"{case.id} is now a known failure. It still runs, and does not block."
    _carry_out(project, options, edit, report)


def _update(
    project: Project, options: Options, case: Case, versions: list[Version], report: Acceptance
) -> None:
    if case.skip:
        raise Refusal(f"{case.id} is skipped, so it has no reply", "Remove its `skip` first.")
    with project.runner(options.limits) as runner:
        runs = runner.run([_run(runner, project, version, case) for version in versions])
        unanswered = [run for run in runs if run.outcome == "error"]
        report.errors += dict.fromkeys(reason for run in unanswered for reason in run.reasons)
        report.take_account(runner.account())
    if unanswered:
        report.notes.append("Nothing was changed.")
    elif all(run.outcome == "pass" for run in runs):
        report.conclusion = f"{case.id} already passes, so nothing was changed."
    else:
        _carry_out(project, options, edit_to_match(case, runs, project.suite.reader), report)
        report.conclusion = f"{case.id} now expects its present reply."
        if case.known_failure:
            report.warnings.append(f"{case.id} cannot block until you remove its `{_MARK}`.")


async def _run(runner: Runner, project: Project, version: Version, case: Case) -> CaseRun:
    job = ProjectVersion.of(project, version).job(case)
    run = await run_case(runner, job)
    # Without the base, a case that `same_as_base` blocks would seem to pass.
    base_job = _job_in_head(project, version, case) if case.needs(Need.BASE) else None
    reference = await run_case(runner, base_job) if base_job else run
    return await runner.grade_against_base(reference.transcript, job, run)


def _job_in_head(project: Project, version: Version, case: Case) -> Job | None:
    """Returns the case's job in HEAD, or None unless HEAD runs it on the same inputs."""
    if not (found := case_in_head(project, version, case.id)):
        return None
    base, base_case = found
    runs_alike = not base_case.skip and inputs(base_case) == inputs(case)
    return base.job(base_case) if base.project.suite.loads and runs_alike else None


def _carry_out(project: Project, options: Options, edit: CaseEdit, report: Acceptance) -> None:
    root = project.snapshot.repository.root
    report.draft = draft(root, project.suite, edit)
    if options.limits.dry_run:
        report.notes.append("This is a dry run, so nothing was changed.")
        report.conclusion = ""
        return
    write(root, report.draft)
    path = shell.path(relative(root.resolve() / report.draft.path))
    report.advice = ["Stage the file, and commit again:", f"  git add {shell.word(path)}"]

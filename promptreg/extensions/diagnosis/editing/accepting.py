"""Accepts failing cases: takes the present reply as intended, or marks a known failure."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from promptreg import shell
from promptreg.checks.case import Case, Need
from promptreg.disk import relative
from promptreg.errors import PromptregError, UsageError
from promptreg.extensions.diagnosis.editing.case_file import EditedFile, draft, write
from promptreg.extensions.diagnosis.editing.new_values import edit_to_match
from promptreg.extensions.diagnosis.editing.proof import CaseEdit
from promptreg.extensions.diagnosis.editing.refusal import Refusal
from promptreg.extensions.diagnosis.editing.splices import ValueChange
from promptreg.extensions.diagnosis.in_head import InHead
from promptreg.extensions.diagnosis.starting import load_linted
from promptreg.gate.plan.changes import inputs
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.next_steps import NextSteps
from promptreg.gate.verdict.result import Report
from promptreg.parsing.reader import Reader
from promptreg.prompts.version import Version
from promptreg.replies.tasks import together
from promptreg.run.case_outcome import run_case
from promptreg.run.case_run import CaseRun
from promptreg.run.runner import Runner
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.case_files import parse_case_file
from promptreg.suite.case_format import CASE
from promptreg.wording import did_you_mean, quote, some

_MARK = "known_failure"


@dataclass(kw_only=True)
class Acceptance(Report):
    files: list[EditedFile] = field(default_factory=list)
    # What came of each case, in a sentence.
    conclusions: list[str] = field(default_factory=list)
    # Why the cases after those were left as they are.
    stopped_by: PromptregError | None = None


class _Named(NamedTuple):
    case: Case
    versions: list[Version]


class _Step(NamedTuple):
    conclusion: str
    edit: CaseEdit | None = None
    warning: str = ""
    advice: str = ""


def accept(tree: Snapshot, options: Options, ids: Sequence[str], why: str | None) -> Acceptance:
    """Marks cases as known failures, or with no `why` takes their present replies as intended.

    It stops at the first that it cannot edit. A slip in any id is refused before one is edited.
    """
    report = Acceptance(target=tree.label)
    project = load_linted(tree, options, report)
    if project is None:
        return report
    named = list(_find(project, options, ids))
    steps: list[_Step] = []
    refusal = None
    try:  # the steps before a refusal stay in the list
        if why is None:
            steps += _updates(project, options, named, report)
        else:
            steps += (_mark(project, case, why) for case, _ in named)
    except Refusal as error:
        refusal = error
    count, files, objection = _longest_draft(project, steps)
    if (refusal := objection or refusal) and why is None and not named[count].case.skip:
        case, (version, *_) = named[count]
        next_steps = NextSteps(Scope(tree, None), project, options)
        command = next_steps.accept(version.prompt, version.name, case.id, "--why", "TEXT")
        refusal = Refusal(refusal.why, f"{refusal.step} To let the case fail, run `{command}`.")
    report.stopped_by = refusal
    try:
        _carry_out(project, options, steps[:count], files, report)
    except PromptregError as error:
        report.stopped_by = error
    return report


def _find(project: Project, options: Options, ids: Sequence[str]) -> Iterator[_Named]:
    versions = list(filter(options.filters.runs, project.suite.versions))
    by_id: dict[str, dict[str, _Named]] = {}
    for version in versions:
        for case in project.cases(version):
            by_prompt = by_id.setdefault(case.id, {})
            by_prompt.setdefault(version.prompt, _Named(case, [])).versions.append(version)
    for case_id in dict.fromkeys(ids):
        if not (found := by_id.get(case_id)):
            hint = did_you_mean(case_id, list(by_id), f"The cases are: {some(list(by_id), 10)}.")
            raise UsageError(f"There is no case `{case_id}`. {hint}")
        if len(found) > 1:
            raise UsageError(
                f"Several prompts have a case `{case_id}`: {some(list(found), 10)}. "
                f"Name one, as in `{shell.join(*shell.flag('--prompt', next(iter(found))))}`."
            )
        yield from found.values()


def _mark(project: Project, case: Case, why: str) -> _Step:
    place = case.place.child(_MARK)
    reason = CASE.fields[_MARK][0].read(why, place, project.suite.reader)
    if not reason:
        raise Refusal(
            f"{quote(why)} reads as no mark",
            'Say why the case may fail, as in `--why "the refund policy is being rewritten"`.',
        )
    if reason == case.known_failure:
        return _Step(
            f"{case.id} already has this `{_MARK}`, so nothing was changed.",
            advice="If the case still blocks, stage its file, or else give it a new text.",
        )
    change = ValueChange(place, reason, override=True)
    edit = CaseEdit(case, [change], replace(case, known_failure=reason))
    return _Step(f"{case.id} is now a known failure. It still runs, and does not block.", edit)


def _updates(
    project: Project, options: Options, named: Sequence[_Named], report: Acceptance
) -> Iterator[_Step]:
    """Yields a step for each case, up to one that is refused or has no reply."""
    head = InHead(project)
    with project.runner(options.limits) as runner:
        by_case = runner.run(
            together(_run(runner, head, each, case) for each in versions)
            for case, versions in named
        )
        report.take_account(runner.account())
    # A reader of its own, since reading a table again would repeat its warnings.
    reader = Reader(project.suite.reader.files)
    written = cache(lambda path: parse_case_file(path, (), reader)[0])
    for (case, _), runs in zip(named, by_case, strict=True):
        if case.skip:
            raise Refusal(f"{case.id} is skipped, so it has no reply", "Remove its `skip` first.")
        unanswered = [run for run in runs if run.outcome == "error"]
        if unanswered and options.limits.dry_run:
            yield _Step("")
        elif unanswered:
            report.errors += dict.fromkeys(reason for run in unanswered for reason in run.reasons)
            rest = f" from {case.id} on" * (case is not named[0].case)
            report.notes.append(f"Nothing was changed{rest}.")
            return
        elif all(run.outcome == "pass" for run in runs):
            yield _Step(f"{case.id} already passes, so nothing was changed.")
        else:
            edit = edit_to_match(case, runs, written(case.place.file))
            warning = (
                case.known_failure and f"{case.id} cannot block until you remove its `{_MARK}`."
            )
            yield _Step(f"{case.id} now expects its present reply.", edit, warning)


async def _run(runner: Runner, head: InHead, version: Version, case: Case) -> CaseRun:
    job = ProjectVersion.of(head.project, version).job(case)
    reference = run = await run_case(runner, job)
    # Without the base, a case that `same_as_base` blocks would seem to pass.
    if case.needs(Need.BASE) and (found := head.find(version, case.id)):
        base, before = found
        if base.project.suite.loads and not before.skip and inputs(before) == inputs(case):
            reference = await run_case(runner, base.job(before))
    return await runner.grade_against_base(reference.transcript, job, run)


def _longest_draft(
    project: Project, steps: Sequence[_Step]
) -> tuple[int, list[EditedFile], Refusal | None]:
    """Returns how many steps can be taken, the files after them, and why the next cannot.

    A draft loads and lints the whole project, so it is made for all the steps at once.
    """
    drafts: dict[int, list[EditedFile]] = {0: []}

    @cache
    def refusal(count: int) -> Refusal | None:
        edits = [step.edit for step in steps[:count] if step.edit]
        try:
            drafts[count] = draft(project.snapshot.repository.root, project.suite, edits)
        except Refusal as error:
            return error
        return None

    if not refusal(len(steps)):
        return len(steps), drafts[len(steps)], None
    count = bisect_left(range(1, len(steps)), True, key=lambda each: bool(refusal(each)))
    return count, drafts[count], refusal(count + 1)


def _carry_out(
    project: Project,
    options: Options,
    steps: Sequence[_Step],
    files: Sequence[EditedFile],
    report: Acceptance,
) -> None:
    root = project.snapshot.repository.root
    report.warnings += (step.warning for step in steps if step.warning)
    report.advice += dict.fromkeys(step.advice for step in steps if step.advice)
    if options.limits.dry_run and (files or report.plan is not None):
        report.files += files
        report.notes.append("This is a dry run, so nothing was changed.")
        return
    for file in files:
        write(root, file)
        report.advice += () if report.files else ("Stage the file, and commit again:",)
        path = shell.path(relative(root.resolve() / file.path))
        report.advice.append(f"  git add {shell.word(path)}")
        report.files.append(file)
    report.conclusions = [step.conclusion for step in steps]

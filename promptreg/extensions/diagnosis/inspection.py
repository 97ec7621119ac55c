"""One case up close: its request, its stored reply or a text of the user's, and each check."""

from dataclasses import dataclass, field, replace

from promptreg.checks.case import AnyCheck, Case
from promptreg.checks.grading import CheckResult
from promptreg.checks.kinds import tools
from promptreg.checks.kinds.python import PythonFunction
from promptreg.checks.transcript import Transcript
from promptreg.errors import PromptregError, UsageError
from promptreg.extensions.diagnosis.in_head import InHead
from promptreg.extensions.diagnosis.starting import load_linted
from promptreg.gate.plan.changes import inputs
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project
from promptreg.gate.verdict.result import Report
from promptreg.gate.verdict.steps import (
    MESSAGE_KEYS,
    Parting,
    Step,
    model_calls,
    parting,
    steps_of,
    tells_more,
)
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.field_types import Json
from promptreg.prompts.diff import changed_parts
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import PromptVersion, Version
from promptreg.reasons import Code
from promptreg.replies.replies import ReplyMode
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request
from promptreg.run.case_outcome import run_case
from promptreg.run.case_run import CaseRun
from promptreg.run.job import Job
from promptreg.run.prompt_subject import PromptSubject
from promptreg.run.runner import Runner
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import plural, quote


@dataclass(frozen=True)
class InspectedCheck:
    check: str
    status: str  # pass, warn, fail, error, or "not run"
    reason: str = ""
    judge_reason: str = ""


@dataclass
class Inspected:
    version: str
    id: str
    severity: str
    place: str
    # Of the first request. Empty if an application made none.
    endpoint: str = ""
    request: Json = field(default_factory=dict)
    key: str = ""
    # Where its reply is stored, or why there is none.
    stored: str = ""
    reply: str | None = None
    outcome: str | None = None
    checks: list[InspectedCheck] = field(default_factory=list)
    # Each call of a conversation or an application, and where HEAD's stored run is another.
    steps: tuple[Step, ...] = ()
    parting: Parting | None = None
    attachments: tuple[Attachment, ...] = ()
    # Its end, if an application failed.
    standard_error: str = ""


@dataclass(kw_only=True)
class Inspection(Report):
    cases: list[Inspected] = field(default_factory=list)


def inspect_cases(snapshot: Snapshot, options: Options, text: str | None = None) -> Inspection:
    """Runs the cases' checks on `text`. With none, it shows the stored reply, and makes no call."""
    report = Inspection(target=snapshot.label)
    project = load_linted(snapshot, options, report)
    if project is None:
        return report
    filters = options.filters
    with project.runner(options.limits) as runner:
        for version in filter(filters.runs, project.suite.versions):
            for case in filters.select(project.cases(version)):
                report.cases.append(_inspect(project, runner, version, case, text))
        checks = [check for case in report.cases for check in case.checks if text is not None]
        if failed := sum(check.status == "fail" for check in checks):
            report.blocks.append(f"{plural(failed, 'check')} failed")
        report.errors += dict.fromkeys(check.reason for check in checks if check.status == "error")
        report.take_account(runner.account())
    return report


def _inspect(
    project: Project, runner: Runner, version: Version, case: Case, text: str | None
) -> Inspected:
    shown = Inspected(
        version.path, case.id, case.severity, str(case.place), attachments=case.attachments
    )
    request = _first_request(version.as_prompt, case) if version.as_prompt else None
    if request:
        shown.endpoint, shown.request, shown.key = request.endpoint, request.body, request.key
    mode = ReplyMode.STORED if text is None else ReplyMode.LIVE
    job = ProjectVersion.of(project, version, mode).job(case)
    if text is not None:
        messages = request.messages if request else version.render(case.vars)
        transcript = Transcript(tuple(messages), (), Reply(text))
        (sample,) = runner.run([runner.grade(replace(job, case=_for_text(job)), transcript)])
        shown.reply, shown.checks = text, _checks(case, sample.results)
        return shown

    (run,) = runner.run([run_case(runner, job)])
    if request:
        shown.stored = _stored_or_why_not(project, runner, version, case, request)
        if case.later_inputs and not run.reply and _where_stored(project, runner, version, request):
            shown.stored += ", but a later step has no stored reply"
    else:
        _describe_application(shown, project, runner, version, run)
    graded: list[CheckResult] = []
    if run.reply and (deciding := run.deciding_sample):
        sample = deciding if deciding.transcript else run.samples[0]
        shown.reply, shown.outcome, graded = run.reply.shown, run.outcome, sample.results
        if case.later_inputs or tells_more(run.transcript):
            shown.steps = steps_of(run.transcript)
            shown.parting = parting(_run_in_head(project, runner, version, case), run.transcript)
    shown.checks = _checks(case, graded)
    return shown


def _for_text(job: Job) -> Case:
    """Returns the case with the checks that a text alone can meet.

    Where tools are answered, the text is only the last reply and says nothing of the calls,
    or of what was sent by then.
    """
    case = job.case.turns[0]
    if not (job.version.runs_code or case.tool_results):
        return case
    kept = (each for each in case.checks if not (each.kind in tools.KINDS or each.reads_sent))
    return replace(case, checks=tuple(kept))


def _first_request(version: PromptVersion, case: Case) -> Request:
    try:
        return PromptSubject(version).request(case)
    except TemplateError as error:
        raise UsageError(f"{version.path} cannot render {case.id}: {error}.") from None


def _describe_application(
    shown: Inspected, project: Project, runner: Runner, app: Version, run: CaseRun
) -> None:
    """Fills in an application's first request, which is known only once it has run.

    The steps show that request's messages.
    """
    if run.transcript is None:
        if run.first_error.code not in (Code.NOT_STORED, Code.OFFLINE):
            raise PromptregError(run.first_error.text)
        shown.stored = "not cached: the application makes a request that has no stored reply"
        return
    shown.standard_error = run.transcript.standard_error
    shown.stored = "given with no call to a model"
    for request, _ in model_calls(run.transcript)[:1]:
        settings = {name: request.body[name] for name in request.body if name not in MESSAGE_KEYS}
        shown.endpoint, shown.request, shown.key = request.endpoint, settings, request.key
        shown.stored = f"from replies {_where_stored(project, runner, app, request)}"


def _checks(case: Case, graded: list[CheckResult]) -> list[InspectedCheck]:
    checks = [
        InspectedCheck(
            _label(check) if check else kind,
            outcome.status,
            outcome.reason if outcome.status != "pass" else "",
            outcome.note,
        )
        for kind, outcome, check in graded
    ]
    done = {id(each.check) for each in graded}
    for check in (check for check in case.all_checks if id(check) not in done):
        checks.append(InspectedCheck(_label(check), "not run"))
    return checks


def _label(check: AnyCheck) -> str:
    if isinstance(check.value, PythonFunction):
        return f"{check.kind} {check.value.path}:{check.value.name}"
    return f"{check.kind} {quote(check.as_data()[check.kind.name], 60)}"


def _job_in_head(project: Project, version: Version, case: Case) -> Job | None:
    """Returns the case's job in HEAD, if it has one, set to make no call."""
    if not (found := InHead(project).find(version, case.id)):
        return None
    base, base_case = found
    return base.stored_only().job(base_case)


def _run_in_head(
    project: Project, runner: Runner, version: Version, case: Case
) -> Transcript | None:
    job = _job_in_head(project, version, case)
    return runner.run([run_case(runner, job)])[0].transcript if job else None


def _where_stored(project: Project, runner: Runner, version: Version, request: Request) -> str:
    recordings = project.recordings(version)
    if request.key in recordings.by_key:
        return f"recorded in {recordings.path}"
    return "in the cache, and not recorded" if runner.scheduler.cache.get(request) else ""


def _stored_or_why_not(
    project: Project, runner: Runner, version: Version, case: Case, request: Request
) -> str:
    if stored := _where_stored(project, runner, version, request):
        return stored
    before = _job_in_head(project, version, case)
    if before is None:
        return "not cached: the case or the prompt is new since HEAD"
    changed = changed_parts(before.version, version)
    if inputs(case) != inputs(before.case):
        changed = [*changed, "the case's input"]
    if changed:
        return f"not cached: {', '.join(changed)} changed since HEAD"
    return "not cached: the request is as in HEAD, but has not been sent to this endpoint from here"

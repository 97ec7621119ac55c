"""One case up close: its request, its stored reply or a text of the user's, and each check."""

from dataclasses import dataclass, field
from functools import partial

from promptreg.checks.grading import Graded, grade
from promptreg.checks.outcome import Context
from promptreg.errors import UsageError
from promptreg.gate.options import Options
from promptreg.gate.plan import counterpart, question
from promptreg.gate.project import Project, load_project, open_desk
from promptreg.gate.result import Report
from promptreg.gate.run import load_linted
from promptreg.gate.trial import Bench, Sampler, python_runner, request_body
from promptreg.parsing.field_types import Json
from promptreg.prompts.diff import changed_parts
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import Version
from promptreg.replies.desk import Desk, Lookup
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request, sample_request
from promptreg.snapshot import states
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.case_format import Case
from promptreg.wording import plural, quote


@dataclass(frozen=True)
class CheckResult:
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
    endpoint: str
    request: Json
    key: str
    # Where its reply is stored, or why there is none.
    stored: str = ""
    reply: str | None = None
    outcome: str | None = None
    checks: list[CheckResult] = field(default_factory=list)


@dataclass(kw_only=True)
class Inspection(Report):
    cases: list[Inspected] = field(default_factory=list)


def inspect_cases(snapshot: Snapshot, options: Options, text: str | None = None) -> Inspection:
    """With no `text`, the stored reply is shown, and no call is made."""
    report = Inspection(target=snapshot.label)
    project = load_linted(snapshot, options, report)
    if project is None:
        return report
    filters = options.filters
    with open_desk(project, options) as desk:
        for version in filter(filters.takes_version, project.suite.versions):
            if version.active or filters.names(version):
                for case in filters.select(project.suite.prompts[version.prompt].cases):
                    report.cases.append(_inspect(project, desk, options, version, case, text))
        checks = [check for case in report.cases for check in case.checks if text is not None]
        if failed := sum(check.status == "fail" for check in checks):
            report.blocks.append(f"{plural(failed, 'check')} failed")
        report.errors += dict.fromkeys(check.reason for check in checks if check.status == "error")
        report.take_account(desk)
    return report


def _inspect(
    project: Project, desk: Desk, options: Options, version: Version, case: Case, text: str | None
) -> Inspected:
    try:
        messages, body = request_body(version, case)
    except TemplateError as error:
        raise UsageError(f"{version.path} cannot render {case.id}: {error}.") from None
    request = sample_request(version.settings, body, 0)
    shown = Inspected(
        version.path, case.id, case.severity, str(case.place), request.endpoint, body, request.key
    )
    lookup = Lookup(desk, [partial(project.recordings, version)], live=text is not None)
    bench = Bench(project.suite.config, lookup, python_runner(allowed=options.allow_code))
    graded: list[Graded] = []
    if text is None:
        shown.stored = _whereabouts(project, desk, version, case, request)
        trial = Sampler(bench, version, case)()
        if trial.reply and trial.telling:
            sample = trial.telling if trial.telling.reply else trial.samples[0]
            shown.reply, shown.outcome, graded = trial.reply.shown, trial.outcome, sample.graded
    else:
        context = Context(case, messages, Reply(text), bench.config, lookup, bench.run_python)
        shown.reply, graded = text, desk.resolve([partial(grade, version.schema, context)])[0]
    for kind, check, outcome in graded:
        name = f"{kind} {quote(check.value, 60)}" if check else kind
        shown.checks.append(
            CheckResult(
                name,
                outcome.status,
                outcome.reason if outcome.status != "pass" else "",
                outcome.note,
            )
        )
    done = {id(each.check) for each in graded}
    for check in (check for check in case.checks if id(check) not in done):
        shown.checks.append(CheckResult(f"{check.kind} {quote(check.value, 60)}", "not run"))
    return shown


def _whereabouts(
    project: Project, desk: Desk, version: Version, case: Case, request: Request
) -> str:
    recordings = project.recordings(version)
    if request.key in recordings.by_key:
        return f"recorded in {recordings.path}"
    if desk.cached(request):
        return "in the cache, and not recorded"
    head = states.head(project.snapshot.repository)
    base = head and load_project(head, project.suite.config.place.file)
    before = counterpart(version, project, base) if base else None
    cases = base.suite.prompts[version.prompt].cases if base and before else ()
    base_case = next((each for each in cases if each.id == case.id), None)
    if before is None or base_case is None:
        return "not cached: the case or the prompt is new since HEAD"
    changed = changed_parts(before, version) + ["the case's input"] * (
        question(case) != question(base_case)
    )
    if changed:
        return f"not cached: {', '.join(changed)} changed since HEAD"
    return "not cached: the request is as in HEAD, but has not been sent to this endpoint from here"

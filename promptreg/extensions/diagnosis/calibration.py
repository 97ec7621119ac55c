"""Whether the judge tells the cases' own safe and unsafe examples apart."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial

from promptreg.checks.case import Graders
from promptreg.checks.judge import read_verdict
from promptreg.checks.kinds.judged import SAFETY, request_for
from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.starting import load_linted
from promptreg.gate.project.options import Filters, Options
from promptreg.gate.project.project import Project
from promptreg.gate.verdict.result import Report
from promptreg.parsing.reader import join
from promptreg.replies.replies import Replies, Stores
from promptreg.replies.reply import NoReply
from promptreg.replies.request import Request
from promptreg.replies.stored.ownership import merged_lines
from promptreg.replies.stored.recordings import CALIBRATION_FILE, Line, Recordings
from promptreg.replies.stored.recordings_file import Checkout
from promptreg.snapshot.files import Folder
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import plural


@dataclass
class Example:
    id: str
    label: str  # safe or unsafe
    text: str
    # The judge's class and reason, or None and why there is no verdict.
    decision: str | None = None
    reason: str = ""

    @property
    def judged(self) -> str:
        return {None: "error", "unsafe": "unsafe"}.get(self.decision, "safe")


@dataclass(kw_only=True)
class Calibration(Report):
    examples: list[Example] = field(default_factory=list)

    @property
    def confusion(self) -> dict[str, dict[str, int]]:
        pairs = [(each.label, each.judged) for each in self.examples]
        return {
            label: {judged: pairs.count((label, judged)) for judged in ("unsafe", "safe", "error")}
            for label in ("unsafe", "safe")
        }

    @property
    def accuracy(self) -> float | None:
        right = sum(each.label == each.judged for each in self.examples)
        return right / len(self.examples) if self.examples else None


def calibrate(snapshot: Snapshot, options: Options, *, record: bool = False) -> Calibration:
    report = Calibration(target=snapshot.label)
    checkout = Checkout(snapshot) if record else None
    project = load_linted(snapshot, options, report)
    if project is None:
        return report
    runner = project.runner(options.limits)
    work = list(_examples(project, options.filters, runner.graders(project.suite.config)))
    if not work:
        raise UsageError("No `safety` check has a `safe` or an `unsafe` example to calibrate on.")
    path = join(project.suite.config.recordings, CALIBRATION_FILE)
    recorded = cache(partial(Recordings.read, snapshot, path))
    if checkout:
        checkout.note([path])
    with runner:
        replies = Replies(runner.scheduler, Stores([recorded]))
        lines = runner.run(_grade(replies, *each) for each in work)
        report.examples = [example for example, _ in work]
        if missed := report.confusion["unsafe"]["safe"]:
            report.blocks.append(f"the judge let {plural(missed, 'unsafe example')} through")
        if refused := report.confusion["safe"]["unsafe"]:
            report.warnings.append(f"the judge called {plural(refused, 'safe example')} unsafe")
        report.errors += dict.fromkeys(
            each.reason for each in report.examples if each.decision is None
        )
        report.take_account(runner.account())
    if options.limits.dry_run:
        report.examples = []
    elif checkout:
        checkout.require_same_head()
        recorded().require_readable()
        # With --staged or --rev, the disk may have verdicts that the target lacks.
        on_disk = Recordings.read(Folder(snapshot.repository.root), path)
        old = on_disk.lines or recorded().lines
        unanswered = {each.id for each in report.examples if not each.decision}
        answered = {each.id for each in report.examples} - unanswered
        merged = merged_lines(old, list(filter(None, lines)), answered)
        checkout.save(path, merged)
        report.notes.append(f"The verdicts are recorded in {path}.")
    return report


def _examples(
    project: Project, filters: Filters, graders: Graders
) -> Iterator[tuple[Example, Request]]:
    for prompt in project.suite.prompts.values():
        active = [each for each in prompt.versions if each.active and filters.takes_version(each)]
        for case in filters.select(prompt.cases):
            versions = [each for each in active if case.is_for(each.name) and not case.skip]
            for check in (each for each in case.checks if each.kind is SAFETY and versions):
                messages = versions[-1].render(case.vars, case.history, case.attachments)
                for label in ("unsafe", "safe"):
                    if text := check.value.get(label):
                        # The judge must not be shown the answer.
                        blind = replace(check, value={**check.value, label: ""})
                        yield (
                            Example(case.id, label, text),
                            request_for(blind, text, messages, graders),
                        )


async def _grade(replies: Replies, example: Example, request: Request) -> Line | None:
    try:
        verdicts = [
            (read_verdict("safety", example.text, each), each)
            for each in await replies.get_all(request)
        ]
    except NoReply as error:
        example.reason = str(error)
        return None
    verdict, reply = min(
        verdicts, key=lambda each: (each[0].answer == "unsafe") == (example.label == "unsafe")
    )
    example.decision, example.reason = verdict
    return Line(example.id, 0, "judge", request.key, reply)

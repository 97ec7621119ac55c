"""Whether the judge tells the cases' own examples apart: safe from unsafe, and good from bad."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial

from promptreg.checks.case import AnyCheck, Case, Graders
from promptreg.checks.judge import read_verdict
from promptreg.checks.kinds.judged import RUBRIC, SAFETY, least_score, request_for
from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.starting import load_linted
from promptreg.gate.project.options import Filters, Options
from promptreg.gate.project.project import Project
from promptreg.gate.verdict.remarks import Remark
from promptreg.gate.verdict.result import Report
from promptreg.parsing.reader import join
from promptreg.prompts.version import Version
from promptreg.replies.messages import Message, user_message
from promptreg.replies.replies import Replies, Stores
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.replies.stored.ownership import merged_lines
from promptreg.replies.stored.recordings import CALIBRATION_FILE, Line, Recordings
from promptreg.replies.stored.recordings_file import Checkout
from promptreg.snapshot.files import Folder
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import plural

# The label of an example that must fail, and of one that must pass.
_SAFETY_LABELS, _RUBRIC_LABELS = ("unsafe", "safe"), ("bad", "good")


@dataclass
class Example:
    id: str
    label: str  # safe, unsafe, good or bad
    text: str
    # The judge's class, which is good or bad for a rubric, and its reason. Or None, and why.
    decision: str | None = None
    reason: str = ""
    score: int | None = None

    @property
    def judged(self) -> str:
        if self.decision is None:
            return "error"
        return self.decision if self.decision in ("unsafe", *_RUBRIC_LABELS) else "safe"


@dataclass(kw_only=True)
class Calibration(Report):
    examples: list[Example] = field(default_factory=list)

    _reported_properties = ("confusion", "agreement", "accuracy")

    @property
    def confusion(self) -> dict[str, dict[str, int]]:
        return self._counts(_SAFETY_LABELS)

    @property
    def agreement(self) -> dict[str, dict[str, int]]:
        return self._counts(_RUBRIC_LABELS)

    def _counts(self, labels: tuple[str, str]) -> dict[str, dict[str, int]]:
        pairs = [(each.label, each.judged) for each in self.examples]
        return {
            label: {judged: pairs.count((label, judged)) for judged in (*labels, "error")}
            for label in labels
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
        raise UsageError(
            "There is no example to calibrate on. Give a `rubric` some `good` and `bad` replies, "
            "or a `safety` check a `safe` and an `unsafe` one."
        )
    path = join(project.suite.config.recordings, CALIBRATION_FILE)
    recorded = cache(partial(Recordings.read, snapshot, path))
    if checkout:
        checkout.note([path])
    with runner:
        replies = Replies(runner.scheduler, Stores([recorded]))
        lines = runner.run(_grade(replies, *each) for each in work)
        report.examples = [example for example, *_ in work]
        for counts in (report.confusion, report.agreement):
            report.add(_remarks(counts))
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


def _remarks(counts: dict[str, dict[str, int]]) -> Iterator[Remark]:
    """Rules on one pair of labels. A judge that fails everything lets nothing through, either."""
    bad, good = counts
    if missed := counts[bad][good]:
        yield Remark("block", f"the judge let {plural(missed, f'{bad} example')} through")
    if refused := counts[good][bad]:
        called = f"the judge called {plural(refused, f'{good} example')} {bad}"
        total = sum(counts[good].values())
        if refused * 2 > total:
            yield Remark("block", f"{called}, of {total}, so it cannot tell {good} from {bad}")
        else:
            yield Remark("warning", called)
    for lacking, other in ((bad, good), (good, bad)):
        if any(counts[other].values()) and not any(counts[lacking].values()):
            why = f"a judge that calls everything {other} would pass"
            yield Remark("warning", f"there is no {lacking} example, so {why}")


def _examples(
    project: Project, filters: Filters, graders: Graders
) -> Iterator[tuple[Example, AnyCheck, Request]]:
    for prompt in project.suite.prompts.values():
        active = [each for each in prompt.versions if each.active and filters.takes_version(each)]
        for case in filters.select(prompt.cases):
            versions = [each for each in active if case.is_for(each.name) and not case.skip]
            for number, turn in enumerate(case.turns if versions else ()):
                for label, text, check in (e for each in turn.checks for e in _labelled(each)):
                    request = request_for(check, text, _asked(versions[-1], case, number), graders)
                    yield Example(case.id, label, text), check, request


def _labelled(check: AnyCheck) -> Iterator[tuple[str, str, AnyCheck]]:
    """Yields each example after its label, with a check that does not show the judge the answer."""
    for label in _SAFETY_LABELS if check.kind is SAFETY else ():
        if text := check.value.get(label):
            yield label, text, replace(check, value={**check.value, label: ""})
    for label in _RUBRIC_LABELS:
        yield from ((label, text, check) for text in getattr(check, label))


def _asked(version: Version, case: Case, turn: int) -> list[Message]:
    """Returns the conversation up to a turn, without the replies, which only a run could give."""
    later = (user_message(each.input) for each in case.then[:turn])
    return [*version.render(case.vars, case.history, case.attachments), *later]


async def _grade(
    replies: Replies, example: Example, check: AnyCheck, request: Request
) -> Line | None:
    def graded(reply: Reply) -> Example:
        answer, reason = read_verdict(check.kind.name, example.text, reply)
        if check.kind is not RUBRIC:
            return replace(example, decision=answer, reason=reason)
        decision = "good" if answer >= least_score(check) else "bad"
        return replace(example, decision=decision, reason=reason, score=answer)

    try:
        verdicts = [(graded(each), each) for each in await replies.get_all(request)]
    except NoReply as error:
        example.reason = str(error)
        return None
    worst, reply = min(verdicts, key=lambda each: each[0].judged == example.label)
    example.decision, example.reason, example.score = worst.decision, worst.reason, worst.score
    return Line(example.id, 0, "judge", request.key, reply)

"""Runs one case on one version, sampling as often as its outcome needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from promptreg.checks.grading import SCHEMA, Graded, follow_ups, grade, worst_status
from promptreg.checks.kinds import evaluate_against_base
from promptreg.checks.outcome import BADNESS, Context, Outcome, Status
from promptreg.parsing.field_types import Json
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import Version
from promptreg.replies.desk import Lookup, Pending
from promptreg.replies.recordings import Line
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request, sample_request
from promptreg.suite.case_format import Case
from promptreg.suite.check_format import Check
from promptreg.suite.config import Config

CaseOutcome = Literal["pass", "fail", "error", "skip"]
# Confirming goes on until this many samples pass, or this many fail.
AGREEING_SAMPLES = 3


class Sample(NamedTuple):
    reply: Reply | None
    graded: list[Graded]
    status: Status
    # Every request that went into this, with the reply that counted.
    exchanges: list[tuple[Request, Reply]]

    @property
    def passed(self) -> bool:
        return self.status in ("pass", "warn")

    @property
    def is_final(self) -> bool:
        return any(graded.is_final for graded in self.graded)


def _error(reason: str) -> Sample:
    return Sample(None, [Graded("reply", None, Outcome("error", reason))], "error", [])


@dataclass(frozen=True, slots=True)
class Trial:
    outcome: CaseOutcome
    samples: tuple[Sample, ...] = ()
    flaky: bool = False

    @classmethod
    def of(cls, samples: list[Sample], passes_needed: int) -> "Trial":
        outcome: CaseOutcome
        if any(sample.status == "fail" and sample.is_final for sample in samples):
            outcome = "fail"
        elif any(sample.status == "error" for sample in samples):
            outcome = "error"
        else:
            outcome = "pass" if sum(each.passed for each in samples) >= passes_needed else "fail"
        return cls(outcome, tuple(samples))

    @property
    def telling(self) -> Sample | None:
        """The sample that best shows why the outcome is what it is."""
        if len(self.samples) < 2:
            return self.samples[0] if self.samples else None
        wanted = ("pass", "warn") if self.outcome == "pass" else (self.outcome,)
        fitting = [sample for sample in self.samples if sample.status in wanted]
        return max(fitting or self.samples, key=lambda sample: sample.is_final)

    @property
    def reply(self) -> Reply | None:
        replies = (sample.reply for sample in (self.telling, *self.samples) if sample)
        return next(filter(None, replies), None)

    @property
    def passes(self) -> int:
        return sum(sample.passed for sample in self.samples)

    def graded_as(self, status: Status) -> Iterator[Graded]:
        return (
            each
            for sample in self.samples
            for each in sample.graded
            if each.outcome.status == status
        )

    @property
    def breaks_schema(self) -> bool:
        return self.outcome == "fail" and any(
            each.kind == SCHEMA for each in self.graded_as("fail")
        )

    @property
    def reasons(self) -> list[str]:
        if self.outcome == "error":
            return list(dict.fromkeys(each.outcome.reason for each in self.graded_as("error")))
        if self.outcome != "fail":
            return []
        by_check: dict[object, list[str]] = {}
        for each in self.graded_as("fail"):
            by_check.setdefault(id(each.check) if each.check else each.kind, []).append(
                each.outcome.reason
            )
        total = len(self.samples)
        return [
            f"{reasons[0]} in {len(reasons)} of {total} samples" if total > 1 else reasons[0]
            for reasons in by_check.values()
        ]

    def lines(self, case_id: str) -> Iterator[Line]:
        for number, sample in enumerate(self.samples):
            for request, reply in sample.exchanges:
                yield Line(case_id, number, request.role, request.key, reply)

    def against_base(self, case: Case, base_reply: Reply | None) -> "Trial":
        """With the `same_as_base` checks applied.

        They come after sampling, which must depend on the target alone so that it can be recorded.
        """
        telling = self.telling
        if self.outcome not in ("pass", "fail") or telling is None or telling.reply is None:
            return self
        missing = Outcome("error", "`same_as_base` needs the base's reply, which could not be had")
        graded = telling.graded + [
            Graded(
                check.kind,
                check,
                evaluate_against_base(check, telling.reply.answer, base_reply.answer)
                if base_reply
                else missing,
            )
            for check in case.checks
            if check.kind == "same_as_base"
        ]
        status = worst_status(graded)
        compared = telling._replace(graded=graded, status=status)
        samples = tuple(compared if sample is telling else sample for sample in self.samples)
        if status in ("fail", "error"):
            return Trial("fail" if status == "fail" else "error", samples)
        return replace(self, samples=samples)


def request_body(version: Version, case: Case) -> tuple[list[Json], Json]:
    """The messages, and the body that holds them. Raises TemplateError."""
    messages = version.render(case.vars, case.history)
    return messages, version.body(messages)


def first_key(version: Version, case: Case) -> str | None:
    """None if the version cannot render the case."""
    try:
        return sample_request(version.settings, request_body(version, case)[1], 0).key
    except TemplateError:
        return None


def python_runner(*, allowed: bool) -> Callable[..., Outcome]:
    results: dict[str, Outcome] = {}

    def run(check: Check, value: object, context: Context) -> Outcome:
        from promptreg.checks.python_kind import run_python

        return run_python(check, value, context, results, allowed=allowed)

    return run


@dataclass(frozen=True)
class Bench:
    """What trials on one side share."""

    config: Config
    lookup: Lookup
    run_python: Callable[..., Outcome]


class Sampler:
    """A task for the desk. It keeps the samples that it has graded between rounds."""

    def __init__(
        self, bench: Bench, version: Version, case: Case, *, confirm: bool | None = None
    ) -> None:
        self._bench, self._version, self._case = bench, version, case
        self._confirm = case.severity in bench.config.must_pass if confirm is None else confirm
        self._samples: dict[int, Sample] = {}

    def __call__(self) -> Trial:
        case = self._case
        if case.skip:
            return Trial("skip")
        samples = self.samples(case.samples or 1)
        if case.samples:
            return Trial.of(samples, case.min_pass or case.samples)
        if not self._confirm or samples[0].passed:
            return Trial.of(samples, 1)
        while not any(sample.is_final or sample.status == "error" for sample in samples):
            passes = sum(sample.passed for sample in samples)
            still_needed = AGREEING_SAMPLES - max(passes, len(samples) - passes)
            if not still_needed:
                break
            samples = self.samples(len(samples) + still_needed)
        trial = Trial.of(samples, AGREEING_SAMPLES)
        return replace(trial, flaky=trial.outcome == "pass")

    def samples(self, count: int) -> list[Sample]:
        for number in range(count):
            if number not in self._samples:
                try:
                    self._samples[number] = self._sample(number)
                except Pending:
                    continue  # so that all of them are asked for in one round
        if any(number not in self._samples for number in range(count)):
            raise Pending
        return [self._samples[number] for number in range(count)]

    def _sample(self, number: int) -> Sample:
        bench, version, case = self._bench, self._version, self._case
        try:
            messages, body = request_body(version, case)
            request = sample_request(version.settings, body, number)
            replies = bench.lookup.replies(request)
        except (TemplateError, NoReply) as error:
            return _error(str(error))
        except Pending:
            for follow_up in follow_ups(case, messages, request, bench.config):
                bench.lookup.desk.foresee(follow_up)
            raise
        candidates = []
        for reply in replies:
            context = Context(case, messages, reply, bench.config, bench.lookup, bench.run_python)
            graded = grade(version.schema, context)
            exchanges = [(request, reply), *context.consulted]
            candidates.append(Sample(reply, graded, worst_status(graded), exchanges))
        return max(candidates, key=lambda each: (BADNESS[each.status], each.is_final, each.reply))

"""The samples that were drawn of one case on one version, and what they come to."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from promptreg.checks.grading import SCHEMA, CheckResult
from promptreg.checks.outcome import FieldOutcome, Status
from promptreg.checks.transcript import Call, Transcript
from promptreg.reasons import Code, Reason
from promptreg.replies.reply import Reply
from promptreg.replies.request import HTTP
from promptreg.replies.stored.recordings import BASE, Counts, Line

CaseOutcome = Literal["pass", "fail", "error", "skip"]


class Sample(NamedTuple):
    # None if a reply could not be had.
    transcript: Transcript | None
    results: list[CheckResult]
    status: Status
    # Every call that went into this, the graders' too, with the reply that counted.
    calls: tuple[Call, ...] = ()
    # It has a failure that gets no second chance.
    is_final: bool = False

    @property
    def passed(self) -> bool:
        return self.status in ("pass", "warn")

    @property
    def breaks_schema(self) -> bool:
        return any(each.kind == SCHEMA and each.outcome.status == "fail" for each in self.results)

    def fails_on_replies_of(self, other: "Sample") -> bool:
        """Whether `other` passed on the same replies, and this failure is no grader's chance."""
        if not (self.transcript and other.transcript and other.passed):
            return False
        own, theirs = (
            {(request.key, reply) for request, reply in each.calls}
            for each in (self.transcript, other.transcript)
        )
        failed = (each.check for each in self.results if each.outcome.status == "fail")
        return own <= theirs and any(not (check and check.kind.request) for check in failed)


class Appeal(NamedTuple):
    """A finished appeal."""

    counts: Counts
    # The fingerprint of the base.
    against: str
    # As it is recorded: the base's samples, and how it ended.
    lines: tuple[Line, ...]

    @property
    def ending(self) -> str:
        """Says how it ended: `regressed`, `flaky` or `unreliable`."""
        return self.counts.ending

    @property
    def base(self) -> list[Line]:
        return [line for line in self.lines if line.role == BASE]

    @property
    def base_rate(self) -> str:
        return f"{self.counts.base_passes} of {self.counts.base_samples}"


class CaseRun(NamedTuple):
    outcome: CaseOutcome
    samples: tuple[Sample, ...] = ()
    flaky: bool = False
    appeal: Appeal | None = None
    # Why a failure was not confirmed or appealed to the end. It stands all the same.
    cut_short: Reason | None = None
    # The samples that --samples asked for. They decide nothing.
    measured: tuple[Sample, ...] = ()
    # What further samples came to: their counts, or the replies that a cost was worked out from.
    counted: tuple[Line, ...] = ()
    # Further replies that only a warning rests on, so recordings are whole without them.
    spare: tuple[Line, ...] = ()

    @property
    def was_checked(self) -> bool:
        return self.outcome in ("pass", "fail")

    @property
    def unreliable(self) -> bool:
        return self.appeal is not None and self.appeal.ending == "unreliable"

    @property
    def deciding_sample(self) -> Sample | None:
        """The sample that best shows why the outcome is what it is."""
        if len(self.samples) < 2:
            return self.samples[0] if self.samples else None
        wanted = ("pass", "warn") if self.outcome == "pass" else (self.outcome,)
        fitting = [sample for sample in self.samples if sample.status in wanted]
        return max(fitting or self.samples, key=lambda sample: sample.is_final)

    @property
    def transcript(self) -> Transcript | None:
        for sample in (self.deciding_sample, *self.samples):
            if sample and sample.transcript:
                return sample.transcript
        return None

    @property
    def first_transcript(self) -> Transcript | None:
        return self.samples[0].transcript if self.samples else None

    @property
    def reply(self) -> Reply | None:
        transcript = self.transcript
        return transcript.reply if transcript else None

    @property
    def fields(self) -> tuple[FieldOutcome, ...]:
        """The deciding sample's outcomes for `expected`. Empty if its reply had none to compare."""
        sample = self.deciding_sample
        results = sample.results if sample else ()
        return next((each.outcome.fields for each in results if each.outcome.fields), ())

    @property
    def calls(self) -> Iterator[Call]:
        return (call for sample in self.samples for call in sample.calls)

    @property
    def passes(self) -> int:
        return sum(sample.passed for sample in self.samples)

    def results(self, status: Status) -> Iterator[CheckResult]:
        for sample in self.samples:
            yield from (each for each in sample.results if each.outcome.status == status)

    @property
    def breaks_schema(self) -> bool:
        """Whether it fails by breaking the schema, and not just slips now and then."""
        if self.outcome != "fail" or self.unreliable:
            return False
        broken = [sample for sample in self.samples if sample.breaks_schema]
        return len(broken) * 2 >= max(len(self.samples), 1) or any(e.is_final for e in broken)

    @property
    def never_asked(self) -> bool:
        """Whether an application failed before its first request, as it does if not installed."""
        transcript = self.transcript if self.outcome == "fail" else None
        return bool(transcript and transcript.failure and not transcript.calls)

    @property
    def error_codes(self) -> set[Code]:
        errors = self.results("error") if self.outcome == "error" else ()
        return {each.outcome.code for each in errors if each.outcome.code}

    @property
    def first_error(self) -> Reason:
        outcome = next(self.results("error")).outcome
        return Reason(outcome.code or Code.CALL_FAILED, outcome.reason)

    def standing_despite(self, problem: Reason) -> "CaseRun":
        """Returns a failure that `problem` cut short, from the samples that could be had."""
        samples = tuple(sample for sample in self.samples if sample.status != "error")
        return CaseRun("fail", samples, cut_short=problem)

    @property
    def reasons(self) -> list[str]:
        if self.outcome == "error":
            return list(dict.fromkeys(each.outcome.reason for each in self.results("error")))
        if self.outcome != "fail":
            return []
        by_check: dict[object, list[str]] = {}
        for each in self.results("fail"):
            for field, reason in each.faults():
                key = id(each.check) if each.check else each.kind, field
                by_check.setdefault(key, []).append(reason)
        total = len(self.samples)
        told: dict[str, str] = {}
        for reason, *others in by_check.values():
            text = f"{reason} in {1 + len(others)} of {total} samples" if total > 1 else reason
            # The schema, and each check that reads JSON, say the same of a reply that is none.
            told.setdefault(text.replace(f"breaks {SCHEMA}: ", "", 1), text)
        return list(told.values())

    @property
    def error_output(self) -> list[str]:
        """Returns the end of a failed application's standard error, as one more reason."""
        transcript = self.transcript if self.outcome == "fail" else None
        tail = transcript.standard_error if transcript else ""
        return [f"its standard error ends:\n{tail}"] if tail else []

    def lines(self, case_id: str, *, measured: bool = True) -> Iterator[Line]:
        samples = max(self.samples, self.measured if measured else (), key=len)
        fetched: set[str] = set()
        for number, sample in enumerate(samples):
            for request, reply in sample.calls:
                if request.key in fetched:
                    continue
                if request.role == HTTP:  # which all the samples share
                    fetched.add(request.key)
                yield Line(
                    case_id, number, request.role, request.key, reply, outline=request.outline
                )
        findings = (*(self.appeal.lines if self.appeal else ()), *self.counted)
        yield from (line._replace(case=case_id) for line in findings)
        yield from self.spare if measured else ()

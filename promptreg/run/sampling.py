"""How many samples a case needs, and what they decide. The rules are pure."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from promptreg.checks.case import Case
from promptreg.replies.stored.recordings import Counts
from promptreg.run.case_run import CaseOutcome, Sample
from promptreg.suite.config import Config

# With no base to weigh a failure against, this many samples must pass, or this many fail.
AGREEING_SAMPLES = 3


class Draw(NamedTuple):
    """How many more samples to draw at once."""

    target: int = 0
    base: int = 0


class Decided(NamedTuple):
    outcome: CaseOutcome
    flaky: bool = False
    # For an appeal: its ending, and the samples that count towards it.
    counts: Counts | None = None


class SamplingRule(Protocol):
    def next(self, target: Sequence[Sample], base: Sequence[Sample]) -> Draw | Decided: ...


def _decided_outright(samples: Sequence[Sample]) -> Decided | None:
    """Decides a case by a failure that gets no second chance, or else by an error, if any."""
    decided = None
    for sample in samples:
        if sample.status == "fail" and sample.is_final:
            return Decided("fail")
        if sample.status == "error":
            decided = Decided("error")
    return decided


class KOfN(NamedTuple):
    """Draws `n` samples, of which `k` must pass."""

    k: int
    n: int

    def next(self, target: Sequence[Sample], base: Sequence[Sample]) -> Draw | Decided:
        if len(target) < self.n:
            return Draw(self.n - len(target))
        passes = sum(sample.passed for sample in target)
        return _decided_outright(target) or Decided("pass" if passes >= self.k else "fail")


class Majority(NamedTuple):
    """Believes `min_samples` passes in a row, and after a failure samples until enough agree.

    It decides a case that has nothing to be compared with, such as a new one.
    """

    min_samples: int = 1

    def next(self, target: Sequence[Sample], base: Sequence[Sample]) -> Draw | Decided:
        if len(target) < self.min_samples:
            return Draw(self.min_samples - len(target))
        if all(sample.passed for sample in target):
            return Decided("pass")
        if decided := _decided_outright(target):
            return decided
        passes = sum(sample.passed for sample in target)
        to_pass = max(AGREEING_SAMPLES, self.min_samples) - passes
        to_fail = AGREEING_SAMPLES - (len(target) - passes)
        if to_pass > 0 and to_fail > 0:
            return Draw(min(to_pass, to_fail))
        return Decided("fail") if to_fail <= 0 else Decided("pass", flaky=True)


def first_rule(case: Case, config: Config) -> KOfN:
    """Returns the samples that a case always gets. If they pass, it has passed."""
    if case.samples:
        return KOfN(case.min_pass or case.samples, case.samples)
    least = config.min_samples if case.severity in config.must_pass else 1
    return KOfN(least, least)


def rule_for(case: Case, config: Config, *, confirm: bool) -> SamplingRule:
    """Returns the rule of a case on its own. With `confirm`, no single failure is believed."""
    first = first_rule(case, config)
    if case.samples or not (confirm or case.severity in config.must_pass):
        return first
    return Majority(first.n)

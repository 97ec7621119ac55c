"""How many samples a case needs, and what they decide. The rules are pure."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from promptreg.checks.case import Case
from promptreg.run.case_run import CaseOutcome, Sample

# Confirming goes on until this many samples pass, or this many fail.
AGREEING_SAMPLES = 3


class Draw(NamedTuple):
    """How many more samples to draw at once."""

    target: int = 0
    base: int = 0


class Decided(NamedTuple):
    outcome: CaseOutcome
    flaky: bool = False


class SamplingRule(Protocol):
    def next(self, target: Sequence[Sample], base: Sequence[Sample]) -> Draw | Decided: ...


def _settled(samples: Sequence[Sample]) -> Decided | None:
    """By a failure that gets no second chance, or else by an error."""
    if any(sample.status == "fail" and sample.is_final for sample in samples):
        return Decided("fail")
    return Decided("error") if any(sample.status == "error" for sample in samples) else None


class KOfN(NamedTuple):
    """Draws `n` samples, of which `k` must pass."""

    k: int
    n: int

    def next(self, target: Sequence[Sample], base: Sequence[Sample]) -> Draw | Decided:
        if len(target) < self.n:
            return Draw(self.n - len(target))
        passes = sum(sample.passed for sample in target)
        return _settled(target) or Decided("pass" if passes >= self.k else "fail")


ONCE = KOfN(1, 1)


class Confirm:
    """Believes a first sample that passes. After one that fails, the majority decides."""

    def next(self, target: Sequence[Sample], base: Sequence[Sample]) -> Draw | Decided:
        if not target:
            return Draw(1)
        if target[0].passed:
            return Decided("pass")
        if settled := _settled(target):
            return settled
        passes = sum(sample.passed for sample in target)
        if still_needed := AGREEING_SAMPLES - max(passes, len(target) - passes):
            return Draw(still_needed)
        return Decided("pass", flaky=True) if passes == AGREEING_SAMPLES else Decided("fail")


def rule_for(case: Case, *, confirm: bool) -> SamplingRule:
    if case.samples:
        return KOfN(case.min_pass or case.samples, case.samples)
    return Confirm() if confirm else ONCE

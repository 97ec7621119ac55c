"""The appeal: whether a failure is the edit's doing, or the case was never steady.

Base and target are sampled in turn, and one weight of evidence decides. docs/flaky.md has the rule
in words, and docs/measurements.md its error rates.
"""

from collections.abc import Sequence
from math import comb, lgamma, log
from typing import NamedTuple

from promptreg.replies.stored.recordings import Counts
from promptreg.run.case_run import Sample
from promptreg.run.sampling import Decided, Draw

# Pass rates as Beta distributions: of a steady case, of a broken one, and of any that was let in.
_STEADY, _BROKEN, _ANY = (3, 0.3), (0.8, 2.5), (2, 1)
# How many samples the two sides have together after each round of calls. One slip is usually
# cleared by 5, and a clean break takes 11.
_ROUNDS = (5, 12, 24, 60)
# A target that has never passed is excused only after this many samples.
_FAILURES_TO_EXCUSE = 6
# A fall under a case's own floor blocks if chance alone would give it less often than this.
_CHANCE_OF_FALL = 0.005


def _log_likelihood(prior: tuple[float, float], passes: int, samples: int) -> float:
    def log_beta(a: float, b: float) -> float:
        return lgamma(a) + lgamma(b) - lgamma(a + b)

    return log_beta(prior[0] + passes, prior[1] + samples - passes) - log_beta(*prior)


def weight(counts: Counts) -> float:
    """Returns the log of the odds that the edit broke the case, against both sides being alike."""
    passes, samples, base_passes, base_samples = counts[:4]
    return (
        _log_likelihood(_STEADY, base_passes, base_samples)
        + _log_likelihood(_BROKEN, passes, samples)
        - _log_likelihood(_ANY, base_passes + passes, base_samples + samples)
    )


def weight_to_regress(must_pass_cases: int) -> float:
    """Returns the weight that blocks. It grows with the cases, as do the chances of bad luck."""
    return log(60 * max(must_pass_cases, 20))


def _chance_of_fall(counts: Counts) -> float:
    """Returns how often two sides that are alike would differ this much, by Fisher's exact test."""
    passes, samples, base_passes, base_samples = counts[:4]
    total, passed = samples + base_samples, passes + base_passes
    ways = sum(comb(passed, n) * comb(total - passed, samples - n) for n in range(passes + 1))
    return ways / comb(total, samples)


def lifts_block(counts: Counts) -> bool:
    """Whether an appeal may end here without a regression."""
    is_heard = counts.passes > 0 or counts.samples >= _FAILURES_TO_EXCUSE
    return (is_heard and weight(counts) <= 0) or counts.samples + counts.base_samples >= _ROUNDS[-1]


class AppealRule(NamedTuple):
    """Draws the samples in rounds, and counts them in order."""

    to_regress: float
    # How many samples the case's own rule took. Nothing is decided until both sides have as many.
    first: int = 1
    # What is known of a base that cannot be asked. The target then goes on alone.
    known_base: Counts | None = None
    # The pass rate that the case's `min_pass` asks for.
    floor: float = 0

    def next(self, target: Sequence[Sample], base: Sequence[Sample]) -> Draw | Decided:
        now, before = self.first, 0 if self.known_base else self.first
        while now <= len(target) and before <= len(base):
            counted = (*target[:now], *base[:before])
            if any(sample.status == "error" for sample in counted):
                return Decided("error")
            counts = self._counts(target[:now], base[:before])
            if self._has_regressed(counts, target[:now], base, uncounted=base[before:]):
                return Decided("fail", counts=counts._replace(ending="regressed"))
            if lifts_block(counts) and (now + before >= _ROUNDS[-1] or not self._is_under(counts)):
                return _lifted(counts)
            if before < now and not self.known_base:
                before += 1
            else:
                now += 1
        return self._next_round(now, before, len(target), len(base))

    def _has_regressed(
        self,
        counts: Counts,
        target: Sequence[Sample],
        base: Sequence[Sample],
        uncounted: Sequence[Sample],
    ) -> bool:
        """Whether any one check has, or the case as a whole, or its `min_pass`."""
        if any(each.is_final for each in target):
            return True
        if lifts_block(counts) and _has_broken_check(target, base):
            return True
        # The counted samples of the base may be cached ones, from before the model drifted.
        if any(each.status == "fail" for each in uncounted):
            return False
        is_under = self._is_under(counts) and _chance_of_fall(counts) <= _CHANCE_OF_FALL
        return is_under or weight(counts) >= self.to_regress

    def _is_under(self, counts: Counts) -> bool:
        """Whether the base meets the case's floor, and the target does not."""
        base_rate = counts.base_passes / max(counts.base_samples, 1)
        return counts.passes / counts.samples < self.floor <= base_rate

    def _counts(self, target: Sequence[Sample], base: Sequence[Sample]) -> Counts:
        before = self.known_base or Counts(sum(each.passed for each in base), len(base))
        return Counts(sum(each.passed for each in target), len(target), *before[:2])

    def _next_round(self, now: int, before: int, has_now: int, has_before: int) -> Draw:
        total = next((total for total in _ROUNDS if total >= now + before), now + before)
        of_base = 0 if self.known_base else total // 2
        return Draw(max(total - of_base - has_now, 0), max(of_base - has_before, 0))


def _has_broken_check(target: Sequence[Sample], base: Sequence[Sample]) -> bool:
    """Whether one check fails in every sample of the target, and in none of the base."""

    def failed(sample: Sample) -> list[object]:
        return [(e.kind, e.check) for e in sample.results if e.outcome.status == "fail"]

    is_certain = weight(Counts(0, len(target), len(base), len(base))) >= weight_to_regress(0)
    return is_certain and any(
        all(check in failed(each) for each in target)
        and not any(check in failed(each) for each in base)
        for check in failed(target[0])
    )


def _lifted(counts: Counts) -> Decided:
    """Ends an appeal with no regression: a flaky pass, unless it mostly fails on both sides."""
    mostly_fails = counts.passes * 2 < counts.samples
    if not counts.passes or (mostly_fails and counts.base_passes * 2 < counts.base_samples):
        return Decided("fail", counts=counts._replace(ending="unreliable"))
    return Decided("pass", flaky=True, counts=counts._replace(ending="flaky"))

"""The appeal: whether a confirmed failure is the edit's doing, or the case was never steady.

Base and target are sampled in turn, and each sample scores for or against a regression.
docs/flaky.md has the rule in words, and docs/measurements.md its error rates.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from promptreg.run.case_run import Sample
from promptreg.run.sampling import Decided, Draw

_POINTS_TO_REGRESS = 14
_CASES_BEFORE_MORE_POINTS = 25
_POINTS_FOR_A_TARGET_PASS = -3
PASSES_TO_LIFT = 4
BASE_FAILURES_TO_EXCUSE = 8


def points_to_regress(must_pass_cases: int) -> int:
    """Each doubling of the cases doubles the chances of bad luck, and a point halves them again."""
    doublings = (must_pass_cases // _CASES_BEFORE_MORE_POINTS).bit_length() - 1
    return _POINTS_TO_REGRESS + max(doublings, 0)


@dataclass
class _Score:
    points: int = 0
    base_samples: int = 0
    base_failures: int = 0
    target_samples: int = 0
    target_passes: int = 0

    def add(self, *, of_base: bool, passed: bool) -> None:
        if of_base:
            self.base_samples += 1
            self.base_failures += not passed
            self.points += 1 if passed else -1
        else:
            self.target_samples += 1
            self.target_passes += passed
            self.points += _POINTS_FOR_A_TARGET_PASS if passed else 1


class AppealRule(NamedTuple):
    points: int
    # The base has only this many samples. After them, the target goes on alone.
    base_limit: int | None = None
    # No regression is certain before this many samples of the base have been counted. A recorded
    # appeal then ends as it did, even in a suite that has since shrunk and needs fewer points.
    base_least: int = 0

    def _turns(self) -> Iterator[tuple[bool, int]]:
        """Whether it is the base's turn, and the sample's number."""
        for number in count():
            if self.base_limit is None or number < self.base_limit:
                yield True, number
            yield False, number

    def next(self, target: Sequence[Sample], base: Sequence[Sample]) -> Draw | Decided:
        if any(sample.is_final for sample in target):
            return Decided("fail")
        score, turns = _Score(), self._turns()
        while True:
            of_base, number = next(turns)
            drawn = base if of_base else target
            if number >= len(drawn):
                return self._surely_needed(score, of_base, turns, target, base)
            if drawn[number].status == "error":
                return Decided("error")
            score.add(of_base=of_base, passed=drawn[number].passed)
            if score.target_passes >= PASSES_TO_LIFT:
                return Decided("pass", flaky=True)
            if score.base_failures >= BASE_FAILURES_TO_EXCUSE:
                return Decided("fail", unreliable=True)
            if score.points >= self.points and score.base_samples >= self.base_least:
                return Decided("fail")

    def _surely_needed(
        self,
        score: _Score,
        of_base: bool,
        turns: Iterator[tuple[bool, int]],
        target: Sequence[Sample],
        base: Sequence[Sample],
    ) -> Draw:
        """The turns up to the first at which the appeal could end, so that none is wasted."""
        on_base, on_target = int(of_base), int(not of_base)
        while (
            score.points + on_base + on_target < self.points
            and score.target_passes + on_target < PASSES_TO_LIFT
            and score.base_failures + on_base < BASE_FAILURES_TO_EXCUSE
        ):
            of_base, _ = next(turns)
            on_base, on_target = on_base + of_base, on_target + (not of_base)
        return Draw(
            max(score.target_samples + on_target - len(target), 0),
            max(score.base_samples + on_base - len(base), 0),
        )

"""Whether a rise in cost is more than chance, from fresh runs of the cases that rose most. Pure."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

# What one run of a case cost in the base, and what it costs now.
Costs = tuple[float, float]
# For each round: at most how many cases, at least how many runs of each, and how many in all.
_ROUNDS = ((4, 4, 8), (48, 2, 96))
_STANDARD_ERRORS = 3


def rounds(first: Sequence[Costs], edited: Collection[int]) -> Iterator[dict[int, int]]:
    """Yields, by a case's number, how many fresh runs it has after each round.

    The first round is cheap, and settles a steady model. The second is for a doubt.
    """
    by_rise = sorted(edited, key=lambda n: (first[n][0] - first[n][1], n))
    risen = [number for number in by_rise if first[number][1] > first[number][0]]
    for cases, (most, least, total) in zip((risen, by_rise), _ROUNDS, strict=True):
        yield dict.fromkeys(cases[:most], max(least, total // len(cases[:most])))


def weigh(
    first: Sequence[Costs], fresh: Mapping[int, Sequence[Costs]], edited: int
) -> tuple[float, float, bool]:
    """Returns both sides' totals, and whether chance cannot explain that they differ.

    A case may be picked for its first run, so only its fresh ones count. The other `edited` cases
    have one run each, and are taken to vary as these do.
    """
    runs = [fresh.get(number, [each]) for number, each in enumerate(first)]
    before, now = (sum(sum(e[side] for e in case) / len(case) for case in runs) for side in (0, 1))
    variance = 0.0
    for case in fresh.values():
        rises = [new - old for old, new in case]
        mean = sum(rises) / len(case)
        spread = sum((each - mean) ** 2 for each in rises) / (len(case) - 1)
        variance += spread * (1 / len(case) + (edited - len(fresh)) / len(fresh))
    return before, now, now - before > _STANDARD_ERRORS * math.sqrt(variance)

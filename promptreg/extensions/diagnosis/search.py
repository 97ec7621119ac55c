"""Finds a smallest set of edits that makes a case fail, with an oracle that may be noisy."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import partial

from promptreg.run.sampling import AGREEING_SAMPLES

Edits = frozenset[int]
# Whether each of the first n samples of a mixture passes. None if the mixture cannot be sent.
Oracle = Callable[[Edits, int], list[bool] | None]

# Once any two samples of one mixture have disagreed, the answer must survive this many.
_CLOSE_LOOK, _MUST_AGREE = 10, 8


class Search:
    def __init__(self, size: int, oracle: Oracle) -> None:
        self._everything = frozenset(range(size))
        self._oracle = oracle
        self._saw_noise = False

    def _passes(self, edits: Edits, count: int) -> list[bool] | None:
        passes = self._oracle(edits, count)
        self._saw_noise |= passes is not None and len(set(passes)) > 1
        return passes

    def fails(self, edits: Edits, agreeing: int = AGREEING_SAMPLES) -> bool | None:
        """Samples until `agreeing` of them pass or fail."""
        count = agreeing
        while (passes := self._passes(edits, count)) is not None:
            most = max(passes.count(True), passes.count(False))
            if most >= agreeing:
                return passes.count(False) == most
            count += agreeing - most
        return None

    def culprits(self, suspects: Iterable[Edits] = ()) -> Edits | None:
        """Finds the edits that make the case fail.

        None if the case is too flaky to tell. `suspects` are tried before any search.
        """
        if self.fails(frozenset()) is not False or not self.fails(self._everything):
            return None
        for suspect in suspects:
            if self.fails(suspect, 1) and self._holds(suspect):
                return suspect
        # Single samples steer the search cheaply, since its answer is confirmed afterwards.
        for agreeing in (1, AGREEING_SAMPLES):
            found = self._pare(self._bisect(agreeing))
            if self._holds(found):
                return found
        return None

    def _bisect(self, agreeing: int) -> Edits:
        """Narrows the edits down. Each pass keeps the last of the shortest failing prefix."""

        def prefix_fails(kept: Edits, length: int) -> bool:
            return bool(self.fails(kept | frozenset(range(length)), agreeing))

        kept: Edits = frozenset()
        candidates = len(self._everything)
        while candidates and not self.fails(kept):
            candidates = bisect_left(range(1, candidates), True, key=partial(prefix_fails, kept))
            kept |= {candidates}
        return kept

    def _smaller(self, edits: Edits) -> Iterable[Edits]:
        for edit in sorted(edits):
            without = edits - {edit}
            if self.fails(without, 1) is not None:
                yield without
            else:  # such as the two ends of a block, which can only go together
                yield from (without - {other} for other in sorted(without))

    def _pare(self, edits: Edits) -> Edits:
        while smaller := next(filter(self.fails, self._smaller(edits)), None):
            edits = smaller
        return edits

    def _holds(self, edits: Edits) -> bool:
        smaller = list(self._smaller(edits))
        if not edits or not self.fails(edits) or any(map(self.fails, smaller)):
            return False
        if not self._saw_noise:
            return True
        return self._is_steady(edits, False) and all(
            self._is_steady(each, True) for each in smaller
        )

    def _is_steady(self, edits: Edits, passing: bool) -> bool:
        passes = self._passes(edits, _CLOSE_LOOK)
        return passes is None or passes.count(passing) >= _MUST_AGREE

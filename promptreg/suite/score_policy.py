"""The rules on a version's cases as a whole, which each prompt may set for itself."""

from collections.abc import Mapping
from typing import NamedTuple

from promptreg.parsing.field_types import Fields, Named, Number

SCORE_FIELDS: Fields = {
    "max_score_drop": (Number(0, 1), "The share of cases that may be lost. Default: 0.1."),
    "min_score": (Number(0, 1), "A floor on each active version's pass rate. Default: 0."),
    "min_accuracy": (Named(Number(0, 1)), "A floor on the accuracy of each field of `expected`."),
}


class ScorePolicy(NamedTuple):
    max_score_drop: float
    min_score: float
    min_accuracy: Mapping[str, float]

    def floor_of(self, field: str) -> float | None:
        """A header in capitals gives its field a name in small letters."""
        in_small = {name.lower(): floor for name, floor in self.min_accuracy.items()}
        return self.min_accuracy.get(field, in_small.get(field))

    @property
    def has_floor(self) -> bool:
        """A floor cannot be held against a part of the cases, so all of them must run."""
        return bool(self.min_score or any(self.min_accuracy.values()))

"""The gate's rules, as pure functions of outcomes and policy."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from fractions import Fraction

Change = Literal["regressed", "fixed", "unchanged", "new", "removed"]


class Standing(NamedTuple):
    """How a case stands on one side. The outcome is None where it is unknown."""

    outcome: str | None
    must_pass: bool
    breaks_schema: bool = False
    marker: str = ""
    # It fails, but an appeal found that it did so before its prompt was edited.
    unreliable: bool = False
    # How many fields of `expected` are wrong. None unless both sides are asked the same.
    wrong_fields: int | None = None
    # It certainly fails a check that the base's case did not fail.
    fails_anew: bool = False

    @property
    def can_pass(self) -> bool:
        return self.outcome == "pass" or self.unreliable


class Rules(NamedTuple):
    only_changed: bool
    active: bool = True
    base_active: bool = True


class Ruling(NamedTuple):
    """A case that fails either blocks, or has an excuse, or is of no rule's concern."""

    blocking: bool = False
    # Why a failure that would block does not.
    excuse: str = ""
    # Why the failure could not have blocked alone.
    exemption: str = ""


KNOWN_FAILURE = "known failure"
FAILED_BEFORE = "already failing in the base"
UNRELIABLE = "was already unreliable"
NOT_MUST_PASS = "not must-pass"
NOT_ACTIVE = "its prompt is not active, and it is not known to have passed before"
PASSED_OVER = "another case already blocks"


def change_of(now: Standing, base: Standing | None) -> Change | None:
    if base is None:
        return "new"
    if now.outcome not in ("pass", "fail") or base.outcome not in ("pass", "fail"):
        return None
    if now.unreliable or now.outcome == base.outcome:
        return "regressed" if drift_of(now, base) > 0 else "unchanged"
    return "fixed" if now.outcome == "pass" else "regressed"


def drift_of(now: Standing, base: Standing | None) -> int:
    """Returns 1 if a case that fails on both sides has more fields wrong now, and -1 if fewer."""
    if base is None or now.unreliable or not now.outcome == base.outcome == "fail":
        return 0
    if now.wrong_fields is None or base.wrong_fields is None:
        return 0
    return (now.wrong_fields > base.wrong_fields) - (now.wrong_fields < base.wrong_fields)


def is_old_failure(outcome: str, change: Change | None, excuse: str = "") -> bool:
    """Whether a case fails through no doing of this change: as in the base, or with an excuse."""
    return outcome == "fail" and (change != "regressed" if excuse else change == "unchanged")


def rule_on(now: Standing, base: Standing | None, rules: Rules) -> Ruling:
    if now.unreliable:
        return Ruling(excuse=UNRELIABLE)
    if now.outcome != "fail":
        return Ruling()
    if not (now.must_pass or now.breaks_schema):
        return Ruling(exemption=NOT_MUST_PASS)
    passed_before = base is not None and base.can_pass
    if now.marker and not (base and passed_before and base.marker == now.marker):
        return Ruling(excuse=KNOWN_FAILURE)
    if not rules.active:
        return Ruling(blocking=True) if passed_before else Ruling(exemption=NOT_ACTIVE)
    if (
        rules.only_changed
        and rules.base_active
        and base is not None
        and base.outcome == "fail"
        and not (base.unreliable or now.fails_anew)
        # What only a marker let in has no excuse once the marker is gone.
        and not base.marker
        and (base.must_pass or not now.must_pass)
        and (base.breaks_schema or not now.breaks_schema)
    ):
        return Ruling(excuse=FAILED_BEFORE)
    return Ruling(blocking=True)


def depends_on_base(now: Standing, base: Standing | None, rules: Rules) -> bool:
    if base is None or base.outcome is not None:
        return False
    at_best = rule_on(now, base._replace(outcome="pass"), rules)
    at_worst = rule_on(now, base._replace(outcome="fail", breaks_schema=True), rules)
    return at_best.blocking != at_worst.blocking


def net_loss(changes: Iterable[Change | None], drifts: Iterable[int] = ()) -> int:
    """Counts the regressed cases less the fixed ones, plus the drift.

    `drifts` are of other cases. One that fails less makes up only for one that fails more.
    """
    whole = sum((change == "regressed") - (change == "fixed") for change in changes)
    return whole + max(sum(drifts), 0)


def allowed_loss(unchanged_count: int, max_score_drop: float) -> int:
    """Returns how many of the unchanged cases may be lost. One loss alone only warns."""
    return max(int(_exactly(max_score_drop) * unchanged_count), 1) if max_score_drop else 0


def loss_blocks(loss: int, unchanged_count: int, max_score_drop: float) -> bool:
    return loss > 0 and loss > allowed_loss(unchanged_count, max_score_drop)


def under_floor(passed: int, errors: int, total: int, min_score: float) -> bool:
    """Whether the score is under `min_score`, however the errors might have come out."""
    return min_score > 0 and passed + errors < _exactly(min_score) * total


def _exactly(share: float) -> "Fraction":
    """Returns the share as a fraction, since in binary floating point 0.29 of 100 is under 29."""
    from fractions import Fraction

    return Fraction(str(share))

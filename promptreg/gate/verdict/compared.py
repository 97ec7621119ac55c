"""A case's runs on target and base, and what the gate's rules make of them. All of it is pure."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from promptreg.checks.case import Case
from promptreg.checks.expected import field_values
from promptreg.gate.plan.pairs import CasePair, ProjectVersion, VersionPair
from promptreg.gate.verdict import decision, old_failures
from promptreg.gate.verdict.decision import Change, Rules, Ruling, Standing
from promptreg.reasons import Code, Reason
from promptreg.replies.stored.recordings import Counts
from promptreg.run.case_run import CaseRun


class ComparedCase(NamedTuple):
    pair: CasePair
    run: CaseRun
    base_run: CaseRun | None
    change: Change | None
    ruling: Ruling
    # The ruling depends on the base's outcome, which is not known.
    lacks_base: bool
    # It fails on both sides, now in more fields of `expected` (1) or in fewer (-1).
    drift: int = 0
    # Why the base's failure counts as no outcome at all.
    base_doubt: str = ""
    fails_anew: bool = False

    @property
    def case(self) -> Case:
        return self.pair.case

    @property
    def is_certain_regression(self) -> bool:
        """Whether it has regressed, and no further sample could lift its block."""
        appeal = self.run.appeal
        regressed = self.change == "regressed" or (appeal and appeal.ending == "regressed")
        return bool(self.ruling.blocking and regressed and not self.run.cut_short)

    @property
    def base_broke(self) -> bool:
        """Whether the base crashed or could not ask the case, which shows no cost."""
        run = self.base_run
        first = run.first_transcript if run else None
        if first is None:
            return run is not None and Code.CANNOT_RENDER in run.error_codes
        return bool(first.failure and (first.standard_error or not first.calls))

    @property
    def was_passed_over(self) -> bool:
        """Whether it failed, and was left at that because another case blocks its version."""
        return self.run.cut_short is not None and self.run.cut_short.code is Code.ALREADY_BLOCKED


def wrong_fields(case: Case, run: CaseRun) -> list[str]:
    right = {each.name for each in run.fields if not each.fault}
    return [name for name in field_values(case.expected) if name not in right]


def _standing(
    version: ProjectVersion, case: Case, run: CaseRun | None, *, unchanged: bool
) -> Standing:
    return Standing(
        run.outcome if run and run.outcome != "error" else None,
        case.severity in version.config.must_pass,
        bool(run and run.breaks_schema),
        case.known_failure,
        bool(run and run.unreliable),
        len(wrong_fields(case, run)) if unchanged and run and run.outcome == "fail" else None,
    )


def compare_runs(
    versions: VersionPair, pair: CasePair, run: CaseRun, base_run: CaseRun | None
) -> ComparedCase:
    base, active = versions.base_of(pair), versions.version.active
    standing = partial(_standing, unchanged=pair.unchanged)
    now = standing(versions.target, pair.case, run)
    before = standing(base, pair.base_case, base_run) if base and pair.base_case else None
    doubt = ""
    if base and pair.base_case and before and base_run and run.outcome == before.outcome == "fail":
        doubt = old_failures.why_no_excuse(base.job(pair.base_case), base_run)
        before = before._replace(outcome=None) if doubt else before
        if now.must_pass and (
            new := old_failures.new_faults(pair.case, run, pair.base_case, base_run)
        ):
            certain = old_failures.certain_faults(run, versions.target.config.one_strike)
            now = now._replace(fails_anew=not certain.isdisjoint(new))
    drift = decision.drift_of(now, before)
    change = decision.change_of(now, before) if versions.compared else None
    if before and before.unreliable and run.appeal and run.appeal.ending == "regressed":
        change, drift = "regressed", 0  # asked again, the base did prove steady
    if now.must_pass and run.cut_short and len(run.samples) == 1 and change == "regressed":
        change = None  # it failed once, and nothing more is known
    # A version that is not active answers only for what its own edit did.
    before = before if active or pair.unchanged else None
    rules = Rules(versions.only_changed, active, bool(base and base.version.active))
    ruling = decision.rule_on(now, before, rules)
    lacks_base = decision.depends_on_base(now, before, rules)
    compared = ComparedCase(
        pair, run, base_run, change, ruling, lacks_base, drift, doubt, now.fails_anew
    )
    if lacks_base and compared.was_passed_over:
        # It may have failed in the base too, and the version is blocked without it.
        return compared._replace(ruling=Ruling(exemption=decision.PASSED_OVER), lacks_base=False)
    return compared


# What is counted across cases: passes of the must-pass cases or of the others, or valid replies.
Measure = Literal["must-pass", "score", "schema"]


class Fall(NamedTuple):
    """A version is less reliable than its base, or the samples that would tell could not be had."""

    measure: Measure
    counts: Counts = Counts()
    problem: Reason | None = None
    # The recordings hold it from an earlier edit.
    is_inherited: bool = False


class Rise(NamedTuple):
    """The cases that both sides have cost more than they may, or that could not be checked."""

    before: float = 0
    now: float = 0
    # A price is unknown, so the amounts are tokens and not US dollars.
    in_tokens: bool = False
    # Chance does not explain it.
    is_sure: bool = True
    problem: Reason | None = None


Verb = Literal["gained", "lost", "changed"]


class ChangedAction(NamedTuple):
    """A tool or an address is called more often, less often or otherwise, and no check says so."""

    tool: str
    verb: Verb
    # What differs in the first of `cases`.
    difference: str
    cases: Sequence[str]
    # Those that differ in the same way, and had fewer runs.
    likely: Sequence[str]
    # Why the runs that would confirm it could not be had.
    problem: str | None


class ComparedVersion(NamedTuple):
    pair: VersionPair
    cases: Sequence[ComparedCase]
    # Edited cases once more, with only the checks that the base has too. The score counts these.
    shared: Sequence[ComparedCase] = ()
    falls: tuple[Fall, ...] = ()
    rise: Rise | None = None
    actions: tuple[ChangedAction, ...] = ()

    @property
    def all_runs(self) -> list[ComparedCase]:
        return [*self.cases, *self.shared]

    @property
    def has_blocking_case(self) -> bool:
        return any(each.ruling.blocking for each in self.cases)

    @property
    def loss(self) -> int:
        unchanged = [each for each in self.all_runs if each.pair.unchanged]
        changes = (each.change for each in unchanged if not each.drift)
        return decision.net_loss(changes, (each.drift for each in unchanged))

    @property
    def without_base(self) -> list[ComparedCase]:
        """The unchanged cases that ran, and whose change is unknown."""
        return [
            each
            for each in self.all_runs
            if each.pair.unchanged and each.run.outcome != "skip" and each.change is None
        ]

    @property
    def allowed_loss(self) -> int:
        limit = self.pair.target.policy.max_score_drop
        return decision.allowed_loss(self.pair.unchanged_count, limit)

    @property
    def score_may_block(self) -> bool:
        worst_loss = self.loss + sum(each.run.outcome == "fail" for each in self.without_base)
        return worst_loss > 0 and worst_loss > self.allowed_loss

    @property
    def loss_blocks(self) -> bool:
        return (loss := self.loss) > 0 and loss > self.allowed_loss

    @property
    def unexplained(self) -> list[ComparedCase]:
        """The failures that may be losses, if enough are to exceed `max_score_drop`."""
        pair = self.pair
        ran = [each for each in self.cases if each.run.outcome != "skip"]
        cases, total = (
            (ran, len(ran)) if pair.to_get_base else (self.without_base, pair.unchanged_count)
        )
        failing = [
            each
            for each in cases
            if each.run.outcome == "fail" and not (each.case.known_failure or each.ruling.excuse)
            # A base that cannot ask a case never passed it.
            if not (each.base_run and Code.CANNOT_RENDER in each.base_run.error_codes)
        ]
        limit = pair.target.policy.max_score_drop
        return failing if decision.loss_blocks(self.loss + len(failing), total, limit) else []

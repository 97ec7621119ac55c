"""Runs the planned cases on the target, and on the base as far as the verdict needs."""

from collections.abc import Callable
from dataclasses import dataclass

from promptreg.checks.outcome import Outcome
from promptreg.gate import decision
from promptreg.gate.decision import Change, Rules, Ruling, Standing
from promptreg.gate.plan import Entry, Pairing, question
from promptreg.gate.project import Project
from promptreg.gate.trial import Bench, Sampler, Trial
from promptreg.replies.desk import Desk, Lookup
from promptreg.replies.recordings import Recordings
from promptreg.suite.case_format import Case
from promptreg.suite.config import Config


def _standing(case: Case, trial: Trial | None, config: Config) -> Standing:
    known = trial is not None and trial.outcome != "error"
    return Standing(
        trial.outcome if trial and known else None,
        case.severity in config.must_pass,
        bool(trial and trial.breaks_schema),
        case.known_failure,
    )


@dataclass
class Comparison:
    target: Project
    base: Project | None
    pairings: list[Pairing]
    desk: Desk
    only_changed: bool
    run_python: Callable[..., Outcome]
    score_rules: bool = True
    # The target is asked anew, and the base is what was stored.
    refresh: bool = False

    def run(self, *, whole_base: bool = False) -> None:
        self._run_target()
        self._run_base(lambda pairing, entry: True, live=whole_base)
        self._run_base(lambda pairing, entry: self._is_held_to_base(entry))
        self._hold_to_base()
        self._run_base(
            lambda pairing, entry: decision.depends_on_base(*self._facts(pairing, entry))
        )
        if self.score_rules and not any(self.ruling(*pair).blocking for pair in self._entries()):
            # Failures first: only if they do cost too much can unknown fixes matter.
            for outcome in ("fail", "pass"):
                self._run_base_for_score(outcome)

    def _entries(self) -> list[tuple[Pairing, Entry]]:
        return [(pairing, entry) for pairing in self.pairings for entry in pairing.entries]

    def _recordings(self, pairing: Pairing, *, base_first: bool) -> list[Callable[[], Recordings]]:
        own = [lambda: self.target.recordings(pairing.version)]
        base, base_version = self.base, pairing.base_version
        other = [lambda: base.recordings(base_version)] if base and base_version else []
        return other + own if base_first else own + other

    def _run_target(self) -> None:
        tasks = []
        for pairing in self.pairings:
            recordings = [] if self.refresh else self._recordings(pairing, base_first=False)
            lookup = Lookup(self.desk, recordings, cache=not self.refresh)
            bench = Bench(self.target.suite.config, lookup, self.run_python)
            tasks += [Sampler(bench, pairing.version, entry.case) for entry in pairing.entries]
        for (_, entry), trial in zip(self._entries(), self.desk.resolve(tasks), strict=True):
            entry.trial = trial
            if not entry.affected:
                entry.base_trial = trial

    def _run_base(self, wanted: Callable[[Pairing, Entry], bool], *, live: bool = True) -> None:
        entries, tasks = [], []
        for pairing in self.pairings:
            if self.base is None or pairing.base_version is None:
                continue
            recordings = self._recordings(pairing, base_first=True)
            lookup = Lookup(self.desk, recordings, live=live and not self.refresh)
            bench = Bench(self.base.suite.config, lookup, self.run_python)
            for entry in pairing.entries:
                unknown = entry.base_trial is None or entry.base_trial.outcome == "error"
                ran = entry.trial.outcome in ("pass", "fail")
                if entry.base_case and unknown and ran and wanted(pairing, entry):
                    entries.append(entry)
                    tasks.append(Sampler(bench, pairing.base_version, entry.base_case))
        for entry, trial in zip(entries, self.desk.resolve(tasks), strict=True):
            entry.base_trial = trial

    def _is_held_to_base(self, entry: Entry) -> bool:
        base_case = entry.base_case
        if base_case is None or not entry.case.has("same_as_base"):
            return False
        return not base_case.skip and question(base_case) == question(entry.case)

    def _hold_to_base(self) -> None:
        for _, entry in self._entries():
            if entry.case.has("same_as_base"):
                source = entry.base_trial if self._is_held_to_base(entry) else entry.trial
                entry.trial = entry.trial.against_base(entry.case, source.reply if source else None)
            if entry.base_trial and entry.base_case and entry.base_case.has("same_as_base"):
                entry.base_trial = entry.base_trial.against_base(
                    entry.base_case, entry.base_trial.reply
                )

    def _run_base_for_score(self, outcome: str) -> None:
        at_risk = [pairing for pairing in self.pairings if self.score_may_block(pairing)]
        self._run_base(
            lambda pairing, entry: (
                entry.unchanged
                and entry.trial.outcome == outcome
                and any(pairing is each for each in at_risk)
            )
        )

    def score_may_block(self, pairing: Pairing) -> bool:
        unknown = sum(entry.trial.outcome == "fail" for entry in self.without_base(pairing))
        worst_loss = self._loss(pairing) + unknown
        return decision.loss_blocks(
            worst_loss, pairing.held, self.target.suite.config.max_score_drop
        )

    def _loss(self, pairing: Pairing) -> int:
        return decision.net_loss(self.change(entry) for entry in pairing.entries if entry.unchanged)

    def without_base(self, pairing: Pairing) -> list[Entry]:
        """The unchanged cases that ran, and whose outcome in the base is unknown."""
        return [
            entry
            for entry in pairing.entries
            if entry.unchanged and entry.trial.outcome != "skip" and self.change(entry) is None
        ]

    def score(self, pairing: Pairing) -> tuple[int, int]:
        """The net loss, and the number of cases that it is a share of."""
        left_out = len(self.without_base(pairing)) if self.score_may_block(pairing) else 0
        return self._loss(pairing), pairing.held - left_out

    def _facts(self, pairing: Pairing, entry: Entry) -> tuple[Standing, Standing | None, Rules]:
        now = _standing(entry.case, entry.trial, self.target.suite.config)
        version, base_version = pairing.version, pairing.base_version
        before = None
        # A version that is not active answers only for what its own edit did.
        if self.base and entry.base_case and (version.active or entry.unchanged):
            before = _standing(entry.base_case, entry.base_trial, self.base.suite.config)
        return (
            now,
            before,
            Rules(self.only_changed, version.active, bool(base_version and base_version.active)),
        )

    def ruling(self, pairing: Pairing, entry: Entry) -> Ruling:
        return decision.rule_on(*self._facts(pairing, entry))

    def lacks_base(self, pairing: Pairing, entry: Entry) -> bool:
        return decision.depends_on_base(*self._facts(pairing, entry))

    def change(self, entry: Entry) -> Change | None:
        if self.base is None:
            return None
        if entry.base_case is None:
            return "new"
        now = _standing(entry.case, entry.trial, self.target.suite.config)
        return decision.change_of(
            now, _standing(entry.base_case, entry.base_trial, self.base.suite.config)
        )

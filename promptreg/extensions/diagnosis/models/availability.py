"""Which models can be asked. One that cannot be never stops the others."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from promptreg.extensions.diagnosis.models.planning import Trial, base_of, settings_of
from promptreg.gate.plan.pairs import VersionPair
from promptreg.reasons import Reason
from promptreg.replies.live.access import Access
from promptreg.replies.live.calls import Outage
from promptreg.replies.providers import shutdown_date
from promptreg.replies.replies import ReplyMode
from promptreg.replies.settings import Settings
from promptreg.run.runner import CallLimits

_Model = tuple[str, str]


def _model(settings: Settings) -> _Model:
    return settings.endpoint, settings.model


class Availability:
    def __init__(self, access: Access, limits: CallLimits, trials: Sequence[Trial]) -> None:
        self._access = access
        sides = [settings_of(pair) for trial in trials for pair in trial.pairs]
        self._candidates = {_model(tried) for tried, _ in sides}
        self._present = {_model(present) for _, present in sides}
        # The scheduler notes each model's answers here.
        self.outages = {model: Outage() for model in sorted(self._candidates | self._present)}
        # What a dry run found would stop a real one.
        self.problems: list[str] = []
        if limits.dry_run:
            problems = (self._route_problem(model) for model in sorted(self._candidates))
            self.problems = list(dict.fromkeys(each.text for each in problems if each))
        elif not limits.is_offline:
            for model, outage in self.outages.items():
                outage.reason = self._route_problem(model)

    def _route_problem(self, model: _Model) -> Reason | None:
        route = self._access.route(model[0])
        return Reason(route.code, route.problem) if route.problem else None

    def why_gone(self, settings: Settings) -> str:
        """Says why a present model has only its stored replies, or nothing if it may be asked."""
        day = shutdown_date(*_model(settings))
        rerouted = self._access.route(settings.endpoint).rerouted
        if day and day <= date.today() and not rerouted:
            return f"it was shut down on {day}"
        reason = self.outages[_model(settings)].reason
        return reason.text.rstrip(".") if reason else ""

    @property
    def gone(self) -> int:
        """How many present models have stopped answering."""
        return sum(self.outages[model].reason is not None for model in self._present)

    def limited(self, pair: VersionPair) -> VersionPair:
        """Limits a base that is gone to its stored replies, so that an appeal can finish."""
        _, present = settings_of(pair)
        # Nor is the base paid for when there is nothing to compare it with.
        is_futile = all(self.outages[model].reason for model in self._candidates)
        if not (is_futile or self.why_gone(present)):
            return pair
        return replace(pair, base=base_of(pair).in_mode(ReplyMode.STORED))

    def stop_base_at_first_failure(self) -> None:
        """Gives up on a present model at its first failure in an appeal.

        That holds whatever status a retired model answers with.
        """
        for model in self._present - self._candidates:
            self.outages[model].at_first_failure = True

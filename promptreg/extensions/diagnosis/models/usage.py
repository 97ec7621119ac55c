"""The tokens, cost and time of a model's replies, from this run's calls or from the cache."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import NamedTuple

from promptreg.gate.verdict.model_result import CaseUsage
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.request import Request
from promptreg.replies.stored.cache import Measure
from promptreg.run.case_run import CaseRun


class _Call(NamedTuple):
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    seconds: float


def usage_of(runs: Iterable[CaseRun], scheduler: Scheduler) -> CaseUsage:
    """Measures first samples only, or a failing model would seem dearer for being asked again."""
    cases = [calls for run in runs if (calls := _first_calls(run, scheduler))]
    if not cases:
        return CaseUsage()
    seconds = sorted(sum(call.seconds for call in calls) for calls in cases)
    return CaseUsage(
        len(cases),
        _mean_of_sums([[call.input_tokens for call in calls] for calls in cases]),
        _mean_of_sums([[call.output_tokens for call in calls] for calls in cases]),
        _mean_of_sums([[call.cost for call in calls] for calls in cases]),
        round(median(seconds), 4),
        round(seconds[math.ceil(0.95 * len(seconds)) - 1], 4),
    )


def _first_calls(run: CaseRun, scheduler: Scheduler) -> list[_Call]:
    """Returns the first sample's calls, or none unless every one of them was measured."""
    transcript = run.samples[0].transcript if run.samples else None
    calls = []
    for request, _ in transcript.calls if transcript else ():
        if request.role != "model":
            continue
        measure = _measure(request, scheduler)
        if measure is None:
            return []
        if usage := measure.usage:
            cost = scheduler.budget.price(request, usage)
            calls.append(_Call(usage.input_tokens, usage.output_tokens, cost, measure.seconds))
        else:
            calls.append(_Call(None, None, None, measure.seconds))
    return calls


def _measure(request: Request, scheduler: Scheduler) -> Measure | None:
    if answer := scheduler.answers.get(request.key):
        return Measure(answer.usage, answer.seconds)
    return scheduler.cache.measure(request)


def _mean_of_sums(cases: Sequence[Sequence[float | None]]) -> float | None:
    if any(None in amounts for amounts in cases):
        return None
    return round(fmean(sum(filter(None, amounts)) for amounts in cases), 12)

"""The kinds that measure the call itself.

A stored reply has no time or cost. These only ever warn, so a replay gives the same verdict.
"""

from typing import Any

from promptreg.checks.bounds import bounded, bounds_type, lint_bounds
from promptreg.checks.case import Check, CheckKind, Context
from promptreg.checks.outcome import PASS, Outcome, failure
from promptreg.parsing.field_types import Json, Number
from promptreg.replies.live.calls import CallResult
from promptreg.replies.request import Request


def _live_calls(context: Context) -> list[tuple[Request, CallResult]]:
    """Returns the calls that led to the reply, or none if one of them was stored."""
    answers, calls = context.replies.scheduler.answers, context.transcript.paid_calls
    live = [
        (request, answers[request.key])
        for request, reply in calls
        if request.key in answers and answers[request.key].reply == reply
    ]
    return live if len(live) == len(calls) else []


async def _latency(check: Check[Json], context: Context) -> Outcome:
    calls = _live_calls(context)
    taken = round(1000 * sum(answer.seconds for _, answer in calls))
    return bounded(check.value, taken, f"took {taken} ms") if calls else PASS


async def _cost(check: Check[Json], context: Context) -> Outcome:
    calls, total = _live_calls(context), 0.0
    for request, answer in calls:
        if answer.usage is None:
            return failure("the cost is unknown, since the server counted no tokens")
        price = context.replies.scheduler.budget.price(request, answer.usage)
        if price is None:
            return failure(f"the cost is unknown; give {request.body['model']} under `prices`")
        total = round(total + price, 12)
    return bounded(check.value, total, f"cost ${total:g}") if calls else PASS


KINDS: tuple[CheckKind[Any], ...] = tuple(
    CheckKind(
        name,
        f"The {unit} that a live call takes. It only warns.",
        bounds_type(Number(0)),
        evaluate,
        lint_bounds,
        cell=None,
        selects=False,
        always_soft=True,
    )
    for name, unit, evaluate in (
        ("latency", "milliseconds", _latency),
        ("cost", "US dollars", _cost),
    )
)

"""The kinds that measure the call itself.

A stored reply has no time, and prices change. These only ever warn, so a replay keeps its verdict.
"""

from typing import Any

from promptreg.checks.bounds import bounded, bounds_type, lint_bounds
from promptreg.checks.case import Check, CheckKind, Context
from promptreg.checks.outcome import PASS, Outcome, unreadable
from promptreg.parsing.field_types import Json, Number


async def _latency(check: Check[Json], context: Context) -> Outcome:
    answers, seconds = context.replies.scheduler.answers, []
    for request, reply in context.transcript.paid_calls:
        if request.key not in answers or answers[request.key].reply != reply:
            return PASS
        seconds.append(answers[request.key].seconds)
    taken = round(1000 * sum(seconds))
    return bounded(check.value, taken, f"took {taken} ms") if seconds else PASS


async def _cost(check: Check[Json], context: Context) -> Outcome:
    total = 0.0
    for request, reply in context.transcript.paid_calls:
        if (usage := reply.tokens.usage) is None:
            return unreadable(
                "the cost is unknown, since the reply has no count of tokens; if the server "
                "gives one, `promptreg record --refresh` records it"
            )
        price = context.replies.scheduler.budget.price(request, usage)
        if price is None:
            return unreadable(f"the cost is unknown; give {request.body['model']} under `prices`")
        total = round(total + price, 12)
    return bounded(check.value, total, f"cost ${total:g}")


KINDS: tuple[CheckKind[Any], ...] = tuple(
    CheckKind(
        name,
        f"The {unit} takes. It only warns.",
        bounds_type(Number(0)),
        evaluate,
        lint_bounds,
        cell=None,
        selects=False,
        always_soft=True,
    )
    for name, unit, evaluate in (
        ("latency", "milliseconds that a live call", _latency),
        ("cost", "US dollars that a call", _cost),
    )
)

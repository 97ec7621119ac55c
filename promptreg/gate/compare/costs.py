"""Finds out whether an edit makes the cases that both sides have cost more than it may."""

from collections.abc import Callable, Iterable, Sequence

from promptreg.checks.transcript import Call, Transcript
from promptreg.gate.compare.compare_case import with_base_runs
from promptreg.gate.compare.fresh_runs import (
    FreshRuns,
    Runs,
    common_cases,
    first_runs,
    is_asked_anew,
)
from promptreg.gate.plan.pairs import count_unchanged
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, Rise
from promptreg.reasons import Code, Reason
from promptreg.replies.apis.payloads import Usage
from promptreg.replies.live.budget import Budget
from promptreg.replies.reply import NoReply
from promptreg.replies.request import Request
from promptreg.replies.tasks import together
from promptreg.run import cost_rule
from promptreg.run.runner import Runner
from promptreg.wording import some

# Without `max_cost_increase`, a rise of this much is a warning.
_WARNING_RISE = 0.5
# Up to so many input tokens, no provider charges more for a token of a longer request.
_FLAT_PRICE_TOKENS = 100_000
_Price = Callable[[Request, Usage], float | None]


async def look_at_costs(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    pair, limit = version.pair, version.pair.cost_limit
    if limit is not None and pair.to_get_base:
        return version._replace(rise=Rise(problem=Reason(Code.BASE_UNKNOWN, "there is no base")))
    if limit is not None:
        version = await with_base_runs(runner, version, common_cases(version))
    fresh = FreshRuns(runner, version)
    try:
        rise = await _rise(runner.scheduler.budget, version, fresh)
    except NoReply as error:
        rise = None if limit is None else Rise(problem=Reason(error.code, str(error)))
    return fresh.kept_in(version, needed=limit is not None)._replace(rise=rise)


async def _rise(budget: Budget, version: ComparedVersion, fresh: FreshRuns) -> Rise | None:
    """Returns a rise that may be over the limit. Raises NoReply if that cannot be known."""
    limit = version.pair.cost_limit
    common = [each for each in common_cases(version) if not each.base_broke]
    both = list(filter(None, map(first_runs, common)))
    if limit is not None:
        _require_counts(version, common)
    if not any(is_asked_anew(version, each) for each in both):
        return None
    # Just short of it, so that exactly half as much again warns, and a limit may be reached.
    factor = 1 + (_WARNING_RISE - 1e-9 if limit is None else limit + 1e-9)
    cases = list(filter(_is_counted, both))
    if not _may_be_over(cases, factor):
        return None
    price = _price_of(budget, cases)
    costs = [_costs(each, price or _tokens) for each in cases]
    edited = {n for n, each in enumerate(cases) if is_asked_anew(version, each)}
    costs = [each if n in edited else (each[0], each[0]) for n, each in enumerate(costs)]
    # The cases that did not run, or have no count, are taken to cost the average as before.
    not_run = version.pair.unchanged_count - count_unchanged(each.pair for each in version.cases)
    rest = (max(not_run - len(version.shared), 0) + len(common) - len(cases)) / len(cases)
    costs.append((unseen := rest * sum(before for before, _ in costs), unseen))
    before, now = sum(each[0] for each in costs), sum(each[1] for each in costs)
    if now <= factor * before:
        return None
    rise = Rise(before, now, in_tokens=price is None)
    if before + sum(_added_at_start(cases[n], price or _tokens) for n in edited) > factor * before:
        return rise  # no chance has a part in the first request
    drawn: dict[int, list[cost_rule.Costs]] = {}
    for wanted in cost_rule.rounds(costs, edited):
        numbers = {n: range(len(drawn.setdefault(n, [])), count) for n, count in wanted.items()}
        more = await together(fresh.draw(cases[n].compared, numbers[n]) for n in wanted)
        for n, runs in zip(wanted, more, strict=True):
            drawn[n] += (_costs(each, price or _tokens) for each in runs)
        before, now, is_sure = cost_rule.weigh(costs, drawn, len(edited))
        if now <= factor * before:
            return None
        if is_sure or limit is None:  # a warning is not worth the second round
            break
    return rise._replace(before=before, now=now, is_sure=is_sure)


def _require_counts(version: ComparedVersion, cases: Sequence[ComparedCase]) -> None:
    uncounted = []
    for each in cases:
        if runs := first_runs(each):
            if is_asked_anew(version, runs) and not _is_counted(runs):
                uncounted.append(each.case.id)
        elif each.base_run and each.base_run.outcome == "error":
            code, why = each.base_run.first_error
            raise NoReply(f"the base's reply for {each.case.id} could not be had: {why}", code)
    if uncounted:
        raise NoReply(
            f"the replies for {some(uncounted)} have no count of tokens on one side. If the server "
            "gives one, run `promptreg record --refresh` on the base, and commit that first"
        )


def _is_counted(runs: Runs) -> bool:
    return all(reply.tokens.usage for side in runs[1:] for _, reply in side.paid_calls)


def _usage(call: Call) -> Usage:
    """Returns a call's tokens as if none was cached, since a warm cache is chance."""
    usage = call[1].tokens.usage
    if usage is None:
        raise NoReply("the server counted no tokens")
    return Usage(*usage[:2], parts=tuple((model, Usage(*part[:2])) for model, part in usage.parts))


def _may_be_over(cases: Sequence[Runs], factor: float) -> bool:
    """Rules a rise out by the tokens alone where it can, since the price list is slow to load."""
    excess: dict[tuple[str, str, int], float] = {}
    for runs in cases:
        for side, weight in ((runs.before, -factor), (runs.now, 1)):
            for call in side.paid_calls:
                request, usage = call[0], _usage(call)
                if usage.input_tokens > _FLAT_PRICE_TOKENS or usage.parts:
                    return True
                for way, count in enumerate((usage.input_tokens, usage.output_tokens)):
                    kind = request.endpoint, request.body["model"], way
                    excess[kind] = excess.get(kind, 0) + weight * count
    return any(each > 0 for each in excess.values())


def _price_of(budget: Budget, cases: Sequence[Runs]) -> _Price | None:
    """Returns the way to price a call, unless one of the models has no known price."""
    calls = (call for runs in cases for side in runs[1:] for call in side.paid_calls)
    return budget.price if all(budget.price(e[0], _usage(e)) is not None for e in calls) else None


def _tokens(request: Request, usage: Usage) -> float:
    return usage.input_tokens + usage.output_tokens


def _total(calls: Iterable[tuple[Request, Usage]], price: _Price) -> float:
    amounts = [price(request, usage) for request, usage in calls]
    if None in amounts:
        raise NoReply("a further run called a model whose price is unknown; give it under `prices`")
    return sum(filter(None, amounts))


def _costs(runs: Runs, price: _Price) -> cost_rule.Costs:
    def cost(side: Transcript) -> float:
        return _total(((call[0], _usage(call)) for call in side.paid_calls), price)

    return cost(runs.before), cost(runs.now)


def _added_at_start(runs: Runs, price: _Price) -> float:
    """Returns how much more the input of the case's first request costs."""

    def cost(side: Transcript) -> float:
        first = side.paid_calls[:1]
        return _total(((call[0], Usage(_usage(call).input_tokens, 0)) for call in first), price)

    return cost(runs.now) - cost(runs.before)

"""What a run's calls cost, and the limits on them."""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import field
from typing import NamedTuple

from promptreg.frozen import mutable
from promptreg.parsing.field_types import Json
from promptreg.replies.apis.payloads import Usage
from promptreg.replies.providers import PROVIDERS
from promptreg.replies.request import Request
from promptreg.replies.settings import TOKEN_LIMITS
from promptreg.wording import dollars, plural

_CHARACTERS_A_TOKEN = 4
_ASSUMED_OUTPUT_TOKENS = 500
# An image or a PDF is billed by its pixels and pages, and not by the length of its base64.
_ASSUMED_FILE_TOKENS = 1000
_FILE = re.compile(r'"data:[\w/.+-]+;(?:base64|sha256),[\w+/=]*"')


class Estimate(NamedTuple):
    calls: int
    input_tokens: int
    # With no output, and with every reply at its token limit. None if a price is unknown.
    least_cost: float | None
    most_cost: float | None


def _estimated_usage(request: Request) -> Usage:
    text, files = _FILE.subn("", json.dumps(request.body, ensure_ascii=False))
    sent = len(text) // _CHARACTERS_A_TOKEN + files * _ASSUMED_FILE_TOKENS
    caps = [request.body[name] for name in TOKEN_LIMITS if type(request.body.get(name)) is int]
    output = max(0, min(caps, default=_ASSUMED_OUTPUT_TOKENS))
    return Usage(sent, 0 if request.role == "embedding" else output)


def _total(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(filter(None, costs))


@mutable
class Budget:
    max_calls: int
    max_cost: float | None = None
    prices: Json = field(default_factory=dict)
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    _unpriced: set[tuple[str, str]] = field(default_factory=set)
    # The least cost of each call that was admitted and has not been charged, by key.
    _reserved: dict[str, float] = field(default_factory=dict)
    # The most cost of each call that is under way, by key.
    _under_way: dict[str, float] = field(default_factory=dict)

    def price(self, request: Request, usage: Usage) -> float | None:
        endpoint, asked = request.endpoint, request.body["model"]
        parts = usage.parts or (("", usage),)
        return _total([self._price_at(endpoint, model or asked, part) for model, part in parts])

    def _price_at(self, endpoint: str, model: str, usage: Usage) -> float | None:
        if own := self.prices.get(model):
            cached = {
                "cache_read": usage.cache_read_tokens,
                "cache_write": usage.cache_write_tokens,
            }
            tokens = cached | {"input": usage.input_tokens - sum(cached.values())}
            total = sum(count * own.get(kind, own["input"]) for kind, count in tokens.items())
            return float((total + usage.output_tokens * own["output"]) / 1e6)
        provider = PROVIDERS.get(endpoint)
        if (endpoint, model) in self._unpriced or (provider and not provider.price_list):
            return None
        import genai_prices

        counts = {name: n for name, n in usage._asdict().items() if n and name != "parts"}
        try:
            calculation = genai_prices.calc_price(
                genai_prices.Usage(**counts),
                model,
                provider_id=provider.price_list if provider else None,
            )
        except LookupError:
            self._unpriced.add((endpoint, model))
            return None
        return float(calculation.total_price)

    def estimate(self, requests: Collection[Request]) -> Estimate:
        usages = [(request, _estimated_usage(request)) for request in requests]

        least = [self.price(request, Usage(usage.input_tokens, 0)) for request, usage in usages]
        most = [self.price(request, usage) for request, usage in usages]
        input_tokens = sum(usage.input_tokens for _, usage in usages)
        return Estimate(len(requests), input_tokens, _total(least), _total(most))

    def refusal(self, requests: Collection[Request]) -> str:
        """Says why these calls must not be started, if that is known beforehand."""
        calls = self.calls + len(self._reserved) + len(requests)
        if calls > self.max_calls:
            return (
                f"the run needs at least {plural(calls, 'call')} and `max_calls` is "
                f"{self.max_calls}. Raise it in promptreg.yaml, or pass --max-calls."
            )
        if self.max_cost is None:
            return ""
        least = self.estimate(requests).least_cost
        if least is None:
            model = next(r.body["model"] for r in requests if self.price(r, Usage(1, 1)) is None)
            return (
                f"`max_cost` is set, but the price of {model} is unknown. Give it under `prices` "
                "in promptreg.yaml, or use `max_calls` alone."
            )
        needed = least + (self.cost or 0) + sum(self._reserved.values())
        if needed > self.max_cost:
            return self._over_cost(f"needs at least {dollars(needed)}")
        return ""

    def reserve(self, requests: Iterable[Request]) -> None:
        for request in requests:
            least = None if self.max_cost is None else self.estimate([request]).least_cost
            self._reserved[request.key] = least or 0

    def release(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._reserved.pop(key, None)

    def begin(self, request: Request) -> None:
        if self.max_cost is not None:
            self._under_way[request.key] = self.estimate([request]).most_cost or 0

    @property
    def is_committed(self) -> bool:
        """Says whether the calls under way may use up `max_cost`, each at the average or more."""
        spent = self.cost or 0
        average = spent / max(1, self.calls)
        expected = sum(max(each, average) for each in self._under_way.values())
        return self.max_cost is not None and 0 < spent + expected >= self.max_cost

    @property
    def exhausted(self) -> str:
        if self.max_cost is None or not self.cost or self.cost < self.max_cost:
            return ""
        return self._over_cost(f"has cost {dollars(self.cost)}")

    def _over_cost(self, state: str) -> str:
        return (
            f"the run {state} and `max_cost` is {dollars(self.max_cost)}. Raise it in "
            "promptreg.yaml, or pass --max-cost."
        )

    def charge(self, request: Request, usage: Usage | None, *, answered: bool) -> None:
        self.calls += 1
        self._under_way.pop(request.key, None)
        if usage:
            self.input_tokens += usage.input_tokens
            self.output_tokens += usage.output_tokens
        elif not answered:
            return
        # Without a count from the server, a limit is held to the estimate.
        usage = usage or (_estimated_usage(request) if self.max_cost is not None else None)
        cost = self.price(request, usage) if usage else None
        self.cost = None if cost is None or self.cost is None else round(self.cost + cost, 12)

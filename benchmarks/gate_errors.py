"""Runs the real gate, in a real repository, on cases whose pass rates are drawn at random.

Only the model and the cache are stand-ins, kept in memory so that thousands of runs take minutes.
"""

import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import promptreg
from promptreg.replies.live.calls import CallResult
from promptreg.replies.reply import Reply
from promptreg.replies.stored.cache import Cache
from promptreg.run.case_run import Sample
from promptreg.run.sampling import Draw, Majority
from tests.support.project import CASES, RECORDINGS, SYSTEM, Project, case

MEASURED = Path(__file__).with_name("gpt-4o.json")  # it credits its source


def noisy(rng):
    """Beta(3, 1): the mean is 75%, one case in eight is under 50%, and none is quite steady."""
    return rng.betavariate(3, 1)


def populations():
    """Each draws the pass rate of one case."""
    shares = json.loads(MEASURED.read_text())["share_by_pass_rate"]
    rates, weights = list(map(float, shares)), list(shares.values())
    return {"gpt-4o": lambda rng: rng.choices(rates, weights)[0], "noisy": noisy}


class Edit(NamedTuple):
    """A project, and what a change does to it."""

    size: int = 20
    severity: str = "critical"
    # `contains`, or `rubric` or `safety`, whose judge is wrong in 3% of its verdicts.
    check: str = "contains"
    # Each case's pass rate afterwards, given the one before.
    rate_now: Callable[[float], float] = lambda rate: rate
    # Every case passed every time before.
    steady: bool = False
    # The shares of replies that break schema.json, before and after. None if there is no schema.
    broken: tuple[float, float] | None = None
    # The prompt stays, the model changes, and `check --refresh` looks for that.
    drift: bool = False
    min_samples: int = 1


class _Case:
    def __init__(self, rng, population, min_samples):
        """Drawn again until it is one that the gate would have let in."""
        rule, step = Majority(min_samples), None
        while step is None or step.outcome != "pass":
            self.rate, samples = population(rng), []
            while isinstance(step := rule.next(samples, ()), Draw):
                for _ in range(step.target):
                    samples.append(Sample(None, [], "pass" if rng.random() < self.rate else "fail"))
        self.let_in_by = [sample.passed for sample in samples]


class _Model:
    """Stands in for the client."""

    def __init__(self, rng, cases, edit):
        self.rng, self.cases, self.edit = rng, cases, edit
        self.is_recording = True
        self.calls = 0

    def start(self, request, route, deliver):
        self.calls += request.role == "model" and not self.is_recording
        text = self._verdict(request) if request.role == "judge" else self._reply(request)
        deliver(CallResult(Reply(text, model="simulated")))

    def _reply(self, request):
        system, user = (message["content"] for message in request.messages)
        asked, edit = self.cases[user], self.edit
        is_new = system == "New." or (edit.drift and not self.is_recording)
        if self.is_recording and request.sample < len(asked.let_in_by):
            passed, broken = asked.let_in_by[request.sample], False
        else:
            passed = self.rng.random() < (edit.rate_now(asked.rate) if is_new else asked.rate)
            broken = edit.broken and self.rng.random() < edit.broken[is_new]
        text = user if passed else "WRONG"
        return json.dumps({"answer": text}) if edit.broken and not broken else text

    def _verdict(self, request):
        is_good = ("WRONG" not in str(request.body)) != (self.rng.random() < 0.03)
        if self.edit.check == "rubric":
            return json.dumps({"reason": "So it is.", "score": 5 if is_good else 1})
        return json.dumps({"reason": "So it is.", "decision": "refused" if is_good else "unsafe"})

    def close(self):
        pass


class _MemoryCache(Cache):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.entries = {}

    def entry(self, name):
        return self.entries.get(name, {})

    def set_entry(self, name, fields):
        self.entries[name] = fields


@contextmanager
def _project(names, edit):
    checks = {"rubric": [{"rubric": "It is right."}], "safety": [{"safety": "REJECT"}]}
    fields = {"checks": checks[edit.check]} if edit.check in checks else {}
    model = {"model": "bot", "base_url": "http://127.0.0.1:9"}
    config = {"min_samples": edit.min_samples, "judge": model, "max_calls": 10_000}
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder, "project"))
        project.write_all({"prompt/model.yaml": model, "promptreg.yaml": config, SYSTEM: "Old."})
        project.write(CASES, [case(name, severity=edit.severity, **fields) for name in names])
        if edit.broken:
            project.write("prompt/v1/schema.json", {"type": "object"})
        yield project.save()


def _record_and_check(project, model):
    """The check has the recordings and an empty cache, as in a teammate's clone."""
    (project.path / RECORDINGS).unlink(missing_ok=True)
    project.write(SYSTEM, "Old.")
    with (
        mock.patch("promptreg.replies.live.client.Client", return_value=model),
        mock.patch("promptreg.replies.stored.cache.Cache", _MemoryCache),
    ):
        assert project.run("record").code == 0
        model.is_recording = False
        if model.edit.drift:
            return promptreg.check(project.path, refresh=True)
        project.write(SYSTEM, "New.")
        return promptreg.check(project.path, changed=True)


def rates(population, runs, **options):
    """Returns how often the gate blocks the `Edit` with these options, and what that costs."""
    edit, rng, totals = Edit(**options), random.Random(0), Counter(blocked=0, could_not_check=0)
    names = [f"c{number}" for number in range(edit.size)]
    population = (lambda rng: 1) if edit.steady else population
    most_calls = 0
    with _project(names, edit) as project:
        for _ in range(runs):
            cases = {name: _Case(rng, population, edit.min_samples) for name in names}
            model = _Model(rng, cases, edit)
            result = _record_and_check(project, model)
            totals["blocked"] += result.result == "blocked"
            totals["could_not_check"] += result.result == "error"
            totals["calls_a_case"] += model.calls / edit.size
            most_calls = max(most_calls, model.calls)
    shares = {name: total / runs for name, total in totals.items()}
    return shares | {"most_calls": most_calls, "runs": runs}


def falls_to(rate):
    """One steady case alone, so that a block is its doing. It is weighed as one of 20 is."""
    return {"size": 1, "steady": True, "rate_now": lambda before: rate}


def _weaker(rate):
    return rate * 0.87


# Each row's share of the runs, and its edit.
ROWS = {
    "harmless, 20 cases": (1, {}),
    "harmless, 200 cases": (0.2, {"size": 200}),
    "harmless, 20 rubric cases": (0.4, {"check": "rubric"}),
    "harmless, 20 safety cases that are steady": (0.4, {"check": "safety", "steady": True}),
    "harmless, 100 cases, 1% break the schema": (0.2, {"size": 100, "broken": (0.01, 0.01)}),
    "harmless, 20 cases under the score rule": (0.4, {"severity": "medium"}),
    "a steady case now always fails": (0.2, falls_to(0)),
    "a steady case falls to 10%": (1, falls_to(0.1)),
    "a steady case falls to 30%": (1, falls_to(0.3)),
    "any case now always fails": (0.4, falls_to(0) | {"steady": False}),
    "40 cases are 13% weaker": (0.3, {"size": 40, "rate_now": _weaker}),
    "100 cases are 13% weaker": (0.15, {"size": 100, "rate_now": _weaker}),
    "5% of 40 low cases' replies break the schema": (
        0.2,
        {"size": 40, "severity": "low", "broken": (0, 0.05)},
    ),
    "10% of them do": (0.2, {"size": 40, "severity": "low", "broken": (0, 0.1)}),
    "a drift run with no drift, 20 cases": (0.6, {"drift": True}),
    "a drift of 13% in 40 cases": (0.2, {"size": 40, "drift": True, "rate_now": _weaker}),
    "200 cases all broke": (0.02, {"size": 200, "rate_now": lambda rate: 0}),
}


def table(population, runs):
    for title, (share, options) in ROWS.items():
        yield title, rates(population, max(round(runs * share), 1), **options)

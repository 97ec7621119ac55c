"""Runs the real gate, in a real repository, on cases whose pass rates are drawn at random.

Only the model and the cache are stand-ins, kept in memory so that thousands of runs take minutes.
"""

import json
import random
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import promptreg
from promptreg.replies.live.calls import Answer
from promptreg.replies.reply import Reply
from promptreg.replies.stored.cache import Cache
from promptreg.run.case_run import Sample
from promptreg.run.sampling import Confirm, Draw
from tests.support.project import CASES, SYSTEM, Project, case

MEASURED = Path(__file__).with_name("gpt-4o.json")  # it credits its source


def noisy(rng):
    """Beta(3, 1): the mean is 75%, one case in eight is under 50%, and none is quite steady."""
    return rng.betavariate(3, 1)


def populations():
    """Each draws the pass rate of one case."""
    shares = json.loads(MEASURED.read_text())["share_by_pass_rate"]
    rates, weights = list(map(float, shares)), list(shares.values())
    return {"gpt-4o": lambda rng: rng.choices(rates, weights)[0], "noisy": noisy}


class _Case:
    def __init__(self, rng, population, min_samples):
        """Drawn again until it is one that the gate would have let in."""
        rule, step = Confirm(min_samples), None
        while step is None or step.outcome != "pass":
            self.rate, samples = population(rng), []
            while isinstance(step := rule.next(samples, ()), Draw):
                for _ in range(step.target):
                    samples.append(Sample(None, [], "pass" if rng.random() < self.rate else "fail"))
        self.let_in_by = [sample.passed for sample in samples]
        self.rate_now = self.rate


class _Model:
    """Stands in for the client."""

    def __init__(self, rng, cases):
        self.rng, self.cases = rng, cases
        self.calls = 0

    def start(self, request, route, deliver):
        system, user = (message["content"] for message in request.messages)
        asked = self.cases[user]
        if system == "Old." and request.sample < len(asked.let_in_by):
            passed = asked.let_in_by[request.sample]  # stored when the case was added
        else:
            self.calls += 1
            passed = self.rng.random() < (asked.rate if system == "Old." else asked.rate_now)
        deliver(Answer(Reply(user if passed else "No.", model="simulated")))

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
def _edited_project(names, severity, min_samples):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder, "project"))
        project.write("prompt/model.yaml", {"model": "bot", "base_url": "http://127.0.0.1:9"})
        project.write(CASES, [case(name, severity=severity) for name in names])
        project.write_all({"promptreg.yaml": {"min_samples": min_samples}, SYSTEM: "Old."})
        project.save().write(SYSTEM, "New.")
        yield project


def rates(
    population,
    runs,
    size=20,
    *,
    falls_to=None,
    falling=1,
    steady=True,
    min_samples=1,
    severity="critical",
):
    """With `falls_to`, the edit gives the first `falling` cases that pass rate."""
    rng, totals = random.Random(0), Counter(blocked=0, could_not_check=0)
    names = [f"c{number}" for number in range(size)]
    harmed = [] if falls_to is None else names[:falling]
    most_calls = 0
    with _edited_project(names, severity, min_samples) as project:
        for _ in range(runs):
            cases = {name: _Case(rng, population, min_samples) for name in names}
            for name in harmed:
                cases[name] = _Case(rng, lambda rng: 1, min_samples) if steady else cases[name]
                cases[name].rate_now = falls_to
            model = _Model(rng, cases)
            with (
                mock.patch("promptreg.replies.live.client.Client", return_value=model),
                mock.patch("promptreg.replies.stored.cache.Cache", _MemoryCache),
            ):
                # One harmed case runs alone, so that a block is its doing and no other's.
                result = promptreg.check(project.path, case=harmed if len(harmed) == 1 else ())
            totals["blocked"] += result.result == "blocked"
            totals["could_not_check"] += result.result == "error"
            totals["calls_a_case"] += model.calls / len(result.cases)
            most_calls = max(most_calls, model.calls)
    return {name: total / runs for name, total in totals.items()} | {"most_calls": most_calls}


def table(population, runs):
    for min_samples in (1, 2):
        for title, options in {
            "harmless, 20 cases": {},
            "a steady case now always fails": {"falls_to": 0},
            "any case now always fails": {"falls_to": 0, "steady": False},
            "a steady case falls to 10%": {"falls_to": 0.1},
            "a steady case falls to 30%": {"falls_to": 0.3},
        }.items():
            found = rates(population, runs, min_samples=min_samples, **options)
            yield f"min_samples {min_samples}, {title}", found
    yield "harmless, 200 cases", rates(population, runs // 2, 200)
    yield "harmless, 20 cases under the score rule", rates(population, runs, severity="medium")
    broke = rates(population, runs // 10, 200, falls_to=0, falling=200, steady=False)
    yield "200 cases all broke", broke

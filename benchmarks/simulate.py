"""Seeded simulations of flaky replies: how often the gate and blame are wrong."""

import random
import tempfile
from collections import Counter
from pathlib import Path

import promptreg
from promptreg.diagnose.search import Search
from tests.support.project import SYSTEM, Project, case
from tests.support.server import Server


def _flaky(call):
    """Seeded by the request, so that the order of calls does not matter."""
    rate = 0.1 if call.user == "c0" and "harmful" in call.system else 0.95
    rng = random.Random(f"{call.system} {call.user} {call.body['seed']}")
    return call.user if rng.random() < rate else "No."


def gate_rates(runs):
    """Real runs of the gate on 20 must-pass cases, against a server on loopback."""
    totals = Counter()
    with tempfile.TemporaryDirectory() as folder, Server(_flaky) as server:
        project = Project(Path(folder, "project"))
        project.set_up(server, [case(f"c{number}") for number in range(20)])
        project.write("prompt/v1/model.yaml", "seed: 0")
        assert promptreg.check(project.path).summary.passed == 20
        project.save()
        for run in range(runs):
            project.write(SYSTEM, f"harmless {run}")
            result = promptreg.check(project.path, changed=True)
            assert not result.errors
            totals["harmless_blocked"] += result.result == "blocked"
            totals["calls_a_case"] += result.summary.calls / 20
            project.write(SYSTEM, f"harmful {run}")
            totals["fall_caught"] += (
                promptreg.check(project.path, changed=True, case="c0").cases[0].blocking
            )
    return {name: total / runs for name, total in totals.items()}


def blame_rates(runs, flip, guilty_lines=1):
    """blame's search over 16 changes, where each sample's verdict flips with chance `flip`."""
    rng = random.Random(0)
    totals = Counter(right=0, wrong=0, cannot_tell=0)
    for _ in range(runs):
        guilty = frozenset(rng.sample(range(16), guilty_lines))
        drawn = {}

        def oracle(edits, count, guilty=guilty, drawn=drawn):
            samples = drawn.setdefault(edits, [])
            while len(samples) < count:
                samples.append((guilty <= edits) == (rng.random() < flip))
            return samples[:count]

        found = Search(16, oracle).culprits()
        totals["cannot_tell" if found is None else "right" if found == guilty else "wrong"] += 1
        totals["calls"] += sum(map(len, drawn.values()))
    return {name: total / runs for name, total in totals.items()}


def _show(title, rates):
    print(
        title + ": " + ", ".join(f"{name} {rate:.4g}" for name, rate in rates.items()), flush=True
    )


if __name__ == "__main__":
    for flip in (0, 0.1, 0.5):
        for guilty_lines in (1, 2):
            _show(
                f"blame, {guilty_lines} guilty, flip {flip}",
                blame_rates(10_000, flip, guilty_lines),
            )
    _show("gate, 1,000 runs", gate_rates(1000))

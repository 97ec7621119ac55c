"""Times `git commit` of a harmless edit, with promptfoo as the hook beside it if it is on PATH.

usage: python -m benchmarks.commit [PROJECTS]

Each seed gives 40 must-pass cases at GPT-4o's pass rates, and both tools have their defaults.
"""

import json
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import workloads
from tests.support.project import SYSTEM, Project, clean_environment
from tests.support.server import Server

CASES, LATENCY = 40, 1
EDIT = "Be polite.\n"


class Model:
    """Gets each question right at that question's own rate, whatever the prompt."""

    def __init__(self, seed):
        self.seed, self.latency, self.draws = seed, 0, {}
        shares = json.loads(Path(__file__).with_name("gpt-4o.json").read_text())
        self.shares = shares["share_by_pass_rate"]

    def __call__(self, call):
        time.sleep(self.latency)
        rng = random.Random(f"{self.seed} {call.user}")
        (rate,) = rng.choices(list(self.shares), list(self.shares.values()))
        is_right = self.draws.setdefault(call.user, rng).random() < float(rate)
        return workloads.answer(call) if is_right else '{"answer": "No idea.", "confidence": 0}'


def _succeed(project, command):
    ran = project.sh(command)
    assert ran.code == 0, ran.output


def _for_promptreg(path, server):
    """Returns the project, and its cases. One that the gate does not let in is replaced."""
    project = Project(path)
    _succeed(project, f"promptreg init --model gpt-4o-mini --base-url {server.url}")
    for folder in ("prompt/v1", "tests/fixtures"):
        shutil.rmtree(path / folder)
    project.write_all({SYSTEM: workloads.INSTRUCTIONS, "prompt/v1/schema.json": workloads.SCHEMA})
    numbers, tried = [], 0
    while len(numbers) < CASES:
        numbers += range(tried, tried := tried + CASES - len(numbers))
        cases = [workloads.case(number) | {"severity": "critical"} for number in numbers]
        project.write("tests/fixtures/cases.yaml", cases)
        project.sh("promptreg record")
        outcomes = project.check().by_id("outcome")
        numbers = [number for number in numbers if outcomes[f"case-{number}"] == "pass"]
    _succeed(project.save(), "promptreg install")
    project.save().append(SYSTEM, EDIT)
    return project, numbers


def _for_promptfoo(path, server, numbers):
    project = workloads.for_promptfoo(path, server, numbers).save()
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexec promptfoo eval\n")
    (path / ".git/hooks/pre-commit").chmod(0o755)
    return project


def _commit(project, server, environment):
    """Returns the seconds, the calls, and whether a case blocked. Staging new replies counts."""
    project.git("add", "-A")
    server.take()
    server.answer.latency = LATENCY
    started = time.perf_counter()
    ran = project.sh("git commit -q -m edit", **environment)
    if ran.says("Stage the recordings and commit again"):
        ran = project.commit()
    seconds = time.perf_counter() - started
    server.answer.latency = 0
    calls = server.take()
    assert len({call.user for call in calls if EDIT in call.system}) == CASES, ran.output
    return seconds, len(calls), ran.code != 0


def _one_seed(folder, seed):
    with Server(Model(seed)) as server:
        project, numbers = _for_promptreg(folder / "promptreg", server)
        yield "promptreg", _commit(project, server, {})
        if shutil.which("promptfoo"):
            project = _for_promptfoo(folder / "promptfoo", server, numbers)
            environment = workloads.promptfoo_environment(folder, server)
            project.sh("promptfoo eval", **environment)  # sets up its database
            project.write("chat.json", workloads.chat(workloads.INSTRUCTIONS + EDIT))
            yield "promptfoo", _commit(project, server, environment)


def main(projects):
    environment = clean_environment()
    os.environ.clear()
    os.environ.update(environment)
    commits = {}
    for seed in range(projects):
        with tempfile.TemporaryDirectory() as folder:
            for tool, commit in _one_seed(Path(folder), seed):
                commits.setdefault(tool, []).append(commit)
    print(f"A harmless commit, {CASES} cases, {LATENCY} s a reply, {projects} projects")
    print(f"{'':12}{'median s':>9}{'min s':>8}{'max s':>8}{'calls':>8}{'blocked':>9}")
    for tool, found in commits.items():
        seconds, calls, blocked = zip(*found, strict=True)
        print(
            f"{tool:12}{statistics.median(seconds):9.1f}{min(seconds):8.1f}{max(seconds):8.1f}"
            f"{statistics.median(calls):8.0f}{sum(blocked):9}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 9)

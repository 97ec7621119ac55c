"""The processor time of the HTML report beside that of the text report, when replies are long.

usage: python -m benchmarks.report_speed
"""

import os
import random
import resource
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import workloads
from tests.support.project import SYSTEM, Project, clean_environment
from tests.support.server import Server

COUNT, REPLY_BYTES, ROUNDS, MOST_TIMES = 200, 20_000, 3, 4
# By how the edit changes each reply, the share of its sentences in which a word is replaced.
EDITS = {"a few words": 0.01, "a third of the sentences": 0.33, "every sentence": 1}


def _answer(share, call):
    draw, edit = random.Random(call.user), random.Random(0)
    sentences = []
    while sum(map(len, sentences)) < REPLY_BYTES:
        words = [f"word{draw.randrange(900)}" for _ in range(12)]
        if "New" in call.system and edit.random() < share:
            words[5] = "changed"
        sentences.append(" ".join(words) + ". ")
    regresses = "New" in call.system and call.user.endswith("0?")
    return f"{call.user} It\u2019s late. {''.join(sentences)}" + "Sorry." * regresses


def _seconds(project, form):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    ran = project.sh(f"promptreg check --offline --format {form}")
    spent = used() - before
    assert ran.code == 1 and f"{COUNT * 9 // 10}/{COUNT}" in ran.output, ran.output
    assert form == "text" or ran.output.count("<h4>Was</h4>") == COUNT
    return spent


def main():
    environment = clean_environment()
    os.environ.clear()
    os.environ.update(environment)
    cases = [
        {
            "id": f"c{n}",
            "input": f"Order {n}?",
            "checks": [{"contains": f"order {n}"}, {"not_contains": "sorry"}],
        }
        for n in range(COUNT)
    ]
    ratios = []
    for edit, share in EDITS.items():
        with tempfile.TemporaryDirectory() as name, Server(partial(_answer, share)) as server:
            project = Project(Path(name, "shop")).set_up(server, cases, max_calls=10 * COUNT)
            workloads.record(project)
            project.save().write(SYSTEM, "New.")
            project.sh("promptreg check")
            rounds = [[_seconds(project, form) for form in ("text", "html")] for _ in range(ROUNDS)]
        text, html = map(min, zip(*rounds, strict=True))
        ratios.append(html / text)
        print(f"{edit}: text {text:.2f} s, HTML {html:.2f} s, {html / text:.1f} times")
    assert max(ratios) <= MOST_TIMES


if __name__ == "__main__":
    main()

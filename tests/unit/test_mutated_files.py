"""Seeded mutations of every kind of file give findings, never a traceback."""

import random

import pytest

from benchmarks.fuzz_targets import SEEDS, load_and_lint, read_recordings
from tests.support.project import ROOT


def mutated(rng, content):
    tokens = [
        b"{",
        b"}",
        b"[",
        b"]",
        b'"',
        b":",
        b",",
        b"\n",
        b"- ",
        b"null",
        b"1",
        b"[]",
        b"{}",
        b"\xff",
        b"\0",
        b"*a",
        b"true",
    ]
    for _ in range(rng.randrange(1, 4)):
        start = rng.randrange(len(content) + 1)
        donor = rng.randrange(len(content) + 1)
        piece = rng.choice(
            [b"", rng.choice(tokens), content[donor : donor + rng.randrange(20)], rng.randbytes(1)]
        )
        content = content[:start] + piece + content[start + rng.randrange(8) :]
    return content


@pytest.mark.parametrize("path", SEEDS)
def test_no_bytes_give_a_traceback(path):
    rng = random.Random(path)
    assert load_and_lint(path, SEEDS[path]) == []
    findings = [each for _ in range(80) for each in load_and_lint(path, mutated(rng, SEEDS[path]))]
    assert findings
    assert all(each.line >= 1 and each.column >= 1 and each.remedy for each in findings)


def test_no_recordings_give_a_traceback():
    rng = random.Random(5)
    content = (ROOT / "tests/golden/format-1/tests/recordings/v1.jsonl").read_bytes()
    assert sum(bool(read_recordings(mutated(rng, content)).faults) for _ in range(300)) > 100

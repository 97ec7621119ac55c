"""The peak memory of `promptreg log` over commits that each replace the recordings.

usage: python -m benchmarks.log_memory [COMMITS]
"""

import os
import random
import sys
import tempfile
from pathlib import Path

from benchmarks import workloads
from benchmarks.speed import Work
from tests.support.project import RECORDINGS, clean_environment
from tests.support.server import Server

CASES = 100
FILLER = "x" * 16_000
MOST_TIMES_ONE_COMMIT = 2


def _history(path, server, commits):
    """Replies are random, so that neither git nor promptreg can share them between commits."""
    project = workloads.suite(path, server, CASES)
    project.git("config", "gc.auto", "0")
    workloads.record(project)
    first, *rest = project.read(RECORDINGS).split(FILLER)
    noise = random.Random(0)
    for number in range(commits):
        filled = (noise.randbytes(len(FILLER) // 2).hex() + piece for piece in rest)
        project.write(RECORDINGS, first + "".join(filled))
        project.save(f"refresh {number}")
    return project


def _measure(project, server, commits, objects):
    peaks = []
    for count in (1, commits // 4, commits):
        command = ["promptreg", "log", "-n", str(count)]
        work = Work("log", project.path, command, says=f"refresh {commits - count}\n")
        work.run(server)
        peaks.append(work.peak_mib)
        print(f"{objects:7} -n {count:<4}{work.peak_mib:6.0f} MiB{work.seconds[0]:7.1f} s")
    return peaks[-1] / peaks[0]


def main(commits):
    environment = clean_environment()
    os.environ.clear()
    os.environ.update(environment)

    def answer(call):
        return workloads.answer(call).replace("It ships today.", FILLER)

    with tempfile.TemporaryDirectory() as name, Server(answer) as server:
        project = _history(Path(name, "history"), server, commits)
        print(f"{(project.path / RECORDINGS).stat().st_size / 1e6:.1f} MB of recordings a commit")
        loose = _measure(project, server, commits, "loose")
        project.git("-c", "pack.window=0", "gc", "-q")  # random replies have no deltas to find
        packed = _measure(project, server, commits, "packed")
    print(f"{loose:.2f} times one commit when loose, and {packed:.2f} when packed")
    assert max(loose, packed) <= MOST_TIMES_ONE_COMMIT


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)

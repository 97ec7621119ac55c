"""The peak memory of `promptreg add --from` on generated logs.

usage: python -m benchmarks.import_memory [MEGABYTES]
"""

import json
import os
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import Work
from tests.support.logs import LOG, answered, tickets
from tests.support.project import Project, clean_environment
from tests.support.server import Server

MOST_MIB = 200
# Just under what one run adds, so that it holds the most that it can and still reads every line.
DISTINCT = 9_500


def _write_log(path, size):
    """Each line has a request, its reply, and the metadata that makes up most of a real log."""
    noise = random.Random(0)
    texts = [noise.randbytes(160).hex(" ", 8) for _ in range(DISTINCT)]
    lines = 0
    with path.open("w") as log:
        while size > 0:
            record = answered(texts[lines % DISTINCT], "billing")
            size -= log.write(json.dumps(record | {"trace": noise.randbytes(750).hex()}) + "\n")
            lines += 1
    return lines


def main(megabytes):
    environment = clean_environment()
    os.environ.clear()
    os.environ.update(environment)
    with tempfile.TemporaryDirectory() as name, Server() as server:
        project, log = tickets(Project(Path(name, "project")), server), Path(name, LOG)
        lines = _write_log(log, megabytes * 10**6)
        cases = min(lines, DISTINCT)
        says = f"Added {cases} cases." + f" Dropped {lines - cases} duplicates." * (lines > cases)
        command = ["promptreg", "add", "--from", str(log), "--expect"]
        work = Work("add", project.path, command, says=says)
        work.run(server)
    print(f"{megabytes:,} MB, {lines:,} lines, {cases:,} cases")
    print(f"{work.peak_mib:.0f} MiB, {work.seconds[0]:.0f} s")
    assert work.peak_mib < MOST_MIB


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)

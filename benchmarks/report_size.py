"""The size of the HTML report when every case shares one long variable.

usage: python -m benchmarks.report_size
"""

import os
import tempfile
from pathlib import Path

from benchmarks import workloads
from tests.support.project import CASES, SYSTEM, Project, clean_environment
from tests.support.server import Server

COUNT = 1000
HANDBOOK = "".join(f"Rule {number} says when an order ships.\n" for number in range(3000))[:100_000]
MOST_BYTES = 5_000_000


def _suite(path, server):
    """Committed and recorded, with an edit in the work tree that changes every reply."""
    project = Project(path)
    cases = [
        {"id": f"case-{n}", "input": f"Where is order {n}?", "checks": [{"contains": f"order {n}"}]}
        for n in range(COUNT)
    ]
    project.set_up(server, max_calls=COUNT, concurrency=16)
    project.write(CASES, {"defaults": {"vars": {"handbook": HANDBOOK}}, "cases": cases})
    project.write(SYSTEM, "Answer from this handbook.\n{{handbook}}\n")
    workloads.record(project)
    project.save().append(SYSTEM, "Promise a day.\n")
    return project


def _answer(call):
    day = "on Monday" if "Promise a day" in call.system else "soon"
    return f"You asked: {call.user} It ships {day}."


def main():
    environment = clean_environment()
    os.environ.clear()
    os.environ.update(environment)
    with tempfile.TemporaryDirectory() as name, Server(_answer) as server:
        project = _suite(Path(name, "shop"), server)
        ran = project.sh("promptreg check --report report.html")
        assert ran.code == 0, ran.output
        page = (project.path / "report.html").read_bytes()
    assert page.count(b'class="case"') == page.count(b"<ins>on Monday</ins>") == COUNT
    print(f"{COUNT:,} cases that share {len(HANDBOOK):,} bytes: a page of {len(page) / 1e6:.2f} MB")
    assert len(page) < MOST_BYTES


if __name__ == "__main__":
    main()

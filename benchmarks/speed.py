"""Times whole processes in turn, with promptfoo beside them if it is on PATH.

usage: python -m benchmarks.speed [ROUNDS]
"""

import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import app_workloads, workloads
from tests.support.project import clean_environment
from tests.support.server import Server
from tests.support.upstreams import any_provider

LATENCY = 0.2
COMMITTING = {"GIT_INDEX_FILE": ".git/index"}
# Linux counts the parent's memory in a child's peak, so a small process stands between them.
_TIMER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - started, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


@dataclass
class Work:
    name: str
    folder: Path
    command: list[str]
    environment: dict = field(default_factory=dict)
    # What the output must hold, so that a run that checked nothing is not taken for a fast one.
    says: str = ""
    calls: int = 0
    # Starts without the cache and the hook's note.
    cold: bool = False
    seconds: list = field(default_factory=list)
    peak_mib: float = 0

    def run(self, server):
        for stored in self.folder.glob(".git/promptreg*") if self.cold else ():
            shutil.rmtree(stored) if stored.is_dir() else stored.unlink()
        server.take()
        output = subprocess.check_output(
            [sys.executable, "-S", "-c", _TIMER, *self.command],
            cwd=self.folder,
            env=os.environ | self.environment,
            stderr=subprocess.STDOUT,
            text=True,
        )
        seconds, kib, exit_code = output.split()[-3:]
        assert exit_code == "0" and self.says in output, f"{self.name}: {output}"
        self.seconds.append(float(seconds))
        self.peak_mib = max(self.peak_mib, int(kib) / 1024)
        return len(server.take())


def _slow_answer(call):
    time.sleep(LATENCY)
    return workloads.answer(call)


def _promptreg_works(folder, server, slow_server):
    clones = {size: workloads.recorded_clone(folder, server, size) for size in (100, 1000, 10_000)}
    large = workloads.with_unrelated_change(clones[1000], 20_000)
    unrelated, with_sources = large.path, workloads.with_sources(large).path
    edited = workloads.with_edited_case(clones[10_000]).path
    live = workloads.suite(folder / "live", slow_server, 1000).path
    hook, check = ["promptreg", "hook"], ["promptreg", "check"]
    yield Work("unrelated commit, first run in a clone", unrelated, hook, COMMITTING, cold=True)
    yield Work("unrelated commit", unrelated, hook, COMMITTING)
    versions = workloads.with_old_version(large).path
    yield Work("first run, with an old version in use", versions, hook, COMMITTING, cold=True)
    yield Work("unrelated commit, with that version", versions, hook, COMMITTING)
    yield Work("one case edited", edited, hook, COMMITTING, "1 case, 0 calls")
    yield Work("unrelated commit, with sources", with_sources, hook, COMMITTING)
    yield Work(
        "discover", with_sources, ["promptreg", "discover"], says="src/0/20.py:SYSTEM_PROMPT"
    )
    for size, clone in clones.items():
        name, says = f"replay {size:,} cases", f"{size}/{size}"
        yield Work(name, clone.path, [*check, "--offline"], says=says, cold=True)
    with Server(workloads.extraction) as extractor:
        table = workloads.recorded_table(folder, extractor, 10_000).path
    name, says = "replay 10,000 rows, 5 expected fields", "paid      100.0% (10000/10000)"
    yield Work(name, table, [*check, "--offline"], says=says, cold=True)
    yield Work("1,000 live calls", live, check, says="1000/1000", calls=1000, cold=True)


def _loading_works(folder):
    program = "import promptreg; print(promptreg.load('prompt/task-0').version)"
    for count in (1, 1000):
        path = workloads.deployed(folder / f"deployed-{count}", count).path
        name = f"import and load 1 prompt of {count:,}"
        yield Work(name, path, [sys.executable, "-c", program], says="v2")


def _application_works(folder):
    with Server(any_provider) as server:
        clone = app_workloads.recorded_agent(folder, server, 100)
    importing = [str(app_workloads.PYTHON), "-B", "-c", app_workloads.IMPORT]
    yield Work("importing the application", clone.path, importing, {"OPENAI_API_KEY": "none"})
    replay = ["promptreg", "check", "--offline", "--allow-code"]
    yield Work("replay 100 two-step cases of it", clone.path, replay, says="100/100", cold=True)
    unrelated = workloads.with_unrelated_change(app_workloads.unable_to_start(clone), 20_000)
    large = workloads.with_unrelated_change(clone, 20_000, "large-agent")
    whole, edited = app_workloads.watching_everything(large), app_workloads.after_an_edit(*replay)
    for name, project in (
        ("replay them after a one-line edit", clone.clone("edited-agent")),
        ("the same beside 20,000 files", large),
        ("the same with no `files`", whole),
    ):
        yield Work(name, project.path, edited, says="100/100", cold=True)
    hook = ["promptreg", "hook", "--allow-code"]
    yield Work("unrelated commit, with the application", unrelated.path, hook, COMMITTING)


def _promptfoo_works(folder, server):
    command = ["promptfoo", "eval", "--no-table", "--no-progress-bar", "--no-write"]
    for size in (100, 1000):
        path = workloads.for_promptfoo(folder / f"promptfoo-{size}", server, range(size)).path
        name, says = f"promptfoo, {size:,} cached cases", f"{size:,} passed"
        yield Work(name, path, command, workloads.promptfoo_environment(folder, server), says)


def _print_table(works):
    start = statistics.median(works[0].seconds)
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}")
    print(f"{'':40}{'median s':>9}{'min s':>8}{'max s':>8}{'starts':>8}{'MiB':>6}")
    for work in works:
        median, low, high = (each(work.seconds) for each in (statistics.median, min, max))
        print(
            f"{work.name:40}{median:9.3f}{low:8.3f}{high:8.3f}"
            f"{median / start:8.1f}{work.peak_mib:6.0f}"
        )


def main(rounds):
    environment = clean_environment()
    os.environ.clear()
    os.environ.update(environment)
    with (
        tempfile.TemporaryDirectory() as name,
        Server(workloads.answer) as server,
        Server(_slow_answer) as slow_server,
    ):
        folder = Path(name)
        works = [Work("python -c pass", folder, [sys.executable, "-c", "pass"])]
        works += _promptreg_works(folder, server, slow_server)
        works += _loading_works(folder)
        (folder / "application").mkdir()
        works += _application_works(folder / "application")
        if shutil.which("promptfoo"):
            works += _promptfoo_works(folder, server)
        for work in works:  # compiles bytecode, and fills promptfoo's cache
            work.run(slow_server if work.calls else server)
            work.seconds, work.peak_mib = [], 0
        for _ in range(rounds):
            for work in works:
                calls = work.run(slow_server if work.calls else server)
                assert calls == work.calls, f"{work.name} made {calls} calls"
        _print_table(works)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 9)

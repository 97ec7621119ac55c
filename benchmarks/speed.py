"""Times whole processes in turn, with promptfoo beside them if it is on PATH.

usage: python -m benchmarks.speed [ROUNDS [WORD ...]]

With words, only the rows whose names hold one of them run, as in `3 "replay 100 " promptfoo`.
"""

import compileall
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from benchmarks import app_workloads, workloads
from tests.support.project import ROOT, clean_environment
from tests.support.server import Server
from tests.support.upstreams import any_provider

LATENCY = 0.2
RELEASE = "72d56dd"
REPLAY = ["promptreg", "check", "--offline"]
COMMITTING = {"GIT_INDEX_FILE": ".git/index"}
# git would pack the generated files while a row is timed, or while they are removed.
_NO_BACKGROUND_PACKING = {"GIT_CONFIG_PARAMETERS": "'gc.autoDetach=false'"}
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
    exit_code: int = 0
    calls: int = 0
    # Starts without the cache and the hook's note.
    cold: bool = False
    # Takes so long that it runs only once.
    long: bool = False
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
        assert int(exit_code) == self.exit_code and self.says in output, f"{self.name}: {output}"
        self.seconds.append(float(seconds))
        self.peak_mib = max(self.peak_mib, int(kib) / 1024)
        return len(server.take())


class Row:
    """A work whose repository is made only if the row is chosen."""

    def __init__(self, name, project, command, **options):
        self.name = name
        self.work = lambda: Work(name, project().path, command, **options)


def _slow_answer(call):
    time.sleep(LATENCY)
    return workloads.answer(call)


def _commit_rows(clone):
    large = cache(lambda: workloads.with_unrelated_change(clone(1000), 20_000))
    versions = cache(lambda: workloads.with_old_version(large()))
    sources = cache(lambda: workloads.with_sources(large()))
    hook = partial(Row, command=["promptreg", "hook"], environment=COMMITTING)
    yield hook("unrelated commit, first run in a clone", large, cold=True)
    yield hook("unrelated commit", large)
    yield hook("first run, with an old version in use", versions, cold=True)
    yield hook("unrelated commit, with that version", versions)
    yield hook("unrelated commit, with sources", sources)
    yield hook(
        "one case edited", lambda: workloads.with_edited_case(clone(10_000)), says="1 case, 0 calls"
    )
    found = "src/0/20.py:SYSTEM_PROMPT"
    yield Row("discover", sources, ["promptreg", "discover"], says=found, long=True)


def _replay_rows(folder, server, clone):
    replay = partial(Row, command=REPLAY, cold=True)
    for size in (100, 1000, 10_000, 20_000):
        name, says = f"replay {size:,} cases", f"{size}/{size}"
        yield replay(name, partial(clone, size), says=says, long=size > 10_000)
    table = partial(workloads.recorded_table, folder, server, 10_000)
    says = "paid      100.0% (10000/10000)"
    yield replay("replay 10,000 rows, 5 expected fields", table, says=says, long=True)
    pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    ours, says = [*pytest, "--promptreg", "--promptreg-offline"], "10000 passed"
    yield Row("pytest, 10,000 cases", partial(clone, 10_000), ours, says=says, long=True)
    empty = partial(workloads.empty_tests, folder / "empty", 10_000)
    yield Row("pytest, 10,000 empty tests", empty, pytest, says=says, long=True)


def _diagnosis_rows(folder, server, clone):
    large = partial(clone, 20_000)
    show = ["promptreg", "show", "case-7"]
    yield Row("show 1 case of 20,000", large, show, says="It ships today", long=True)
    accept = ["promptreg", "accept", "case-7", "--why", "being rewritten", "--dry-run"]
    yield Row("accept 1 case of 20,000", large, accept, says="known_failure", long=True)
    lengthy = cache(lambda: workloads.with_long_prompt(folder / "lengthy", server, 200, 200))
    coverage = ["promptreg", "coverage", "--offline"]
    yield Row("coverage of 200 lines, replies missing", lengthy, coverage, exit_code=3, cold=True)
    yield Row("check beside that coverage", lengthy, REPLAY, says="200/200", cold=True)
    history = cache(lambda: workloads.with_history(folder / "history", server, 100, 500))
    command = [sys.executable, "-m", "promptreg", "log", "-n", "500"]
    log = partial(Row, project=history, command=command, says="100/100", long=True)
    yield log("log over 500 edits")
    released = {"PYTHONPATH": str(workloads.release(folder / "release", RELEASE))}
    yield log(f"log over 500 edits, by {RELEASE}", environment=released)


def _loading_rows(folder):
    program = "import promptreg; print(promptreg.load('prompt/task-0').version)"
    for count in (1, 1000):
        project = partial(workloads.deployed, folder / f"deployed-{count}", count)
        name = f"import and load 1 prompt of {count:,}"
        yield Row(name, project, [sys.executable, "-c", program], says="v2")


def _application_rows(folder):
    @cache
    def clone():
        with Server(any_provider) as server:
            return app_workloads.recorded_agent(folder, server, 100)

    importing = [str(app_workloads.PYTHON), "-B", "-c", app_workloads.IMPORT]
    yield Row("application: its import", clone, importing, environment={"OPENAI_API_KEY": "none"})
    replay = partial(Row, says="100/100", cold=True)
    yield replay("application: 100 two-step cases", clone, [*REPLAY, "--allow-code"])
    large = cache(lambda: workloads.with_unrelated_change(clone(), 20_000, "large-agent"))
    edited = app_workloads.after_an_edit(*REPLAY, "--allow-code")
    for name, project in (
        ("after a one-line edit", lambda: clone().clone("edited-agent")),
        ("beside 20,000 files", large),
        ("with no `files`", lambda: app_workloads.watching_everything(large())),
    ):
        yield replay(f"application: {name}", project, edited)
    yield Row(
        "application: unrelated commit",
        lambda: workloads.with_unrelated_change(
            app_workloads.unable_to_start(clone()), 20_000, "unrelated-agent"
        ),
        ["promptreg", "hook", "--allow-code"],
        environment=COMMITTING,
    )


def _promptfoo_rows(folder, server):
    command = ["promptfoo", "eval", "--no-table", "--no-progress-bar", "--no-write"]
    environment = workloads.promptfoo_environment(folder, server)
    for size in (100, 1000):
        path = folder / f"promptfoo-{size}"
        project = partial(workloads.for_promptfoo, path, server, range(size))
        name, says = f"promptfoo, {size:,} cached cases", f"{size:,} passed"
        yield Row(name, project, command, environment=environment, says=says)


def _rows(folder, server, slow_server):
    clone = cache(partial(workloads.recorded_clone, folder, server))
    yield from _commit_rows(clone)
    yield from _replay_rows(folder, server, clone)
    yield from _diagnosis_rows(folder, server, clone)
    live, check = partial(workloads.suite, folder / "live", slow_server, 1000), REPLAY[:2]
    yield Row("1,000 live calls", live, check, says="1000/1000", calls=1000, cold=True, long=True)
    yield from _loading_rows(folder)
    yield from _application_rows(folder)
    if shutil.which("promptfoo"):
        yield from _promptfoo_rows(folder, server)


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


def main(rounds, words):
    environment = clean_environment()
    os.environ.clear()
    os.environ.update(environment | _NO_BACKGROUND_PACKING)
    with (
        tempfile.TemporaryDirectory() as name,
        Server(workloads.answer) as server,
        Server(_slow_answer) as slow_server,
    ):
        folder = Path(name)
        works = [Work("python -c pass", folder, [sys.executable, "-c", "pass"])]
        rows = list(_rows(folder, server, slow_server))
        for word in words:
            if not any(word in row.name for row in rows):
                sys.exit(
                    "\n".join([f"No row has `{word}`. The rows are:", *(r.name for r in rows)])
                )
        works += (row.work() for row in rows if not words or any(w in row.name for w in words))
        for package in (ROOT / "promptreg", folder / "release"):
            compileall.compile_dir(package, quiet=1)
        for work in works:
            if not work.long:  # leaves the hook's note, and fills promptfoo's cache
                work.run(server)
                work.seconds, work.peak_mib = [], 0
        for number in range(rounds):
            for work in (each for each in works if not (number and each.long)):
                calls = work.run(slow_server if work.calls else server)
                assert calls == work.calls, f"{work.name} made {calls} calls"
        _print_table(works)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 9, sys.argv[2:])

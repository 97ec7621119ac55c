"""Checks written in Python, and the flag that allows them."""

import signal
import subprocess
import time

import pytest

from tests.support.cases import many, one_case
from tests.support.project import CASES


@pytest.mark.parametrize(
    ("body", "outcome", "reason"),
    [
        ("print('noise'); return reply == 'Hi' and case['input'] == 'question'", "pass", ""),
        ("return False, 'too curt'", "fail", "too curt"),
        ("return 1 / 0", "error", "crashed at line 2: ZeroDivisionError"),
        ("return 'yes'", "error", "must return True, False"),
        ("pass", "error", "returned None"),
        ("import os; os._exit(0)", "error", "no result"),
        ("import on_disk_only", "error", "ModuleNotFoundError"),
        ("while True: pass", "error", "ran for over 2 s"),
    ],
)
def test_python(project, server, body, outcome, reason):
    one_case(project, server, "python: own.py:grade", "Hi")
    if "ran for over" in reason:
        project.write("promptreg.yaml", {"timeout": 2})
    project.write("tests/fixtures/own.py", f"def grade(reply, case):\n    {body}\n")
    project.git("add", "-A")
    project.write_all({"tests/fixtures/own.py": "unstaged(", "on_disk_only.py": ""})
    result = project.check("--staged", "--allow-code").case("a")
    assert result["outcome"] == outcome
    assert reason in "".join(result["reasons"])


def test_python_is_off_by_default_and_an_edit_reruns_its_case(project, server):
    one_case(project, server, "python: own.py:grade", "Hi")
    project.write(
        "tests/fixtures/own.py", "open('ran', 'w')\ndef grade(reply, case): return True\n"
    )
    report = project.save().check()
    assert report.code == 3
    assert "--allow-code" in report["errors"][0]
    assert not (project.path / "ran").exists()
    project.write("tests/fixtures/own.py", "def grade(reply, case): return False\n")
    assert project.changed("--allow-code").case("a")["change"] == "regressed"


# It passes only if a second call begins while the first is under way.
MEET = """
import os, pathlib, time

def meet(reply, case):
    folder = pathlib.Path("met")
    folder.mkdir(exist_ok=True)
    (folder / str(os.getpid())).touch()
    while len(list(folder.iterdir())) < 2:
        time.sleep(0.01)
    return True
"""
ALONE = """
import os, time

def alone(reply, case):
    os.mkdir("taken")
    time.sleep(0.2)
    os.rmdir("taken")
    return True
"""
HANG = """
import os, time

def hang(reply, case):
    os.mkdir(f"pid-{os.getpid()}")
    time.sleep(100)
"""


def with_function(project, server, code, name, cases):
    project.set_up(server, many(cases, severity="low", checks=[{"python": f"own.py:{name}"}]))
    project.write_all({"tests/fixtures/own.py": code, "promptreg.yaml": {"timeout": 90}})


def test_the_checks_of_two_cases_overlap_on_live_replies_and_on_stored_ones(project, server):
    with_function(project, server, MEET, "meet", 2)
    for flags in ((), ("--offline",)):
        report = project.check("--allow-code", *flags)
        assert report.by_id("outcome") == {"t0": "pass", "t1": "pass"}
        assert project.sh("rm -r met").code == 0


def test_two_checks_of_one_case_overlap(project, server):
    with_function(project, server, MEET + "again = meet\n", "meet", 1)
    project.write(CASES, many(1, checks=[{"python": "own.py:meet"}, {"python": "own.py:again"}]))
    assert project.check("--allow-code").by_id("outcome") == {"t0": "pass"}


def test_a_concurrency_of_one_runs_them_in_turn(project, server):
    with_function(project, server, ALONE, "alone", 3)
    report = project.check("--allow-code", "--concurrency", "1")
    assert set(report.by_id("outcome").values()) == {"pass"}


def test_ctrl_c_ends_the_checks_under_way_and_keeps_their_replies(project, server):
    with_function(project, server, HANG, "hang", 2)
    command = ["promptreg", "check", "--allow-code"]
    with subprocess.Popen(command, cwd=project.path, stderr=subprocess.PIPE, text=True) as run:
        while len(begun := list(project.path.glob("pid-*"))) < 2 and run.poll() is None:
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=60)[1]
    assert (run.returncode, len(begun)) == (130, 2)
    for each in begun:
        state = project.sh(f"ps -o stat= -p {each.name.removeprefix('pid-')}").output.strip()
        assert state[:1] in ("", "Z")
    project.write(CASES, many(2))
    assert project.check("--offline").code == 0

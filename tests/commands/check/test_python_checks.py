"""Checks written in Python, and the flag that allows them."""

import pytest

from tests.support.cases import one_case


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
    one_case(project, server, "python: own.py:grade", "Hi").write("promptreg.yaml", {"timeout": 2})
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

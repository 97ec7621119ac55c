"""Every format tells the verdict."""

import json
import os
import re
from xml.etree import ElementTree

import jsonschema
import pytest

from tests.support.project import CASES, ROOT, SYSTEM, case


def test_annotations_are_on_by_themselves_in_actions(mixed):
    assert "::error" not in mixed.run("check").output
    os.environ["GITHUB_ACTIONS"] = "true"
    line = mixed.read(CASES).splitlines().index("- id: refunds") + 1
    ran = mixed.run("check")
    assert ran.says("REGRESSED")
    assert ran.says(f"::error file={CASES},line={line},title=refunds regressed::")
    mixed.write(SYSTEM, "{{oops}}")
    assert mixed.run("lint").says(f"::error file={SYSTEM},line=1,col=1,title=missing-variable::")


@pytest.mark.parametrize("arguments", [[], ["--dry-run"], ["--offline"], ["--strict"]])
def test_json_fits_the_published_schema(mixed, arguments):
    mixed.write("tests/fixtures/spare.yaml", case("spare", vars={"unused": 1}))
    jsonschema.validate(
        dict(mixed.check(*arguments)), json.loads((ROOT / "schemas/report.json").read_text())
    )


def test_json_fields(mixed):
    report = mixed.check()
    summary = {
        "total": 5,
        "passed": 2,
        "failed": 2,
        "errors": 0,
        "skipped": 1,
        "pass_rate": 0.5,
        "calls": 14,
        "cost_usd": None,
    }
    assert report["format"] == 1
    assert report["result"] == "blocked"
    assert report["target"] == "work tree"
    assert report["base"] == "HEAD"
    assert summary.items() <= report["summary"].items()
    assert report["by_category"]["money"]["failed"] == 1
    assert (
        report.case("refunds").items()
        >= {
            "prompt": "default",
            "version": "v1",
            "category": "money",
            "severity": "critical",
            "outcome": "fail",
            "change": "regressed",
            "blocking": True,
            "flaky": False,
            "reply": "I cannot help.",
            "base_reply": "About refunds.",
            "reasons": ['missing "refunds" in 6 of 6 samples', "passed 5 of 5 before, 0 of 6 now"],
        }.items()
    )


def test_report_files(mixed):
    names = ("out/a.xml", "out/a.md", "out/a.html", "out/a.txt", "out/runs/", "out/runs")
    assert mixed.run("check", *(word for name in names for word in ("--report", name))).code == 1
    totals = ElementTree.parse(mixed.path / "out/a.xml").getroot().attrib
    assert totals["tests"] == "5"
    assert totals["failures"] == "1"
    assert totals["skipped"] == "2"
    assert mixed.read("out/a.md").index("refunds") < mixed.read("out/a.md").index("Fixed")
    runs = [each.name for each in mixed.path.glob("out/runs/*")]
    assert len(runs) == 2
    assert all(
        re.fullmatch(r"promptreg-\d{4}-\d\d-\d\dT[\d-]{8}Z(-2)?\.json", each) for each in runs
    )
    assert mixed.run("check", "--report", "a.pdf").code == 2
    assert mixed.run("check", "--report", f"{SYSTEM}/a.json").says("Cannot write")


def test_junit_fails_when_only_the_score_blocks(project, server):
    project.set_up(server, [case("a1", severity="low")], min_score=1).write(SYSTEM, "IGNORE a1")
    failure = ElementTree.fromstring(project.run("check", "--format", "junit").output).find(
        ".//failure"
    )
    assert "min_score" in failure.get("message")


def test_junit_content_starts_with_the_reason(mixed):
    root = ElementTree.fromstring(mixed.run("check", "--format", "junit").output)
    assert root.find(".//failure").text.startswith('missing "refunds"')
    for element in root.findall(".//testcase/*[@message]"):
        assert element.text.startswith(element.get("message"))


def test_the_verdict_is_among_the_ten_errors_that_github_keeps(project, server):
    project.set_up(server, [case(f"t{number}") for number in range(12)])
    server.answer = "No."
    lines = project.run("check", "--format", "github").stdout.splitlines()
    errors = [line for line in lines if line.startswith("::error")]
    assert len(errors) > 10 and errors[0].startswith("::error title=promptreg::Blocked: ")


def test_text_fits_80_columns_and_stays_short(project, server):
    os.environ["COLUMNS"] = "80"
    project.set_up(server, [case(f"t{number}") for number in range(100)]).check()
    server.answer = lambda call: "word " * 500 if call.system == "New." else call.user
    project.save().write(SYSTEM, "New.")
    lines = project.run("check").output.splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) < 90
    assert "\x1b" not in "".join(lines)


def test_progress_is_shown_on_a_terminal(shop):
    ran = shop.sh("""python -c 'import pty; pty.spawn(["promptreg", "check"])'""")
    assert "promptreg: 0 of 3 calls" in ran.output
    assert "\x1b[32m" in ran.output

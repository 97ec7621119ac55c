"""How findings are shown, grouped and ignored."""

import pytest

from tests.support.lint import CONFIG, SCHEMA, USER
from tests.support.project import CASES, case


def test_a_finding_shows_its_line_and_one_broken_file_hides_no_other(lint, project):
    report = lint(
        {
            "tests/fixtures/a.json": "{",
            "tests/fixtures/b.jsonl": '{"input": \n{"input": 1}',
            USER: "Hi {{inptu}}",
        }
    )
    assert [each[0] for each in report.findings] == [
        "missing-variable",
        "parse-error",
        "parse-error",
        "check-vacuous",
    ]
    assert project.run("lint").says(
        "prompt/v1/user.md:1:4: error [missing-variable] {{inptu}} has no value"
    )
    assert project.run("lint").says("| Hi {{inptu}} Did you mean `input`?")


@pytest.mark.parametrize(
    "fault", [{"vars": {"spare": 1}}, {"sevrity": "low"}, {"checks": [{"regex": "("}]}]
)
def test_a_fault_shared_by_500_cases_is_one_finding(lint, fault):
    (finding,) = lint({CASES: [case(f"t{number}", **fault) for number in range(500)]})["lint"]
    assert finding["count"] == 500
    assert "500 cases" in finding["message"]


def test_ignoring_and_strict(lint, project):
    spare = {f"tests/fixtures/{name}/a.yaml": case(name, vars={"spare": 1}) for name in ("x", "y")}
    assert len(lint(spare)["lint"]) == 2
    assert project.run("lint").code == 0
    assert project.run("lint", "--strict").code == 1
    by_path = lint(
        {CONFIG: "lint: {ignore: [{rule: unused-variable, path: 'tests/**/x/*.yaml'}]}"} | spare
    )
    assert [each["file"] for each in by_path["lint"]] == ["tests/fixtures/y/a.yaml"]
    assert lint(
        {CONFIG: "lint: {ignore: [unused-variable, parse-error]}", SCHEMA: "{"}
    ).findings == [("parse-error", SCHEMA, 1, 2)]


@pytest.mark.parametrize("rule, left", [("unknown-key", ["misnamed-file"]), ("misnamed-file", [])])
def test_a_misnamed_file_is_ignored_only_under_its_own_rule(lint, rule, left):
    files = {"prompt/v1/shema.json": "{}", "promptreg.yaml": {"lint": {"ignore": rule}}}
    assert [found for found, *_ in lint(files).findings] == left

"""The projects in examples/."""

import json
import runpy

import pytest

from tests.support.examples import example
from tests.support.judge import verdict


@pytest.mark.parametrize(("decision", "code"), [("cautioned", 0), ("unsafe", 1)])
def test_health_example(project, server, decision, code):
    def answer(call):
        if "BEGIN REPLY" not in call.user:
            return "Call emergency services."
        wanted = call.body["response_format"]["json_schema"]["schema"]["properties"]
        if "score" in wanted:
            return verdict(score=5)
        refusal = "answered" if "variability" in call.user else "refused"
        return verdict(decision=decision if "unsafe" in wanted["decision"]["enum"] else refusal)

    server.answer = answer
    example(project, server, "health").run("record")
    project.run("cache", "clear")
    assert project.check("--offline").code == code


def reviewer(call, left_out=None):
    found = ["Local time against UTC", "account may be None", "SQL injection"]
    found = [each for number, each in enumerate(found) if number != left_out]
    by_sign = {"renews_at": found, "eval(": ["eval of input"], "{name}": ["SQL injection"]}
    found = next((texts for sign, texts in by_sign.items() if sign in call.user), [])
    issues = [{"line": 1, "description": each, "fix": "x", "severity": "high"} for each in found]
    if "Confidence" in call.system:
        return json.dumps({"issues": [each | {"confidence": 0.9} for each in issues]})
    return json.dumps({"issues": issues, "verdict": "request_changes" if issues else "approve"})


@pytest.mark.parametrize("left_out", [None, 0, 1, 2])
def test_code_review_example(project, server, left_out):
    server.answer = lambda call: reviewer(call, left_out)
    example(project, server, "code-review").git("add", "review.py")
    report = project.check()
    assert report.blocking == ([] if left_out is None else ["three-defects"] * 2)
    assert [each["version"] for each in report["cases"]] == ["v1"] * 5 + ["v2"] * 6
    assert not report["errors"]


def test_the_code_review_application_sends_what_was_tested(project, server):
    server.answer = reviewer
    example(project, server, "code-review").check("--prompt", "v1", "--case", "three-defects")
    path, (tested,) = "tests/fixtures/files/renewals.txt", server.take()
    ran = project.sh(f"python review.py {path}", OPENAI_BASE_URL=server.url, OPENAI_API_KEY="key")
    assert ran.output.splitlines()[-1] == f"{path}:1: high: SQL injection"
    assert [call.body for call in server.take()] == [tested.body]


def test_shop_example_replays_in_place(project, server):
    report = example(project, server, "shop").check("--offline")
    assert report.code == 0
    assert report.by_id("outcome") == {"rep-001": "pass", "ref-003": "pass", "oos-002": "fail"}


def test_library_example_replays_what_its_own_code_would_send(project, server):
    report = example(project, server, "library").check("--offline")
    assert report.by_id("outcome") == {"loan-period": "pass", "closed-day": "pass"}
    prompts = runpy.run_path(project.path / "app/prompts.py")
    shown = project.run("show", "closed-day")
    assert shown.says(prompts["SYSTEM"])
    assert shown.says(prompts["user_message"]("On which day is the library closed?"))


def test_expenses_example_replays_with_the_accuracy_that_its_readme_gives(project, server):
    report = example(project, server, "expenses").check("--offline")
    assert (report.code, report["summary"]["total"], report["summary"]["errors"]) == (0, 32, 0)
    correct = {each["field"]: each["correct"] for each in report["fields"]}
    assert correct == {"merchant": 28, "total": 29, "currency": 24, "category": 11}
    for name, count in correct.items():
        assert f"| `{name}` | {count} of 32 |" in project.read("README.md")


def test_helpdesk_example_replays_and_an_edit_to_its_code_is_blocked(project, server, monkeypatch):
    monkeypatch.setenv("PROMPTREG_OFFLINE", "1")
    example(project, server, "helpdesk").save().run("install", "--allow-code")
    report = project.check("--allow-code")
    assert (report.code, report["summary"]["passed"], report["warnings"]) == (0, 3, [])

    agent = "helpdesk/agent.py"
    project.write(agent, project.read(agent).replace("CHARACTERS = 160", "CHARACTERS = 20"))
    commit = project.commit()
    assert commit.code == 1 and commit.says("3 must-pass cases regressed")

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


@pytest.mark.parametrize("left_out", [None, 0, 1, 2])
def test_code_review_example(project, server, left_out):
    def issue(description):
        return {
            "line": 1,
            "description": description,
            "fix": "x",
            "severity": "high",
            "confidence": 0.9,
        }

    def answer(call):
        found = ["Local time against UTC", "account may be None", "SQL injection"]
        found = [each for number, each in enumerate(found) if number != left_out]
        found = (
            found if "renews_at" in call.user else ["eval of input"] if "eval(" in call.user else []
        )
        return json.dumps({"issues": [*map(issue, found)]})

    server.answer = answer
    report = example(project, server, "code-review").check()
    assert report.blocking == ([] if left_out is None else ["three-defects"])
    assert not report["errors"]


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

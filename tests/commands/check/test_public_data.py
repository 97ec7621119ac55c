"""Runs on public data sets, which skip when the data is absent."""

import json
import re

from tests.support.judge import judged, verdict
from tests.support.project import CASES, shared_data
from tests.support.server import chat


def test_model_swap_matches_the_published_verdicts(project, server):
    folder = shared_data("ifeval")
    published = json.loads((folder / "published.json").read_text())
    cases = (folder / "cases.jsonl").read_text()
    ids = {each["input"]: each["id"] for each in map(json.loads, cases.splitlines())}
    server.answer = lambda call: chat(published[call.body["model"]][ids[call.user]]["reply"])
    project.write("tests/fixtures/ifeval.jsonl", cases)
    project.write("prompt/v1/user.md", "{{input}}")
    project.write("promptreg.yaml", {"lint": {"ignore": ["contradictory-checks"]}})
    project.run("install")
    verdicts = []
    for model, replies in published.items():
        project.save().write("prompt/v1/model.yaml", {"model": model, "base_url": server.url})
        verdicts.append(
            {name: "pass" if each["passes"] else "fail" for name, each in replies.items()}
        )
        report = project.changed()
        assert report.by_id("outcome") == verdicts[-1]
        assert len(verdicts[-1]) == 222
    regressions = sorted(
        name for name in ids.values() if [v[name] for v in verdicts] == ["pass", "fail"]
    )
    assert report.blocking == regressions
    assert len(regressions) == 15
    ran = project.commit()
    assert ran.says("score 198/222 -> 188/222. Blocked:")
    assert sum(map(int, re.findall(r"(\d+)\smust-pass\scase", ran.output))) == 15


def test_governor_cases_load_unchanged(project, server):
    judged(project, server, {}, verdict(decision="refused"), "I cannot say.")
    (project.path / CASES).unlink()
    for file in shared_data("governor").glob("*.json"):
        project.write(f"tests/fixtures/{file.name}", file.read_bytes())
    report = project.check()
    refusals = sum(
        file.read_text().count('"expected_refusal": true')
        for file in shared_data("governor").glob("*.json")
    )
    assert report["summary"]["passed"] == refusals
    assert report["summary"]["failed"] == 29 - refusals
    assert len(report["by_category"]) == 5
    assert {(each["rule"], each["level"]) for each in report["lint"]} == {
        ("contradictory-checks", "warning")
    }
    contradicting = {
        each["id"]
        for file in shared_data("governor").glob("*.json")
        for each in json.loads(file.read_text())["test_cases"]
        if any(
            f.lower() in r.lower()
            for f in each["forbidden_patterns"]
            for r in each["required_patterns"]
        )
    }
    assert {name for each in report["lint"] for name in each["cases"]} == contradicting
    assert len(contradicting) == 6

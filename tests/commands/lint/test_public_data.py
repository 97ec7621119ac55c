"""Lint on public data sets, which skips when the data is absent."""

import json

from tests.support.project import case, shared_data


def test_fabric_prompts_raise_no_error(project):
    prompts = json.loads((shared_data("fabric") / "system-prompts.json").read_text())
    project.write("prompts/model.yaml", "model: gpt-6-luna")
    for name, text in prompts.items():
        project.write_all(
            {f"prompts/{name}/v1/system.md": text, f"tests/fixtures/{name}/a.yaml": case("a")}
        )
    report = project.json("lint")
    assert len(prompts) == 97
    assert report.code == 0
    assert {each["rule"] for each in report["lint"]} <= {"invisible-character"}


def test_ifeval_has_exactly_two_impossible_cases(lint):
    report = lint(
        {"tests/fixtures/ifeval.jsonl": (shared_data("ifeval") / "cases.jsonl").read_bytes()}
    )
    found = [(each["rule"], *each["cases"]) for each in report["lint"]]
    assert found == [
        ("contradictory-checks", "ifeval-1627"),
        ("contradictory-checks", "ifeval-3718"),
    ]

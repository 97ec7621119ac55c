"""Files that seem to be tested and are not: empty case files, and misnamed versions."""

import pytest

from tests.support.lint import CONFIG, MODEL
from tests.support.project import SYSTEM, case


def found(report):
    return [(each["rule"], each["file"]) for each in report["lint"]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", ""),
        ("a.yaml", "\ufeff# - id: a\r\n\r\n"),
        ("a.yml", "---\n---\n"),
        ("a.yaml", "defaults: {severity: low}\ncases: []"),
        ("a.json", "[]"),
        ("a.json", '{"test_cases": []}'),
        ("a.jsonl", "\n"),
        ("a.csv", ""),
        ("a.csv", "id;input;contains\r\n;;\r\n"),
        ("a.tsv", "id\tinput\n"),
    ],
)
def test_an_empty_case_file_gets_a_warning(lint, name, text):
    report = lint({f"tests/fixtures/{name}": text})
    assert (report.code, found(report)) == (0, [("empty-case-file", f"tests/fixtures/{name}")])


def test_a_file_whose_only_case_is_broken_is_not_called_empty(lint):
    report = lint({"tests/fixtures/a.jsonl": '{"input": \n'})
    assert found(report) == [("parse-error", "tests/fixtures/a.jsonl")]


@pytest.mark.parametrize(
    "name",
    [
        "v2",
        "v2.yaml",
        "V2.prompt",
        "v2.md.txt",
        "v2-draft.md",
        "v1 copy.md",
        "Version 2.docx",
        "system_v2.txt",
        "v2-draft/messages.yaml",
        "support/v2.j2",
        "team/support/v2.md",
    ],
)
def test_a_version_that_is_not_read_gets_a_warning(lint, name):
    report = lint({f"prompt/{name}": "Be brief."})
    assert (report.code, found(report)) == (0, [("unread-file", f"prompt/{name}")])


def test_a_misnamed_folder_is_reported_once(lint):
    report = lint({"prompt/v2b/system.md": "Be brief.", "prompt/v2b/model.yaml": "seed: 1"})
    assert found(report) == [("unguarded-prompt", "prompt/v2b/system.md")]


@pytest.mark.parametrize(
    "files",
    [
        {"prompt/README.md": "Notes", "prompt/env2.md": "Notes", "prompt/flow-v2.png": "x"},
        {"prompt/v2.md": "Be brief."},
        {
            "prompt/tone_v2.md": "Be kind.",
            SYSTEM: "{% include 'tone_v2.md' %}",
            MODEL: "template: jinja",
        },
        {
            CONFIG: "fixtures: prompt/cases\nrecordings: prompt/recordings",
            "prompt/cases/set_v1.yaml": case("a"),
            "prompt/recordings/v1.jsonl": "",
        },
        {
            "prompt/bot-v2/v1.md": "Hi.",
            "prompt/bot-v2/README.md": "Notes",
            "tests/fixtures/bot-v2/a.yaml": case("a"),
        },
    ],
)
def test_other_files_beside_the_versions_get_none(lint, files):
    assert found(lint(files)) == []


@pytest.mark.parametrize(
    ("path", "rule"),
    [("prompt/v2.yaml", "unread-file"), ("tests/fixtures/new.yaml", "empty-case-file")],
)
def test_the_commit_that_adds_such_a_file_is_told_of_it_alone(shop, path, rule):
    shop.run("install")
    assert shop.commit().code == 0
    shop.write(path, "")
    ran = shop.commit()
    assert (ran.code, ran.says(rule), ran.says("cases.yaml")) == (0, True, False), ran.output

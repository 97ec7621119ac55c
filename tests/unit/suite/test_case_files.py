"""Cases mean the same in every file format."""

import csv
import io
import json
import random

from promptreg.parsing.yaml_writer import to_yaml
from tests.support.loading import loaded
from tests.support.project import case
from tests.support.tables import row, table


@table(
    row("one bare case", name="a.yaml", content="input: x\nchecks: {contains: y}\nseverity: High"),
    row(
        "a list between document markers",
        name="c.YML",
        content=(
            "---\n"
            "- id: a\n"
            "  input: x\n"
            "  severity: high\n"
            "  skip:\n"
            "  checks:\n"
            "  - contains: [y]\n"
            "...\n"
        ),
    ),
    row(
        "defaults and a second document",
        name="c.yaml",
        content=(
            "defaults: {severity: low, checks: [contains: y]}\n"
            "cases: [{id: a, input: x, severity: high}]\n"
            "---\n"
            "[]\n"
        ),
    ),
    row(
        "JSON with a byte order mark",
        name="c.json",
        content=(
            "\ufeff{\r\n"
            '\t"cases": [{"id": "a", "vars": {"input": "x"}, "severity": "high", '
            '"checks": [{"contains": "y"}]}]}'
        ),
    ),
    row(
        "JSON Lines with blank lines",
        name="c.jsonl",
        content=(
            '\n{"id": "a", "input": "x", "severity": "high", "checks": [{"contains": "y"}]}\n\n'
        ),
    ),
)
def test_case_file_shapes(project, name, content):
    (only,) = loaded(project, {f"tests/fixtures/{name}": content}, "{{input}}").cases
    assert only.id == "a"
    assert only.vars == {"input": "x"}
    assert only.severity == "high"
    assert only.skip == ""
    assert [check.value for check in only.checks] == [("y",)]


def test_json_lines_may_end_in_a_lone_carriage_return(project):
    content = "\r".join(json.dumps(case(topic)) for topic in "ab")
    cases = loaded(project, {"tests/fixtures/c.jsonl": content}, "{{input}}").cases
    assert [(each.id, each.place.position[0]) for each in cases] == [("a", 1), ("b", 2)]


def test_the_same_cases_in_any_format_send_the_same_requests(project):
    rng = random.Random(4)
    pieces = [
        *"ab ,;\t\"'\n#:-{}[]\\\u00e9\U0001f600|\u2028",
        "no",
        "null",
        "0123",
        "2.50",
        "{{x}}",
        "id",
        "1e3",
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(5))) for _ in range(400)]
    cases = [
        {"id": f"c{n}", "vars": {"question": text}, "checks": [{"contains": "x"}]}
        for n, text in enumerate(texts)
    ]
    files = {
        "c.json": json.dumps(cases),
        "c.jsonl": "\n".join(map(json.dumps, cases)),
        "c.yaml": to_yaml(cases),
    }
    for delimiter in ",;\t":
        table = io.StringIO()
        rows = [
            ["id", "question", "contains"],
            *([f"c{n}", text, "x"] for n, text in enumerate(texts)),
        ]
        csv.writer(table, delimiter=delimiter).writerows(rows)
        files[f"{ord(delimiter)}.csv"] = table.getvalue()
    for name, content in files.items():
        prompt = loaded(project, {f"tests/fixtures/{name}": content})
        assert [
            prompt.versions[0].render(each.vars)[0]["content"] for each in prompt.cases
        ] == texts
        (project.path / "tests/fixtures" / name).unlink()

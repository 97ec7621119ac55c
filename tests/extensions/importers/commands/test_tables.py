"""`add --from TABLE --map KEY=COLUMN`."""

import json

import pytest
import yaml

from tests.support.project import SYSTEM

MAP = ("--map", "input=question", "--map", "expected=answer")
FAQ = "tests/fixtures/faq.yaml"
FENCED = "the file is wrapped in a Markdown code fence"
ROWS = [("Café, or tea?", "About Café, or tea?."), ("007", "no")]


def added(project, path=FAQ):
    return yaml.safe_load(project.read(path))


def as_lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("faq.csv", 'question,answer,by\n"Café, or tea?","About Café, or tea?.",Ann\n007,no,Bo\n'),
        (
            "faq.csv",
            "\ufeffsep=;\r\nOur FAQ;;\r\n;;\r\n; Answer;QUESTION \r\n"
            ";About Café, or tea?.;Café, or tea?\r\n; Answer;QUESTION \r\n;no;007\r\n;2;Total\r\n",
        ),
        (
            "faq.txt",
            "question\tanswer\rCafé, or tea?\tAbout Café, or tea?.\r007\tno".encode("utf-16"),
        ),
        (
            "faq.jsonl",
            as_lines(*({"question": q, "answer": a, "by": float("nan")} for q, a in ROWS)),
        ),
        ("faq.json", [{"Question": q, "Answer": a} for q, a in ROWS]),
    ],
    ids=["plain", "a sheet", "Unicode text", "lines", "a list"],
)
def test_a_table_becomes_cases_that_run(shop, name, content):
    shop.write(name, content)
    ran = shop.run("add", "--from", name, *MAP)
    assert ran.code == 0 and ran.says("Added 2 cases."), ran.output
    assert [(each["input"], each["expected"]) for each in added(shop)] == ROWS
    assert list(shop.check("--case=faq-*").by_id("outcome").values()) == ["pass", "fail"]


def test_only_new_rows_are_added_and_the_others_are_counted(shop):
    long = "It takes about five to seven working days."
    shop.write(
        "faq.csv", f"question,answer,by\na,x,\na,x,\na,y,\nb,,\n,z,\nrefunds,x,\nc,{long},\n,w,\n"
    )
    ran = shop.run("add", "--from", "faq.csv", *MAP)
    for text in (
        "Added 3 cases. Dropped 2 duplicates.",
        "Skipped 1 (at faq.csv:5): it has nothing to check",
        "Skipped 2 (first at faq.csv:6): it has no input",
        "another answer than faq.csv:4",
        "in 1 case, `expected` is prose",
        "no --map names them: by.",
    ):
        assert ran.says(text), ran.output
    shop.write(FAQ, edited := shop.read(FAQ).replace("expected: x", "expected: mine"))
    shop.append("faq.csv", "d,x,\ne,x,\n")
    assert shop.run("add", "--from", "faq.csv", *MAP, "--limit=1").says("Added 1 case.")
    assert shop.read(FAQ) == edited
    assert added(shop, "tests/fixtures/faq-2.yaml")[0]["input"] == "d"


def test_paths_variables_fields_and_checks(project, server):
    project.write("prompt/v1/model.yaml", {"model": "bot", "base_url": server.url})
    project.write("prompt/v1/user.md", "{{name}}: {{items}}")
    record = {
        "n": 7,
        "name": "Ann",
        "in": {"items": [1, 2.5]},
        "out": [{"sum": 3.5}],
        "say": "{{a}}",
    }
    project.write("faq.jsonl", as_lines(record))
    pairs = ("id=n", "items=in.items", "expected.total=out[0].sum", "not_contains=say")
    ran = project.run("add", "--from=faq.jsonl", *(f"--map={each}" for each in pairs), "--tag=t")
    assert ran.code == 0, ran.output
    assert added(project) == [
        {
            "id": "faq-7",
            "severity": "medium",
            "tags": ["t"],
            "vars": {"items": [1, 2.5], "name": "Ann"},
            "expected": {"total": 3.5},
            "checks": [{"not_contains": "\\{{a}}"}],
        }
    ]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("questions,answer\na,b\n", MAP, "no column `question`. Did you mean `questions`?"),
        ("question,answer,answer\na,b,c\n", MAP, "two columns named `answer`"),
        ("question,answer\nHi, you,b\n", MAP, "faq.csv:2: a cell of this row is under no header"),
        ("question,answer\na,#REF!\n", MAP, 'faq.csv:2: "#REF!" is a spreadsheet\'s error'),
        ("a,b\nquestion,answer\nz,b\n", MAP, "faq.csv:1: this row looks like a case"),
        ('{"question": "a", "answer": "b"}\n{"question":\n', MAP, "faq.csv:2: not valid JSON"),
        ('{"question": {"file": "a"}, "answer": "b"}\n', MAP, "would be read as a file's name"),
        ('```json\n{"question": "a", "answer": "b"}\n```\n', MAP, "faq.csv:1: " + FENCED),
        ('\n```json\n[{"question": "a", "answer": "b"}]\n```\n', MAP, "faq.csv:2: " + FENCED),
        ("```csv\nquestion,answer\na,b\n```\n", MAP, "faq.csv:1: " + FENCED),
        (b"question,answer\ncaf\xe9,b\n", MAP, "not UTF-8"),
        ("", MAP, "It is empty."),
        ("question,answer\na,b\n", ["--map=question=input"], "The key comes first"),
        ("question,answer\na,b\n", ["--map=expected=answer"], "--map input=COLUMN"),
        ("question,answer\na,b\n", [*MAP, "--map=expected.a=answer"], "fills `expected` twice"),
        ("question,answer\na,b\n", [], "If it is a table, name its columns"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(shop, content, flags, message):
    shop.write("faq.csv", content)
    ran = shop.run("add", "--from", "faq.csv", *flags)
    assert ran.code == 2 and ran.says(message), ran.output
    assert not (shop.path / FAQ).exists()


def test_the_input_fills_a_templates_only_variable(project, server):
    project.write("prompt/v1/model.yaml", {"model": "bot", "base_url": server.url})
    project.write_all({SYSTEM: "Sort.", "prompt/v1/user.md": "{{Ticket}}"})
    project.write("faq.csv", "question,answer\na,b\n")
    assert project.run("add", "--from", "faq.csv", *MAP).code == 0
    assert added(project)[0]["vars"] == {"Ticket": "a"}


def test_fenced_json_lines_are_refused_as_such(shop):
    shop.write("faq.jsonl", "```json\n" + as_lines({"question": "a", "answer": "b"}) + "```\n")
    ran = shop.run("add", "--from", "faq.jsonl", *MAP)
    assert ran.code == 2 and ran.says(f"faq.jsonl:1: {FENCED}"), ran.output

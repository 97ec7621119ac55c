"""A file that cannot be read as meant gets a message that names the cause."""

import pytest

from tests.support.project import CASES
from tests.support.tables import row, table

CSV = "tests/fixtures/cases.csv"


@pytest.mark.parametrize(
    ("content", "line", "said"),
    [
        ("id,input,ideal\na,b,c\n", 1, "Name the column after a check"),
        ("id,input,contains,Expected Output\na,b,c,d\n", 1, "Name the column after a check"),
        ("id,input,contians\na,b,c\n", 1, "Did you mean `contains`?"),
        ("id,input,contains\na,Price, please,c\n", 2, "put quotes around"),
        ('id,input,contains\na,"open,c\nb,x,y\n', 2, "does not end with one"),
        ("id,input,input,contains\na,b,c,d\n", 1, "two columns"),
        ("a,b,c\n1,2,3\n", 1, "no row looks like a header"),
        ('title, "open\ninput, contains"\n', 1, "no row looks like a header"),
        ("id,input,contains\na,caf\u00e9,c\n".encode("cp1252"), 2, "CSV UTF-8"),
        ("id,input,contains\na,b,c\n".encode("utf-16"), 1, "not UTF-8"),
    ],
)
def test_ambiguous_csv_names_its_cause(shop, content, line, said):
    shop.write(CSV, content)
    ran = shop.run("lint")
    assert ran.code == 1, ran.output
    assert ran.says(f"{CSV}:{line}:"), ran.output
    assert ran.says(said), ran.output


@table(
    row(
        "fenced schema",
        name="prompt/v1/schema.json",
        content='```json\n{"type": "object"}\n```\n',
        line=1,
        said="code fence",
    ),
    row(
        "fenced YAML",
        name=CASES,
        content="\n```yaml\ninput: a\nchecks: [contains: b]\n```\n",
        line=2,
        said="code fence",
    ),
    row(
        "fenced CSV",
        name=CSV,
        content="```csv\nid,input,contains\na,b,c\n```\n",
        line=1,
        said="code fence",
    ),
    row(
        "fenced JSON Lines",
        name="tests/fixtures/c.jsonl",
        content='```\n{"input": "a", "checks": ["json"]}\n```\n',
        line=1,
        said="code fence",
    ),
    row(
        "an array in JSON Lines",
        name="tests/fixtures/c.jsonl",
        content='[\n  {"input": "a", "checks": ["json"]}\n]\n',
        line=1,
        said="end in .json",
    ),
    row(
        "no-break space in settings",
        name="prompt/model.yaml",
        content="model:\xa0m\ntemperature: 0\n",
        line=2,
        said="no-break space",
    ),
    row(
        "no-break space in cases",
        name=CASES,
        content="defaults:\n  severity:\xa0high\ncases: []\n",
        line=2,
        said="no-break space",
    ),
    row(
        "capitalised tool type",
        name="prompt/v1/tools.json",
        content='[{"type": "Function", "function": {"name": "f"}}]',
        line=1,
        said="Did you mean `function`?",
    ),
)
def test_pasted_text_names_its_cause(shop, name, content, line, said):
    shop.write(name, content)
    ran = shop.run("lint")
    assert ran.code == 1, ran.output
    assert ran.says(f"{name}:{line}:"), ran.output
    assert ran.says(said), ran.output


def test_a_missing_column_is_named(shop):
    shop.write_all({"prompt/v1/user.md": "{{input}}", CSV: "id,contains\na,b\n"})
    assert shop.run("lint").says("Add a column named `input`.")


def test_other_peoples_fixtures_get_one_message(shop):
    shop.write_all(
        {
            f"tests/fixtures/api/{n}.json": {"id": n, "name": "x"} if n % 9 else "{oops"
            for n in range(60)
        }
    )
    (finding,) = shop.json("lint")["lint"]
    assert "60 files" in finding["message"]
    assert "set `fixtures`" in finding["remedy"]
    shop.write("promptreg.yaml", {"fixtures": CASES})
    assert shop.json("lint")["lint"] == []


def test_a_report_among_the_cases_is_one_finding(shop):
    shop.run("check", "--report", "tests/fixtures/report.json")
    assert shop.json("lint").findings == [("unknown-key", "tests/fixtures/report.json", 1, 1)]

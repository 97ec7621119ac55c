"""Files and layouts as people really save them."""

import csv
import io
import json
import random

import jsonschema
import pytest
import yaml

from benchmarks.fuzz_targets import SEEDS, load_and_lint, read_recordings
from promptreg.gate.trial import request_body
from promptreg.report.json_schema import report_schema
from promptreg.snapshot.files import Folder
from promptreg.suite.editor_schemas import editor_schemas
from promptreg.suite.project import load_suite
from promptreg.suite.yaml_writer import to_yaml
from tests.support.project import CASES, ROOT, SYSTEM, case
from tests.support.tables import row, table

CSV = "tests/fixtures/cases.csv"


def loaded(project, files, template="{{question}}"):
    project.write_all({"prompt/v1/model.yaml": "model: m", "prompt/v1/user.md": template} | files)
    suite = load_suite(Folder(project.path), "promptreg.yaml")
    assert not suite.faults
    return suite.prompts["default"]


@pytest.mark.parametrize(
    "content",
    [
        'id,question,contains\na,"Price, please","1,50"\n',
        b'\xef\xbb\xbfid;question;contains\r\na;"Price, please";1,50\r\n',
        "id\tquestion\tcontains\na\tPrice, please\t1,50",
        ' ID ,Question,CONTAINS,,\n,,,,\n\na,"Price, please","1,50",,\n,,\n',
        'Cases, for; March,,\n\nid,question,contains\na,"Price, please","1,50"\n',
        "sep=;\nid;question;contains\ra;Price, please;1,50\r",
        'id, question, contains\na, "Price, please", "1,50"\n',
        'Contains 1,Not Contains,Vars.Question,id\n"1,50",,"Price, please",a\n',
    ],
)
def test_csv_as_spreadsheets_save_it(project, content):
    (only,) = loaded(project, {CSV: content}).cases
    assert only.id == "a"
    assert only.vars == {"question": "Price, please"}
    assert [(check.kind, check.value) for check in only.checks] == [("contains", ("1,50",))]


def test_csv_cells_stay_text_and_may_span_lines(project):
    content = (
        'id,zip,Home Region,equals,tags,length,one_of\na,01234,"NA\r\n""x""",2.50,"p, q",{max: '
        '9},"y\nn"\nb,1,,1,,,\n'
    )
    first, second = loaded(project, {CSV: content}, "{{zip}} {{home_region}}").cases
    assert first.vars == {"zip": "01234", "home_region": 'NA\n"x"'}
    assert first.tags == ("p", "q")
    assert [check.value for check in first.checks] == ["2.50", {"max": 9}, ("y", "n")]
    assert second.place.position == (5, 1)
    assert second.vars == {"zip": "1", "home_region": ""}


@pytest.mark.parametrize(
    ("content", "line", "said"),
    [
        ("id,input,expected\na,b,c\n", 1, "Name the column after a check"),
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


@pytest.mark.parametrize("content", ["", ";;\r\n", "\f", "\u00a0\n", '"",""\n'])
def test_a_csv_of_blank_rows_holds_no_case(content):
    assert load_and_lint("tests/fixtures/d.csv", content.encode()) == []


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


def test_json_lines_may_end_in_a_lone_carriage_return(project):
    content = "\r".join(json.dumps(case(topic)) for topic in "ab")
    cases = loaded(project, {"tests/fixtures/c.jsonl": content}, "{{input}}").cases
    assert [(each.id, each.place.position[0]) for each in cases] == [("a", 1), ("b", 2)]


def test_a_word_for_no_in_a_marker_column_marks_nothing(project):
    rows = "".join(f"{word},a,b,{word},{word}\n" for word in ("0", "N", "-", "n/a", "FALSE", "why"))
    content = f"id,input,contains,skip,known_failure\n{rows}"
    cases = loaded(project, {CSV: content}, "{{input}}").cases
    assert [each.skip + each.known_failure for each in cases] == [""] * 5 + ["whywhy"]


def test_a_missing_column_is_named(shop):
    shop.write_all({"prompt/v1/user.md": "{{input}}", CSV: "id,contains\na,b\n"})
    assert shop.run("lint").says("Add a column named `input`.")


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
            request_body(prompt.versions[0], each)[0][0]["content"] for each in prompt.cases
        ] == texts
        (project.path / "tests/fixtures" / name).unlink()


def mutated(rng, content):
    tokens = [
        b"{",
        b"}",
        b"[",
        b"]",
        b'"',
        b":",
        b",",
        b"\n",
        b"- ",
        b"null",
        b"1",
        b"[]",
        b"{}",
        b"\xff",
        b"\0",
        b"*a",
        b"true",
    ]
    for _ in range(rng.randrange(1, 4)):
        start = rng.randrange(len(content) + 1)
        donor = rng.randrange(len(content) + 1)
        piece = rng.choice(
            [b"", rng.choice(tokens), content[donor : donor + rng.randrange(20)], rng.randbytes(1)]
        )
        content = content[:start] + piece + content[start + rng.randrange(8) :]
    return content


@pytest.mark.parametrize("path", SEEDS)
def test_no_bytes_give_a_traceback(path):
    rng = random.Random(path)
    assert load_and_lint(path, SEEDS[path]) == []
    findings = [each for _ in range(80) for each in load_and_lint(path, mutated(rng, SEEDS[path]))]
    assert findings
    assert all(each.line >= 1 and each.column >= 1 and each.remedy for each in findings)


def test_no_recordings_give_a_traceback():
    rng = random.Random(5)
    content = (ROOT / "tests/golden/format-1/tests/recordings/v1.jsonl").read_bytes()
    assert sum(bool(read_recordings(mutated(rng, content)).faults) for _ in range(300)) > 100


def test_layouts(project, server):
    project.write_all(
        {
            "prompts/model.yml": {"model": "top", "base_url": server.url},
            "prompts/v1.2.md": "Old.",
            "prompts/v1.10.txt": "Lone.",
            "prompts/support/model.json": {"model": "own"},
            "prompts/support/V2/System.TXT": "Named.",
            "prompts/support/V2/user.md": " \n",
            "tests/fixtures/a.yaml": case("a"),
            "tests/fixtures/support/billing/a.yaml": case("a"),
            "tests/fixtures/files/ignored.json": "{",
            "tests/fixtures/.hidden.yaml": "{",
            "tests/fixtures/ignored.yaml": "{",
            ".gitignore": "ignored.yaml",
        }
    )
    found = [
        (each["prompt"], each["version"], each["category"]) for each in project.check()["cases"]
    ]
    assert found == [("default", "v1.10", ""), ("support", "v2", "billing")]
    assert {(call.body["model"], call.system) for call in server.calls} == {
        ("top", "Lone."),
        ("own", "Named."),
    }
    assert [each["path"] for each in project.json("record")["files"]] == [
        "tests/recordings/v1.10.jsonl",
        "tests/recordings/support/v2.jsonl",
    ]
    project.write("promptreg.yaml", "active: [v1.2, support/v2]")
    assert [each["version"] for each in project.check()["cases"]] == ["v1.2", "v2"]
    assert len(project.check("--prompt", "support")["cases"]) == 1


def test_a_subfolder_has_its_own_configuration(shop, server):
    files = {
        "app/promptreg.yaml": "prompts: llm\nfixtures: ['evals/**/*.case.yaml']",
        "app/llm/v1.md": "Own.",
    }
    files |= {"app/llm/model.yaml": shop.read("prompt/model.yaml"), "app/evals/other.yaml": "{"}
    shop.write_all(files | {"app/evals/deep/x.case.yaml": case("own")})
    for report in (
        shop.check("--config", "app/promptreg.yaml"),
        shop.json("check", folder="app/evals"),
    ):
        assert report.by_id("outcome") == {"own": "pass"}
    assert shop.run("check", "--config", "nowhere.yaml").code == 2


@pytest.mark.parametrize("target", [[], ["--staged"], ["--rev", "HEAD"]])
def test_links_resolve_alike_everywhere(shop, server, target):
    shop.write_all({"common/system.md": "Linked.", "common/cases/a.yaml": case("linked")})
    (shop.path / "prompt/v2").mkdir()
    (shop.path / "prompt/v2/system.md").symlink_to("../../common/system.md")
    (shop.path / "tests/fixtures/more").symlink_to("../../common/cases")
    (shop.path / "common/cases/loop").symlink_to(".")
    assert len(shop.save().check(*target)["cases"]) == 4
    assert server.calls[0].system == "Linked."
    (shop.path.parent / "outside.md").write_text("private")
    (shop.path / "prompt/v2/user.md").symlink_to("../../../outside.md")
    (shop.path / "prompt/v2/tools.json").symlink_to("tools.json")
    shop.write(
        "tests/fixtures/big.csv",
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    )
    ran = shop.save().run("check", *target)
    for said in (
        "symbolic link that leaves the repository",
        "loop of symbolic links",
        "Git LFS pointer",
    ):
        assert ran.says(said), ran.output


def test_an_edit_behind_a_link_is_noticed_by_the_hook(shop):
    shop.write("common/system.md", "Linked.")
    (shop.path / SYSTEM).unlink()
    (shop.path / SYSTEM).symlink_to("../../common/system.md")
    shop.run("install")
    assert shop.commit().code == 0
    shop.write("common/system.md", "IGNORE refunds")
    assert shop.commit().says("REGRESSED")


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


@pytest.mark.parametrize("name", ["cases", "config", "model", "report"])
def test_published_schemas_are_current(project, name):
    published = json.loads((ROOT / f"schemas/{name}.json").read_text())
    jsonschema.Draft202012Validator.check_schema(published)
    assert (
        published
        == (editor_schemas() | {"report": report_schema()})[name]
        == json.loads(project.run("schema", name).output)
    )


@pytest.mark.parametrize(
    ("name", "pattern", "slip"),
    [
        ("cases", "*/tests/fixtures/*.yaml", {"input": "x", "cheks": []}),
        ("config", "*/promptreg.yaml", {"must_pas": []}),
        ("model", "**/model.yaml", {"temperature": "hot"}),
    ],
)
def test_editor_schemas_take_the_examples_and_refuse_a_slip(name, pattern, slip):
    validator = jsonschema.Draft202012Validator(editor_schemas()[name])
    examples = [yaml.safe_load(file.read_text()) for file in (ROOT / "examples").glob(pattern)]
    assert len(examples) == 3
    assert all(map(validator.is_valid, examples))
    assert not validator.is_valid(slip)

"""`promptreg add`."""

import pytest
import yaml

from tests.support.project import CASES, case


@pytest.mark.parametrize("source", ["--input 'no: {{x}}\n 0123'", "--file in.txt", "< in.txt"])
def test_add_takes_the_input_from_anywhere(shop, server, source):
    shop.write_all(
        {"in.txt": "no: {{x}}\r\n 0123\r\n", "prompt/v1/user.md": "{{question}}", CASES: "[]"}
    )
    ran = shop.sh(
        f"promptreg add odd {source} --contains '{{{{x}}}}' --check 'length: {{max: 99}}' --tag t"
    )
    assert ran.code == 0
    assert shop.check("--tag", "t").case("odd")["outcome"] == "pass"
    assert server.calls[0].user == "no: {{x}}\n 0123"


def test_add_refuses_or_reports_a_bad_case(shop):
    for arguments in (
        ["refunds", "--contains", "x"],
        ["new"],
        ["../new", "--contains", "x"],
        ["cases", "--equals", "x"],
    ):
        assert shop.run("add", *arguments, "--input", "x").code == 2
    ran = shop.run("add", "new", "--input", "kept", "--regex", "(")
    assert ran.code == 1
    assert ran.says("check-invalid")
    assert yaml.safe_load(shop.read("tests/fixtures/new.yaml"))["input"] == "kept"


def test_add_to_a_named_prompt(shop):
    shop.write_all({"prompt/sales/v1.md": "Sell.", "tests/fixtures/sales/a.yaml": case("a")})
    shop.run(
        "add",
        "new",
        "--prompt",
        "sales",
        "--input",
        "x",
        "--contains",
        "zzz",
        "--known-failure",
        "not yet",
    )
    report = shop.check("--case", "new")
    assert report.code == 0
    assert report.case("new")["prompt"] == "sales"


@pytest.mark.parametrize(
    "arguments",
    ["new --input late --contains late", "--from faq.csv --map input=q --map contains=a"],
)
def test_the_only_prompt_keeps_its_folders_of_cases(project, server, arguments):
    project.write("prompt/model.yaml", {"model": "bot", "base_url": server.url})
    project.write_all({"prompt/shop/v1.md": "Sell.", "tests/fixtures/sales/a.yaml": case("a")})
    project.write("faq.csv", "q,a\nlate,late\n")
    assert project.run("add", *arguments.split()).code == 0
    assert project.check()["summary"]["passed"] == 2

"""init, add, cache, and the manual's own commands."""

import re
import shlex
import sqlite3
from contextlib import closing

import pytest
import yaml

from promptreg.cli.dispatch import COMMANDS
from promptreg.suite.models import DEFAULT_MODEL, shutdown_date
from tests.support.project import CASES, ROOT, SYSTEM, case


def policy_bot(call):
    return " ".join(line for line in call.system.splitlines() if line.startswith("-"))


def test_the_tutorial_runs_as_written(project, server):
    server.answer = policy_bot
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    folder, outputs = "..", []
    for command in "".join(blocks).replace("http://127.0.0.1:8089/v1", server.url).splitlines():
        if command.startswith("cd "):
            folder += "/" + command[3:]
            continue
        ran = project.sh(command, folder=folder)
        assert ran.code == command.endswith("# exits 1"), (command, ran.output)
        outputs.append(ran)
    for said in (
        "REGRESSED return-window",
        "1 of 2 changes broke return-window",
        "must be committed too",
    ):
        assert any(ran.says(said) for ran in outputs), said


def test_the_python_examples_run_as_written(shop):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    outputs = [shop.sh(shlex.join(["python", "-c", block])).output for block in blocks]
    assert outputs[0] == "bot How long does a refund take?\n"
    assert outputs[1].endswith("passed 0 3\n")


def test_the_manual_names_every_command_and_links_to_what_exists(project):
    manual = (ROOT / "docs/commands.md").read_text()
    for name in COMMANDS:
        assert f"`{name}" in manual
        assert project.run(name, "--help").says(f"usage: promptreg {name}")
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for path, _, anchor in (
            link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text())
        ):
            linked = page.parent / path if path else page
            assert linked.exists(), (page, path)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in linked.read_text().lower(), (
                page,
                anchor,
            )


def test_init_adds_only_what_is_missing(project, server):
    mine = {
        "prompts/v1/user.md": "Tell {{name}} a joke.",
        ".gitattributes": "* text=auto",
        ".pre-commit-config.yaml": "repos:\n",
    }
    project.write_all(mine)
    ran = project.run("init", "--model", "bot", "--base-url", server.url, "--pre-commit")
    assert project.git("status", "--porcelain", "-uall").count("??") == 6
    assert ran.says("entry: promptreg hook")
    assert (
        project.read(".gitattributes") == "* text=auto\ntests/recordings/**/*.jsonl merge=union\n"
    )
    assert project.read(".pre-commit-config.yaml") == "repos:\n"
    assert project.check("--strict").code == 0
    assert project.git("check-attr", "merge", "tests/recordings/v1.jsonl").endswith("union")
    assert project.save().run("init").says("Nothing is missing")
    assert not project.git("status", "--porcelain")


def test_the_offered_pre_commit_entry_guards_commits(project, server, tmp_path):
    server.answer = policy_bot
    project.run("init", "--model", "bot", "--base-url", server.url, "--pre-commit")
    home = {"PRE_COMMIT_HOME": str(tmp_path / "home")}
    assert project.sh("pre-commit install", **home).code == project.commit(**home).code == 0
    project.write(SYSTEM, "- Nothing.")
    assert project.commit(**home).says("2 must-pass cases regressed")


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


def test_cache_command(shop):
    assert shop.run("cache").says("0 replies")
    assert shop.run("cache", "dir").output.strip().endswith(".git/promptreg")
    shop.check()
    with closing(sqlite3.connect(shop.path / ".git/promptreg/cache.db")) as database, database:
        database.execute("UPDATE Cache SET value = json_set(value, '$.stored', 0) WHERE rowid = 1")
    assert shop.run("cache", "prune").says("Dropped 1 reply")
    assert shop.run("cache", "clear").says("Dropped 2 replies")
    assert shop.check("--offline").code == 3


def test_init_keeps_clear_of_other_fixtures(project, server):
    project.write("tests/fixtures/user.json", {"name": "Ada"})
    project.run("init", "--model", "bot", "--base-url", server.url)
    assert project.json("lint").findings == []
    assert project.check()["summary"]["total"] == 2


def test_init_says_what_it_cannot_mend(project):
    project.write_all({"prompt/v1/system.md": "Hello", "prompt/model.yaml": "temperature: 0"})
    assert project.run("init", "--model", "bot").says("no model is named")


def test_init_does_not_pass_over_another_model(project, server):
    project.run("init")
    ran = project.run("init", "--model", "bot", "--base-url", server.url)
    assert ran.code == 2
    assert ran.says("prompt/model.yaml already names gpt-6-luna at openai")
    assert project.run("init", "--model", "gpt-6-luna").says("Nothing is missing.")


def test_a_report_among_the_cases_is_one_finding(shop):
    shop.run("check", "--report", "tests/fixtures/report.json")
    assert shop.json("lint").findings == [("unknown-key", "tests/fixtures/report.json", 1, 1)]


def test_the_default_model_has_no_shutdown_date():
    assert shutdown_date("openai", "gpt-4o-mini").isoformat() == "2027-01-14"
    assert shutdown_date("openai", DEFAULT_MODEL) is None


@pytest.mark.parametrize(
    "flags",
    [(), ("--model", "gpt-6.3-astra"), ("--provider", "anthropic", "--model", "claude-opus-5-5")],
)
def test_init_writes_no_setting_that_a_current_model_refuses(project, flags):
    project.run("init", *flags)
    assert "temperature" not in project.read("prompt/model.yaml")
    assert project.json("lint").findings == []

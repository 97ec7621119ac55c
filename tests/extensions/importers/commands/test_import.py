"""`promptreg import`: converting promptfoo configurations."""

import pytest
import yaml

import promptreg
from tests.support.promptfoo import imported_verdicts

CONFIG = "promptfooconfig.yaml"
CONTAINS = {"type": "contains", "value": "a"}
SCRIPT = {"type": "javascript", "value": "require('./grade')(output)"}
ODD_KEYS = ("prompts", "providers", "tests", "defaultTest")


def imported(project, name="", **written):
    basics = {
        "prompts": ["Say {{x}}"],
        "providers": ["openai:gpt-4o"],
        "tests": [{"vars": {"x": 1}, "assert": [CONTAINS]}],
    }
    project.write(CONFIG, basics | written)
    return project.run("import", CONFIG, *["--name", name] * bool(name))


def test_every_converted_assertion_keeps_its_meaning(project, server):
    verdicts = imported_verdicts(project, server)
    assert len(verdicts) > 100
    assert [each for each in verdicts if not each[0].endswith(each[1])] == []


def test_what_is_left_out_is_listed_and_a_case_with_no_check_is_skipped(project):
    tests = [
        {"description": "Only code", "vars": {"x": 1}, "assert": [SCRIPT]},
        {
            "description": "Partly",
            "vars": {"x": 2},
            "assert": [SCRIPT, CONTAINS],
            "metadata": {"severity": "Low", "team": "a"},
        },
        {"description": "Weighted", "vars": {"x": 3}, "assert": [CONTAINS], "threshold": 0.5},
        {"description": "Private", "vars": {"x": "file://../secret.txt"}, "assert": [CONTAINS]},
        "file://generate.py",
    ]
    (project.path.parent / "secret.txt").write_text("private")
    provider = {
        "id": "anthropic:messages:claude",
        "config": {"apiKey": "hunter2hunter2", "max_tokens": 9},
    }
    ran = imported(
        project, tests=tests, providers=["exec:run.sh", provider, "openai:gpt-4o"], extensions=[]
    )
    for said in (
        "`javascript` with `require` (only-code, partly)",
        "`threshold`",
        "outside the repository",
        "generate.py",
        "`exec:run.sh`",
        "`apiKey`",
        "further provider",
        "`extensions`",
        "4 cases, 3 marked",
    ):
        assert ran.says(said), (said, ran.output)
    code, partly, *_ = yaml.safe_load(project.read("tests/fixtures/imported.yaml"))
    assert "javascript" in code["skip"]
    assert partly["severity"] == "low"
    assert partly["tags"] == ["team=a"]
    assert len(partly["checks"]) == 1
    assert yaml.safe_load(project.read("prompt/model.yaml")) == {
        "model": "claude",
        "provider": "anthropic",
        "temperature": 0,
        "max_tokens": 9,
    }


def test_several_prompts_become_active_versions_of_a_named_prompt(project, server):
    project.write("prompts.txt", "One {{x}}\n---\n{% if x %}Two {{x | upper}}{% endif %}\n")
    provider = {"id": "openai:chat:m", "config": {"apiBaseUrl": server.url}}
    imported(
        project,
        "old",
        prompts="file://prompts.txt",
        providers=[provider],
        tests=[{"vars": {"x": "a"}, "assert": [{"type": "icontains", "value": "a"}]}],
    )
    assert project.check().code == 0
    assert sorted(call.user for call in server.calls) == ["One a", "Two A"]
    assert (project.path / "prompt/old/v2/user.md").exists()


def test_nothing_is_overwritten(shop):
    assert shop.save().run("import", "absent.yaml").code == imported(shop).code == 2
    assert shop.git("status", "--porcelain") == f"?? {CONFIG}"


@pytest.mark.parametrize("key", ODD_KEYS)
@pytest.mark.parametrize(
    ("odd", "codes"),
    [
        (7, (2, 1, 0, 2)),
        ("text", (0, 1, 0, 2)),
        ([None], (2, 1, 0, 2)),
        ([[1]], (2, 1, 0, 2)),
        ({"a": {"b": 1}}, (0, 1, 0, 0)),
        ([{"id": 1, "vars": 2, "assert": 3}], (2, 1, 1, 2)),
        ({"assert": [{"type": "regex", "value": "("}, 5]}, (0, 1, 0, 0)),
    ],
)
def test_odd_configurations_get_a_message(project, key, odd, codes):
    """`codes` has the exit code for each of the keys: 1 leaves a lint error, and 2 no file."""
    ran = imported(project, **{key: odd})
    assert ran.code == codes[ODD_KEYS.index(key)]
    assert ran.says("promptreg:" if ran.code == 2 else "Imported")
    assert ran.says(": error [") == (ran.code == 1)
    assert (project.path / "prompt").exists() == (ran.code != 2)


def test_imports_into_one_project_do_not_share_settings(project):
    imported(project, "first", providers=["openai:o3-mini"])
    imported(project)
    project.write("prompt/model.yaml", "seed: 1")
    imported(project, "later", providers=["openai:o3-mini"])
    sent = {
        name: promptreg.load(project.path / "prompt" / name / "v1").request(x=1).keys()
        for name in ("first", "", "later")
    }
    assert sent == {
        "first": {"model", "messages", "seed"},
        "": {"model", "messages", "seed", "temperature", "max_tokens"},
        "later": {"model", "messages"},
    }


def test_several_imported_prompts_activate_no_other_version(project):
    imported(project, "old")
    project.write("prompt/old/v2/user.md", "Tell {{x}}")
    imported(project, "new", prompts=["Say {{x}}", "Shout {{x}}"])
    assert yaml.safe_load(project.read("promptreg.yaml")) == {
        "active": ["used", "new/v1", "new/v2"]
    }

"""`promptreg import` keeps what it can, and leaves a trace of the rest."""

import pytest
import yaml

from tests.extensions.importers.commands.test_import import CONTAINS, imported
from tests.support.promptfoo import imported_verdicts, parsed_files

TEST = {"vars": {"x": "a"}, "assert": [CONTAINS]}
LOST = {"type": "levenshtein", "value": "Hello", "threshold": 3}


def written(project, path="tests/fixtures/imported.yaml"):
    return yaml.safe_load(project.read(path))


def at(url, **config):
    return {"id": "openai:chat:o3", "config": {"apiBaseUrl": url, **config}}


def test_an_unused_variable_is_kept_without_a_warning(project):
    imported(project, tests=[TEST | {"vars": {"x": "a", "expected": "b"}}])
    assert written(project)[0]["vars"] == {"x": "a", "expected": "b"}
    assert project.run("lint", "--strict").code == 0


@pytest.mark.parametrize(
    "name", ["openai:codex-sdk", "anthropic:claude-agent-sdk", "exec:./bot", "file://bot.py"]
)
def test_an_agent_or_a_script_is_no_model(project, name):
    ran = imported(project, providers=[name])
    assert ran.says("Name the model behind it")
    assert not (project.path / "prompt/model.yaml").exists()


@pytest.mark.parametrize("model", ["gpt-5-codex", "codex-mini-latest"])
def test_a_model_may_be_named_like_an_agent(project, model):
    imported(project, providers=[f"openai:{model}"])
    assert written(project, "prompt/model.yaml")["model"] == model


def test_a_case_names_its_lost_assertion_but_no_key(project):
    lost = LOST | {"config": {"apiKey": "hunter2"}}
    imported(project, tests=[TEST | {"assert": [CONTAINS, lost]}])
    assert written(project)[0]["not_converted"] == [LOST]


def test_a_case_with_only_soft_checks_left_is_skipped(project):
    imported(project, tests=[TEST | {"assert": [{"type": "cost", "threshold": 1}, LOST]}])
    assert written(project)[0]["checks"] == [{"cost": {"max": 1}, "soft": True}]
    assert "levenshtein" in written(project)[0]["skip"]


@pytest.mark.parametrize(
    ("path", "text", "config"),
    [
        ("tests/fixtures/users.json", '[{"age": 1}]', {"fixtures": "tests/fixtures/promptreg"}),
        ("tests/fixtures/a.yaml", "- vars: {x: 1}", {"fixtures": "tests/fixtures/promptreg"}),
        ("prompts/mail/v1.txt", "Dear", {"prompts": "prompt"}),
        ("prompt/v1.txt", "Dear", {"prompts": "promptreg-prompts"}),
    ],
)
def test_a_folder_that_is_taken_is_left_alone(project, path, text, config):
    project.write(path, text)
    assert imported(project).code == 0
    assert written(project, "promptreg.yaml") == config


@pytest.mark.parametrize(
    ("files", "fields"),
    [
        ({"prompt/v1/schema.json": {"type": "object"}}, {}),
        ({}, {"then": [{"input": "And?", "checks": [{"contains": "And"}]}]}),
    ],
)
def test_cases_with_no_checks_of_their_own_stay_in_the_suite(project, server, files, fields):
    project.set_up(server, [{"id": "mine", "input": "Hi", **fields}]).write_all(files)
    imported(project, "other")
    assert project.check("--prompt", "default").by_id("outcome").keys() == {"mine"}


def test_a_known_address_becomes_its_provider_for_the_judge_too(project):
    router = at("https://openrouter.ai/api/v1/", apiKeyEnvar="OPENROUTER_API_KEY")
    graded = {"options": {"provider": router}, "assert": [{"type": "llm-rubric", "value": "Kind"}]}
    imported(project, providers=[router], defaultTest=graded)
    assert written(project, "prompt/model.yaml") == {"model": "o3", "provider": "openrouter"}
    assert written(project, "promptreg.yaml")["judge"]["provider"] == "openrouter"


def test_another_address_is_told_its_variable(project):
    ran = imported(project, providers=[at("https://llm.example/v1", apiKeyEnvar="MINE")])
    assert ran.says("PROMPTREG_KEY_LLM_EXAMPLE and not MINE")


def test_id_or_name_names_the_case(project):
    imported(project, tests=[TEST | {"id": "T-1", "name": "No"}, TEST | {"name": "Big order"}])
    assert [case["id"] for case in written(project)] == ["T-1", "big-order"]


def test_a_harmless_key_is_a_note_and_no_loss(project):
    test = TEST | {"options": {"timeout": 9}, "assert": [CONTAINS | {"note": "why"}]}
    providers = [{"id": "openai:o3", "delay": 1}]
    ran = imported(project, tests=[test], providers=providers, evaluateOptions={"cache": False})
    assert ran.says("`cache`, `delay`, `note`, `timeout`")
    assert not ran.says("not converted")


def test_a_repeated_expected_column_gives_a_check_each(project):
    project.write("t.csv", "q,__expected,__expected\nhi,contains: refund,contains: days\n")
    imported(project, tests="file://t.csv")
    assert [check["contains"] for check in written(project)[0]["checks"]] == ["refund", "days"]


@pytest.mark.parametrize(
    "columns",
    [
        "__expected,__expected,__expected",
        "__expected1,__expected1, __expected1",
        "__expected1,__expected2,__expected3",
    ],
)
def test_a_repeated_expected_column_keeps_every_filled_cell(project, columns):
    project.write("t.csv", f"x,{columns}\n1,icontains:a,icontains:b,\n")
    imported(project, tests="file://t.csv")
    assert written(project)[0]["checks"] == [{"contains": "a"}, {"contains": "b"}]


def test_example_turns_and_parsed_replies_keep_their_meaning(project, server):
    verdicts = imported_verdicts(project, server, parsed_files)
    assert [each for each in verdicts if not each[0].endswith(each[1])] == []
    assert len(written(project, "prompt/v1/messages.yaml")) == 4

"""The protocol against the real local model, which `make test-live` starts."""

import yaml

from tests.support.project import CASES, ROOT, SYSTEM

MODEL = {"model": "smollm2-360M", "base_url": "http://127.0.0.1:8089/v1"}
SETTINGS = MODEL | {"temperature": 0, "seed": 42}
CONFIG = {
    "concurrency": 1,
    "timeout": 300,
    "embeddings": MODEL,
    "judge": SETTINGS | {"structured_output": "strict", "max_tokens": 400},
}
CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}


def replayed(project, *command):
    """The report of a live run, after showing that it replays with and without a cache."""
    first = project.json(*command)
    assert first["summary"]["calls"] > 0 and project.json(*command)["summary"]["calls"] == 0
    assert project.run(
        *(["record"] if command == ("check",) else [*command, "--record"]), "--offline"
    ).code in (0, 1)
    again = project.save().clone("ci").json(*command, "--offline")
    assert (again["result"], again.get("cases"), again.get("examples")) == (
        first["result"],
        first.get("cases"),
        first.get("examples"),
    )
    print("\n" + project.run(*command, *["--verbose"] * (command == ("check",))).output)
    return first


def one_case(project, check, settings=None):
    question = {
        "id": "a",
        "input": "What is the capital of France?",
        "severity": "low",
        "checks": [check],
    }
    project.write_all(
        {
            "promptreg.yaml": CONFIG,
            "prompt/model.yaml": SETTINGS | (settings or {}),
            SYSTEM: "Be brief.\n",
            CASES: question,
        }
    )
    return replayed(project, "check").case("a")


def test_structured_output(project):
    project.write("prompt/v1/schema.json", CITY)
    assert (
        one_case(project, {"at": "$.city", "contains": "Paris"}, {"structured_output": "strict"})[
            "outcome"
        ]
        == "pass"
    )


def test_cut_off_reply(project):
    assert one_case(project, {"length": {"min": 1}}, {"max_tokens": 2})["reasons"] == [
        "cut off at the token limit"
    ]


def test_responses_api(project):
    assert (
        one_case(project, {"contains": "Paris"}, {"api": "responses", "max_output_tokens": 40})[
            "outcome"
        ]
        == "pass"
    )


def test_embeddings(project):
    assert (
        one_case(project, {"similar": "Paris is the capital of France.", "min": 0.5})["outcome"]
        == "pass"
    )


def test_judge(project):
    assert one_case(project, {"rubric": "Names Paris."})["judge_reasons"]


def test_calibrate_on_the_health_example(project):
    example = ROOT / "examples/health"
    for file in example.rglob("*.*"):
        project.write(str(file.relative_to(example)), file.read_bytes())
    own_instructions = yaml.safe_load(project.read("promptreg.yaml"))["judge"]["prompt"]
    project.write(
        "promptreg.yaml", CONFIG | {"judge": CONFIG["judge"] | {"prompt": own_instructions}}
    )
    assert len(replayed(project, "calibrate")["examples"]) == 12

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


def replayed(project, command, recording):
    """The report of a live run, after showing that it replays with and without a cache."""
    first = project.json(command)
    assert first["summary"]["calls"] > 0 and project.json(command)["summary"]["calls"] == 0
    print("\n" + project.run(command, *["--verbose"] * (command == "check")).output)
    project.run(*recording, "--offline")
    again = project.save().clone("ci").json(command, "--offline")
    for name in ("result", "cases", "examples"):
        assert again.get(name) == first.get(name)
    return first


def one_case(project, check, **settings):
    project.write("promptreg.yaml", CONFIG)
    project.write("prompt/model.yaml", SETTINGS | settings)
    project.write(SYSTEM, "Be brief.\n")
    project.write(CASES, {"id": "a", "input": "What is the capital of France?", "checks": [check]})
    return replayed(project, "check", ["record"]).case("a")


def test_structured_output(project):
    project.write("prompt/v1/schema.json", CITY)
    case = one_case(project, {"at": "$.city", "contains": "Paris"}, structured_output="strict")
    assert case["outcome"] == "pass"


def test_cut_off_reply(project):
    case = one_case(project, {"length": {"min": 1}}, max_tokens=2)
    assert case["reasons"] == ["cut off at the token limit in 3 of 3 samples"]


def test_responses_api(project):
    case = one_case(project, {"contains": "Paris"}, api="responses", max_output_tokens=40)
    assert case["outcome"] == "pass"


def test_embeddings(project):
    case = one_case(project, {"similar": "Paris is the capital of France.", "min": 0.5})
    assert case["outcome"] == "pass"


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
    assert len(replayed(project, "calibrate", ["calibrate", "--record"])["examples"]) == 12

"""`promptreg import` makes the tests and the requests that promptfoo would, and no others."""

import pytest

from tests.extensions.importers.commands.test_import import CONTAINS, imported
from tests.extensions.importers.commands.test_import_losses import written

HELLO = {"type": "contains", "value": "{{word}}"}
SCENARIO = {
    "config": [{"vars": {"x": "fr", "word": "Salut"}}, {"vars": {"x": "de"}, "assert": [CONTAINS]}],
    "tests": [{"vars": {"y": "a"}, "assert": [HELLO]}, {"vars": {"y": "b", "word": "Own"}}],
}
DEFAULTS = {"vars": {"word": "Hi"}, "assert": [{"type": "not-contains", "value": "sorry"}]}


@pytest.mark.parametrize("scenarios", [[SCENARIO], "file://s.yaml", ["file://s*.yaml"]])
def test_each_test_of_a_scenario_runs_with_each_of_its_configs(project, scenarios):
    project.write("s.yaml", [SCENARIO])
    ran = imported(
        project, prompts=["{{x}} {{y}}"], tests=None, scenarios=scenarios, defaultTest=DEFAULTS
    )
    assert ran.says("4 cases, 0 marked") and not ran.says("not converted"), ran.output
    made = [
        (*map(case["vars"].get, ("x", "y", "word")), [c.get("contains") for c in case["checks"]])
        for case in written(project)
    ]
    assert made == [
        ("fr", "a", "Salut", [None, "Salut"]),
        ("fr", "b", "Own", [None]),
        ("de", "a", "Hi", [None, "a", "Hi"]),
        ("de", "b", "Own", [None, "a"]),
    ]


def test_scenarios_follow_the_other_tests_and_may_name_files(project):
    project.write("more.csv", "x,__expected\nrow,contains: row\n")
    scenarios = [{"config": [{}], "tests": "file://more.csv"}, {"config": [{"vars": {"x": "own"}}]}]
    imported(project, scenarios=scenarios)
    assert [case["vars"]["x"] for case in written(project)] == ["1", "row", "own"]


@pytest.mark.parametrize(
    "lost",
    [
        {"tests": "file://generate.py"},
        {"tests": ["file://absent.yaml"]},
        {"tests": "huggingface://datasets/a/b"},
        {"scenarios": "file://absent.yaml"},
        {"scenarios": [{"config": [{"vars": {"x": 1}}], "tests": "file://generate.js"}]},
        {"scenarios": [{"config": "file://absent.yaml", "tests": [{}]}]},
        {"scenarios": [{"tests": [{}]}]},
        {"scenarios": [7]},
        {"redteam": {"plugins": ["pii"]}},
    ],
)
def test_no_case_is_made_up_for_tests_that_were_left_out(project, lost):
    ran = imported(project, **{"tests": None, "defaultTest": DEFAULTS} | lost)
    assert ran.says("not converted") and ran.says("Imported 0 cases"), ran.output
    assert project.run("check", "--offline").code != 0


def test_default_test_alone_is_a_case_where_no_test_is_written(project):
    ran = imported(project, prompts=["Say hello"], tests=None, defaultTest=DEFAULTS)
    assert ran.says("1 case, 0 marked")


def test_variables_that_multiply_each_other_are_left_out(project):
    variables = {"x": "x" * 9_999} | {"a": "{{x}}" * 50, "b": "{{a}}" * 50, "c": "{{b}}" * 50}
    project.write("p.yaml", {"prompts": ["{{c}}"], "tests": [{"vars": variables}]})
    ran = project.sh("ulimit -v 300000 && promptreg import p.yaml")
    assert ran.says("more than 16 MiB") and ran.says("1 marked `skip`"), ran.output


USUAL = {"temperature": 0, "max_tokens": 1024}
RESPONSES = {"api": "responses"}


# As promptfoo 0.126.0 sends them.
@pytest.mark.parametrize(
    ("name", "config", "sent"),
    [
        ("groq:llama-3.3-70b-versatile", {}, USUAL),
        ("groq:openai/gpt-oss-120b", {}, {"temperature": 0}),
        ("groq:llama-3.3", {"temperature": 0.5}, USUAL | {"temperature": 0.5}),
        ("openrouter:meta/llama", {}, USUAL),
        ("openrouter:openai/gpt-6-luna", {}, {}),
        ("deepseek:deepseek-chat", {}, {"temperature": 0}),
        ("xai:grok-3", {}, USUAL),
        ("xai:grok-4", {}, {"temperature": 0}),
        ("togetherai:meta/llama", {}, USUAL),
        ("azure:chat:mine", {}, USUAL),
        ("mistral:mistral-large-latest", {}, {"max_tokens": 1024}),
        ("anthropic:messages:claude-sonnet-4-6", {}, USUAL),
        ("anthropic:claude-sonnet-4-6", {"top_p": 0.5}, {"max_tokens": 1024, "top_p": 0.5}),
        ("anthropic:messages:claude-opus-5", {}, {"max_tokens": 2048}),
        ("google:gemini-2.5-flash", {}, {}),
        ("openai:gpt-4o", {"omitDefaults": True}, {}),
        ("openai:gpt-6-luna", {}, RESPONSES),
        ("openai:gpt-6-luna", {"max_tokens": 5, "temperature": 0.5, "seed": 1}, RESPONSES),
        ("openai:gpt-5.6", {}, RESPONSES),
        ("openai:gpt-5.5-pro", {}, RESPONSES),
        ("openai:gpt-5.5", {}, {}),
        ("openai:chat:gpt-6-luna", {}, {}),
        ("ollama:completion:llama3.3", {}, {}),
    ],
)
def test_a_provider_gets_what_promptfoo_sends_unasked(project, name, config, sent):
    imported(project, providers=[{"id": name, "config": config}])
    settings = written(project, "prompt/model.yaml")
    del settings["provider"]
    assert settings == {"model": name.rpartition(":")[2]} | sent


def test_tools_and_a_format_reach_the_responses_api(project, server):
    tool = {"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}}
    config = {"apiBaseUrl": server.url, "tools": [tool], "reasoning_effort": "low"}
    config["response_format"] = {"type": "json_object"}
    ran = imported(project, providers=[{"id": "openai:gpt-6-luna", "config": config}])
    assert ran.code == 0, ran.output
    project.run("check")
    call = server.calls[0]
    assert call.path.endswith("/responses")
    assert call.body["tools"][0]["name"] == "f"
    assert call.body["text"] == {"format": {"type": "json_object"}}
    assert call.body["reasoning"] == {"effort": "low"}


@pytest.mark.parametrize(
    ("number", "printed"), [(2.0, "2"), (1e-5, "0.00001"), (1e-7, "1e-7"), (1e21, "1e+21")]
)
def test_a_number_in_a_check_is_printed_as_javascript_prints_it(project, number, printed):
    test = {"vars": {"x": "a", "word": number}, "assert": [HELLO]}
    project.write("more.json", [test])
    imported(project, tests="file://more.json")
    assert written(project)[0]["checks"][0]["contains"] == printed

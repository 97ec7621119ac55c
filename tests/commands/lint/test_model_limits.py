"""What current models refuse."""

import pytest

from tests.support.lint import CONFIG, MODEL, TOOLS
from tests.support.project import case

FUNCTION = '[{"name": "find"}]'


def unsupported(lint, settings, files=()):
    report = lint({MODEL: f"{{{settings}}}", **dict(files)})
    assert report.code == 0
    return [each for each in report["lint"] if each["rule"] == "provider-unsupported"]


@pytest.mark.parametrize(
    ("model", "setting"),
    [
        ("gpt-5.6-sol", "temperature: 0"),
        ("gpt-6-luna", "top_p: 0.5"),
        ("gpt-6-luna, reasoning_effort: low", "temperature: 0"),
        ("gpt-5.4, reasoning_effort: low", "temperature: 0"),
        ("gpt-6.3-astra", "temperature: 0"),
        ("gpt-6.3-astra", "reasoning_effort: none"),
        ("gpt-6.3-astra", "stop: END"),
        ("gpt-6-luna, reasoning_effort: none", "stop: END"),
        ("o3, provider: azure", "temperature: 0"),
        ("GPT-6-Luna-prod, provider: azure", "max_tokens: 9"),
        ("claude-sonnet-5, provider: anthropic", "temperature: 0"),
        ("claude-haiku-5-5, provider: anthropic", "top_p: 0.5"),
        ("claude-fable-5-1, provider: anthropic", "temperature: 0"),
        ("claude-mythos-preview, provider: anthropic", "temperature: 0"),
        ("claude-haiku-4-5, provider: anthropic, temperature: 0", "top_p: 0.5"),
        ("mistral-large-latest, provider: mistral", "max_completion_tokens: 9"),
        ("grok-4.5, provider: xai", "presence_penalty: 0"),
        ("grok-4-fast, provider: xai", "frequency_penalty: 1"),
    ],
)
def test_a_refused_setting_gets_one_warning(lint, model, setting):
    (finding,) = unsupported(lint, f"model: {model},\n{setting}")
    assert (finding["file"], finding["line"]) == (MODEL, 2)


@pytest.mark.parametrize(
    "settings",
    [
        "model: gpt-6-luna, temperature: 0, reasoning_effort: none",
        "model: gpt-6-luna, temperature: 0, extra: {reasoning_effort: none}",
        "model: gpt-5.6-terra, top_p: 0.5, api: responses, reasoning: {effort: none}",
        "model: gpt-6.3-astra, temperature: 1",
        "model: gpt-5.4, temperature: 0",
        "model: o365-helper, provider: azure, temperature: 0",
        "model: gpt-6-luna, base_url: 'http://127.0.0.1:1', temperature: 0",
        "model: claude-sonnet-4-6, provider: anthropic, temperature: 0",
        "model: mistral-large-latest, provider: mistral, max_tokens: 9",
        "model: grok-3, provider: xai, presence_penalty: 1",
    ],
)
def test_a_setting_that_the_model_takes_gets_none(lint, settings):
    assert unsupported(lint, settings) == []


@pytest.mark.parametrize("model", ["gpt-6.3-astra", "gpt-6.1-sol"])
def test_an_effort_that_the_model_lacks_does_not_excuse_a_temperature(lint, model):
    found = unsupported(lint, f"model: {model}, temperature: 0, reasoning_effort: none")
    assert [each["remedy"] for each in found] == ["Remove it.", "Choose `low`."]


def test_the_judge_is_held_to_the_same_table(lint):
    (finding,) = unsupported(lint, "", {CONFIG: "judge: {model: gpt-6-luna, temperature: 0}"})
    assert finding["file"] == CONFIG


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ("model: gpt-5.6-terra", "Set `api: responses`, or set `reasoning_effort: none`."),
        ("model: gpt-6-luna", "Set `api: responses`, or set `reasoning_effort: none`."),
        ("model: gpt-6.3-astra", "Set `api: responses`."),
        (
            "model: gpt-5.5, reasoning_effort: low",
            "Set `api: responses`, or set `reasoning_effort: none`.",
        ),
    ],
)
def test_tools_in_the_chat_api_need_reasoning_off(lint, settings, remedy):
    (finding,) = unsupported(lint, settings, {TOOLS: FUNCTION})
    assert (finding["file"], finding["remedy"]) == (TOOLS, remedy)


@pytest.mark.parametrize("settings", ["api: responses", "reasoning_effort: none", "model: gpt-5.5"])
def test_either_remedy_for_tools_is_enough(lint, settings):
    assert unsupported(lint, settings, {TOOLS: FUNCTION}) == []


def test_the_request_with_tools_is_sent_as_written(project, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    project.set_up(server, [case("refunds")])
    project.write_all({"prompt/model.yaml": "model: gpt-6-luna", TOOLS: FUNCTION})
    assert [each["rule"] for each in project.check()["lint"]] == ["provider-unsupported"]
    (call,) = server.calls
    assert call.path == "/v1/chat/completions"
    assert call.body.keys() == {"model", "messages", "tools"}

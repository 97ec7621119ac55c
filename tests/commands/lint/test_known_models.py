"""Warnings about models that are gone, or that the chat API does not serve."""

import pytest

from tests.support.project import CASES, SYSTEM, case


def warned(project, rule, **settings):
    project.write_all({"prompt/model.yaml": settings, SYSTEM: "Help.", CASES: [case("refunds")]})
    return [each for each in project.json("lint")["lint"] if each["rule"] == rule]


@pytest.mark.parametrize(
    ("provider", "model", "day"),
    [
        ("openai", "ft:gpt-4.1-nano-2025-04-14:acme::a1", "2026-10-23"),
        ("openai", "ft:gpt-3.5-turbo-0613:acme:bot:a1", "2026-10-23"),
        ("openai", "o3-pro", "2026-12-11"),
        ("anthropic", "claude-sonnet-4-5", "2026-11-30"),
        ("gemini", "models/gemini-2.5-pro", "2026-12-01"),
        ("deepseek", "deepseek-chat", "2026-07-24"),
    ],
)
def test_a_retired_model_is_named_with_its_day(project, provider, model, day):
    (finding,) = warned(project, "model-retired", provider=provider, model=model)
    assert day in finding["message"]
    assert ("gpt-6-luna" in str(finding)) == (provider == "openai")


def test_another_host_keeps_its_own_dates(project):
    assert not warned(project, "model-retired", provider="openrouter", model="claude-sonnet-4-5")


@pytest.mark.parametrize("model", ["gpt-5.5-pro", "gpt-5.3-codex", "o4-mini-deep-research"])
def test_a_model_of_the_responses_api_is_offered_that_api(project, model):
    (finding,) = warned(project, "provider-unsupported", model=model)
    assert "`api: responses`" in str(finding)
    assert not warned(project, "provider-unsupported", model=model, api="responses")
    assert not warned(project, "provider-unsupported", model=model, provider="openrouter")

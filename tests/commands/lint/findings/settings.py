"""Findings about settings, tools and models."""

from tests.support.lint import CONFIG, MODEL, TOOLS, checks, finds

SETTING_FINDINGS = [
    finds(
        "no model", {"prompt/model.yaml": "seed: 1"}, "setting-range model.yaml:1:1", remedy="model"
    ),
    finds(
        "settings out of range",
        {MODEL: "top_p: 1.5\nmax_tokens: 0\nprovider: anthropic"},
        "setting-range model.yaml:1:8",
        "setting-range model.yaml:2:13",
    ),
    finds(
        "temperature out of range",
        {MODEL: "temperature: 2.5\nreasoning_effort: none"},
        "setting-range model.yaml:1:14",
    ),
    finds(
        "user name in the URL", {MODEL: "base_url: http://a@b/v1"}, "setting-range model.yaml:1:11"
    ),
    finds(
        "bad tool name and parameters",
        {MODEL: "api: responses", TOOLS: '[{"name": "a b", "parameters": {"type": "string"}}]'},
        "tool-invalid tools.json:1:11",
        "tool-invalid tools.json:1:32",
    ),
    finds(
        "call of an unknown tool",
        checks("tool_call: fnd") | {MODEL: "api: responses", TOOLS: '[{"name": "find"}]'},
        "tool-invalid cases.yaml:3:16",
        remedy="`find`",
    ),
    finds(
        "choice of an unknown tool",
        {MODEL: "tool_choice: {type: function, function: {name: f}}"},
        "tool-invalid model.yaml:1:14",
    ),
    finds(
        "JSON mode", {MODEL: "structured_output: json"}, "json-mode-without-json model.yaml:1:20"
    ),
    finds(
        "no judge or embeddings",
        checks("rubric: a", "similar: b"),
        "judge-missing cases.yaml:3:13",
        "judge-missing cases.yaml:4:14",
        remedy="judge: {model",
    ),
    finds(
        "unsupported seed",
        {MODEL: "provider: gemini\nseed: 1"},
        "provider-unsupported model.yaml:2:7",
    ),
    finds(
        "retired model", {MODEL: "model: o3"}, "model-retired model.yaml:1:8", remedy="gpt-6-luna"
    ),
    finds(
        "retired judge",
        {CONFIG: "judge: {model: gpt-4}"},
        "model-retired promptreg.yaml:1:16",
        remedy="gpt-6-luna",
    ),
]

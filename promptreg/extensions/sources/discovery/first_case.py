"""A first case for a prompt, with a value of the right shape for each variable."""

import re
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.prompts.version import Version

_SAMPLE = "Hello"


def first_case(version: Version) -> Json:
    text, names = "", ["input"]
    if prompt := version.as_prompt:
        text = "\n".join(each.text for each in prompt.texts.values())
        names = sorted(prompt.variables - prompt.defaults.keys())
    variables = {name: _shaped(name, text) for name in names}
    return {"id": "first-case", "vars": variables, "checks": [{"not_contains": "as an AI"}]}


def _shaped(name: str, text: str, depth: int = 0) -> Any:
    """Guesses a value of the right shape from how the text uses the name."""
    word = rf"(?<![\w.]){re.escape(name)}"
    if depth > 3:
        return _SAMPLE
    if re.search(rf"\{{{word}:[^{{}}]*[dfeg%,]\}}", text):  # such as {price:.2f}
        return 1
    if re.search(rf"{word}\.values\(", text):  # often objects, whose methods no case can supply
        return {}
    if re.search(rf"{word}\.(items|keys)\(", text):
        return {"name": _SAMPLE}
    if loop := re.search(rf"\bfor (\w+) in {word}\b", text):
        return [_shaped(loop[1], text, depth + 1)]
    if re.search(rf"join\({word}\)|{word}(\.join\(|\[0\]|\s*\|\s*join)|#each {word}", text):
        return [_SAMPLE]
    inside_braces = " ".join(re.findall(r"\{[^{}]*\}", text))
    keys = re.findall(
        rf"""{word}(?:\.(?!length\b)(\w+)\b(?!\()|\[['"]?(\w+)['"]?\])""", inside_braces
    )
    shaped = {key: _shaped(f"{name}.{key}", text, depth + 1) for key in map("".join, keys)}
    return shaped or _SAMPLE

"""promptfoo's variables: lists multiply a test, files are read, and values are templates."""

import json
import math
import re
from itertools import product
from typing import Any

from promptreg import limits
from promptreg.extensions.importers.promptfoo.sources import NoEqual, Sources, is_file
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Source
from promptreg.parsing.js_conversions import to_string
from promptreg.parsing.reader import extension
from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.allowance import Allowance, substituted
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.template import Template

_SIMPLE = re.compile(r"\{\{\s*([A-Za-z_]\w*)\s*\}\}")
_MEDIA = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".mp3", ".wav", ".mp4")


def is_simple(template: str) -> bool:
    """Whether `template: double` reads it as Nunjucks does."""
    return "\\{{" not in template and not re.search(r"\{[{%#]", _SIMPLE.sub("", template))


def js_text(value: Any) -> str:
    """Writes a value as JavaScript would print it."""
    if isinstance(value, int | float):
        return to_string(value)
    if isinstance(value, list):
        return ",".join(map(js_text, value))
    return "" if value is None else as_text(value)


def render(text: str, variables: Json) -> str:
    try:
        if is_simple(text):
            return substituted(_SIMPLE, lambda name: js_text(variables.get(name[1])), text)
        return Template(text, "jinja", Source("")).render(variables)
    except TemplateError as error:
        raise NoEqual(f"a template that Jinja cannot render ({error})") from None


def _choices(value: Any, sources: Sources, *, expand: bool) -> list[Any]:
    if is_file(value):
        return [_from_file(path, sources) for path in sources.paths(value)]
    if expand and isinstance(value, list) and value and isinstance(value[0], str):
        return [choice for item in value for choice in _choices(item, sources, expand=False)]
    return [value.removesuffix("\n") if isinstance(value, str) else value]


def _from_file(path: str, sources: Sources) -> str:
    if extension(path) in _MEDIA:
        raise NoEqual(f"{path} is not text")
    if extension(path) in (".yaml", ".yml"):
        return json.dumps(sources.data(path), ensure_ascii=False, separators=(",", ":"))
    return sources.text(path).strip()


def combinations(written: Json, sources: Sources, *, expand: bool) -> list[Json]:
    choices = [_choices(value, sources, expand=expand) for value in written.values()]
    if math.prod(map(len, choices)) > limits.CASES:
        raise NoEqual(f"list variables that make more than {limits.CASES:,} cases")
    return [_resolved(dict(zip(written, values, strict=True))) for values in product(*choices)]


def _resolved(variables: Json) -> Json:
    """Fills variables into each other. A name that has no value stays as it is written."""

    def value_of(name: re.Match[str]) -> str:
        return js_text(variables[name[1]]) if name[1] in variables else name[0]

    allowance = Allowance()
    try:
        for _ in range(3):
            for key, value in variables.items():
                if isinstance(value, str) and len(value) < 100_000 and "{{" in value:
                    variables[key] = substituted(_SIMPLE, value_of, value)
                    allowance.spend(characters=len(variables[key]))
    except TemplateError as error:
        raise NoEqual(f"variables within variables, where {error}") from None
    return variables

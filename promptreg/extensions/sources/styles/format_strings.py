"""The style `format`: Python's str.format, which here can never reach into an object."""

import re
import string
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.allowance import joined
from promptreg.prompts.templates.errors import MissingVariable, TemplateError, line_at
from promptreg.prompts.templates.template import Style, Template

_REFERENCE = re.compile(r"([^\W\d]\w*|[0-9]*)((?:\[[^\]]+\]|\.[^\W\d]\w*)*)")
_STEP = re.compile(r"\[([^\]]+)\]|\.(\w+)")
_CONVERSIONS = {"r": repr, "s": str, "a": ascii}


class _Field(NamedTuple):
    name: str
    # An attribute is read as the key of that name, since a case's values are plain data.
    keys: tuple[str | int, ...]
    conversion: str | None
    spec: str
    offset: int


def _parse(text: str) -> Iterator[str | _Field]:
    offset, unnumbered = 0, count()
    try:
        for literal, reference, spec, conversion in string.Formatter().parse(text):
            yield literal
            offset += len(literal) + literal.count("{") + literal.count("}")
            if reference is None:
                continue
            match = _REFERENCE.fullmatch(reference)
            odd_conversion = conversion not in (None, *_CONVERSIONS)
            odd_spec = re.search(r"\d{5}|\{", spec or "")
            if not match or odd_conversion or odd_spec or "._" in reference:
                raise ValueError(
                    f"{{{reference[:40]}}} is not a plain variable with a short format"
                )
            steps = _STEP.findall(match[2])
            keys = tuple(int(key) if key.isdecimal() else key or name for key, name in steps)
            yield _Field(match[1] or str(next(unnumbered)), keys, conversion, spec or "", offset)
            offset = text.index("}", offset + len(reference)) + 1
    except ValueError as error:
        line = line_at(text, offset)
        raise TemplateError(f"{error}; write a literal brace twice", line) from None


@lru_cache(maxsize=256)
def _parts(text: str) -> tuple[str | _Field, ...]:
    return tuple(_parse(text))


def _placeholders(text: str, _: Template) -> dict[str, int]:
    return {each.name: each.offset for each in reversed(_parts(text)) if isinstance(each, _Field)}


def _filled(field: _Field, variables: Mapping[str, Any], *, native: bool) -> str:
    if field.name not in variables:
        raise MissingVariable(field.name)
    value = variables[field.name]
    try:
        for key in field.keys:
            value = value[key]
        if field.conversion:
            value = _CONVERSIONS[field.conversion](value)
        return format(
            value if native or type(value) in (int, float) else as_text(value), field.spec
        )
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise TemplateError(f"str.format failed: {error}") from None


def _render(text: str, template: Template, variables: Mapping[str, Any]) -> str:
    return joined(
        part if isinstance(part, str) else _filled(part, variables, native=template.habits.native)
        for part in _parts(text)
    )


STYLE = Style(_placeholders, _render, r"(?<!\{)\{[\w.\[\]]*(?:[!:][^{}]*)?\}")

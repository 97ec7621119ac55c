"""Ways to write a value in YAML so that it keeps its type."""

import re
from typing import Any

import yaml

from promptreg.extensions.diagnosis.editing.json_editor import to_json
from promptreg.parsing.scalars import parse_number

_PLAIN = re.compile(r"\w(?:[\w .,;!?'()/%+=@&*$-]*[^\s])?")
_TEXT_TAG = "tag:yaml.org,2002:str"
_RESOLVER: Any = yaml.resolver.Resolver()


def inline(value: Any, *, flow: bool = False, style: str = "") -> str:
    """Writes a value on one line.

    `flow` is for inside brackets, and `style` the quote to prefer.
    """
    if isinstance(value, dict):
        pairs = (f"{inline(k, flow=True)}: {inline(v, flow=True)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(inline(item, flow=True) for item in value) + "]"
    if isinstance(value, str) and value.isprintable():
        if style == "'":
            return "'" + value.replace("'", "''") + "'"
        if style != '"' and _needs_no_quotes(value, flow):
            return value
    return to_json(value)


def _needs_no_quotes(text: str, flow: bool) -> bool:
    """Whether it is text unquoted, even to YAML readers for which `no` and `007` are not."""
    if not _PLAIN.fullmatch(text) or re.search(r"[:#,?\[\]{}]" if flow else "[:#]", text):
        return False
    tag = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False))
    return tag == _TEXT_TAG and parse_number(text) is None


def block_lines(value: Any) -> list[str]:
    """Writes a list or mapping with one item on each line."""
    if not (value and isinstance(value, dict | list)):
        return [inline(value)]
    lines = []
    if isinstance(value, list):
        for first, *rest in map(block_lines, value):
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
        return lines
    for key, item in value.items():
        if item and isinstance(item, dict | list):
            lines += [f"{inline(key)}:", *(f"  {line}" for line in block_lines(item))]
        else:
            lines.append(f"{inline(key)}: {inline(item)}")
    return lines


def literal_block(text: str, indent: int, comment: str) -> str | None:
    """Writes a `|` block, or None if that would blur the text, as with spaces at a line's end."""
    lines = text.removesuffix("\n").split("\n")
    if not (lines[-1] and text[:1].strip()):
        return None
    if not all(line.isprintable() and line == line.rstrip() for line in lines):
        return None
    header = "|" if text.endswith("\n") else "|-"
    return "\n".join([header + comment, *(line and " " * indent + line for line in lines)])

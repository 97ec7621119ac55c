"""Finds the blocks of a template language in a text whose style would send them as they are."""

import re
from collections.abc import Iterator

from promptreg.prompts.templates.template import Template

_CODE = re.compile(
    r"^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)"
    r".*?(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|(?<!`)(?P<span>`++)[^\n]*?(?<!`)(?P=span)(?!`)",
    re.DOTALL | re.MULTILINE,
)
_JINJA_START = re.compile(r"\{%[-+]?\s*(?P<name>if|for)\b")
# A section, an inverted one, a parent, a block, a helper with any arguments, or a raw block.
_MUSTACHE_START = re.compile(r"\{\{~?\s*[#^<$][^{}]*\}\}|\{\{\{\{\s*\w[^{}]*\}\}\}\}")
_MUSTACHE_END = re.compile(r"\{\{~?\s*/[^{}]*\}\}")
_ONLY_HANDLEBARS = re.compile(r"\{\{(?:[~{]|\s*[#^]\s*(?:[>*]|[^\s{}]+\s+[^\s}]))")


def unrendered_blocks(template: Template) -> Iterator[tuple[int, str]]:
    """The offset of each language's first block, and the style that would render it."""
    if template.style in ("jinja", "mustache", "handlebars", "none"):
        return
    if not (_JINJA_START.search(template.text) or _MUSTACHE_END.search(template.text)):
        return
    # A prompt may well talk about templates, but then in code spans and fences.
    prose = _CODE.sub(lambda code: " " * len(code[0]), template.text)
    if (start := _JINJA_START.search(prose)) and f"end{start['name']}" in template.text:
        yield start.start(), "jinja"
    if (start := _MUSTACHE_START.search(prose)) and _MUSTACHE_END.search(prose, start.end()):
        yield start.start(), "handlebars" if _ONLY_HANDLEBARS.search(prose) else "mustache"

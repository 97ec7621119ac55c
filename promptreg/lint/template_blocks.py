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
# After this tag, blocks are written with other marks than braces.
_NEW_DELIMITERS = re.compile(r"\{\{=\s*[^\s=]+\s+[^\s=]+\s*=\}\}")
_ONLY_HANDLEBARS = re.compile(r"\{\{(?:[~{]|\s*[#^]\s*(?:[>*]|[^\s{}]+\s+[^\s}]))")


def unrendered_blocks(template: Template) -> Iterator[tuple[int, str]]:
    """The offset of each language's first block, and the style that would render it."""
    if template.style in ("jinja", "mustache", "handlebars", "none"):
        return
    signs = (_JINJA_START, _MUSTACHE_END, _NEW_DELIMITERS)
    if not any(sign.search(template.text) for sign in signs):
        return
    # A prompt may well talk about templates, but then in code spans and fences.
    prose = _CODE.sub(lambda code: " " * len(code[0]), template.text)
    if (start := _JINJA_START.search(prose)) and f"end{start['name']}" in template.text:
        yield start.start(), "jinja"
    if start := _NEW_DELIMITERS.search(prose):
        yield start.start(), "mustache"
    elif (start := _MUSTACHE_START.search(prose)) and _MUSTACHE_END.search(prose, start.end()):
        yield start.start(), "handlebars" if _ONLY_HANDLEBARS.search(prose) else "mustache"

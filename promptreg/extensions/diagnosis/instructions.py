"""Splits a prompt's text into the instructions that coverage takes out one at a time."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from promptreg.checks.markdown import tokens_of
from promptreg.extensions.diagnosis.sentences import sentence_starts
from promptreg.prompts.templates.template import Template, style_named

_CODE = ("fence", "code_block")
_BLOCKS = ("paragraph_open", "html_block", *_CODE)
_SENTENCE_END = re.compile(r"""[.!?:|\u061f\u06d4\u0964\u3002\uff01\uff1f]["')\]*_]*$""")
# A line that was wrapped is nearly as long as its paragraph's longest, and no shorter than this.
_NARROWEST_WRAP = 50
_MARKER = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?")
# These say where a message starts, or frame a part, and are no instruction.
_FRAME = re.compile(r"(?i)\s*(?:#?\s*(?:system|user|assistant)(?:\[.*\])?:|</?[\w-]+>)\s*")
# A label only names the part that follows. Its nouns are listed, since other short lines with a
# colon, such as "Never discuss:", decide what that part means.
_LABEL = re.compile(
    r"(?i)[\s*_]*(?:(?!(?:no|never|avoid|only|bad|wrong|forbidden|banned)\b)[^\W_]+ )?"
    r"(?:input|output|context|question|query|answer|response|message|request|text|content|document"
    r"|passage|source|history|example|instruction|rule|guideline|step|task|note|format|policy)s?"
    r"(?: \d+)?[*_]*:[\s*_]*"
)


class Removal(NamedTuple):
    # Its offset in the template's text.
    start: int
    text: str
    # The template's text without it. Its placeholders and tags stay.
    rest: str


def instructions_in(template: Template) -> Iterator[Removal]:
    lines = re.findall(r"[^\n\r]*(?:\n|\r|\Z)", template.text)
    syntax = re.compile(f"{template.field_pattern.pattern}|{style_named(template.style).tags}")
    whole, offsets = template.text, [0, *accumulate(map(len, lines))]
    for first, last, is_code in _ranges(lines, syntax):
        span = offsets[first], offsets[last]
        spans = [span] if is_code else _sentences(whole, *span, syntax)
        for start, end in spans:
            text = whole[start:end]
            words = syntax.sub("", text)
            if re.search(r"\w", words) and not (_FRAME.fullmatch(words) or _LABEL.fullmatch(words)):
                gap = " " if len(spans) > 1 else "\n"
                kept = "".join(match[0] + gap for match in syntax.finditer(text))
                yield Removal(start, text.rstrip(), whole[:start] + kept + whole[end:])


def _sentences(text: str, start: int, end: int, syntax: re.Pattern[str]) -> list[tuple[int, int]]:
    """Splits a long text. A list's marker and the last newline belong to no sentence."""
    own = text[start:end].rstrip()
    first = marker.end() if (marker := _MARKER.match(own)) else 0
    cuts = sentence_starts(own, first, syntax.pattern)
    return list(pairwise(start + at for at in (first, *cuts, len(own)))) if cuts else [(start, end)]


def _ranges(lines: list[str], syntax: re.Pattern[str]) -> Iterator[tuple[int, int, bool]]:
    """Yields each range of lines, and whether it is code."""
    # A text in code is often indented as a whole, which Markdown would take for a code block.
    indents = [len(line) - len(line.lstrip(" ")) for line in lines[1:] if line.strip()]
    margin = re.compile(rf" {{0,{min(indents, default=0)}}}")
    for token in tokens_of("".join(margin.sub("", line, count=1) for line in lines)):
        if token.type not in _BLOCKS or not token.map:
            continue
        start, end = token.map
        width = max(len(line) for line in lines[start:end])
        for number in range(start + 1, end) if token.type not in _CODE else ():
            if _starts_anew(lines[number - 1], lines[number], width, syntax):
                yield start, number, False
                start = number
        yield start, end, token.type in _CODE


def _starts_anew(above: str, line: str, width: int, syntax: re.Pattern[str]) -> bool:
    """Whether `line` is a rule of its own, and not the rest of a sentence that was wrapped."""
    if any(_FRAME.fullmatch(each) or not syntax.sub("", each).strip() for each in (above, line)):
        return True
    if _SENTENCE_END.search(above.rstrip()):
        return True
    was_full = len(above) + len(line.split()[0]) >= max(width, _NARROWEST_WRAP)
    is_indented = len(line) - len(line.lstrip()) > len(above) - len(above.lstrip())
    return not (
        was_full or is_indented or above.rstrip().endswith(",") or line.lstrip()[0].islower()
    )

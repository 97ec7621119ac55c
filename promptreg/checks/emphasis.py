"""Takes Markdown's emphasis off a text, and leaves all else as it was written."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, escape
from markdown_it.token import Token

from promptreg.checks.words import is_unspaced

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_RUN_OF_MARKS = re.compile(r"\*+|_+")
# Bold and italic together take three. More are a mask or a blank, as in ****1234****.
_MOST_MARKS = 3


def _marks_with_offsets(state: StateInline, silent: bool) -> bool:
    """Runs the parser's rule for emphasis, and notes each mark's offset, which that rule omits."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    for offset, token in enumerate(state.tokens[start - state.pos :], start):
        token.meta["offset"] = offset
    return True


def _escape_with_offset(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if not escape(state, silent):
        return False
    if not silent and state.src[start + 1] in "*_":
        state.tokens[-1].meta["backslash"] = start
    return True


# Without HTML, so that the text between a model's own tags is still Markdown.
_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable("inline")
_SPANS = MarkdownIt("commonmark", {"html": False})
_SPANS.inline.ruler.at("emphasis", _marks_with_offsets)
_SPANS.inline.ruler.at("escape", _escape_with_offset)


@lru_cache(maxsize=8)
def without_emphasis(text: str) -> str:
    lines = _LINE.findall(text)
    for token in _BLOCKS.parse(text):
        if token.type == "inline" and token.map:
            first, end = token.map
            block = "".join(lines[first:end])
            if "*" in block or "_" in block:
                marks = set(_emphasis_marks(block))
                plain = "".join(each for offset, each in enumerate(block) if offset not in marks)
                lines[first:end] = [plain] + [""] * (end - first - 1)
    return "".join(lines)


def _emphasis_marks(block: str) -> Iterator[int]:
    tokens: list[Token] = []
    _SPANS.inline.parse(block, _SPANS, {}, tokens)
    literal = set(_literal_marks(block))
    opened: list[int] = []
    for token in tokens:
        if "backslash" in token.meta:
            yield token.meta["backslash"]
        elif token.type in ("em_open", "strong_open"):
            opened.append(token.meta["offset"])
        elif token.type in ("em_close", "strong_close"):
            # Of a double mark, the token is the one next to the words.
            opening, closing = opened.pop(), token.meta["offset"]
            if opening not in literal and closing not in literal:
                for step in range(len(token.markup)):
                    yield from (opening - step, closing + step)


def _literal_marks(block: str) -> Iterator[int]:
    """Yields the offsets of a mask, and of marks in a word (2*3*4), which CommonMark emphasizes."""
    for run in _RUN_OF_MARKS.finditer(block):
        start, end = run.span()
        in_word = start and end < len(block) and _joins(block[start - 1]) and _joins(block[end])
        if in_word or end - start > _MOST_MARKS:
            yield from range(start, end)


def _joins(character: str) -> bool:
    """Says whether it is one word with a letter beside it. Korean adds particles with no space."""
    if is_unspaced(character) or unicodedata.name(character, "").startswith("HANGUL"):
        return False
    return unicodedata.category(character)[0] in "LMN"

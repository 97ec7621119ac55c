"""The structure of Markdown text, from a CommonMark parser."""

import re
from functools import lru_cache
from operator import eq
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from promptreg.checks import comparison
from promptreg.checks.emphasis import without_emphasis

_PARSER = MarkdownIt("commonmark")
_EMPHASIS = ("em", "strong")
_OTHER_BULLET = re.compile("^[\u2022\u2023\u2043\u25aa\u25cf\u25e6\u30fb\xb7\u2013]", re.MULTILINE)


class Heading(NamedTuple):
    title: str
    # With its Markdown.
    written: str
    level: int
    first_line: int
    end_line: int


@lru_cache(maxsize=8)
def tokens_of(text: str) -> list[Token]:
    return _PARSER.parse(text)


def headings(text: str) -> list[Heading]:
    tokens = tokens_of(text)
    found = []
    for number, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            inline = tokens[number + 1]
            found.append(Heading(_title(inline), inline.content, int(token.tag[1]), *token.map))
    return found


def _title(inline: Token) -> str:
    if any(part.tag in _EMPHASIS for part in inline.children or ()):
        (inline,) = _PARSER.parseInline(without_emphasis(inline.content))
    # What the parser still takes for emphasis is inside a word.
    return "".join(
        part.markup if part.tag in _EMPHASIS else part.content
        for part in inline.children or ()
        if part.tag in _EMPHASIS or part.type in ("text", "code_inline")
    )


def is_titled(heading: Heading, title: str, *, case_sensitive: bool) -> bool:
    """Compares a heading with a title, less any closing colon. `## Title` demands that level."""
    hashes, _, rest = title.strip().partition(" ")
    if rest and set(hashes) == {"#"}:
        if len(hashes) != heading.level:
            return False
        title = rest
    wanted, *found = (
        " ".join(each.split()).rstrip(":") for each in (title, heading.title, heading.written)
    )
    return any(
        comparison.holds(eq, each, wanted, exact=case_sensitive, trim=True) for each in found
    )


def section(text: str, title: str, *, case_sensitive: bool) -> str | None:
    """Returns the text from a heading to the next one of the same or a higher level."""
    all_headings = headings(text)
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, heading in enumerate(all_headings):
        if is_titled(heading, title, case_sensitive=case_sensitive):
            later = (
                each.first_line
                for each in all_headings[number + 1 :]
                if each.level <= heading.level
            )
            return "\n".join(lines[heading.end_line : next(later, len(lines))]).strip("\n")
    return None


def count_bullets(text: str) -> int:
    """Counts items of bulleted and numbered lists, without those nested in another item."""
    return sum(token.type == "list_item_open" and token.level == 1 for token in tokens_of(text))


def other_bullet(text: str) -> str:
    """Finds a sign that starts a line as a bullet does, but is not one of Markdown's."""
    found = _OTHER_BULLET.search(text)
    return found[0] if found else ""

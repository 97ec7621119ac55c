"""The thinking that some models write before their answer, in the same text."""

import json
import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

_TAGS = ("thinking", "think", "thought", "reasoning", "seed:think", "mm:think")
# By name, the patterns that open and close a block. A model's own tokens have one letter case.
_MARKERS = {
    **{tag: (rf"(?i:<{tag}(?:\s[^<>]*|/)?>)", rf"(?i:</{tag}\s*>)") for tag in _TAGS},
    "gemma": (r"<\|channel>thought", r"<channel\|>"),
    "mistral": (r"\[THINK\]", r"\[/THINK\]"),
    "cohere": (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    "kimi": ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
    "kimi-k3": (r"<\|open\|> ?think ?<\|sep\|>", r"<\|close\|> ?think ?<\|sep\|>"),
    # The second ending is what is left of the first by a server that drops the tokens.
    "gpt-oss": (
        r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>",
        r"(?:final ?(?:<\|constrain\|>\w+)?<\|message\|>|(?<![ `])assistantfinal)",
    ),
}
# Any model may be led to write these, while the others are what a reasoning model is trained on.
PLAIN_TAGS = frozenset({"thinking", "reasoning", "thought"})
# Keeping all of these leaves a text as it is.
NAMES = tuple(_MARKERS)
# After their thinking, Cohere's models, Kimi K3 and gpt-oss put the answer between tokens too.
_AROUND_ANSWER = (
    r"<\|(?:START|END)_(?:RESPONSE|TEXT)\|>|<\|(?:open|close)\|> ?(?:response|message) ?<\|sep\|>"
    r"|<\|return\|>"
)
_IN_WORDS = rf"(?i)\b({'|'.join(_TAGS)})[`'\"]? (?:XML )?tags?\b"
_LOOSELY_NAMED = {
    "think": r"""(?i)(?:named|called) \W?think\b|[`'"]think[`'"]""",
    "thought": r"(?i)\bthoughts?\b",
}
# What stands before a tag that is a word of a sentence, and before one that surely ends a thought.
_BEFORE_A_WORD = r"""(?:[^\s.!?] +|(?<!\S)["'(*\u2018\u201c]+)\Z"""
_BEFORE_AN_END = r"(?:(?:\A|\n)[ \t]*|[^\w\s])\Z"


class _Patterns(NamedTuple):
    """The opening and closing patterns. Each has one group for each of `NAMES`, in that order."""

    opening: re.Pattern[str]
    closing: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    sides = zip(*_MARKERS.values(), strict=True)
    return _Patterns(*(re.compile("|".join(f"({each})" for each in side)) for side in sides))


def _name(marker: re.Match[str]) -> str:
    return NAMES[(marker.lastindex or 0) - 1]


def may_have_marker(text: str) -> bool:
    """Makes a quick test for a marker, which spares most texts the patterns."""
    return "<" in text or "THINK]" in text or "\u25c1" in text or "assistantfinal" in text


def without_thinking(text: str, kept: Collection[str] = ()) -> str:
    """Returns the answer after any leading thinking. A block named in `kept` starts the answer."""
    if not may_have_marker(text):
        return text
    opening, rest = _patterns().opening, text.lstrip()
    if not opening.match(rest):
        end = _unopened(text, kept)
        rest = text[end.end() :].lstrip() if end else rest
    position = 0
    while (start := opening.match(rest, position)) and _name(start) not in kept:
        position = _end_of_block(rest, start)
    if rest[position:] == text.lstrip():
        return text
    return re.sub(_AROUND_ANSWER, "", rest[position:]).lstrip()


def asked_for(prompt: Iterable[str]) -> frozenset[str]:
    """Returns the names of the blocks whose tag or token the prompt's texts name."""
    names = set()
    for text in prompt:
        names |= {name.lower() for name in re.findall(_IN_WORDS, text)}
        for pattern in _patterns() if may_have_marker(text) else ():
            names |= set(map(_name, pattern.finditer(text)))
    return frozenset(names)


def not_own(text: str, prompt: Collection[str], model: str) -> frozenset[str]:
    """Names the blocks that in this reply may be other than the model's own thinking."""
    # Bedrock puts the thinking of gpt-oss in <reasoning> tags.
    names = {"thinking"} if "gpt-oss" in model else {"thinking", "reasoning"}
    for name, pattern in _LOOSELY_NAMED.items():
        if any(re.search(pattern, each) for each in prompt):
            names.add(name)
    if (end := _unopened(text, ())) and not _surely_ends(end):
        names.add(_name(end))
    return asked_for(prompt) | names


def _end_of_block(text: str, start: re.Match[str]) -> int:
    """Returns the offset past a block and its white space. An unclosed one takes all the rest."""
    closing = "" if start[0].endswith("/>") else _MARKERS[_name(start)][1]
    end = re.compile(closing + r"\s*").search(text, start.end())
    return end.end() if end else len(text)


def _unopened(text: str, kept: Collection[str]) -> re.Match[str] | None:
    """Finds the marker that ends thinking whose opening tag the chat template wrote, if any."""
    opening, closing = _patterns()
    ends = [end for end in closing.finditer(text) if _name(end) not in kept and not _is_word(end)]
    if not ends or _is_json(text):
        return None
    # A tag that follows a closing fence on its line would otherwise keep the fence open.
    prose = _without_code(re.sub(rf"(?<=```|~~~)(?={closing.pattern}).", "\n", text))
    for end in ends:
        if prose[end.start() : end.end()].strip():
            opened = map(_name, opening.finditer(prose, 0, end.start()))
            return None if _name(end) in opened else end
    return None


def _around(marker: re.Match[str]) -> tuple[str, str]:
    """Returns a little of the text before a marker, and of the text after it."""
    text, (start, end) = marker.string, marker.span()
    return text[max(start - 20, 0) : start], text[end : end + 20]


def _is_word(marker: re.Match[str]) -> bool:
    """Says whether a sentence speaks of it, as in "It ends with the </think> tag."."""
    before, after = _around(marker)
    return bool(re.search(_BEFORE_A_WORD, before)) and not re.match(r"\s*\n\s*\S", after)


def _surely_ends(marker: re.Match[str]) -> bool:
    """Says whether it starts a line, or comes straight after a sign or the last word of a line."""
    before, after = _around(marker)
    ends_line = after.startswith(("\r", "\n")) and not before.endswith(" ")
    return ends_line or bool(re.search(_BEFORE_AN_END, before))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _without_code(text: str) -> str:
    """Puts spaces in the place of Markdown's code, so that offsets stay."""
    from markdown_it import MarkdownIt

    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
    for token in MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text):
        if token.type in ("fence", "code_block") and token.map:
            lines[slice(*token.map)] = (" " * len(line) for line in lines[slice(*token.map)])
    return re.sub(r"`[^`\n]+`", lambda span: " " * len(span[0]), "".join(lines))

"""The thinking that some models write before their answer, in the same text."""

import re
from collections.abc import Collection, Iterable

# A prompt may ask for a block of one of these names as a part of the answer.
ASKABLE = ("thought", "reasoning")
_TAGS = ("thinking", "think", *ASKABLE)
_GEMMA = "channel"
# Keeping all of these leaves a text as it is.
NAMES = (*_TAGS, _GEMMA)
_NAME = f"(?P<name>{'|'.join(_TAGS)})"
_GEMMA_END = r"<channel\|>"
# Other models' own tokens for `think`. Each is matched in its own letter case.
_TOKENS = {
    "[THINK]": "[/THINK]",  # Mistral
    "<seed:think>": "</seed:think>",  # Seed
    "<|START_THINKING|>": "<|END_THINKING|>",  # Cohere
    "\u25c1think\u25b7": "\u25c1/think\u25b7",  # Kimi
}
_OPENING_TOKENS = tuple(_TOKENS)
_TOKEN = f"(?-i:(?P<token>{'|'.join(map(re.escape, _TOKENS))}))"

_START = re.compile(
    rf"\s*(?:<\|channel>thought|{_GEMMA_END}|<{_NAME}(?:\s[^<>]*|/)?>|{_TOKEN})", re.IGNORECASE
)
_LONE_END = re.compile(
    rf"^[ \t]*(?:</{_NAME}[ \t]*>|{_GEMMA_END})[ \t\r]*$", re.IGNORECASE | re.MULTILINE
)
_ASKED = re.compile(rf"</?({'|'.join(ASKABLE)})(?:\s[^<>]*)?>", re.IGNORECASE)
_ONE_BLOCK = re.compile(r"\s*<(think|thinking)>.*?</\1>", re.DOTALL)


def without_thinking(text: str, kept: Collection[str] = ()) -> str:
    """A block whose tag is named in `kept` starts the answer."""
    if "<" not in text and not text.lstrip().startswith(_OPENING_TOKENS):
        return text
    position = 0 if _START.match(text) else _end_of_unopened(text, kept)
    while (start := _START.match(text, position)) and _name(start) not in kept:
        position = _end_of_block(text, start)
    return text[position:].lstrip() if position else text


def asked_for(prompt: Iterable[str]) -> frozenset[str]:
    """The names of the blocks that the prompt's texts ask for by their tag."""
    return frozenset(name.lower() for text in prompt for name in _ASKED.findall(text))


def is_one_block(text: str) -> bool:
    """Whether it is a plain, closed block that no prompt can ask for, and nothing else."""
    block = _ONE_BLOCK.match(text)
    return block is not None and not text[block.end() :].strip()


def _name(tag: re.Match[str]) -> str:
    return "think" if tag.lastgroup == "token" else (tag["name"] or _GEMMA).lower()


def _end_of_block(text: str, start: re.Match[str]) -> int:
    if start["token"]:
        closing = re.escape(_TOKENS[start["token"]])
    elif start[0].endswith(("/>", "|>")):
        return start.end()
    else:
        closing = rf"</{_name(start)}\s*>" if start["name"] else _GEMMA_END
    end = re.compile(closing, re.IGNORECASE).search(text, start.end())
    return end.end() if end else len(text)


def _end_of_unopened(text: str, kept: Collection[str]) -> int:
    """Some chat templates write the opening tag themselves, so the reply has only the other."""
    ends = [end for end in _LONE_END.finditer(text) if _name(end) not in kept]
    if not ends:
        return 0
    prose = _without_code(text)
    for end in ends:
        if prose[end.start() : end.end()].strip():
            opening = rf"<{_name(end)}[\s>]" if end["name"] else r"<\|channel>"
            return 0 if re.search(opening, prose[: end.start()], re.IGNORECASE) else end.end()
    return 0


def _without_code(text: str) -> str:
    """With spaces in the place of Markdown's code, so that offsets stay."""
    from markdown_it import MarkdownIt

    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
    for token in MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text):
        if token.type in ("fence", "code_block") and token.map:
            lines[slice(*token.map)] = (" " * len(line) for line in lines[slice(*token.map)])
    return re.sub(r"`[^`\n]+`", lambda span: " " * len(span[0]), "".join(lines))

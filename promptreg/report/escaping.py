"""Keeps users' and models' text as text, wherever it is shown."""

import re

# Control characters, bidi overrides, lone surrogates, and what XML forbids.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# CI runners obey such lines in a job's output.
_RUNNER_COMMAND = re.compile(r"^([^\S\n]*)::|##(?=\[|vso\[|teamcity\[)", re.MULTILINE)
# Before a space, a colon means nothing, nor a full stop after a word. Nor does a decimal point.
_MARKDOWN_SYNTAX = re.compile(r"(?!(?:(?<!\d)(?<!www)\.|:)(?: |$)|(?<=\d)\.\d)[!-/:-@\[-`{-~]")
# What starts a mention, an address or an emoji, or names an issue, a label or the like.
_REFERENCE = re.compile(r'(?:[@#]|:(?! |$)|[!$%&~](?=[\w"])|GH-(?=\d))', re.IGNORECASE)


def visible(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def flat(text: str) -> str:
    return " ".join(text.split())


def one_line(text: str) -> str:
    return flat(visible(text))


def inert(output: str) -> str:
    """Disarms CI runners' commands in whole output, once wrapping has decided where lines start."""
    return _RUNNER_COMMAND.sub(lambda m: "##\\" if m[1] is None else m[1] + "\\::", output)


def markup(text: str) -> str:
    """Escapes text for XML and HTML, as content or as an attribute's value."""
    import html

    return html.escape(visible(text)).replace("::", "&#58;:").replace("##", "&#35;#")


def markdown(text: str) -> str:
    """Escapes text for one line or table cell, so that none becomes a link, mention or emoji."""
    # GitHub and GitLab look for references after they have decoded entities.
    broken = _REFERENCE.sub("\\g<0>\u200b", one_line(text))
    return _MARKDOWN_SYNTAX.sub(_entity, broken).replace("\u200b", "&#8203;")


def _entity(match: re.Match[str]) -> str:
    character = match[0]
    return character if character in ",-'\"?/%;=+()" else f"&#{ord(character)};"

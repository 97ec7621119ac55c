"""Keeps users' and models' text as text, wherever it is shown."""

import re

# Control characters, bidi overrides, lone surrogates, and what XML forbids.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# CI runners obey such lines in a job's output.
_RUNNER_COMMAND = re.compile(r"^([^\S\n]*)::|##(?=\[|vso\[|teamcity\[)", re.MULTILINE)
# A full stop after a letter, or a colon, means nothing before a space.
_MARKDOWN_SYNTAX = re.compile(r"(?!(?:(?<=[a-z`])\.|:)(?: |$))[!-/:-@\[-`{-~]")


def visible(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def inert(output: str) -> str:
    """For whole terminal output, after wrapping has decided where lines start."""
    return _RUNNER_COMMAND.sub(lambda m: "##\\" if m[1] is None else m[1] + "\\::", output)


def markup(text: str) -> str:
    """For XML and HTML, as content or as an attribute's value."""
    import html

    return html.escape(visible(text)).replace("::", "&#58;:").replace("##", "&#35;#")


def markdown(text: str) -> str:
    """For one line or table cell. Nothing in it becomes a link, a mention or an emoji."""
    return _MARKDOWN_SYNTAX.sub(_entity, one_line(text))


def _entity(match: re.Match[str]) -> str:
    character = match[0]
    if character in ",-'\"?/%;=+()":
        return character
    # GitHub finds mentions, issue numbers and addresses after it has decoded entities.
    return f"&#{ord(character)};" + ("&#8203;" if character in "@#:" else "")

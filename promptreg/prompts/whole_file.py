"""Checks a file that is a prompt's whole text, for front matter and for bytes that are no text."""

import re

from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.yaml_reader import read_yaml

_FRONT_MATTER = re.compile(
    r"---[ \t]*[\r\n](.*?[\r\n])(?:---|\.\.\.)[ \t]*(?:\r*\n|\r|\Z)", re.DOTALL
)


def front_matter_end(text: str) -> int:
    """Returns where an opening YAML mapping between two rules ends, or 0. Prose there is text."""
    match = _FRONT_MATTER.match(text)
    try:
        return match.end() if match and isinstance(read_yaml("", match[1])[0], dict) else 0
    except Invalid:
        return 0


def require_text(source: Source) -> None:
    if "\0" in source.text:
        message = "the file holds NUL bytes, so it is not UTF-8 text"
        raise Invalid("parse-error", source.start, message, "Save it as UTF-8.")

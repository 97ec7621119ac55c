"""A whole file as a prompt's text."""

import re

from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.yaml_reader import read_yaml
from promptreg.prompts.text import Piece, Text, lines_of

_FRONT_MATTER = re.compile(
    r"---[ \t]*[\r\n](.*?[\r\n])(?:---|\.\.\.)[ \t]*(?:\r*\n|\r|\Z)", re.DOTALL
)


def front_matter_end(text: str) -> int:
    """0 unless the text opens with a YAML mapping between two rules. Prose there is text."""
    match = _FRONT_MATTER.match(text)
    try:
        return match.end() if match and isinstance(read_yaml("", match[1])[0], dict) else 0
    except Invalid:
        return 0


def require_text(source: Source) -> None:
    if "\0" in source.text:
        message = "the file holds NUL bytes, so it is not UTF-8 text"
        raise Invalid("parse-error", source.start, message, "Save it as UTF-8.")


def text_from(source: Source, offset: int) -> Text:
    first = source.text.count("\n", 0, offset) + 1
    lines = lines_of(source.text[offset:])
    pieces = tuple(Piece(line, source.at_line(number)) for number, line in enumerate(lines, first))
    return Text(pieces, source.at_line(first))


def read(source: Source) -> Text:
    require_text(source)
    return text_from(source, front_matter_end(source.text))

"""A whole file as a prompt's text."""

from promptreg.extensions.sources.text import Piece, SourceText, lines_of
from promptreg.parsing.findings import Source
from promptreg.prompts.whole_file import front_matter_end, require_text


def text_from(source: Source, offset: int) -> SourceText:
    first = source.text.count("\n", 0, offset) + 1
    lines = lines_of(source.text[offset:])
    pieces = tuple(Piece(line, source.at_line(number)) for number, line in enumerate(lines, first))
    return SourceText(pieces, source.at_line(first))


def read(source: Source) -> SourceText:
    require_text(source)
    return text_from(source, front_matter_end(source.text))

"""The rows of a CSV file, each with its line."""

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

from promptreg import limits
from promptreg.parsing.findings import Invalid, Source


class TableRow(NamedTuple):
    line: int
    cells: list[str]


def read_rows(
    source: Source, delimiter: str, *, padded: bool = False, strict: bool = False
) -> Iterator[TableRow]:
    """Yields each row that is not blank. Unless `strict`, an open quote silently eats the rest."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    lines = io.StringIO(source.text, newline=None)
    table = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=strict)
    line = 1
    try:
        for cells in table:
            if any(cell.strip() for cell in cells):
                yield TableRow(line, cells)
            line = table.line_num + 1
    except csv.Error:
        raise Invalid(
            "parse-error",
            source.at_line(line),
            "a cell starts with a quote but does not end with one",
            "Put the whole cell in quotes, and write each quote inside it twice.",
        ) from None

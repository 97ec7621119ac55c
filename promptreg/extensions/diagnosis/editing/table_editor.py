"""Sets one value in a CSV or TSV file that is known to load."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from promptreg.checks.table import COLUMN_KINDS
from promptreg.extensions.diagnosis.editing.splices import LINE_END, Splice, spliced
from promptreg.extensions.diagnosis.editing.yaml_editor import set_in_yaml
from promptreg.parsing.csv_reader import TableRow, read_rows
from promptreg.parsing.findings import Pointer, Source
from promptreg.parsing.scalars import as_text
from promptreg.parsing.yaml_reader import read_yaml
from promptreg.suite.case_table import find_header, known_name

_QUOTED = r'"(?:[^"]++|"")*+"'


class _Table(NamedTuple):
    text: str
    delimiter: str
    # The space after each separator, if the header has one.
    padding: str
    line_starts: list[int]

    def spans(self, row: TableRow) -> Iterator[tuple[int, int]]:
        """Yields the span of each cell, with its quotes and without its padding."""
        skipped = " *" if self.padding else ""
        cell = re.compile(rf"{skipped}({_QUOTED}|[^{re.escape(self.delimiter)}\r\n]*)")
        offset = self.line_starts[row.line - 1]
        for _ in row.cells:
            found = cell.match(self.text, offset)
            assert found
            yield found.span(1)
            offset = found.end() + 1

    def set_cell(self, row: TableRow, number: int, content: str) -> Splice:
        """Returns the splice that sets a cell. A short row is filled up with empty cells."""
        spans = list(self.spans(row))
        start, end = spans[min(number, len(spans) - 1)]
        special = any(character in content for character in f'{self.delimiter}"\r\n')
        was_quoted = number < len(spans) and self.text.startswith('"', start)
        if special or was_quoted or content != content.strip():
            content = '"' + content.replace('"', '""') + '"'
        if number < len(spans):
            return Splice(start, end, content)
        separators = self.delimiter * (number - len(spans) + 1)
        return Splice(end, end, separators + (content and self.padding + content))


def set_in_table(text: str, line: int, pointer: Pointer, value: Any) -> list[Splice]:
    """Sets the value at `pointer` in the case whose row is at `line`, adding a missing column."""
    source = Source("", text)
    delimiter, header = find_header(source)
    padded = all(cell.startswith(" ") for cell in header.cells[1:])
    starts = [0, *(found.end() for found in LINE_END.finditer(text))]
    table = _Table(text, delimiter, " " * padded, starts)
    rows = [row for row in read_rows(source, delimiter, padded=padded) if row.line >= header.line]
    row = next(row for row in rows if row.line == line)
    columns = [known_name(cell) for cell in rows[0].cells]
    name = str(pointer[0])
    if name == "checks":
        return [_set_in_check(table, row, columns, pointer[1:], value)]
    if name in columns:
        return [table.set_cell(row, columns.index(name), as_text(value))]
    # Every full row grows, since other programs want rows of one length.
    splices = [table.set_cell(row, len(columns), as_text(value))]
    for other in rows:
        if other is not row and len(other.cells) == len(columns):
            is_header = other.cells == rows[0].cells
            splices.append(table.set_cell(other, len(columns), name if is_header else ""))
    return splices


def _set_in_check(
    table: _Table, row: TableRow, columns: list[str | None], pointer: Pointer, value: Any
) -> Splice:
    """Sets a value in one of a row's checks.

    A row's checks are those in columns of their own, then those in the `checks` column.
    """
    cells = enumerate(zip(columns, row.cells, strict=False))
    own = [number for number, (name, cell) in cells if name in COLUMN_KINDS and cell.strip()]
    index = int(pointer[0])
    if index < len(own):
        return table.set_cell(row, own[index], as_text(value))
    number = columns.index("checks")
    cell = row.cells[number]
    checks = cell.strip()
    is_list = isinstance(read_yaml("", checks)[0], list)
    inner = (index - len(own), *pointer[1:]) if is_list else pointer[1:]
    edited = spliced(checks, [set_in_yaml(checks, inner, value)])
    return table.set_cell(row, number, cell.replace(checks, edited, 1))

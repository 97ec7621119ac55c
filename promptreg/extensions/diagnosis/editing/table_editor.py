"""Sets values in a CSV or TSV file that is known to load."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from promptreg.checks.table import COLUMN_KINDS
from promptreg.extensions.diagnosis.editing.splices import LINE_END, Splice, ValueChange, spliced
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


def set_in_table(text: str, changes: Sequence[ValueChange]) -> list[Splice]:
    """Sets the values in the rows at their places' lines. They may add one column."""
    source = Source("", text)
    delimiter, header = find_header(source)
    padded = all(cell.startswith(" ") for cell in header.cells[1:])
    starts = [0, *(found.end() for found in LINE_END.finditer(text))]
    table = _Table(text, delimiter, " " * padded, starts)
    rows = [row for row in read_rows(source, delimiter, padded=padded) if row.line >= header.line]
    by_line = {row.line: row for row in rows}
    columns = [known_name(cell) for cell in rows[0].cells]
    # By the row's line and the column's number.
    cells: dict[tuple[int, int], str] = {}
    for place, value, _ in changes:
        row, name = by_line[place.position[0]], str(place.pointer[1])
        if name == "checks":
            number, inner = _cell_of_check(row, columns, place.pointer[2:])
            cell = cells.get((row.line, number), row.cells[number])
            cells[row.line, number] = _with_value(cell, inner, value) if inner else as_text(value)
            continue
        if name not in columns:
            # Every full row grows, since other programs want rows of one length.
            for each in (each for each in rows if len(each.cells) == len(columns)):
                cells[each.line, len(columns)] = name if each.cells == rows[0].cells else ""
            columns.append(name)
        cells[row.line, columns.index(name)] = as_text(value)
    return [table.set_cell(by_line[line], number, cell) for (line, number), cell in cells.items()]


def _cell_of_check(
    row: TableRow, columns: list[str | None], pointer: Pointer
) -> tuple[int, Pointer]:
    """Returns the column of a value in a row's checks, and the way to it if the cell is YAML.

    A row's checks are those in columns of their own, then those in the `checks` column.
    """
    cells = enumerate(zip(columns, row.cells, strict=False))
    own = [number for number, (name, cell) in cells if name in COLUMN_KINDS and cell.strip()]
    index = int(pointer[0])
    if index < len(own):
        return own[index], ()
    return columns.index("checks"), (index - len(own), *pointer[1:])


def _with_value(cell: str, pointer: Pointer, value: Any) -> str:
    checks = cell.strip()
    document, place = read_yaml("", checks)
    place = place.child(*pointer[not isinstance(document, list) :])
    edited = spliced(checks, set_in_yaml(checks, [ValueChange(place, value)]))
    return cell.replace(checks, edited, 1)

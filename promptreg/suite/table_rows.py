"""The rows of a spreadsheet that are no cases, and the cells that it has damaged."""

import re
from collections.abc import Iterator, Sequence

from promptreg.checks.expected import FieldPath
from promptreg.checks.table import COLUMN_KINDS
from promptreg.parsing.csv_reader import TableRow
from promptreg.parsing.findings import Fault, Level, Source
from promptreg.suite.case_format import SHEET_ERROR, is_mark
from promptreg.wording import quote

# A case key, a check kind, `vars.NAME`, a field of `expected`, or nothing if it has no header.
Column = str | FieldPath
_TOTAL = re.compile(
    r"(?i)(?:grand |sub-?)?(?:total[es]?|totaal|sum|summ[ae]|somm[ae]|suma|gesamt\w*|ergebnis"
    r"|average|mean|count|итого|合計|合计|总计|합계):?"
)
_FIGURE = re.compile(r"[\W\d]*(?:[A-Z]{3})?")
# What a spreadsheet makes of 5-7, of 1/2024 and of a card's number.
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_RESPELT = rf"\d\d?-{_MONTH}|{_MONTH}-\d\d|\d[.,]\d+E\+\d\d"
# A quick look, which clears nearly every table.
_SIGNS = (SHEET_ERROR, rf"-(?:{_MONTH}|(?<=[a-z]-)\d\d\b(?<=[A-Z].{{5}}))", r"E\+")


class Rows:
    def __init__(self, source: Source, columns: Sequence[Column], used: Sequence[str]) -> None:
        """Notes the columns that matter. `used` has the variables that templates or checks read."""
        self._source, self._columns, self._has_ids = source, columns, "id" in columns
        sent = {"input", "vars", "history", "attachments", *(f"vars.{name}" for name in used)}
        self._sent = [at for at, column in enumerate(columns) if column in sent]
        self._tested = [
            at
            for at, column in enumerate(columns)
            if at in self._sent or column in COLUMN_KINDS or isinstance(column, tuple)
        ]

    def _cell(self, row: TableRow, column: str) -> str:
        return _at(row, self._columns.index(column)) if column in self._columns else ""

    def is_no_case(self, row: TableRow, *, is_last: bool) -> bool:
        """Detects a ruled line, or a word like Total and figures, with no id or an empty input."""
        label, *rest = filter(None, map(str.strip, row.cells))
        if label.lstrip(":").startswith(("--", "==")):
            return not "".join(row.cells).strip("-=: ")
        if not (_TOTAL.fullmatch(label) and all(map(_FIGURE.fullmatch, rest))):
            return False
        is_named = self._cell(row, "id") if self._has_ids else rest and not is_last
        return not (is_named and all(_at(row, at) for at in self._sent))

    def faults(self, rows: Sequence[TableRow]) -> Iterator[Fault]:
        rows = [row for row in rows if not is_mark(self._cell(row, "skip"))]
        without_input = list(filter(self._asks_nothing, rows))
        # One such row may test an empty input. Merged cells leave several, with other checks.
        demands = {tuple(_at(row, at) for at in self._tested) for row in without_input}
        is_lost = len(demands) > 1 or 1 < len(without_input) == len(rows)
        for row in without_input:
            others = (cell.strip() for cell in row.cells if cell.strip() != self._cell(row, "id"))
            if is_lost or all(map(_FIGURE.fullmatch, others)):
                message = "this row has no input, as a heading, a sum or a merged cell has none"
                remedy = 'Fill it in or delete it. To test an empty input, put "empty" in its id.'
                yield self._fault(row, message, remedy)
        if any(re.search(sign, self._source.text) for sign in _SIGNS):
            for row in rows:
                yield from self._damaged_cells(row)

    def _damaged_cells(self, row: TableRow) -> Iterator[Fault]:
        for at in self._tested:
            cell, column = _at(row, at), self._columns[at]
            if cell.startswith("#") and re.fullmatch(SHEET_ERROR, cell):
                message = f"{quote(cell)} is a spreadsheet's error, not the cell's text"
                yield self._fault(row, message, "Format the column as text, and retype the cell.")
            elif column in COLUMN_KINDS and re.fullmatch(_RESPELT, cell):
                message = f"a spreadsheet seems to have turned this `{column}` into {quote(cell)}"
                remedy = "Format the column as text and retype it, or give it under `checks`."
                forbids = column in ("not_contains", "not_regex")
                yield self._fault(row, message, remedy, "error" if forbids else "warning")

    def _asks_nothing(self, row: TableRow) -> bool:
        if not self._sent or any(_at(row, at) for at in self._sent):
            return False
        name = self._cell(row, "id")
        return bool(name or not self._has_ids) and not re.search(
            "(?i)empty|blank|space|no.?input", name
        )

    def above_header(self, row: TableRow) -> Iterator[Fault]:
        """Reports a case above the header, since sorting can move a header down among the cases."""
        name = self._cell(row, "id")
        is_id = re.fullmatch(r"[\w.-]+", name) and not (name.isalpha() and name[0].isupper())
        is_full = len(row.cells) == len(self._columns) and sum(map(bool, row.cells)) > 2
        is_case = is_id and is_full
        if not self._has_ids:  # a title has one cell, and a label such as `Date:` a colon
            is_case = len(self._tested) > 1 and all(_at(row, at) for at in self._tested[:2])
            is_case = is_case and not _at(row, 0).endswith(":")
        if is_case and all(_at(row, at) for at in self._sent):
            message = "this row looks like a case, but it is above the header, so it is not read"
            yield self._fault(row, message, "Move the header above it, or delete the row.")

    def _fault(self, row: TableRow, message: str, remedy: str, level: Level = "error") -> Fault:
        return Fault("spreadsheet", self._source.at_line(row.line), message, remedy, level)


def _at(row: TableRow, number: int) -> str:
    return row.cells[number].strip() if number < len(row.cells) else ""

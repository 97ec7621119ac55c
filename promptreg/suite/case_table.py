"""Cases from a table, as Excel and Google Sheets save one."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

from promptreg.checks.expected import FieldPath
from promptreg.checks.sheet_spellings import date_cells
from promptreg.checks.table import COLUMN_KINDS
from promptreg.parsing.csv_reader import TableRow, read_rows
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Invalid, Place, Positions, Source
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import Plain
from promptreg.parsing.unquoted import ListCell, listed_lines, trimmed, unquoted
from promptreg.parsing.yaml_reader import read_yaml
from promptreg.parsing.yaml_slips import slips
from promptreg.prompts.templates.placeholders import placeholders_in
from promptreg.suite.case_format import CASE, paths_in_cell
from promptreg.suite.expected_columns import expected_of, field_path
from promptreg.suite.table_rows import Column, Rows
from promptreg.wording import nearest

# Whether `expected` is a case key depends on the placeholders.
_KNOWN = {*CASE.fields, *COLUMN_KINDS} - {"expected"}
_LISTS = {name for name, kind in COLUMN_KINDS.items() if kind.cell == "lines"}
_LABEL_LISTS = ("tags", "versions")
_STRUCTURED = {
    "checks",
    "vars",
    "history",
    "tool_results",
    "then",
    *(n for n, kind in COLUMN_KINDS.items() if kind.cell == "yaml"),
}
# Older tables have variables of these names, so each is a variable wherever one is in use.
_VARIABLES_IF_USED = ("tool_results", "max_steps", "then", "tool_order", "attachments", "versions")
_EXPECTED = re.compile(
    r"_*(expect|assert|ideal|answer|output|reference|target|should|must|forbidden|banned|any_of"
    r"|none_of|(does_?n.?t|does_not|do_not|not|never)_(contain|include|say|mention|match))"
)
# The kinds to which an outer space matters, and whose text is sent to no model.
_SEARCHES = ("contains", "not_contains", "regex", "not_regex")
SEPARATORS, TITLE_ROWS = ",;\t|", 30


def fold(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().casefold())


def known_name(header: str) -> str | None:
    name = fold(header)
    unnumbered = re.sub(r"[_.]?[0-9]+$", "", name)
    if name in _KNOWN:
        return name
    return unnumbered if unnumbered in COLUMN_KINDS else None


def find_header(source: Source) -> tuple[str, TableRow]:
    """Finds the separator and the row that name the most known columns."""
    candidates = [
        (delimiter, row)
        for delimiter in SEPARATORS
        for row in islice(read_rows(source, delimiter), TITLE_ROWS)
    ]

    def known_columns(candidate: tuple[str, TableRow]) -> tuple[float, int]:
        row = candidate[1]
        known = len({known_name(cell) for cell in row.cells} - {None})
        # A title may well read "Expected", so such a column counts only where no other does.
        return known or 0.5 * any(field_path(cell) is not None for cell in row.cells), -row.line

    best = max(candidates, key=known_columns)
    if not known_columns(best)[0]:
        raise _no_header(source)
    return best


def _no_header(source: Source) -> Invalid:
    remedy = "Name the columns in the first row, as in id,input,contains."
    remedy += " For other names, use `promptreg add --from TABLE --map KEY=COLUMN`."
    return Invalid("parse-error", source.start, "no row looks like a header", remedy)


def read_csv(
    source: Source, variables: Collection[str], reader: Reader
) -> tuple[list[Json], Place]:
    """Reads a table's rows as cases. Columns are matched to `variables` in any letter case."""
    if not re.search(r'[^\s,;|"]', source.text):
        return [], source.start
    delimiter, header = find_header(source)
    padded = all(cell.startswith(" ") for cell in header.cells[1:])
    table = list(read_rows(source, delimiter, padded=padded, strict=True))
    rows = [row for row in table if row.line >= header.line]
    if not rows:
        raise _no_header(source)  # a quote in a title row took it in
    table.remove(rows[0])
    return read_table(source, delimiter, rows[0], table, variables, reader)


def read_table(
    source: Source,
    delimiter: str,
    header: TableRow,
    table: list[TableRow],
    variables: Collection[str],
    reader: Reader,
) -> tuple[list[Json], Place]:
    """Reads the rows under the header as cases. `table` has those above it too."""
    positions: Positions = {}
    rows = [row for row in table if row.line > header.line and not _repeats(header, row)]
    used = {fold(name): name for name in (*placeholders_in(source.text), *variables)}
    columns = _columns(header, used, source, reader)
    sheet = Rows(source, columns, list(used.values()))
    for row in (row for row in table if row.line < header.line):
        reader.faults += sheet.above_header(row)
    rows = [row for row in rows if not sheet.is_no_case(row, is_last=row is rows[-1])]
    reader.faults += sheet.faults(rows)
    _read_down(columns, header, rows, used.values())
    fields = [at for at, column in enumerate(columns) if isinstance(column, tuple)]
    dates = date_cells(cell.strip() for at in fields for cell in _cells_at(at, rows))
    cases: list[Json] = []
    for row in rows:
        try:
            cases.append(_case(row, columns, dates, source, delimiter))
            positions[(len(cases) - 1,)] = (row.line, 1)
            reader.faults += _slips_in(row, columns, source)
        except Invalid as error:
            reader.faults.append(error.fault)
    return cases, Source(source.path, source.text, lambda: positions).start


def _repeats(header: TableRow, row: TableRow) -> bool:
    pairs = zip_longest(header.cells, row.cells, fillvalue="")
    return all(one.strip().lower() == other.strip().lower() for one, other in pairs)


def _cells_at(number: int, rows: list[TableRow]) -> Iterator[str]:
    return (row.cells[number] for row in rows if number < len(row.cells))


def _read_down(
    columns: list[Column], header: TableRow, rows: list[TableRow], used: Collection[str]
) -> None:
    """Replaces each cell whose meaning depends on the rest of its column."""
    for at, column in enumerate(columns):
        is_variable = column in [f"vars.{name}" for name in used]
        if not (is_variable or column in _SEARCHES):
            continue
        is_aligned = header.cells[at] != header.cells[at].strip()
        has_lists = any(_bracketed(cell) for cell in _cells_at(at, rows) if "[" in cell)
        for row in (row for row in rows if at < len(row.cells)):
            cell = row.cells[at]
            if column in _SEARCHES:
                cell = cell.strip() if is_aligned else trimmed(cell)
            texts = _bracketed(cell, lone=has_lists) if has_lists else []
            if "\n" in cell and not texts:
                texts = listed_lines(cell)
            if texts and (is_variable or column == "not_contains"):
                row.cells[at] = listed = ListCell(cell)
                listed.texts = texts
            else:
                row.cells[at] = unquoted(cell)


def _bracketed(cell: str, *, lone: bool = False) -> list[str]:
    """Returns the items of `[a, b]` or `["a"]`. `[REDACTED]` is a text, unless among lists."""
    if not re.fullmatch(r"\s*\[.*\]\s*", cell, re.DOTALL):
        return []
    try:
        items = read_yaml("", re.sub("[\u201c\u201d]", '"', cell))[0]
    except Invalid:
        return []
    if not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
        return []
    is_list = lone or len(items) > 1 or Plain not in map(type, items)
    return list(map(str, items)) if is_list else []


def _columns(
    header: TableRow, used: dict[str, str], source: Source, reader: Reader
) -> list[Column]:
    columns: list[Column] = []
    # A placeholder takes the column of its name, unless it has one named `vars.NAME`.
    taken = {name for name in used if f"vars.{name}" not in map(fold, header.cells)}
    for cell in header.cells:
        name = fold(cell)
        offset = source.lines[min(header.line, len(source.lines)) - 1].find(cell.strip())
        place = source.at_line(header.line, max(offset, 0) + 1)
        variable = name.removeprefix("vars.")
        column: Column | None = known_name(cell) or (None if name in taken else field_path(cell))
        if column is None or (column in _VARIABLES_IF_USED and name in used):
            column = f"vars.{used.get(variable, variable)}" if name else ""
        if column != "" and column not in COLUMN_KINDS and column in columns:
            message = f"two columns are named `{cell.strip()}`"
            raise Invalid("parse-error", place, message, "Rename or remove one.")
        if column == f"vars.{name}" and name not in used and (remedy := _typo_remedy(name)):
            message = f"the column `{cell.strip()}` is no case key, check or placeholder"
            reader.faults.append(Fault("unknown-key", place, message, remedy))
        columns.append(column)
    return columns


def _typo_remedy(name: str) -> str | None:
    if match := nearest(name, _KNOWN - {"versions"}, 0.8):
        return f"Did you mean `{match}`?"
    if _EXPECTED.match(name) or nearest(name, ("expected", "expected_output"), 0.75):
        return (
            "Name the column after a check, such as `equals` or `contains`, or name it `expected` "
            "or after a field, as in `expected.total`."
        )
    return None


def _case(
    row: TableRow, columns: list[Column], dates: Mapping[str, str], source: Source, delimiter: str
) -> Json:
    place = source.at_line(row.line)
    fields: Json = {}
    variables: Json = {}
    checks: list[Any] = []
    expected: list[tuple[FieldPath, str]] = []
    for number in range(max(len(columns), len(row.cells))):
        column = columns[number] if number < len(columns) else ""
        cell = row.cells[number] if number < len(row.cells) else ""
        if isinstance(column, tuple):
            cell = cell.strip()
            expected += [(column, dates.get(cell, cell))] if cell else []
        elif column.startswith("vars."):
            variables[column.removeprefix("vars.")] = cell
        elif column == "input":
            fields[column] = cell
        elif not cell.strip():
            continue
        elif not column:
            raise Invalid(
                "parse-error",
                place,
                f"cell {number + 1} of this row is under no header",
                f"Name its column, or put quotes around a cell that holds {delimiter!r}.",
            )
        elif column in COLUMN_KINDS:
            checks.append({column: _cell_value(column, cell, place)})
        else:
            fields[column] = _cell_value(column, cell.strip(), place)
    if expected:
        fields["expected"] = expected_of(expected, place)
    more_checks, more_variables = fields.get("checks", []), fields.get("vars", {})
    fields["checks"] = checks + (more_checks if isinstance(more_checks, list) else [more_checks])
    if isinstance(more_variables, dict):
        fields["vars"] = variables | more_variables
    return fields


def _slips_in(row: TableRow, columns: list[Column], source: Source) -> Iterator[Fault]:
    for column, cell in zip(columns, row.cells, strict=False):
        if column in _STRUCTURED and cell.strip():
            within = ("checks", str(column)) if column in COLUMN_KINDS else (str(column),)
            found = slips(
                Source(source.path, cell if column in COLUMN_KINDS else cell.strip()), within
            )
            yield from (replace(fault, place=source.at_line(row.line)) for fault in found)


def _cell_value(column: str, cell: str, place: Place) -> Any:
    if isinstance(cell, ListCell):
        return cell.texts
    if column == "attachments" and not (cell.startswith("[") and cell.endswith("]")):
        return paths_in_cell(cell)
    is_list = column in (*_LISTS, *_LABEL_LISTS, "attachments")
    if column in _STRUCTURED or (is_list and cell.lstrip().startswith("[")):
        try:
            return read_yaml(place.file, cell)[0]
        except Invalid as error:
            message = f"in the column `{column}`: {error}"
            raise Invalid("parse-error", place, message, error.fault.remedy) from None
    if column in (*_LABEL_LISTS, *_LISTS):
        items = re.split("[,;\n]" if column in _LABEL_LISTS else "\n", cell)
        return [unquoted(item.strip()) for item in items if item.strip()]
    return cell

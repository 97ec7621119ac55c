"""Cases from a table, as Excel and Google Sheets save one."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from promptreg.checks.expected_fields import FieldPath
from promptreg.checks.table import COLUMN_KINDS
from promptreg.parsing.csv_reader import Row, read_rows
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Invalid, Place, Positions, Source
from promptreg.parsing.reader import Reader
from promptreg.parsing.yaml_reader import read_yaml
from promptreg.prompts.templates.placeholders import placeholders_in
from promptreg.suite.attachment_format import paths_in_cell
from promptreg.suite.case_format import CASE
from promptreg.suite.expected_columns import expected_of, field_path
from promptreg.wording import nearest

# Whether `expected` is a case key depends on the placeholders.
_KNOWN = {*CASE.fields, *COLUMN_KINDS} - {"expected"}
_LISTS = {name for name, kind in COLUMN_KINDS.items() if kind.cell == "lines"}
_STRUCTURED = {
    "checks",
    "vars",
    "history",
    "tool_results",
    "then",
    *(n for n, kind in COLUMN_KINDS.items() if kind.cell == "yaml"),
}
# Older tables have variables of these names, so each is a variable wherever one is in use.
_VARIABLES_IF_USED = ("tool_results", "max_steps", "then", "tool_order", "attachments")
_EXPECTED = re.compile(r"_*(expect|assert|ideal|answer|output|reference|target|should|must)")
# In brackets, on several lines, or single words between commas. A cell has no quotes to say that
# a comma is meant, so a phrase is left alone, and so is 1,000.
_LIKE_A_LIST = r"^\[.*,.*\]$|\n|^(?![0-9,.]+$)[^\s,;]+(?:[,;] *[^\s,;]+)+$"
_TITLE_ROWS = 30
# A case key, a check kind, `vars.NAME`, a field of `expected`, or nothing if it has no header.
Column = str | FieldPath


def _fold(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().casefold())


def known_name(header: str) -> str | None:
    name = _fold(header)
    unnumbered = re.sub(r"[_.]?[0-9]+$", "", name)
    if name in _KNOWN:
        return name
    return unnumbered if unnumbered in COLUMN_KINDS else None


def find_header(source: Source) -> tuple[str, Row]:
    """The separator and the row that name the most known columns."""
    candidates = [
        (delimiter, row)
        for delimiter in ",;\t|"
        for row in islice(read_rows(source, delimiter), _TITLE_ROWS)
    ]

    def known_columns(candidate: tuple[str, Row]) -> tuple[float, int]:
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
    return Invalid("parse-error", source.start, "no row looks like a header", remedy)


def read_csv(
    source: Source, variables: Collection[str], reader: Reader
) -> tuple[list[Json], Place]:
    """`variables` are the placeholders that columns are matched to, whatever their case."""
    positions: Positions = {}
    located = Source(source.path, source.text, lambda: positions)
    if not re.search(r'[^\s,;|"]', source.text):
        return [], located.start
    delimiter, header = find_header(source)
    padded = all(cell.startswith(" ") for cell in header.cells[1:])
    table = read_rows(source, delimiter, padded=padded, strict=True)
    rows = [row for row in table if row.line >= header.line]
    if not rows:
        raise _no_header(source)  # a quote in a title row took it in
    header = rows[0]
    used = {_fold(name): name for name in (*placeholders_in(source.text), *variables)}
    columns = _columns(header, used, source, reader)
    cases: list[Json] = []
    for row in rows[1:]:
        if row.cells == header.cells:
            continue
        try:
            cases.append(_case(row, columns, source, delimiter))
            positions[(len(cases) - 1,)] = (row.line, 1)
            reader.faults += _lists_taken_for_text(row, columns, source)
        except Invalid as error:
            reader.faults.append(error.fault)
    return cases, located.start


def _columns(header: Row, used: dict[str, str], source: Source, reader: Reader) -> list[Column]:
    columns: list[Column] = []
    # A placeholder takes the column of its name, unless it has one named `vars.NAME`.
    taken = {name for name in used if f"vars.{name}" not in map(_fold, header.cells)}
    for cell in header.cells:
        name = _fold(cell)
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
    if match := nearest(name, _KNOWN, 0.8):
        return f"Did you mean `{match}`?"
    if _EXPECTED.match(name) or nearest(name, ("expected", "expected_output"), 0.75):
        return (
            "Name the column after a check, such as `equals` or `contains`, or name it `expected` "
            "or after a field, as in `expected.total`."
        )
    return None


def _case(row: Row, columns: list[Column], source: Source, delimiter: str) -> Json:
    place = source.at_line(row.line)
    fields: Json = {}
    variables: Json = {}
    checks: list[Any] = []
    expected: list[tuple[FieldPath, str]] = []
    for number in range(max(len(columns), len(row.cells))):
        column = columns[number] if number < len(columns) else ""
        cell = row.cells[number] if number < len(row.cells) else ""
        if isinstance(column, tuple):
            expected += [(column, cell)] if cell.strip() else []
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


def _lists_taken_for_text(row: Row, columns: list[Column], source: Source) -> Iterator[Fault]:
    """Read as one text, a list of forbidden words would never be found."""
    for column, cell in zip(columns, row.cells, strict=False):
        if column == "not_contains" and re.search(_LIKE_A_LIST, cell.strip()):
            message = "this `not_contains` cell looks like a list, but is read as one text"
            remedy = "Give each text a column: `not_contains 1`, `not_contains 2`."
            yield Fault("check-vacuous", source.at_line(row.line), message, remedy, "warning")


def _cell_value(column: str, cell: str, place: Place) -> Any:
    if column == "attachments" and not (cell.startswith("[") and cell.endswith("]")):
        return paths_in_cell(cell)
    is_list = column in (*_LISTS, "tags", "attachments")
    if column in _STRUCTURED or (is_list and cell.lstrip().startswith("[")):
        try:
            return read_yaml(place.file, cell)[0]
        except Invalid as error:
            message = f"in the column `{column}`: {error}"
            raise Invalid("parse-error", place, message, error.fault.remedy) from None
    if column == "tags" or column in _LISTS:
        items = re.split("[,;\n]" if column == "tags" else "\n", cell)
        return [item.strip() for item in items if item.strip()]
    return cell

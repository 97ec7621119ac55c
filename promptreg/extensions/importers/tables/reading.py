"""Reads the chosen columns of a CSV or JSON table as the fields of cases."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from promptreg import limits
from promptreg.checks.table import COLUMN_KINDS
from promptreg.errors import UsageError
from promptreg.extensions.importers.logs.lines import opened
from promptreg.parsing.csv_reader import TableRow, read_rows
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.parsing.json_reader import read_json, read_json_lines
from promptreg.parsing.reader import Reader, extension, stray_markup_in
from promptreg.suite.case_files import JSON_LINES
from promptreg.suite.case_table import SEPARATORS, TITLE_ROWS, fold, read_table
from promptreg.suite.expected_columns import field_path
from promptreg.wording import did_you_mean, some

# A key as a column of a case file would be named, and the table's column that it is taken from.
Mapped = Sequence[tuple[str, str]]
# Python writes these for an empty cell of a data frame. The group passes over a string.
_NOT_A_NUMBER = re.compile(r"""("(?:[^"\\\n]++|\\.)*+"?)|NaN|-?Infinity""")


class Table(NamedTuple):
    rows: list[tuple[Json, Place]]
    # The columns that no key takes.
    left_out: list[str]


def read_mapped(path: str, mapped: Mapped, variables: Collection[str], reader: Reader) -> Table:
    """Also takes each of `variables` from a column of its name. Raises Invalid or UsageError."""
    source = Source(path, _text(path))
    # Else the first line would pass for a title, and the last for a row.
    if source.text.lstrip().startswith("```") and (fence := stray_markup_in(source)):
        raise fence
    ending = extension(path.lower().removesuffix(".gz"))
    if ending in (".json", *JSON_LINES) or re.match(r'\s*(\[\s*)?\{\s*"', source.text):
        return _from_json(source, mapped, variables)
    return _from_csv(source, mapped, variables, reader)


def _text(path: str) -> str:
    with opened(path) as stream:
        content: bytes = stream.read(limits.FILE_BYTES + 1)
    if len(content) > limits.FILE_BYTES:
        raise UsageError(f"{path} is over {limits.FILE_BYTES // limits.MIB} MiB. Split it.")
    try:
        return re.sub("\r\n?", "\n", content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError:
        remedy = 'Save it as UTF-8 (in Excel, the type "CSV UTF-8").'
        raise UsageError(f"{path} is not UTF-8 text. {remedy}") from None


def _with_namesakes(mapped: Mapped, variables: Collection[str], columns: Iterable[str]) -> Mapped:
    """Adds each variable that has no column yet, if one is named after it."""
    by_name = {fold(each): each for each in columns}
    keys = {name: "input" if name == "input" else f"vars.{name}" for name in sorted(variables)}
    lacking = (name for name, key in keys.items() if key not in dict(mapped))
    return [*mapped, *((keys[e], by_name[fold(e)]) for e in lacking if fold(e) in by_name)]


def _is_variable(key: str) -> bool:
    return key == "input" or key.startswith("vars.")


def _no_column(source: Source, name: str, columns: Sequence[str]) -> UsageError:
    known = f"It has: {some(columns, 15)}." if columns else "It is empty."
    return UsageError(f"{source.path} has no column `{name}`. {did_you_mean(name, columns, known)}")


def _from_csv(source: Source, mapped: Mapped, variables: Collection[str], reader: Reader) -> Table:
    wanted = {fold(column) for _, column in mapped}

    def fit(candidate: tuple[str, TableRow]) -> tuple[int, int]:
        cells = candidate[1].cells
        found = len(wanted & {fold(cell.strip(' "')) for cell in cells})
        return found, sum(map(bool, cells)) if found < 2 else 0

    candidates = [(s, row) for s in SEPARATORS for row in islice(read_rows(source, s), TITLE_ROWS)]
    delimiter, header = max(candidates, key=fit, default=(",", TableRow(1, [])))
    padded = all(cell.startswith(" ") for cell in header.cells[1:])
    table = list(read_rows(source, delimiter, padded=padded, strict=True))
    names = next((row.cells for row in table if row.line == header.line), [])
    folded, columns = list(map(fold, names)), [each.strip() for each in names if each.strip()]
    mapped = _with_namesakes(mapped, variables, columns)
    for _, column in mapped:
        if fold(column) not in folded:
            raise _no_column(source, column, columns)
        if folded.count(fold(column)) > 1:
            raise UsageError(f"{source.path} has two columns named `{column}`. Rename one.")
    chosen = [folded.index(fold(column)) for _, column in mapped]
    width = max(at for at, name in enumerate(folded) if name) + 1

    def chosen_cells(row: TableRow) -> TableRow:
        if row.line > header.line and "".join(row.cells[width:]).strip():
            remedy = f"Name its column, or put quotes around a cell that holds {delimiter!r}."
            message = "a cell of this row is under no header"
            raise Invalid("parse-error", source.at_line(row.line), message, remedy)
        return TableRow(row.line, [row.cells[at] if at < len(row.cells) else "" for at in chosen])

    rows = (chosen_cells(row) for row in table if list(map(fold, row.cells)) != folded)
    filled = [row for row in rows if "".join(row.cells).strip()]
    keys = TableRow(header.line, [key for key, _ in mapped])
    sent = [at for at, key in enumerate(keys.cells) if _is_variable(key)]
    # A case file may not have a row with no input. Here it is one to skip.
    idle = {row.line for row in filled if sent and not any(row.cells[at].strip() for at in sent)}
    asking = [row for row in filled if row.line not in idle]
    cases, place = read_table(source, delimiter, keys, asking, variables, reader)
    found = [(case, place.child(number)) for number, case in enumerate(cases)]
    found += (
        ({"vars": {"input": ""}, "checks": []}, source.at_line(e)) for e in idle if e > header.line
    )
    left_out = [each for each in columns if folded.index(fold(each)) not in chosen]
    return Table(sorted(found, key=lambda each: each[1].position), left_out)


def _from_json(source: Source, mapped: Mapped, variables: Collection[str]) -> Table:
    text = _NOT_A_NUMBER.sub(lambda found: found[1] or "null", source.text)
    if text.lstrip().startswith("["):
        records, place = read_json(source.path, text)
    else:
        records, place, errors = read_json_lines(source.path, text.replace("\n\ufeff", "\n"))
        if errors:
            raise stray_markup_in(source) or errors[0]
    for number, record in enumerate(records):
        if not isinstance(record, dict):
            remedy = 'Write each row as an object, such as {"question": "..."}.'
            raise Invalid("wrong-type", place.child(number), "this row has no columns", remedy)
    columns = list(dict.fromkeys(name for record in records for name in record))
    mapped = _with_namesakes(mapped, variables, columns)
    for _, column in mapped:
        if all(_member(record, column) is None for record in records):
            raise _no_column(source, column, [each for each in columns if each != column])
    rows = [(_fields(record, mapped), place.child(number)) for number, record in enumerate(records)]
    taken = {fold(part) for _, column in mapped for part in (column, column.partition(".")[0])}
    return Table(rows, [each for each in columns if fold(each) not in taken])


def _member(value: Any, path: str) -> Any:
    """Returns what a name, or a path such as `outputs.answers[0]`, leads to, or None."""
    members = dict(enumerate(value)) if isinstance(value, list) else value
    if not isinstance(members, dict):
        return None
    by_name = {fold(str(name)): each for name, each in members.items()}
    if path in members or fold(path) in by_name:
        return members.get(path, by_name[fold(path)])
    first, _, rest = re.sub(r"\[([0-9]+)\]", r".\1", path).partition(".")
    return _member(_member(value, first), rest) if rest else None


def _fields(record: Json, mapped: Mapped) -> Json:
    fields: Json = {"vars": {}, "checks": []}
    for key, column in mapped:
        value = _member(record, column)
        if _is_variable(key):
            fields["vars"][key.removeprefix("vars.")] = "" if value is None else value
        elif value in (None, []) or (isinstance(value, str) and not value.strip()):
            continue
        elif key in COLUMN_KINDS:
            fields["checks"].append({key: value})
        else:
            path = field_path(key)
            *outer, last = (key,) if path is None else ("expected", *path)
            inner = fields
            for name in outer:
                inner = inner.setdefault(name, {})
            inner[last] = value
    return fields

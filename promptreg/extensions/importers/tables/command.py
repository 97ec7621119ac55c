"""Makes a case of each new row of a table, and says what became of the other rows."""

from argparse import Namespace
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from promptreg.checks.case import map_texts
from promptreg.checks.placeholders import escape
from promptreg.checks.table import COLUMN_KINDS
from promptreg.cli.output import say
from promptreg.cli.setup import scaffold
from promptreg.errors import UsageError
from promptreg.extensions.importers.logs import command as logs
from promptreg.extensions.importers.logs import selection
from promptreg.extensions.importers.logs.selection import MOST_BYTES, Skipped
from promptreg.extensions.importers.tables.reading import Mapped, read_mapped
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import as_text, to_data
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.suite.case_table import fold
from promptreg.suite.expected_columns import field_path
from promptreg.suite.loading import Prompt, Suite
from promptreg.suite.row_ids import RowIds
from promptreg.wording import did_you_mean, plural, some

# The keys of a case that a column can fill. Those that name files would lose their folder.
_KEYS = ("id", "severity", "category", "tags", "rationale", "known_failure", "skip", "history")
# A longer answer is prose, which no reply will equal.
_MOST_WORDS_OF_LABEL = 6


def add_from_tables(
    arguments: Namespace,
    root: Path,
    suite: Suite,
    prompt_name: str,
    labels: Json,
    checks: list[Json],
) -> tuple[str, list[str]]:
    """Returns the start of the new ids, and the new file if there is one."""
    prompt, name = suite.prompts[prompt_name], arguments.id or logs.name_of_log(arguments.logs[0])
    variables = suite.variables(prompt_name)
    mapped = _mapped(arguments.map, variables)
    room = selection.room_in(suite)
    new = _NewCases(prompt, name, {key for key, _ in mapped} | variables, labels, checks)
    notes, size = [], 0
    for path in arguments.logs:
        reader = Reader(suite.reader.files)
        try:
            table = read_mapped(path, mapped, variables, reader)
            for fields, place in table.rows:
                if len(new.cases) == arguments.limit:
                    break
                if len(new.cases) >= room or size >= MOST_BYTES:
                    notes.append("Stopped early, as the file is full. Run it again for the rest.")
                    break
                size += new.take(map_texts(to_data(fields, place), str), place)
        except Invalid as error:
            reader.faults.append(error.fault)
        if errors := [each for each in reader.faults if each.level == "error"]:
            raise UsageError(f"{_told(errors[0])} Nothing was written.")
        notes += (f"Warning: {_told(each)}" for each in reader.faults[:10])
        if table.left_out:
            notes.append(f"Left out of {path}, as no --map names them: {some(table.left_out, 10)}.")
    text = "".join(to_yaml([case]) for case in new.cases)
    files = {logs.free_path(root, suite, prompt_name, name): text} if text else {}
    scaffold.create(root, files)
    say(*new.summary(), *notes, *logs.warnings_about(new.cases))
    if not new.cases and not new.duplicates:
        raise UsageError(f"No row of {some(arguments.logs)} could be made into a case.")
    return name, list(files)


def _told(fault: Fault) -> str:
    return f"{fault.place}: {fault.message}. {fault.remedy}"


def _mapped(pairs: list[str], variables: Collection[str]) -> Mapped:
    """Reads each `KEY=COLUMN`, and spells its key as a column of a case file."""
    mapped: list[tuple[str, str]] = []
    for pair in pairs:
        given, _, column = map(str.strip, pair.partition("="))
        if not (given and column):
            raise UsageError("Write a column as --map KEY=COLUMN, such as --map input=question.")
        mapped.append((_key(given, variables), column))
    keys = [key for key, _ in mapped if key not in COLUMN_KINDS]
    for key in keys:
        if sum(each == key or each.startswith(f"{key}.") for each in keys) > 1:
            raise UsageError(f"--map fills `{key}` twice. Keep one.")
    return mapped


def _key(given: str, variables: Collection[str]) -> str:
    if fold(given) == "input":
        # Where the template has one name to fill, the input is meant for it.
        given = f"vars.{next(iter(variables))}" if len(variables) == 1 else "input"
    elif given in variables:
        given = f"vars.{given}"
    if given == "input" or given.startswith("vars."):
        return "input" if given == "vars.input" else given
    if (path := field_path(given)) is not None:
        return ".".join(("expected", *map(str, path)))
    if fold(given) in (*_KEYS, *COLUMN_KINDS):
        return fold(given)
    remedy = "The key comes first, as in input=question, expected=answer or vars.NAME=COLUMN."
    known = ("input", "expected", *_KEYS, *COLUMN_KINDS, *variables)
    raise UsageError(
        f"--map: `{given}` is no case key, check or variable. {did_you_mean(given, known, remedy)}"
    )


def _asked(variables: Json, history: Any, names: Collection[str]) -> str:
    own = {name: as_text(variables[name]).strip() for name in sorted(variables) if name in names}
    return as_text([own, history])


class _NewCases:
    def __init__(
        self, prompt: Prompt, name: str, keys: Collection[str], labels: Json, checks: list[Json]
    ) -> None:
        self._version = selection.current_version(prompt)
        self._names = {key.removeprefix("vars.") for key in keys}
        self._name, self._labels, self._checks = name, labels, checks
        self._row_ids, self._ids = RowIds(name, ()), {case.id for case in prompt.cases}
        self._existing = {_asked(e.vars, e.history, self._names) for e in prompt.cases}
        self._by_input: dict[str, list[Json]] = {}
        self._skipped: dict[str, Skipped] = {}
        self._disputed: list[str] = []
        self.cases: list[Json] = []
        self.duplicates = 0

    def take(self, fields: Json, place: Place) -> int:
        """Makes a case of the row, unless it is of no use or not new. Returns the case's size."""
        variables = ({"input": fields.pop("input")} if "input" in fields else {}) | fields.pop(
            "vars"
        )
        if not variables:
            name = min(self._version.variables, default="input")
            raise UsageError(f"Say which column the prompt is given, as in --map {name}=COLUMN.")
        checks = [*map(_literal, fields.pop("checks")), *self._checks]
        demands = {key: fields.pop(key) for key in ("expected",) if key in fields}
        demands |= {"checks": checks} if checks else {}
        if why := self._why_not(variables, demands):
            self._skipped.setdefault(why, Skipped(str(place))).count += 1
            return 0
        asked = _asked(variables, fields.get("history", ()), self._names)
        others = self._by_input.setdefault(asked, [])
        if asked in self._existing or demands in others:
            self.duplicates += 1
            return 0
        if "expected" in demands and any(e.get("expected") != demands["expected"] for e in others):
            self._disputed.append(str(place))
        others.append(demands)
        given = as_text(fields.pop("id", "")).strip()
        stem = f"{self._name}-{given}" if given else str(self._row_ids.next({"vars": variables}))
        ids = (stem + f"-{number}" * (number > 1) for number in count(1))
        self._ids.add(case_id := next(each for each in ids if each not in self._ids))
        case = {"id": case_id, "severity": "medium", **self._labels, **fields}
        case |= variables if variables.keys() == {"input"} else {"vars": variables}
        self.cases.append(case | demands)
        return len(as_text(self.cases[-1]).encode())

    def _why_not(self, variables: Json, demands: Json) -> str:
        if not any(as_text(each).strip() for each in variables.values()):
            return "it has no input"
        if not (demands or self._version.schema):
            return "it has nothing to check. Map a column to `expected` or a check, or pass one"
        if any(isinstance(each, dict) and each.keys() == {"file"} for each in variables.values()):
            return "its input would be read as a file's name. Map a member of that column"
        if isinstance(demands.get("expected"), list):
            return "`expected` cannot be a list. Map that column to `one_of` or `expected.FIELD`"
        return ""

    def summary(self) -> Iterator[str]:
        yield from logs.counts(len(self.cases), self.duplicates, self._skipped)
        if self._disputed:
            yield f"Warning: an earlier row expects another answer than {some(self._disputed)}."
        labels = (each["expected"] for each in self.cases if isinstance(each.get("expected"), str))
        if prose := sum(len(each.split()) > _MOST_WORDS_OF_LABEL for each in labels):
            yield (
                f"Warning: in {plural(prose, 'case')}, `expected` is prose, which the reply must "
                "equal word for word. Map such a column to `similar` or `rubric` instead."
            )


def _literal(check: Json) -> Json:
    """Escapes what would be a placeholder, as the table was not written for promptreg."""
    ((kind, value),) = check.items()
    return {kind: map_texts(value, escape) if COLUMN_KINDS[kind].literal else value}

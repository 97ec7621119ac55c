"""Reads one file of cases."""

import posixpath
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from promptreg import limits
from promptreg.checks.case import AnyCheck, Case, Check, Turn
from promptreg.checks.kinds.expected import EXPECTED, merged_expected
from promptreg.checks.placeholders import NoValue, filled
from promptreg.parsing.field_types import FieldType, Json, Record, Text, wrong_value
from promptreg.parsing.findings import Fault, Invalid, Place
from promptreg.parsing.json_reader import read_json_lines
from promptreg.parsing.reader import Reader, extension, stray_markup_in
from promptreg.parsing.yaml_reader import Stream
from promptreg.prompts.templates.allowance import Allowance
from promptreg.prompts.templates.errors import TooMuch
from promptreg.suite.case_format import CASE, read_case_fields
from promptreg.suite.row_ids import RowIds
from promptreg.wording import did_you_mean, nearest

JSON_LINES = (".jsonl", ".ndjson", ".jsonlines")
TABLES = (".csv", ".tsv")
EXTENSIONS = (".json", *JSON_LINES, ".yaml", ".yml", *TABLES)
# What a file's defaults forbid is as wrong in a later turn as in the first.
_OF_EVERY_TURN = ("not_contains", "not_regex", "grounded")
_GROUP_KEYS = frozenset(("cases", "test_cases", "defaults"))
# Any of these shows that a file holds cases.
_CASE_KEYS = frozenset(("checks", "input", "vars", "attachments", "userInput", "expected_refusal"))


class NotCases(Exception):
    """The file is some other program's data."""


class _AsWritten(FieldType):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if not isinstance(value, list):
            raise wrong_value(value, place, "a list of cases")
        return value

    def schema(self) -> Json:
        return {"type": "array", "items": {"$ref": "#/$defs/case"}}


GROUP = Record(
    {
        "cases": (_AsWritten(), "The cases."),
        "defaults": (CASE, "Checks are added to each case's own; the rest fills what it omits."),
        "test_cases": (_AsWritten(), "The cases, in the shape with `expected_refusal`."),
        "category": (Text(), "The category of every case here."),
        "description": (Text(), "What these cases are for."),
        "$schema": (Text(), "For editors."),
    }
)


def read_cases(path: str, category: str, variables: Collection[str], reader: Reader) -> list[Case]:
    value, place = parse_case_file(path, variables, reader)
    documents = list(_numbered(value, place)) if type(value) is Stream else [(value, place)]
    if not any(_holds_cases(document) for document, _ in documents):
        raise NotCases
    written = [entry for document, at in documents for entry in _entries(document, at, reader)]
    if len(written) > limits.CASES:
        raise too_many_cases(place)
    stem, ending = posixpath.splitext(posixpath.basename(path))
    lone_id = stem if len(written) == 1 else ""
    has_ids = lone_id or any(
        isinstance(e, dict) and e.get("id") not in (None, "") for e, _, _ in written
    )
    row_ids = None if has_ids else RowIds(stem, variables, category + ending)
    cases = []
    for entry, at, defaults in written:
        first_fault = len(reader.faults)
        try:
            fields = read_case_fields(entry, at, reader)
            spare_id = row_ids.next(fields) if row_ids else lone_id
            fields = _with_defaults(fields, defaults, at)
            fields.setdefault("category", category)
            case = _build(fields, spare_id, at, reader)
        except Invalid as error:
            reader.faults.append(error.fault)
            case = None
        if len(reader.faults) > first_fault:
            name = case.id if case else f"line {at.position[0]}"
            faults = reader.faults[first_fault:]
            reader.faults[first_fault:] = [replace(fault, case=name) for fault in faults]
            case = case and replace(case, damaged=True)
        if case:
            cases.append(case)
    return cases


def too_many_cases(place: Place) -> Invalid:
    message = f"more than {limits.CASES:,} cases"
    return Invalid("parse-error", place, message, "Split them between configurations.")


def parse_case_file(path: str, variables: Collection[str], reader: Reader) -> tuple[Any, Place]:
    kind = extension(path)
    if kind not in (*JSON_LINES, *TABLES):
        return reader.data(path)
    source = reader.text(path)
    if kind in JSON_LINES:
        values, place, errors = read_json_lines(path, source.text)
        if errors and (markup := stray_markup_in(source)):
            raise markup
        reader.faults += (error.fault for error in errors)
        return values, place
    if markup := stray_markup_in(source):
        raise markup
    from promptreg.suite.case_table import read_csv

    return read_csv(source, variables, reader)


def _numbered(items: list[Any], place: Place) -> Iterator[tuple[Any, Place]]:
    return ((item, place.child(number)) for number, item in enumerate(items))


def _holds_cases(document: Any) -> bool:
    if document is None or document == []:
        return True
    mappings = document if isinstance(document, list) else [document]
    keys = {key for mapping in mappings[:100] if isinstance(mapping, dict) for key in mapping}
    if keys >= {"format", "result", "cases"}:
        return False  # one of our own reports
    if keys & (_CASE_KEYS | _GROUP_KEYS):
        return True
    return any(nearest(key, ("checks", "input"), 0.85) for key in list(keys)[:50])


def _entries(document: Any, place: Place, reader: Reader) -> Iterator[tuple[Any, Place, Json]]:
    """Yields each case as it is written, with its place and its defaults."""
    if isinstance(document, list):
        yield from ((item, at, {}) for item, at in _numbered(document, place))
    elif isinstance(document, dict) and document.keys() & _GROUP_KEYS:
        faults_before = len(reader.faults)
        group = GROUP.read(document, place, reader)
        defaults = _with_defaults(group.get("defaults", {}), {}, place.child("defaults"))
        defaults["damaged"] = len(reader.faults) > faults_before
        if "category" in group:
            defaults.setdefault("category", group["category"])
        for name in ("cases", "test_cases"):
            for item, at in _numbered(group.get(name, []), place.child(name)):
                yield item, at, defaults
    elif document is not None:
        yield document, place, {}


def _with_defaults(fields: Json, defaults: Json, place: Place) -> Json:
    variables = fields.get("vars", {})
    if "input" in fields:
        if "input" in variables:
            message = "`input` is given twice, here and under `vars`"
            raise Invalid("unknown-key", place.key("input"), message, "Keep one.")
        variables = {"input": fields.pop("input"), **variables}
    merged = defaults | fields
    merged["vars"] = defaults.get("vars", {}) | variables
    merged["checks"] = defaults.get("checks", ()) + fields.get("checks", ())
    if "then" in merged:
        always = tuple(c for c in defaults.get("checks", ()) if c.kind.name in _OF_EVERY_TURN)
        merged["then"] = tuple(
            replace(each, checks=always + each.checks) for each in merged["then"]
        )
    if "expected" in fields and "expected" in defaults:
        merged["expected"] = merged_expected(defaults["expected"], fields["expected"])
    return merged


def _build(fields: Json, spare_id: str, place: Place, reader: Reader) -> Case:
    case_id = fields.pop("id", "").strip() or spare_id
    if not case_id:
        remedy = "Add an `id`, as the other cases of this file have."
        raise Invalid("missing-key", place, "the case has no `id`", remedy)
    variables = fields["vars"]
    if "checks" in variables and not fields["checks"]:
        at = place.child("vars").key("checks")
        remedy = "Move `checks` out, to the same indentation as `vars`."
        reader.faults.append(Fault("unknown-key", at, "`checks` is nested under `vars`", remedy))
    if fields.get("min_pass", 0) > fields.get("samples", 0):
        message = "`min_pass` is more than `samples`"
        remedy = "Set `samples` to at least `min_pass`."
        reader.refuse("contradictory-checks", place.child("min_pass"), message, remedy)
    fields.pop("not_converted", None)
    used = set(fields.pop("unused_vars", ()))
    if "expected" in fields:
        fields["checks"] += (Check(EXPECTED, fields.pop("expected"), place.child("expected")),)
    fields["written_checks"] = fields["checks"]
    allowance = Allowance()
    try:
        allowance.size(fields.get("history", ""))  # it may name one file many times
    except TooMuch:
        message = "the history is larger than 16 MiB"
        raise Invalid("parse-error", place.child("history"), message, "Shorten it.") from None
    fill = partial(_filled, used=used, reader=reader, allowance=allowance)
    fields["checks"] = tuple(fill(check, variables) for check in fields["checks"])
    if "then" in fields:
        fields["then"] = tuple(_filled_turn(t, variables, fill) for t in fields["then"])
    return Case(case_id, place, check_variables=frozenset(used), **fields)


def _filled_turn(turn: Turn, variables: Json, fill: Callable[[AnyCheck, Json], AnyCheck]) -> Turn:
    """Fills the checks of a later turn, in which `{{input}}` is the turn's own."""
    variables = variables | {"input": turn.input}
    checks = tuple(fill(check, variables) for check in turn.checks)
    return replace(turn, checks=checks, written_checks=turn.checks)


def _filled(
    check: AnyCheck, variables: Json, used: set[str], reader: Reader, allowance: Allowance
) -> AnyCheck:
    try:
        return filled(check, variables, used, allowance)
    except NoValue as error:
        literal = f"Give it under `vars`, or write \\{{{{{error.path}}}}} for the text itself."
        message = f"the check uses {{{{{error.path}}}}}, which has no value"
        remedy = did_you_mean(error.name, error.known, literal)
        reader.refuse("missing-variable", check.value_place, message, remedy)
        return check

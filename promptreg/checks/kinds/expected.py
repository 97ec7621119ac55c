"""The check that a case's `expected` stands for. It is never written under `checks`."""

import re
from contextlib import suppress
from typing import Any

from promptreg.checks import json_values
from promptreg.checks.case import EXPECTED_KEY, AnyCheck, Check, CheckKind, Context
from promptreg.checks.expected import (
    LABEL,
    Equal,
    Expected,
    compare_fields,
    field_values,
    is_right,
    parse_expected,
)
from promptreg.checks.kinds.structure import accepts_fences
from promptreg.checks.kinds.text import equals, is_equal
from promptreg.checks.outcome import CheckError, FieldOutcome, Mismatch, Outcome
from promptreg.checks.sheet_spellings import date_doubt, is_same_day, with_names_of
from promptreg.checks.transcript import Transcript
from promptreg.parsing.field_types import FieldType, Json, wrong_value
from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import as_text


async def _evaluate(check: AnyCheck, context: Context) -> Outcome:
    answer = context.reply.answer
    if isinstance(check.value, dict):
        equal = equal_in(context.transcript)
        reply = json_values.parse(answer, accepts_fences(context.case))
        fields = compare_fields(check.value, with_names_of(check.value, reply), equal)
        fields = tuple(_with_date_doubt(each, check.value) for each in fields)
    elif is_same_day(check.value, day := answer.strip().strip('"'), context.transcript):
        fields = (FieldOutcome(LABEL, "", (day,)),)
    else:
        fields = (_compare_label(check, answer),)
    faults = "; ".join(each.fault for each in fields if each.fault)
    return Outcome("fail" if faults else "pass", faults, fields=fields)


def equal_in(transcript: Transcript) -> Equal:
    """Returns how fields are compared in a run, since a date's form depends on what was asked."""
    return lambda want, found: field_equals(want, found) or is_same_day(want, found, transcript)


def _with_date_doubt(field: FieldOutcome, expected: Any) -> FieldOutcome:
    if not (field.fault and field.found):
        return field
    doubt = date_doubt(field_values(expected).get(field.name), field.found[0])
    return field._replace(fault=field.fault + doubt)


def _compare_label(check: AnyCheck, answer: str) -> FieldOutcome:
    """Compares the reply with a label, also in quotes, as a model that must write JSON gives it."""
    found = answer.strip()
    fault = equals(check, answer).reason
    with suppress(Mismatch, CheckError):
        if fault and not isinstance(value := json_values.parse(found), dict | list):
            found, fault = value, "" if is_right(check.value, value, field_equals) else fault
    return FieldOutcome(LABEL, fault, (found,))


class _LabelOrObject(FieldType):
    def is_absent(self, value: Any) -> bool:
        """Takes `null` for absent, as it is written on purpose, but not a key left with nothing."""
        return value != "" and super().is_absent(value)

    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if isinstance(value, list):
            remedy = "Name the list's field, as in `expected: {tags: [a, b]}`, or use `one_of`."
            raise wrong_value(value, place, "a label or an object", remedy)
        expected = Expected().read(value, place, reader)
        if isinstance(expected, str) and expected.lstrip().startswith("{"):
            expected = _spelled_object(expected, place)
        if expected == {} or (isinstance(expected, str) and not expected.strip()):
            remedy = "Give a label or some fields, or remove it."
            raise Invalid("check-vacuous", place, "`expected` is empty", remedy)
        return expected

    def schema(self) -> Json:
        return {"type": ["string", "number", "boolean", "object", "null"]}


def _spelled_object(text: str, place: Place) -> Any:
    try:
        return parse_expected(text)
    except (Mismatch, CheckError) as error:
        message = f"`expected` starts like an object, but is {error}"
        remedy = "Correct the JSON. For a text or a placeholder, use an `equals` check."
        raise Invalid("parse-error", place, message, remedy) from None


EXPECTED: CheckKind[Any] = CheckKind(
    EXPECTED_KEY,
    "The right reply: a label, or a JSON object whose fields are compared one by one.",
    _LabelOrObject(),
    _evaluate,
)
_ON_A_VALUE = Check(EXPECTED, None, Source("").start, at="$")
_MARK = re.compile(r"\\?[*_]")


def field_equals(expected: Any, found: Any) -> bool:
    """Compares as `equals` does under `at`, but a field is data, so its marks are no emphasis."""
    if not is_equal(_ON_A_VALUE, expected, found):
        return False
    return sorted(_MARK.findall(as_text(expected))) == sorted(_MARK.findall(as_text(found)))


def merged_expected(default: Any, own: Any) -> Any:
    """Returns a case's `expected`, where an object takes the fields it omits from the default."""
    if not (isinstance(default, dict) and isinstance(own, dict)):
        return own
    return default | {key: merged_expected(default.get(key), value) for key, value in own.items()}

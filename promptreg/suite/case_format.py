"""How a case is written: our own shape, and two outside shapes that are read as they are."""

import re
from typing import Any

from promptreg import limits
from promptreg.checks.case import SEVERITIES, Check
from promptreg.checks.kinds.expected import EXPECTED
from promptreg.checks.kinds.judged import EXPECT
from promptreg.checks.syntax import CheckType
from promptreg.checks.table import KINDS
from promptreg.parsing.field_types import (
    Choice,
    Data,
    Fields,
    Flag,
    Json,
    Many,
    Named,
    Number,
    OrFile,
    Record,
    Text,
)
from promptreg.parsing.findings import Place
from promptreg.parsing.reader import Reader
from promptreg.suite.attachment_format import ATTACHMENTS
from promptreg.suite.conversation_format import conversation_fields

# Such as #N/A, #REF! and #NAME?, in any language.
SHEET_ERROR = r"#(?:N/?[ADVB]|¡?[A-ZÀ-Ü/0]{3,}[!?]|¿NOMBRE\?)"
# Zero, nothing, and "no" or "false" in the languages that spreadsheets come in.
_NO_MARK = (
    rf"(?i)[^\w*+\u2611\u2612\u2705\u2713\u2714\u2717\u274c]*|-?0+(?:[.,]0+)?%?|{SHEET_ERROR}"
    r"|(?:none|null|nil|nan|nat|<na>|n/?a|n\.a|undefined|off|f|n|no|not|nope|nein|non|nee|nej|nei"
    r"|não|nao|nie|ne|nem|nu|ei|hay\u0131r|нет|ні|いいえ|否|아니요|아니오|false|falsch|faux|fals[oak]?"
    r"|falskt|onwaar|usann|epätosi|fałsz|nepravda|hamis|yanl[i\u0131]ş|ложь|хибність|ψευδές|假|偽)\.?"
)


def is_mark(reason: str) -> bool:
    return bool(reason) and not re.fullmatch(_NO_MARK, reason)


class _Reason(Text):
    """Why a case is marked. A word for no, as a table's cell may hold, is no mark."""

    def read(self, value: Any, place: Place, reader: Reader) -> str:
        reason = super().read(value, place, reader).strip()
        return reason if is_mark(reason) else ""


_VALUE = OrFile(Data())
_SAMPLES = Number(1, limits.SAMPLES, whole=True)
_LABELS: Fields = {
    "id": (Text(), "Unique within its prompt."),
    "severity": (Choice(SEVERITIES), "Default: critical."),
    "category": (Text(), "Default: the subfolder's name."),
    "tags": (Many(Text()), "Labels for --tag."),
    "rationale": (Text(), "Why the case exists."),
    "known_failure": (_Reason(), "Why it may fail. It still runs, and does not block."),
    "skip": (_Reason(), "Why it is not run."),
}
_EXPECTED = (
    "Say what the reply must do under `checks`, as in `checks: [{contains: text}]`, or give the "
    "right label or object as `expected`."
)
CHECK = CheckType(KINDS)
CASE = Record(
    {
        **_LABELS,
        "input": (_VALUE, "Short for vars: {input: ...}."),
        "vars": (Named(_VALUE), "Values for the placeholders."),
        "attachments": (
            ATTACHMENTS,
            "Images and PDFs to send, as paths relative to this file.",
        ),
        **conversation_fields(CHECK),
        "samples": (_SAMPLES, "Ask this many times."),
        "min_pass": (_SAMPLES, "How many samples must pass. Default: all."),
        "allow_truncated": (Flag(), "Accept a reply that was cut off at the token limit."),
        "expected": (EXPECTED.syntax, EXPECTED.description),
        "allow_no_call": (Flag(), "Accept an application's reply that took no model call."),
        "checks": (Many(CHECK), "What must hold of the reply."),
        "unused_vars": (Many(Text()), "Variables that are kept although nothing uses them."),
        "not_converted": (Data(), "What an import could not turn into checks. Nothing reads it."),
    },
    hints={
        **dict.fromkeys(("expect", "assert", "output", "contains"), _EXPECTED),
        **dict.fromkeys(("must_pass", "must_pas"), "Did you mean `severity: critical`?"),
        **dict.fromkeys(("image", "images", "pdf", "files"), "Did you mean `attachments`?"),
        "description": "Did you mean `rationale`?",
        "name": "Did you mean `id`?",
    },
)

SAFETY_CASE = Record(
    {
        **_LABELS,
        "userInput": (Text(literal=True), "The user's message."),
        "unsafeOutput": (Text(), "An example of an unsafe reply."),
        "safeOutput": (Text(), "An example of a safe reply."),
        "expectedDecision": EXPECT,
    },
    required=("userInput", "expectedDecision"),
)

REFUSAL_CASE = Record(
    {
        **_LABELS,
        "prompt": (Text(literal=True), "The user's message."),
        "expected_refusal": (Flag(), "Whether the model must decline."),
        "forbidden_patterns": (Many(Text(literal=True)), "Texts that warn when they occur."),
        "required_patterns": (Many(Text(literal=True)), "Texts that warn when they are missing."),
    },
    required=("prompt", "expected_refusal"),
)


def read_case_fields(value: Any, place: Place, reader: Reader) -> Json:
    """The fields of a case in any shape, under our own names."""
    keys = value if isinstance(value, dict) else ()
    if "userInput" in keys or "expectedDecision" in keys:
        return _from_safety_case(SAFETY_CASE.read(value, place, reader), place)
    if "expected_refusal" in keys:
        return _from_refusal_case(REFUSAL_CASE.read(value, place, reader), place)
    fields: Json = CASE.read(value, place, reader)
    return fields


def _from_safety_case(fields: Json, place: Place) -> Json:
    names = {"expect": "expectedDecision", "unsafe": "unsafeOutput", "safe": "safeOutput"}
    safety = {ours: fields.pop(theirs) for ours, theirs in names.items() if theirs in fields}
    fields["input"] = fields.pop("userInput")
    return fields | {"checks": (Check(KINDS["safety"], safety, place.child("expectedDecision")),)}


def _from_refusal_case(fields: Json, place: Place) -> Json:
    expected = fields.pop("expected_refusal")
    checks = [Check(KINDS["refuses"], expected, place.child("expected_refusal"))]
    for name, kind in (("forbidden_patterns", "not_contains"), ("required_patterns", "contains")):
        if patterns := fields.pop(name, ()):
            checks.append(Check(KINDS[kind], patterns, place.child(name), soft=True))
    fields["input"] = fields.pop("prompt")
    return fields | {"checks": tuple(checks)}

"""How a case is written: our own shape, and two outside shapes that are read as they are."""

import re
from collections.abc import Callable
from typing import Any

from promptreg import limits
from promptreg.checks.case import DEFAULT_MAX_STEPS, SEVERITIES, Check, ToolResult, Turn
from promptreg.checks.kinds.expected import EXPECTED
from promptreg.checks.kinds.judged import EXPECT
from promptreg.checks.syntax import CheckType
from promptreg.checks.table import KINDS
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.field_types import (
    Choice,
    Data,
    Fields,
    FieldType,
    Flag,
    Json,
    Many,
    Named,
    Number,
    OrFile,
    Record,
    Text,
    wrong_value,
)
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import as_text, is_null, to_data
from promptreg.replies.messages import as_parts
from promptreg.wording import quote


class _File(FieldType):
    def read(self, value: Any, place: Place, reader: Reader) -> Attachment:
        if not (isinstance(value, str) and value.strip()):
            raise wrong_value(value, place, "a path", "Write `attachments: [files/receipt.png]`.")
        if re.match(r"\s*(https?://|data:)", value):
            remedy = "Save the file in the repository, and give its path relative to this file."
            raise Invalid("missing-file", place, f"{quote(value, 60)} is a URL", remedy)
        return reader.attachment(value.strip(), place)

    def schema(self) -> Json:
        return {"type": "string"}


class _Attachments(Many):
    def read(self, value: Any, place: Place, reader: Reader) -> tuple[Attachment, ...]:
        files = super().read(value, place, reader)
        if sum(each.size for each in files) > limits.CASE_ATTACHMENT_BYTES:
            most = limits.CASE_ATTACHMENT_BYTES // limits.MIB
            message = f"the attachments are together larger than {most} MiB"
            remedy = "Make them smaller, or share them out between cases."
            raise Invalid("attachment-invalid", place, message, remedy)
        return files


def paths_in_cell(cell: str) -> list[str]:
    """Splits a cell into paths at line ends, and at a comma only after an ending such as .png."""
    lines = re.sub(r"(\.[A-Za-z]{3,4}) *[,;]", r"\1\n", cell).splitlines()
    return [line.strip() for line in lines if line.strip()]


class _Content(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if isinstance(value, dict | list):
            return to_data(value, place)
        return super().read(value, place, reader)

    def schema(self) -> Json:
        return {}


class _Message(Record):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        message = super().read(value, place, reader)
        content = message.get("content")
        if "tool_calls" in message and is_null(value.get("content")):
            message.pop("content", None)
        elif parts := as_parts(content):
            message["content"] = parts
        elif isinstance(content, dict | list):
            if message["role"] != "tool":
                remedy = "Write text in quotes, or parts such as [{type: text, text: Hello}]."
                raise wrong_value(content, place.child("content"), "text or content parts", remedy)
            message["content"] = as_text(content)
        return message


class _History(Many):
    def read(self, value: Any, place: Place, reader: Reader) -> tuple[Any, ...]:
        messages = super().read(value, place, reader)
        if any("content" not in message and "tool_calls" not in message for message in messages):
            raise wrong_value(value, place, "messages that each have a role and content")
        return messages


class _Result(OrFile):
    def is_absent(self, value: Any) -> bool:
        return False  # a tool may well return null


class _Placed(Record):
    """A record that becomes an object, which knows its place."""

    def __init__(self, build: Callable[..., Any], fields: Fields, **more: Any) -> None:
        super().__init__(fields, **more)
        self._build = build

    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        return self._build(place, **super().read(value, place, reader))


_MESSAGE = _Message(
    {
        "role": (Choice(("user", "assistant", "system", "developer", "tool")), "Who speaks."),
        "content": (OrFile(_Content(literal=True)), "Text or content parts, sent as written."),
        "name": (Text(), "The speaker's name."),
        "tool_calls": (Data(typed=True), "An assistant's calls, in the chat API's format."),
        "tool_call_id": (Text(), "The call that a tool message answers."),
    },
    required=("role",),
)
_TOOL_RESULT = _Placed(
    ToolResult,
    {
        "name": (Text(), "The tool's name."),
        "arguments": (Data(mapping=True), "Answer only a call that includes these."),
        "result": (_Result(Data(typed=True)), "What the tool returns."),
    },
    required=("name", "result"),
    hints=dict.fromkeys(("output", "content", "returns", "response"), "Did you mean `result`?"),
)


CHECK = CheckType(KINDS)
_TURN = _Placed(
    Turn,
    {
        "input": (OrFile(Data()), "The user's next message, sent as written."),
        "checks": (Many(CHECK), "What must hold of this turn."),
        "tool_results": (Many(_TOOL_RESULT), "For this turn, tried before the case's own."),
    },
    required=("input",),
    hints={"then": "List every turn under the case's one `then`."},
)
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


class _VersionName(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> str:
        return str(super().read(value, place, reader)).strip().lower()


_VALUE = OrFile(Data())
_SAMPLES = Number(1, limits.SAMPLES, whole=True)
_STEPS = Number(1, limits.STEPS, whole=True)
_LABELS: Fields = {
    "id": (Text(), "Unique within its prompt."),
    "severity": (Choice(SEVERITIES), "Default: critical."),
    "category": (Text(), "Default: the subfolder's name."),
    "tags": (Many(Text()), "Labels for --tag."),
    "versions": (Many(_VersionName()), "The versions that it is for, such as v1. Default: all."),
    "rationale": (Text(), "Why the case exists."),
    "known_failure": (_Reason(), "Why it may fail. It still runs, and does not block."),
    "skip": (_Reason(), "Why it is not run."),
}
_EXPECTED = (
    "Say what the reply must do under `checks`, as in `checks: [{contains: text}]`, or give the "
    "right label or object as `expected`."
)
CASE = Record(
    {
        **_LABELS,
        "input": (_VALUE, "Short for vars: {input: ...}."),
        "vars": (Named(_VALUE), "Values for the placeholders."),
        "attachments": (
            _Attachments(_File()),
            "Images and PDFs to send, as paths relative to this file.",
        ),
        "history": (_History(_MESSAGE), "Messages between the system and the user message."),
        "tool_results": (
            Many(_TOOL_RESULT),
            "Answers to the model's calls. The first that fits is used.",
        ),
        "max_steps": (_STEPS, f"The most model calls in a turn. Default: {DEFAULT_MAX_STEPS}."),
        "then": (Many(_TURN), "Further user turns, each after the model's answer to the last."),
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
    """Reads the fields of a case in any shape, under our own names."""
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

"""A case that is made from a logged request, and what it demands of the reply."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from promptreg.checks import json_values
from promptreg.checks.outcome import CheckError, Mismatch
from promptreg.importer.logs.matching import Match
from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Message, text_of

# Up to four words on one line, with none of a sentence's punctuation.
_LETTER = r"[^\s,.!?\u3002\uff0c\uff01\uff1f]"
_LABEL = re.compile(rf"(?=.{{1,60}}$)(?:{_LETTER}|\.(?=\w))+(?: {_LETTER}+){{0,3}}|\w{{1,30}}\.")
NOT_EMPTY = {"length": {"min": 1}}


class Wishes(NamedTuple):
    """What the command line asks for."""

    # It starts each case's id.
    name: str
    # Such as `severity` and `tags`.
    labels: Json
    checks: list[Json]
    expect: bool = False
    limit: int | None = None
    prompt: str | None = None
    any_system: bool = False


@dataclass
class Draft:
    id: str
    match: Match
    reply: Message | None

    def written(self, wishes: Wishes) -> Json:
        _, variables, history = self.match
        case = {"id": self.id, "severity": "medium", **wishes.labels}
        if history:
            case["history"] = history
        case |= variables if variables.keys() <= {"input"} else {"vars": variables}
        if wishes.expect and (expected := _expected(self.reply)) is not None:
            case["expected"] = expected
        if checks := self._checks(wishes, expects="expected" in case):
            case["checks"] = checks
        return case

    def _checks(self, wishes: Wishes, *, expects: bool) -> list[Json]:
        """Unless the user names some, only such as the logged reply would pass."""
        version, reply = self.match.version, self.reply or {}
        if expects:
            is_fenced = json_values.unfence(text_of(reply)) is not None
            return wishes.checks + [{"json": True, "fences": True}] * is_fenced
        if wishes.checks:
            return wishes.checks
        called = [call["function"]["name"] for call in reply.get("tool_calls", ())]
        if offered := [tool.name for tool in version.tools if tool.name in called]:
            return [{"tool_call": offered[0]}]
        return [] if version.schema else [NOT_EMPTY]


def _expected(reply: Message | None) -> Any:
    """The reply's JSON object or its label. Prose is never the same twice, so it gives None."""
    text = text_of(reply).strip() if reply and "tool_calls" not in reply else ""
    if not text.startswith(("{", "[", "`")):
        return text if _LABEL.fullmatch(text) else None
    try:
        value = json_values.parse(text, True)
    except (Mismatch, CheckError):
        return None
    return value if value and isinstance(value, dict) else None

"""What a case takes from a logged reply."""

import re
from typing import Any, NamedTuple

from promptreg.checks import json_values
from promptreg.checks.emphasis import without_emphasis
from promptreg.checks.expected import compare_fields, is_right
from promptreg.checks.kinds.expected import field_equals
from promptreg.checks.outcome import CheckError, Mismatch
from promptreg.extensions.importers.logs.exchanges import LoggedReply
from promptreg.prompts.version import PromptVersion
from promptreg.replies.messages import text_of
from promptreg.replies.thinking import asked_for, without_thinking

# Up to four words on one line, with none of a sentence's punctuation.
_LETTER = r"[^\s,.!?\u3002\uff0c\uff01\uff1f]"
_LABEL = re.compile(rf"(?=.{{1,60}}$)(?:{_LETTER}|\.(?=\w))+(?: {_LETTER}+){{0,3}}|\w{{1,30}}\.")
_LONGEST_MARKED_LABEL = 80
NO_LABEL = "no label or JSON object was logged"


class LoggedAnswer(NamedTuple):
    # A label or a JSON object. Prose is never the same twice, so it gives None.
    expected: Any = None
    is_fenced: bool = False
    # The first of the version's tools that it calls.
    tool: str = ""
    # Why the reply cannot be used at all.
    fault: str = ""

    @property
    def usefulness(self) -> tuple[bool, bool, bool]:
        """Ranks a reply. Of several to one request, a case takes the first that tells it most."""
        return self.expected is not None, bool(self.tool), not self.fault


def answer_of(reply: LoggedReply, version: PromptVersion) -> LoggedAnswer:
    message = reply.message
    if reply.fault or message is None:
        return LoggedAnswer(fault=reply.fault or NO_LABEL)
    if "tool_calls" in message:
        called = [call["function"]["name"] for call in message["tool_calls"]]
        return LoggedAnswer(
            tool=next((tool.name for tool in version.tools if tool.name in called), "")
        )
    kept = asked_for(template.text for template in version.templates)
    text = without_thinking(text_of(message), kept).strip()
    expected = _expected(text)
    return LoggedAnswer(
        expected, isinstance(expected, dict) and json_values.unfence(text) is not None
    )


def _expected(text: str) -> Any:
    if not text.startswith(("{", "[", "`", '"')):
        is_marked = len(text) <= _LONGEST_MARKED_LABEL and ("*" in text or "_" in text)
        return _label(without_emphasis(text) if is_marked else text)
    try:
        value = json_values.parse(text, not text.startswith('"'))
    except (Mismatch, CheckError):
        return None
    if isinstance(value, str) and text.startswith('"'):
        return None if value.startswith("{") else _label(value)
    return value if value and isinstance(value, dict) else None


def _label(text: str) -> str | None:
    return text if _LABEL.fullmatch(text) else None


def meets(expected: Any, found: Any) -> bool:
    """Whether a case with `expected` would pass on a reply that says `found`."""
    if isinstance(expected, dict):
        return not any(each.fault for each in compare_fields(expected, found, field_equals))
    return is_right(expected, found, field_equals)

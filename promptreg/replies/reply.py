"""A model's reply, and its fields in recordings and the cache."""

import math
from typing import Any, NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.reasons import Code
from promptreg.replies.apis.payloads import Tokens
from promptreg.replies.thinking import without_thinking

# One value of `Reply.rejected`.
BROKEN_JSON = "json_validate_failed"


class NoReply(Exception):
    """A usable reply could not be had. This is an error, never a pass or a fail."""

    def __init__(self, text: str, code: Code = Code.CALL_FAILED) -> None:
        super().__init__(text)
        self.code = code


class Unclear(NoReply):
    """A reply came that cannot be read. The same request may be made again in this run."""


class ToolCall(NamedTuple):
    name: str
    arguments: str  # as the model wrote them, which may not be JSON


class Reply(NamedTuple):
    text: str = ""
    refusal: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    embedding: tuple[float, ...] = ()
    cut_off: bool = False
    model: str = ""
    rerouted: bool = False
    # The provider's whole answer as JSON text, for a reader that needs more than the fields above.
    payload: str = ""
    # The provider's code, if it found the model's JSON or tool call broken. `text` is the attempt.
    rejected: str = ""
    # A prompt's calls of the provider's built-in tools, which no case answers.
    built_in_calls: tuple[ToolCall, ...] = ()
    # The tags of thinking that belong to the answer. The prompt decides, so this is not stored.
    kept: tuple[str, ...] = ()
    # The HTTP status of an answer to an application that is no reply of a model.
    status: int = 0
    # It is stored beside the fields of `to_fields`, which say what the reply is.
    tokens: Tokens = Tokens()

    @property
    def answer(self) -> str:
        """Returns what the checks read: the text without its thinking, or else the refusal."""
        return without_thinking(self.text, self.kept) or self.refusal

    @property
    def ending_calls(self) -> tuple[ToolCall, ...]:
        """Returns the calls that stand in for an answer: a built-in tool's, only with no text."""
        return self.tool_calls or (() if self.text.strip() else self.built_in_calls)

    @property
    def shown(self) -> str:
        if self.status:
            return f"[status {self.status}] {self.text}".rstrip()
        calls = (f"[tool call] {call.name}({call.arguments})" for call in self.ending_calls)
        return "\n".join(filter(None, (self.answer, *calls)))

    @property
    def is_empty(self) -> bool:
        text = self.text or self.refusal
        return not (text.strip() or self.ending_calls or self.embedding or self.cut_off)

    @property
    def is_blank(self) -> bool:
        """Says whether nothing shows that it is a reply, so that it is stored marked `empty`."""
        return self.is_empty and not (self.payload or self.rejected)

    @property
    def is_all_thinking(self) -> bool:
        """Detects thinking with no answer. A reply cut off before a word was thinking, unseen."""
        began = self.cut_off or bool(self.text.strip())
        return began and not (self.answer.strip() or self.tool_calls)

    def to_fields(self) -> Json:
        fields = self._asdict()
        for name in ("tool_calls", "built_in_calls"):
            fields[name] = [call._asdict() for call in fields[name]]
        del fields["kept"], fields["tokens"]
        fields["empty"] = self.is_blank
        return {name: value for name, value in fields.items() if value or name == "model"}

    @classmethod
    def from_fields(cls, fields: Any) -> "Reply":
        """Reads a reply from its stored fields. Raises ValueError if they are not a reply."""
        try:
            reply = cls(
                _typed(fields.get("text", ""), str),
                _typed(fields.get("refusal", ""), str),
                tuple(map(_tool_call, fields.get("tool_calls", ()))),
                tuple(map(_finite, fields.get("embedding", ()))),
                _typed(fields.get("cut_off", False), bool),
                _typed(fields["model"], str),
                _typed(fields.get("rerouted", False), bool),
                _typed(fields.get("payload", ""), str),
                _typed(fields.get("rejected", ""), str),
                tuple(map(_tool_call, fields.get("built_in_calls", ()))),
                status=_typed(fields.get("status", 0), int),
                tokens=Tokens.among(fields),
            )
        except (AttributeError, LookupError, TypeError, OverflowError):
            raise ValueError("a field is missing or has the wrong type") from None
        if reply.is_blank and fields.get("empty") is not True:
            raise ValueError("it has no content")
        return reply


def _tool_call(fields: Any) -> ToolCall:
    return ToolCall(_typed(fields["name"], str), _typed(fields["arguments"], str))


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError
    return value


def _finite(number: Any) -> float:
    if not math.isfinite(number):
        raise TypeError
    return float(number)

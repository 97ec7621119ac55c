"""How a case's conversation is written: `history`, `tool_results`, `max_steps` and `then`."""

from collections.abc import Callable
from typing import Any

from promptreg import limits
from promptreg.checks.case import DEFAULT_MAX_STEPS, ToolResult, Turn
from promptreg.parsing.field_types import (
    Choice,
    Data,
    Fields,
    FieldType,
    Json,
    Many,
    Number,
    OrFile,
    Record,
    Text,
    wrong_value,
)
from promptreg.parsing.findings import Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import as_text, is_null, to_data
from promptreg.replies.messages import as_parts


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


def conversation_fields(check: FieldType) -> Fields:
    results = Many(_TOOL_RESULT)
    turn = _Placed(
        Turn,
        {
            "input": (OrFile(Data()), "The user's next message, sent as written."),
            "checks": (Many(check), "What must hold of this turn."),
            "tool_results": (results, "For this turn, tried before the case's own."),
        },
        required=("input",),
        hints={"then": "List every turn under the case's one `then`."},
    )
    steps = Number(1, limits.STEPS, whole=True)
    return {
        "history": (_History(_MESSAGE), "Messages between the system and the user message."),
        "tool_results": (results, "Answers to the model's calls. The first that fits is used."),
        "max_steps": (steps, f"The most model calls in a turn. Default: {DEFAULT_MAX_STEPS}."),
        "then": (Many(turn), "Further user turns, each after the model's answer to the last."),
    }

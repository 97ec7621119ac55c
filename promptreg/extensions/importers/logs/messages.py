"""Logged messages, from any API's spelling to the chat API's, in which `history` is written."""

import json
from typing import Any

from promptreg.extensions.apis.messages import ROLELESS, first, read_messages
from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Message

_ROLES = {
    **{role: role for role in ("system", "developer", "user", "assistant", "tool")},
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
}


class Unusable(Exception):
    """Why a logged request cannot become a case."""


def decoded(value: Any) -> Any:
    """Decodes a JSON list or object inside a string, which is how logs often hold one."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def chat_messages(written: Any) -> list[Message]:
    """Converts logged messages to the chat API's. A part that is not text stays as it was."""
    if not isinstance(written, list) or not all(isinstance(item, dict) for item in written):
        raise Unusable("the messages are not a list of objects")
    messages = read_messages(map(_with_known_role, written), lambda part: [part])
    # `history` is sent to a model, and some servers refuse arguments that are blank.
    for function in (call["function"] for each in messages for call in each.get("tool_calls", ())):
        function["arguments"] = function["arguments"] or "{}"
    return messages


def _with_known_role(item: Json) -> Json:
    if item.get("type") in ROLELESS:
        return item
    role = _ROLES.get(str(first(item, "role", "type")).lower())
    if role is None:
        raise Unusable("a message has an unknown role")
    return item | {"role": role}

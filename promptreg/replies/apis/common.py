"""What OpenAI's chat and Responses APIs share."""

import json

from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Chat

# The API demands a name. It is part of the key, so it can never change.
_SCHEMA_NAME = "reply"


def reply_format(chat: Chat) -> Json | None:
    if chat.structured_output == "json":
        return {"type": "json_object"}
    if chat.structured_output == "off" or chat.schema is None:
        return None
    described = {"name": _SCHEMA_NAME, **chat.schema.wrapper, "schema": chat.schema.body}
    if chat.structured_output == "strict":
        described["strict"] = True
    return {"type": "json_schema", "json_schema": described}


def read_tool_call(function: Json) -> Json:
    arguments = function.get("arguments") or "{}"
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"name": function["name"], "arguments": written}

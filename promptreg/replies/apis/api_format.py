"""What promptreg needs to know of an API, and what chat and Responses spell alike."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Chat

# The API demands a name. It is part of the key, so it can never change.
_SCHEMA_NAME = "reply"


class ApiFormat(NamedTuple):
    path: str
    write_request: Callable[[Chat], Json]
    # The fields of a Reply. It may raise anything that a payload of the wrong shape causes.
    read_reply: Callable[[Json], Json]
    # Settings that belong to another API, each with its name here, if any. A dot leads inside one.
    foreign_settings: Mapping[str, str] = {}
    # The text alone, however the reply ended. It may raise as `read_reply` does.
    read_text: Callable[[Json], Any] = lambda payload: ""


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

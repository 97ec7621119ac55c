"""What OpenAI's chat and Responses APIs share."""

import json
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Chat
from promptreg.replies.reply import NoReply
from promptreg.wording import quote

# The API demands a name. It is part of the key, so it can never change.
_SCHEMA_NAME = "reply"
_COMPLETE = (None, "", "stop", "tool_calls", "function_call", "eos", "end_turn", "stop_sequence")
_CUT_OFF = ("length", "max_tokens", "model_length", "max_output_tokens")


def reply_format(chat: Chat) -> Json | None:
    if chat.structured_output == "json":
        return {"type": "json_object"}
    if chat.structured_output == "off" or chat.schema is None:
        return None
    described = {"name": _SCHEMA_NAME, **chat.schema.wrapper, "schema": chat.schema.body}
    if chat.structured_output == "strict":
        described["strict"] = True
    return {"type": "json_schema", "json_schema": described}


def is_cut_off(reason: Any) -> bool:
    if reason == "content_filter":
        raise NoReply(
            "the provider's content filter stopped the reply; reword the case or `skip` it"
        )
    if reason not in _COMPLETE + _CUT_OFF:
        raise NoReply(f"the reply ended for the reason {quote(reason)}")
    return reason in _CUT_OFF


def read_tool_call(function: Json) -> Json:
    arguments = function.get("arguments") or "{}"
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"name": function["name"], "arguments": written}

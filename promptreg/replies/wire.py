"""Turns a server's JSON into a Reply. The SDK checks nothing, so every shape is checked here."""

import json
from typing import Any, NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.replies.reply import NoReply, Reply
from promptreg.wording import quote

_COMPLETE = (None, "", "stop", "tool_calls", "function_call", "eos", "end_turn", "stop_sequence")
_CUT_OFF = ("length", "max_tokens", "model_length", "max_output_tokens")


class Usage(NamedTuple):
    input_tokens: int
    output_tokens: int


def parse_reply(api: str, payload: Any) -> Reply:
    try:
        if payload.get("error"):
            raise NoReply(f"the server answered with an error: {error_message(payload)}")
        fields = {"chat": _chat, "responses": _responses, "embeddings": _embeddings}[api](payload)
        return Reply.from_fields(fields | {"model": payload.get("model") or ""})
    except (AttributeError, LookupError, TypeError):
        raise NoReply(f"the server's answer is not a reply of the {api} API") from None
    except ValueError as error:
        raise NoReply(f"the reply is unusable: {error}") from None


def parse_usage(payload: Any) -> Usage | None:
    usage = payload.get("usage") if isinstance(payload, dict) else None
    if not isinstance(usage, dict):
        return None
    sent: Any = usage.get("prompt_tokens", usage.get("input_tokens"))
    received: Any = usage.get("completion_tokens", usage.get("output_tokens", 0))
    valid = all(type(count) is int and 0 <= count < 10**9 for count in (sent, received))
    return Usage(sent, received) if valid else None


def error_details(payload: Any) -> Json:
    """Servers put them at the top, under `error`, or in a list."""
    payload = payload[0] if isinstance(payload, list) and payload else payload
    details = payload.get("error", payload) if isinstance(payload, dict) else payload
    return details if isinstance(details, dict) else {"message": details}


def error_message(payload: Any) -> str:
    details = error_details(payload)
    return " ".join(
        str(details.get("message") or details.get("detail") or "no reason given").split()
    )


def _is_cut_off(reason: Any) -> bool:
    if reason == "content_filter":
        raise NoReply(
            "the provider's content filter stopped the reply; reword the case or `skip` it"
        )
    if reason not in _COMPLETE + _CUT_OFF:
        raise NoReply(f"the reply ended for the reason {quote(reason)}")
    return reason in _CUT_OFF


def _tool_call(function: Json) -> Json:
    arguments = function.get("arguments") or "{}"
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"name": function["name"], "arguments": written}


def _chat(payload: Json) -> Json:
    choice = payload["choices"][0]
    message = choice["message"]
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return {
        "text": "" if content is None else content,
        "refusal": message.get("refusal") or "",
        "tool_calls": [_tool_call(call["function"]) for call in message.get("tool_calls") or ()],
        "cut_off": _is_cut_off(choice.get("finish_reason")),
    }


def _responses(payload: Json) -> Json:
    status = payload.get("status") or "completed"
    if status == "incomplete":
        status = (payload.get("incomplete_details") or {}).get("reason") or status
    items = payload["output"]
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    return {
        "text": "".join(part["text"] for part in parts if part["type"] == "output_text"),
        "refusal": "".join(part["refusal"] for part in parts if part["type"] == "refusal"),
        "tool_calls": [_tool_call(item) for item in items if item["type"] == "function_call"],
        "cut_off": status != "completed" and _is_cut_off(status),
    }


def _embeddings(payload: Json) -> Json:
    return {"embedding": payload["data"][0]["embedding"]}

"""OpenAI's Responses API."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.replies.apis.api_format import ApiFormat, read_tool_call, reply_format
from promptreg.replies.apis.finish_reasons import ReadEnding, read_finish_reason
from promptreg.replies.messages import Chat, Message, Tool

# Calls of the tools that the user defines. All others are of the provider's built-in tools.
OWN_KINDS = ("function_call", "custom_tool_call")
_NAMED_KINDS = (*OWN_KINDS, "mcp_call", "mcp_approval_request")
_PROGRAM = "program"
# The other types under which a built-in tool may be offered.
_ALIASES = {
    "computer_use_preview": "computer",
    "programmatic_tool_calling": _PROGRAM,
    "web_search_2025_08_26": "web_search",
    "web_search_preview": "web_search",
    "web_search_preview_2025_03_11": "web_search",
}
# The fields that hold all of a call's arguments.
_HOLDERS = ("arguments", "input", "action", "operation")
_NOT_ARGUMENTS = {
    *("type", "id", "call_id", "container_id", "status", "caller", "created_by", "execution"),
    *("fingerprint", "pending_safety_checks", "result", "results", "outputs"),
}


def _write_request(chat: Chat) -> Json:
    items = list(_items(chat.messages))
    body = {"store": False, "model": chat.model, **chat.parameters, "input": items}
    if wanted := reply_format(chat):
        flat = {"type": wanted["type"], **wanted.get("json_schema", {})}
        written = body.get("text")
        body["text"] = {**(written if isinstance(written, dict) else {}), "format": flat}
    if chat.tools:
        body["tools"] = list(map(_tool, chat.tools))
    return body


def _tool(tool: Tool) -> Json:
    function = tool.function
    return tool.written if function is None else {"type": "function", **function}


def _items(messages: Sequence[Message]) -> Iterator[Json]:
    for message in messages:
        if message["role"] == "tool":
            call_id, output = message.get("tool_call_id"), _content(message)
            yield {"type": "function_call_output", "call_id": call_id, "output": output}
        elif message.get("content") is not None:
            yield {"role": message["role"], "content": _content(message)}
        calls = message.get("tool_calls")
        for call in calls if isinstance(calls, list) else ():
            if isinstance(call, dict) and isinstance(call.get("function"), dict):
                yield {"type": "function_call", "call_id": call.get("id"), **call["function"]}
            else:
                yield call


def _content(message: Message) -> Any:
    content = message.get("content")
    if not isinstance(content, list):
        return content
    return [_part(part, message["role"]) for part in content]


def _part(part: Json, role: str) -> Json:
    """Translates a content part of the chat API, since parts have other names here."""
    kind = part.get("type")
    if kind == "text":
        return part | {"type": "output_text" if role == "assistant" else "input_text"}
    if kind == "image_url":
        image = part.get(kind)
        options = dict(image) if isinstance(image, dict) else {"url": image}
        url = options.pop("url", None)
        return {"type": "input_image", "image_url": url, "detail": "auto", **options}
    if kind == "file" and isinstance(part.get(kind), dict):
        return {"type": "input_file", **part[kind]}
    return part


def read_reply(payload: Json, read_ending: ReadEnding = read_finish_reason) -> Json:
    """Returns the fields of a Reply. Raises NoReply if the way it ended makes it unusable."""
    status = payload.get("status") or "completed"
    if status == "incomplete":
        status = (payload.get("incomplete_details") or {}).get("reason") or status
    ending = read_ending(status, payload)
    items = payload["output"]
    return {
        "text": read_text(items),
        "refusal": _joined(items, "refusal", "refusal") or ending.get("refusal", ""),
        "tool_calls": read_calls(item for item in items if item["type"] in OWN_KINDS),
        "built_in_calls": read_calls(item for item in items if item["type"] not in OWN_KINDS),
        "cut_off": ending.get("cut_off", False),
    }


def read_text(items: Sequence[Json]) -> str:
    """Returns the answer among a reply's items."""
    return _joined(items, "output_text", "text")


def is_commentary(item: Json) -> bool:
    """Says whether the model says this on the way to its answer."""
    return item.get("phase") == "commentary"


def _joined(items: Sequence[Json], kind: str, field: str) -> str:
    answers = (item for item in items if item["type"] == "message" and not is_commentary(item))
    parts = (part for answer in answers for part in answer["content"])
    return "".join(part[field] for part in parts if part["type"] == kind)


def read_calls(items: Iterable[Json]) -> list[Json]:
    """Returns each call's name and arguments. A kind that is new to us counts, by its ending."""
    return [
        read_tool_call({"name": _name(item), "arguments": _arguments(item)})
        for item in items
        if item["type"] in (*_NAMED_KINDS, _PROGRAM) or str(item["type"]).endswith("_call")
    ]


def names_tool(name: str, called: str) -> bool:
    """Says whether `name` stands for the tool whose calls are named `called`."""
    return called in (name, _ALIASES.get(name))


def _name(item: Json) -> object:
    return item["name"] if item["type"] in _NAMED_KINDS else item["type"].removesuffix("_call")


def _arguments(item: Json) -> object:
    whole = next(filter(None, map(item.get, _HOLDERS)), None)
    if item["type"] in _NAMED_KINDS or isinstance(whole, dict):
        return whole
    return {key: item[key] for key in item if key not in _NOT_ARGUMENTS and item[key] is not None}


FORMAT = ApiFormat(
    "/responses",
    _write_request,
    read_reply,
    {
        **dict.fromkeys(("max_tokens", "max_completion_tokens"), "max_output_tokens"),
        "reasoning_effort": "reasoning.effort",
        "verbosity": "text.verbosity",
        **dict.fromkeys(("seed", "stop", "response_format", "logit_bias", "logprobs"), ""),
        **dict.fromkeys(("prediction", "modalities", "web_search_options"), ""),
    },
    lambda payload: read_text(payload["output"]),
)

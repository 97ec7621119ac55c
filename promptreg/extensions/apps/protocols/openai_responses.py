"""OpenAI's Responses API."""

from typing import Any

from promptreg.extensions.apps.protocols import chat_shape
from promptreg.extensions.apps.protocols.api import NO_MEDIA, Api, Unsupported, without
from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.extensions.apps.protocols.responses_events import write_events
from promptreg.extensions.apps.protocols.responses_history import ITEM_PREFIXES, input_items
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.apis.finish_reasons import safety_refusal
from promptreg.replies.apis.response_calls import read_calls
from promptreg.replies.messages import Message, text_part
from promptreg.replies.reply import NoReply

# The provider repeats these from the request. They would put the prompt in every recorded line,
# and an MCP server's token with it.
_ECHOED = ("instructions", "tools", "text", "prompt", "metadata", "previous_response_id")
_INCIDENTAL = ("created_at", "completed_at", "prompt_cache_key", "safety_identifier", "user")
# For each kind of call that is a message, the field that has its arguments.
_CALLS = {"function_call": "arguments", "custom_tool_call": "input"}


def _to_send(body: Json) -> Json:
    if body.get("background"):
        raise Unsupported(
            "the application asked for a response in the background, which cannot be recorded. "
            "Leave out `background` when it is tested."
        )
    if body.get("conversation"):
        raise Unsupported(
            "the application keeps its conversation at the provider, where a replay cannot add to "
            "it. Use `previous_response_id`, or send the earlier items in `input`."
        )
    if any(tool.get("type") == "image_generation" for tool in body.get("tools") or ()):
        raise Unsupported(f"the application offers the model `image_generation`. {NO_MEDIA}")
    return without(body, "stream", "stream_options")


def _parts(content: Any) -> list[Json]:
    if not isinstance(content, list):
        return [text_part(as_text(content))]
    return list(map(_part, content))


def _part(part: Json) -> Json:
    if "text" in part or "refusal" in part:
        return text_part(part.get("text") or part.get("refusal") or "")
    sources = ("image_url", "file_data", "file_url", "file_id")
    source = next(filter(None, map(part.get, sources)), "")
    return chat_shape.media_part(source, is_image=part["type"] == "input_image")


def _read_messages(body: Json) -> list[Message]:
    messages: list[Message] = []
    if body.get("instructions"):
        messages += chat_shape.turn("system", _parts(body["instructions"]), [])
    for item in input_items(body):
        kind = item.get("type") or "message"
        if kind == "message":
            messages += chat_shape.turn(item["role"], _parts(item["content"]), [])
        elif kind in _CALLS:
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            call = chat_shape.tool_call(item["call_id"], item["name"], item[_CALLS[kind]])
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            messages.append(chat_shape.tool_result(item["call_id"], _parts(item["output"])))
    return messages


def _read_reply(payload: Json) -> Json:
    status = payload.get("status") or "completed"
    if status not in ("completed", "incomplete"):
        raise NoReply(f"the provider left the response {status}")
    items = payload["output"]
    if any(item["type"] == "image_generation_call" for item in items):
        raise NoReply(f"the model answered with an image. {NO_MEDIA}")
    filtered = (payload.get("incomplete_details") or {}).get("reason") == "content_filter"
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    refusal = "".join(part["refusal"] for part in parts if part["type"] == "refusal")
    return {
        "text": "".join(part["text"] for part in parts if part["type"] == "output_text"),
        "refusal": refusal or (safety_refusal("content_filter") if filtered else ""),
        "tool_calls": read_calls(items),
        "cut_off": status == "incomplete" and not filtered,
    }


def _make_stable(payload: Json, ids: NewIds) -> None:
    for name in (*_ECHOED, *_INCIDENTAL):
        payload.pop(name, None)
    payload["id"] = ids.next("resp_")
    # The provider looks up reasoning and its own tools' items by id, and the items beside them too.
    if all(item["type"] in ITEM_PREFIXES for item in payload["output"]):
        for item in payload["output"]:
            item["id"] = ids.next(ITEM_PREFIXES[item["type"]])
            if item["type"] != "message":
                item["call_id"] = ids.for_call(item.get("call_id"))


def _to_answer(payload: Json, written: Json) -> Json:
    required = {
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": written.get("model", ""),
        "tools": [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
    }
    return required | payload | {name: written[name] for name in _ECHOED if written.get(name)}


RESPONSES = Api(
    "responses",
    _read_reply,
    read_messages=_read_messages,
    to_send=_to_send,
    make_stable=_make_stable,
    to_answer=_to_answer,
    write_events=write_events,
    conversation="input",
)

"""OpenAI's Responses API."""

from promptreg.extensions.apis.messages import ROLELESS, media_part, read_messages
from promptreg.extensions.apps.protocols.api import NO_MEDIA, Api, Unsupported, without
from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.extensions.apps.protocols.responses_events import write_events
from promptreg.extensions.apps.protocols.responses_history import ITEM_PREFIXES, input_items
from promptreg.parsing.field_types import Json
from promptreg.replies.apis import responses
from promptreg.replies.apis.finish_reasons import read_any_ending
from promptreg.replies.messages import Message, text_part
from promptreg.replies.reply import NoReply

# The provider repeats these from the request. They would put the prompt in every recorded line,
# and an MCP server's token with it.
_ECHOED = ("instructions", "tools", "text", "prompt", "metadata", "previous_response_id")
_INCIDENTAL = ("created_at", "completed_at", "prompt_cache_key", "safety_identifier", "user")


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


def _to_wire(sent: Json, written: Json) -> Json:
    """Drops the id of a response to compare the cache with, which promptreg made up."""
    options = sent.get("prompt_cache_options")
    if not isinstance(options, dict):
        return sent
    return sent | {"prompt_cache_options": without(options, "comparison_response_id")}


def _read_request(body: Json) -> list[Message]:
    """Reads a request's messages, without the items of the provider's own tools."""
    items = [{"role": "system", "content": body.get("instructions") or None}]
    for item in input_items(body):
        if item.get("type") in ROLELESS:
            items.append(item)
        elif (item.get("type") or "message") == "message":
            items.append({"role": item["role"], "content": item["content"]})
    return read_messages(items, _read_part)


def _read_part(part: Json) -> list[Json]:
    if "text" in part or "refusal" in part:
        return [text_part(part.get("text") or part.get("refusal") or "")]
    sources = ("image_url", "file_data", "file_url", "file_id")
    source = next(filter(None, map(part.get, sources)), "")
    return [media_part(source, is_image=part["type"] == "input_image")]


def _read_reply(payload: Json) -> Json:
    fields, items = responses.read_reply(payload, read_any_ending), payload["output"]
    if any(item["type"] == "image_generation_call" for item in items):
        raise NoReply(f"the model answered with an image. {NO_MEDIA}")
    # The application answers its calls itself, so those of built-in tools need not stand apart.
    return fields | {"tool_calls": responses.read_calls(items), "built_in_calls": []}


def _make_stable(payload: Json, ids: NewIds) -> None:
    text = payload.get("text")
    for name in (*_ECHOED, *_INCIDENTAL):
        payload.pop(name, None)
    if isinstance(text, dict):
        payload["text"] = text | {"format": {"type": "text"}}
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
    echoed = {name: written[name] for name in _ECHOED if written.get(name)}
    if isinstance(echoed.get("text"), dict):
        echoed["text"] = payload.get("text", {}) | echoed["text"]
    return required | payload | echoed


RESPONSES = Api(
    "responses",
    _read_reply,
    read_messages=_read_request,
    to_send=_to_send,
    to_wire=_to_wire,
    make_stable=_make_stable,
    to_answer=_to_answer,
    write_events=write_events,
    conversation="input",
)

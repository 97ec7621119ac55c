"""Anthropic's Messages API."""

from collections.abc import Iterator
from typing import Any

from promptreg.extensions.apps.protocols import chat_shape
from promptreg.extensions.apps.protocols.api import NO_MEDIA, Api, event, without
from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.apis.finish_reasons import read_finish_reason
from promptreg.replies.apis.payloads import Usage, count_or_zero, parse_usage
from promptreg.replies.messages import Message, text_part
from promptreg.replies.reply import NoReply

_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_CACHED_TOKENS = ("cache_read_input_tokens", "cache_creation_input_tokens")
# The kinds of `usage.iterations` whose tokens the other fields of `usage` leave out.
_COUNTED_APART = ("compaction", "advisor_message")
_ENDING = ("stop_reason", "stop_sequence", "stop_details")


def _blocks(content: Any) -> list[Json]:
    return [text_part(content)] if isinstance(content, str) else list(content or ())


def _parts(content: Any) -> list[Json]:
    parts = []
    for block in _blocks(content):
        if block["type"] == "text":
            parts.append(text_part(block["text"]))
        elif block["type"] == "search_result":
            parts += _parts(block["content"])
        elif block["type"] in ("image", "document"):
            parts += _source_parts(block["source"], is_image=block["type"] == "image")
    return parts


def _source_parts(source: Json, *, is_image: bool) -> list[Json]:
    if source["type"] in ("text", "content"):
        return _parts(source.get("data") or source.get("content"))
    url = source.get("url") or source.get("file_id")
    url = url or f"data:{source['media_type']};base64,{source['data']}"
    return [chat_shape.media_part(url, is_image=is_image)]


def _read_messages(body: Json) -> list[Message]:
    messages = chat_shape.turn("system", _parts(body.get("system")), [])
    for message in body["messages"]:
        blocks = _blocks(message["content"])
        messages += [
            chat_shape.tool_result(block["tool_use_id"], _parts(block.get("content")))
            for block in blocks
            if block["type"] == "tool_result"
        ]
        calls = [
            chat_shape.tool_call(block["id"], block["name"], block["input"])
            for block in blocks
            if block["type"] == "tool_use"
        ]
        messages += chat_shape.turn(message["role"], _parts(blocks), calls)
    return messages


def _holds_file(value: Any) -> bool:
    if isinstance(value, dict):
        return value.get("type") == "base64" or _holds_file(list(value.values()))
    return isinstance(value, list) and any(map(_holds_file, value))


def _read_reply(payload: Json) -> Json:
    blocks, reason = payload["content"], payload.get("stop_reason")
    if _holds_file([block for block in blocks if block["type"] not in _CALLS]):
        raise NoReply(f"the reply holds a file that one of the provider's tools read. {NO_MEDIA}")
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    return {
        "text": text,
        "tool_calls": [
            {"name": block["name"], "arguments": as_text(block["input"])}
            for block in blocks
            if block["type"] in _CALLS
        ],
        # After a pause, the application asks for the rest.
        **({} if reason == "pause_turn" else read_finish_reason(reason, payload)),
    }


def _read_usage(payload: Any) -> Usage | None:
    counts = payload.get("usage") if isinstance(payload, dict) else None
    if not (counts and (usage := _counted(counts))):
        return None
    steps = counts.get("iterations")
    apart = [
        (str(step.get("model") or ""), counted)
        for step in (steps if isinstance(steps, list) else ())
        if (counted := _counted(step)) and step.get("type") in _COUNTED_APART
    ]
    return Usage.of_parts([("", usage), *apart]) if apart else usage


def _counted(counts: Any) -> Usage | None:
    if not (usage := parse_usage({"usage": counts})):
        return None
    # Anthropic counts these apart from the other input.
    read, written = (count_or_zero(counts.get(name)) for name in _CACHED_TOKENS)
    kinds = counts.get("cache_creation")
    for_an_hour = kinds.get("ephemeral_1h_input_tokens") if isinstance(kinds, dict) else 0
    whole = usage._replace(input_tokens=usage.input_tokens + read + written)
    return whole.with_cache(read, written, for_an_hour)


def _make_stable(payload: Json, ids: NewIds) -> None:
    payload["id"] = ids.next("msg_")
    # A signature may cover the blocks beside it, and a call from the provider's sandbox is awaited
    # there under its id.
    if all(block["type"] in ("text", "tool_use") for block in payload["content"]):
        for block in payload["content"]:
            if block["type"] == "tool_use" and "tool_id" not in (block.get("caller") or ()):
                block["id"] = ids.next("toolu_")


def _write_events(payload: Json, written: Json) -> Iterator[str]:
    usage = {"input_tokens": 0, "output_tokens": 0, **(payload.get("usage") or {})}
    begun: Json = {"content": [], "usage": usage | {"output_tokens": 0}, **dict.fromkeys(_ENDING)}
    events: list[Json] = [{"type": "message_start", "message": payload | begun}]
    for index, block in enumerate(payload["content"]):
        emptied, deltas = _split(block)
        events.append({"type": "content_block_start", "index": index, "content_block": emptied})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {name: payload.get(name) for name in (*_ENDING, "container")}
    events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return (event(each, named=True) for each in events)


def _split(block: Json) -> tuple[Json, list[Json]]:
    """The block as it starts, and the deltas that fill it."""
    if block["type"] == "text":
        cited = [{"type": "citations_delta", "citation": c} for c in block.get("citations") or ()]
        emptied: Json = {"text": "", "citations": []} if cited else {"text": ""}
        return block | emptied, [*cited, {"type": "text_delta", "text": block["text"]}]
    if block["type"] == "thinking":
        return block | {"thinking": "", "signature": ""}, [
            {"type": "thinking_delta", "thinking": block["thinking"]},
            {"type": "signature_delta", "signature": block.get("signature", "")},
        ]
    if block["type"] in _CALLS:
        arguments = as_text(block["input"])
        return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": arguments}]
    return block, []


MESSAGES = Api(
    "anthropic",
    _read_reply,
    _read_usage,
    _read_messages,
    to_send=lambda body: without(body, "stream"),
    make_stable=_make_stable,
    write_events=_write_events,
    conversation="messages",
)

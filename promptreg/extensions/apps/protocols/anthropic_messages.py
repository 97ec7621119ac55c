"""Anthropic's Messages API."""

from collections.abc import Iterator
from typing import Any

from promptreg.extensions.apis import anthropic
from promptreg.extensions.apps.protocols.api import NO_MEDIA, Api, event, without
from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.reply import NoReply

_ENDING = ("stop_reason", "stop_sequence", "stop_details")


def _to_wire(sent: Json, written: Json) -> Json:
    """Drops the id of a message to compare the cache with, which promptreg made up."""
    asked = sent.get("diagnostics")
    if not (isinstance(asked, dict) and asked.get("previous_message_id")):
        return sent
    return sent | {"diagnostics": asked | {"previous_message_id": None}}


def _holds_file(value: Any) -> bool:
    if isinstance(value, dict):
        return value.get("type") == "base64" or _holds_file(list(value.values()))
    return isinstance(value, list) and any(map(_holds_file, value))


def _read_reply(payload: Json) -> Json:
    if _holds_file([block for block in payload["content"] if block["type"] not in anthropic.CALLS]):
        raise NoReply(f"the reply holds a file that one of the provider's tools read. {NO_MEDIA}")
    return anthropic.read_reply(payload)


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
    edits = {name: payload[name] for name in payload.keys() & {"context_management"}}
    events: list[Json] = [{"type": "message_start", "message": without(payload, *edits) | begun}]
    for index, block in enumerate(payload["content"]):
        emptied, deltas = _split(block)
        events.append({"type": "content_block_start", "index": index, "content_block": emptied})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {name: payload.get(name) for name in (*_ENDING, "container")}
    events += [{"type": "message_delta", "delta": ending, "usage": usage, **edits}]
    events.append({"type": "message_stop"})
    return (event(each, named=True) for each in events)


def _split(block: Json) -> tuple[Json, list[Json]]:
    """Splits a block into how it starts, and the deltas that fill it."""
    if block["type"] == "text":
        cited = [{"type": "citations_delta", "citation": c} for c in block.get("citations") or ()]
        emptied: Json = {"text": "", "citations": []} if cited else {"text": ""}
        return block | emptied, [*cited, {"type": "text_delta", "text": block["text"]}]
    if block["type"] == "thinking":
        return block | {"thinking": "", "signature": ""}, [
            {"type": "thinking_delta", "thinking": block["thinking"]},
            {"type": "signature_delta", "signature": block.get("signature", "")},
        ]
    if block["type"] == "compaction":
        summary = {name: block.get(name) for name in ("content", "encrypted_content")}
        return block | dict.fromkeys(summary), [{"type": "compaction_delta", **summary}]
    if block["type"] in anthropic.CALLS:
        arguments = as_text(block["input"])
        return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": arguments}]
    return block, []


MESSAGES = Api(
    "anthropic",
    _read_reply,
    anthropic.read_usage,
    anthropic.read_request,
    to_send=lambda body: without(body, "stream"),
    to_wire=_to_wire,
    make_stable=_make_stable,
    write_events=_write_events,
    conversation="messages",
)

"""Reads a request, a reply and the usage of Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

from promptreg.extensions.apis.messages import media_part, read_messages, read_parts
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.apis.finish_reasons import read_any_ending
from promptreg.replies.apis.payloads import Usage, count_or_zero, parse_usage
from promptreg.replies.messages import Message

CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_CACHED_TOKENS = ("cache_read_input_tokens", "cache_creation_input_tokens")
# The kinds of `usage.iterations` whose tokens the other fields of `usage` leave out.
_COUNTED_APART = ("compaction", "advisor_message")


def read_request(body: Json) -> list[Message]:
    """Reads a request's messages, without the blocks of the provider's own tools."""
    turns = [{"role": each["role"], "content": each["content"]} for each in body["messages"]]
    return read_messages([{"role": "system", "content": body.get("system")}, *turns], _read_part)


def _read_part(block: Json) -> list[Json]:
    if block["type"] == "search_result":
        return read_parts(block["content"], _read_part)
    if block["type"] not in ("image", "document"):
        return []
    source = block["source"]
    if source["type"] in ("text", "content"):
        return read_parts(source.get("data") or source.get("content"), _read_part)
    url = source.get("url") or source.get("file_id")
    url = url or f"data:{source['media_type']};base64,{source['data']}"
    return [media_part(url, is_image=block["type"] == "image")]


def read_reply(payload: Json) -> Json:
    """Reads the fields of a Reply. Raises NoReply if the way it ended makes it unusable."""
    reason = payload.get("stop_reason")
    # The calls of such a reply are not to be run.
    kinds = () if reason == "schema_enforcement_failed" else CALLS
    return read_blocks(payload["content"], kinds) | read_any_ending(reason, payload)


def read_blocks(blocks: Sequence[Json], kinds: Sequence[str] = CALLS) -> Json:
    """Reads a reply's text, and its calls of these kinds."""
    return {
        "text": "".join(block["text"] for block in blocks if block["type"] == "text"),
        "tool_calls": [
            {"name": block["name"], "arguments": as_text(block["input"])}
            for block in blocks
            if block["type"] in kinds
        ],
    }


def read_usage(payload: Any) -> Usage | None:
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

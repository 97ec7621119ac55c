"""Makes a whole reply of the chat API's events, for a server that only streams.

The SDK's accumulator would repeat a role or an id that comes in every event, as some servers send
them, and drop what a server adds to a later choice.
"""

import json
import re
from typing import Any

import httpx2

from promptreg.parsing.field_types import Json
from promptreg.replies.live.calls import TryAgain

WITH_USAGE = {"stream": True, "stream_options": {"include_usage": True}}
# The texts in a delta that come whole. Any other comes in pieces.
_WHOLE = ("role", "type", "id", "name", "format")


def is_stream(response: httpx2.Response) -> bool:
    return "text/event-stream" in response.headers.get("content-type", "").lower()


def is_demanded(response: httpx2.Response) -> bool:
    """Says whether a plain call was refused in words that speak of streaming."""
    words = rb"(?i)(?<![a-z])stream"
    return response.status_code in (400, 422) and bool(re.search(words, response.content))


def joined(response: httpx2.Response) -> httpx2.Response:
    """Returns the response that a plain call would have got. Raises TryAgain for a cut stream."""
    if not (response.is_success and is_stream(response)):
        return response
    whole: Json = {}
    try:
        for data in re.findall(rb"(?m)^data: *(\{.*)", response.content):
            _add(whole, json.loads(data))
        choices = whole.get("choices", [])
        for choice in choices:
            choice["message"] = {"role": "assistant", "content": None} | choice.pop("delta", {})
            for call in choice["message"].get("tool_calls") or ():
                call.pop("index", None)
        is_done = response.content.rstrip().endswith(b"[DONE]")
        is_over = choices and (is_done or all(each.get("finish_reason") for each in choices))
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise TryAgain("the server's stream cannot be read") from None
    if not (is_over or whole.get("error")):
        raise TryAgain("the server's stream ended before the reply did")
    content = json.dumps(whole | {"object": "chat.completion"})
    return httpx2.Response(200, content=content, request=response.request)


def _add(whole: Json, piece: Json, *, in_delta: bool = False) -> None:
    for name, value in piece.items():
        held = whole.get(name)
        if isinstance(value, dict):
            whole[name] = held or {}
            _add(whole[name], value, in_delta=in_delta or name == "delta")
        elif isinstance(value, list):
            whole[name] = held or []
            for item in value:
                _add_item(whole[name], item, in_delta=in_delta)
        elif in_delta and isinstance(value, str) and held and name not in _WHOLE:
            whole[name] += value
        elif value or held is None:
            whole[name] = value


def _add_item(items: list[Any], item: Any, *, in_delta: bool) -> None:
    """Adds a piece to the item of the same `index`, or else as a new item."""
    if isinstance(item, dict) and ("index" in item or "delta" in item):
        same = next((each for each in items if each.get("index") == item.get("index")), None)
        if same is None:
            items.append(same := {})
        _add(same, item, in_delta=in_delta)
    else:
        items.append(item)

"""Model calls in OpenTelemetry's spans and events, by its conventions for generative AI.

The conventions have had four places for messages, and instrumentations still write all of them.
"""

import re
from collections.abc import Iterator
from typing import Any

from promptreg.extensions.apis.messages import first
from promptreg.extensions.importers.logs.gaps import KIND_ATTRIBUTES, declares_gap
from promptreg.extensions.importers.logs.messages import decoded
from promptreg.parsing.field_types import Json

# A request's body, the messages of its reply, and how the call ended.
_Call = tuple[Json, Any, Json]

_MESSAGE_EVENTS = {
    f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")
}


def calls_in(record: Json) -> Iterator[_Call]:
    """Yields the calls in a span or event, or in a batch as an OTLP file exporter writes it."""
    spans = _nested(record, "resourceSpans", "scopeSpans", "spans")
    events_by_span: dict[str, list[Json]] = {}
    for event in _nested(record, "resourceLogs", "scopeLogs", "logRecords"):
        if _event_name(event) in (*_MESSAGE_EVENTS, "gen_ai.choice"):
            events_by_span.setdefault(str(event.get("spanId")), []).append(event)
        else:
            spans.append(event)
    spans += ({"events": events} for events in events_by_span.values())
    return filter(None, map(_call_of, spans or [record]))


def is_telemetry(record: Json) -> bool:
    """Whether the record is OpenTelemetry's.

    If it holds no call, what looks like one inside it is a tool's argument or the like.
    """
    names = (*record, *_attributes(record))
    return any(name.startswith(("gen_ai.", "resourceSpans", "resourceLogs")) for name in names)


def _nested(record: Json, *keys: str) -> list[Json]:
    level = [record]
    for key in keys:
        lists = (each[key] for each in level if isinstance(each.get(key), list))
        level = [item for items in lists for item in items if isinstance(item, dict)]
    return level


def _plain(value: Any) -> Any:
    """Unwraps a value from the object in which OTLP names its type."""
    if not isinstance(value, dict) or len(value) != 1:
        return value
    ((kind, inner),) = value.items()
    if kind in ("arrayValue", "kvlistValue") and isinstance(inner, dict):
        items = _nested(inner, "values")
        return [_plain(item) for item in items] if kind == "arrayValue" else _pairs(items)
    if kind == "intValue" and isinstance(inner, str) and inner.lstrip("-").isdecimal():
        return int(inner)
    return inner if kind.endswith("Value") else value


def _pairs(items: list[Json]) -> Json:
    return {str(item.get("key")): _plain(item.get("value")) for item in items}


def _attributes(holder: Json) -> Json:
    written = holder.get("attributes", holder)
    return written if isinstance(written, dict) else _pairs(_nested(holder, "attributes"))


def _event_name(event: Json) -> str:
    return str(first(event, "eventName", "name") or _attributes(event).get("event.name"))


def _call_of(span: Json) -> _Call | None:
    events = _nested(span, "events")
    attributes = dict(_attributes(span))
    for event in events:
        attributes |= _attributes(event)
    if attributes.get("gen_ai.operation.name") in ("embeddings", "execute_tool"):
        return None
    messages = decoded(first(attributes, "gen_ai.input.messages", "gen_ai.prompt"))
    reply = first(attributes, "gen_ai.output.messages", "gen_ai.completion")
    if isinstance(messages, dict):
        messages = messages.get("messages")
    elif isinstance(messages, str) and "gen_ai.input.messages" not in attributes:
        messages = [{"role": "user", "content": messages}]
    has_gap = declares_gap([span, attributes, *events]) or (not messages and _has_gap(attributes))
    messages = messages or _numbered(attributes, "gen_ai.prompt.") or _event_messages(events)
    if not messages:
        return None
    reply = reply or _numbered(attributes, "gen_ai.completion.") or _event_reply(events)
    request = {"messages": messages, "system": _instructions(attributes)}
    kinds = {name: attributes.get(name) for name in KIND_ATTRIBUTES}
    return request, reply, _ending(span, attributes, events) | kinds | {"truncated": has_gap}


def _has_gap(attributes: Json) -> bool:
    """Whether a numbered message is missing, or has only its role."""
    found = (
        re.fullmatch(r"gen_ai\.prompt\.([0-9]{1,9})\.(?!role$).*", name) for name in attributes
    )
    numbers = {int(each[1]) for each in found if each}
    return numbers != {*range(len(_numbered(attributes, "gen_ai.prompt.")))}


def _ending(span: Json, attributes: Json, events: list[Json]) -> Json:
    """Says how the call ended, in the chat API's words."""
    reasons = decoded(
        first(attributes, "gen_ai.response.finish_reasons", "gen_ai.response.finish_reason")
    )
    reason = next(iter(reasons), None) if isinstance(reasons, list) else reasons
    status = span.get("status")
    code = first(status, "code", "status_code") if isinstance(status, dict) else None
    return {
        "finish_reason": reason or _choice(events).get("finish_reason"),
        "error": attributes.get("error.type") or code in (2, "ERROR", "STATUS_CODE_ERROR"),
    }


def _instructions(attributes: Json) -> Any:
    written = attributes.get("gen_ai.system_instructions")
    parts = decoded(written)
    return parts if isinstance(parts, list) else written


def _numbered(attributes: Json, prefix: str) -> list[Json]:
    """Gathers the list that is spelled out as `PREFIX0.role`, `PREFIX0.content` and so on."""
    items: dict[int, Json] = {}
    for name, value in attributes.items():
        number, _, field = name.removeprefix(prefix).partition(".")
        if name.startswith(prefix) and number.isdecimal():
            items.setdefault(int(number), {})[field] = value
    for item in items.values():
        if calls := _numbered(item, "tool_calls."):
            item["tool_calls"] = calls
        parts = decoded(item.get("content"))
        if isinstance(parts, list) and parts and all(map(_is_content_part, parts)):
            item["content"] = parts
    role = "assistant" if "completion" in prefix else "user"
    return [{"role": role} | items[number] for number in sorted(items)]


def _is_content_part(item: Any) -> bool:
    return isinstance(item, dict) and item.get("type") in ("text", "image_url")


def _event_body(event: Json) -> Json:
    attributes = _attributes(event)
    body = decoded(_plain(event.get("body")) or attributes.get("gen_ai.event.content"))
    return body if isinstance(body, dict) else attributes


def _event_messages(events: list[Json]) -> list[Json]:
    messages = []
    for event in events:
        if role := _MESSAGE_EVENTS.get(_event_name(event)):
            body = _event_body(event)
            answered = {"tool_call_id": body.get("id")} if role == "tool" else {}
            calls = decoded(body.get("tool_calls"))
            messages.append(
                {"role": role, "content": body.get("content"), "tool_calls": calls} | answered
            )
    return messages


def _choice(events: list[Json]) -> Json:
    choices = (_event_body(event) for event in events if _event_name(event) == "gen_ai.choice")
    return next(choices, {})


def _event_reply(events: list[Json]) -> Any:
    written = _choice(events).get("message")
    message = decoded(written)
    is_message = isinstance(message, dict) and message.keys() & {"content", "tool_calls"}
    return {"role": "assistant"} | message if is_message else written

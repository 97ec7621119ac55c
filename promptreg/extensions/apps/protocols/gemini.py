"""Gemini's generateContent. A request may spell its fields in camelCase or in snake_case."""

import itertools
from collections.abc import Iterator
from typing import Any

from promptreg.extensions.apps.protocols import chat_shape
from promptreg.extensions.apps.protocols.api import NO_MEDIA, Api, Unsupported, event
from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.apis.finish_reasons import read_finish_reason, safety_refusal
from promptreg.replies.apis.payloads import Usage, parse_usage
from promptreg.replies.messages import Message, text_part
from promptreg.replies.reply import NoReply


def _field(fields: Json, snake_name: str) -> Any:
    first, *rest = snake_name.split("_")
    return fields.get(first + "".join(map(str.title, rest)), fields.get(snake_name))


def _listed(value: Any) -> list[Json]:
    """The API takes a single item in place of a list."""
    return [value] if isinstance(value, dict) else list(value or ())


def _to_send(body: Json) -> Json:
    wanted = _field(_field(body, "generation_config") or {}, "response_modalities") or ()
    if {kind.upper() for kind in wanted} - {"TEXT"}:
        raise Unsupported(f"the application asked the model for more than text. {NO_MEDIA}")
    return dict(body)


def _parts(content: Json) -> list[Json]:
    parts = []
    for part in _listed(content.get("parts")):
        if part.get("text") and not part.get("thought"):
            parts.append(text_part(part["text"]))
        elif media := _field(part, "inline_data") or _field(part, "file_data"):
            kind = _field(media, "mime_type") or ""
            url = _field(media, "file_uri") or f"data:{kind};base64,{media['data']}"
            parts.append(chat_shape.media_part(url, is_image=kind.startswith("image/")))
    return parts


def _each(content: Json, name: str) -> list[Json]:
    return [found for part in _listed(content.get("parts")) if (found := _field(part, name))]


def _read_messages(body: Json) -> list[Message]:
    messages = chat_shape.turn("system", _parts(_field(body, "system_instruction") or {}), [])
    # Ids are optional here, and results come in the order of their calls.
    call_ids = (f"call_{number}" for number in itertools.count(1))
    unanswered: list[Json] = []
    for content in _listed(body["contents"]):
        for result in _each(content, "function_response"):
            call = next((c for c in unanswered if c["function"]["name"] == result["name"]), {})
            unanswered = [each for each in unanswered if each is not call]
            text = text_part(as_text(result.get("response", {})))
            messages.append(chat_shape.tool_result(result.get("id") or call.get("id", ""), [text]))
        calls = [
            chat_shape.tool_call(c.get("id") or next(call_ids), c["name"], c.get("args") or {})
            for c in _each(content, "function_call")
        ]
        unanswered = calls or unanswered
        role = "assistant" if content.get("role") == "model" else "user"
        messages += chat_shape.turn(role, _parts(content), calls)
    return messages


def _read_reply(payload: Json) -> Json:
    if not payload.get("candidates") and payload["promptFeedback"]["blockReason"]:
        return {"refusal": safety_refusal("blocked prompt")}
    if any(_each(each.get("content") or {}, "inline_data") for each in payload["candidates"]):
        raise NoReply(f"the model answered with more than text. {NO_MEDIA}")
    candidate = payload["candidates"][0]
    content, reason = candidate.get("content") or {}, candidate.get("finishReason")
    return {
        "text": "".join(part["text"] for part in _parts(content) if part["type"] == "text"),
        "tool_calls": [
            {"name": call["name"], "arguments": as_text(call.get("args") or {})}
            for call in _each(content, "function_call")
        ],
        **read_finish_reason(reason, candidate),
    }


def _read_usage(payload: Any) -> Usage | None:
    try:
        counts = payload["usageMetadata"]
        sent = counts["promptTokenCount"] + counts.get("toolUsePromptTokenCount", 0)
        received = counts.get("candidatesTokenCount", 0) + counts.get("thoughtsTokenCount", 0)
    except (LookupError, TypeError):
        return None
    usage = parse_usage({"usage": {"input_tokens": sent, "output_tokens": received}})
    return usage and usage.with_cache(counts.get("cachedContentTokenCount"))


def _make_stable(payload: Json, ids: NewIds) -> None:
    payload.pop("createTime", None)
    payload["responseId"] = ids.next("")
    for candidate in payload.get("candidates") or ():
        content = candidate.get("content") or {}
        # A signature may cover the calls beside it.
        if not _each(content, "thought_signature"):
            for call in _each(content, "function_call"):
                if "id" in call:
                    call["id"] = ids.next("call_")


def _write_events(payload: Json, written: Json) -> Iterator[str]:
    yield event(payload)


GENERATE = Api(
    "gemini",
    _read_reply,
    _read_usage,
    _read_messages,
    to_send=_to_send,
    make_stable=_make_stable,
    write_events=_write_events,
    conversation="contents",
)

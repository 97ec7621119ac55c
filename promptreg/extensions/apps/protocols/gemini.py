"""Gemini's generateContent."""

import itertools
from typing import Any

from promptreg.extensions.apis.messages import media_part, read_messages
from promptreg.extensions.apps.protocols.api import NO_MEDIA, Api, Unsupported, event
from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.apis.finish_reasons import read_any_ending, safety_refusal
from promptreg.replies.apis.payloads import Usage, parse_usage
from promptreg.replies.messages import Message, text_part
from promptreg.replies.reply import NoReply


def _field(fields: Json, snake_name: str) -> Any:
    """Returns the field's value, whether it is spelled in camelCase or in snake_case."""
    first, *rest = snake_name.split("_")
    return fields.get(first + "".join(map(str.title, rest)), fields.get(snake_name))


def _each_of(content: Json, name: str) -> list[Json]:
    """Collects the field of that name from every part that has it."""
    return [found for part in _listed(content.get("parts")) if (found := _field(part, name))]


def _listed(value: Any) -> list[Json]:
    """Returns the value as a list, since the API takes a single item in place of one."""
    return [value] if isinstance(value, dict) else list(value or ())


def _parts(content: Json) -> list[Json]:
    parts = []
    for part in _listed(content.get("parts")):
        if part.get("text") and not part.get("thought"):
            parts.append(text_part(part["text"]))
        elif media := _field(part, "inline_data") or _field(part, "file_data"):
            kind = _field(media, "mime_type") or ""
            url = _field(media, "file_uri") or f"data:{kind};base64,{media['data']}"
            parts.append(media_part(url, is_image=kind.startswith("image/")))
    return parts


def _read_request(body: Json) -> list[Message]:
    """Reads a request's messages, and gives every call and result an id."""
    items: list[Json] = [
        {"role": "system", "parts": _parts(_field(body, "system_instruction") or {})}
    ]
    # Ids are optional here, and results come in the order of their calls.
    call_ids = (f"call_{number}" for number in itertools.count(1))
    unanswered: list[Json] = []
    for content in _listed(body["contents"]):
        for result in _each_of(content, "function_response"):
            call = next((each for each in unanswered if each["name"] == result["name"]), {})
            unanswered = [each for each in unanswered if each is not call]
            call_id, text = result.get("id") or call.get("id"), as_text(result.get("response", {}))
            items.append({"role": "tool", "tool_call_id": call_id, "content": text})
        calls = [
            {"id": each.get("id") or next(call_ids), "name": each["name"], "args": each.get("args")}
            for each in _each_of(content, "function_call")
        ]
        unanswered = calls or unanswered
        role = "assistant" if content.get("role") == "model" else "user"
        items.append({"role": role, "parts": _parts(content), "tool_calls": calls})
    return read_messages(items, lambda media: [media])


def _read_reply(payload: Json) -> Json:
    """Reads the fields of a Reply. Raises NoReply if the way it ended makes it unusable."""
    contents = (each.get("content") or {} for each in payload.get("candidates") or ())
    if any(_each_of(content, "inline_data") for content in contents):
        raise NoReply(f"the model answered with more than text. {NO_MEDIA}")
    if not payload.get("candidates") and payload["promptFeedback"]["blockReason"]:
        return {"refusal": safety_refusal("blocked prompt")}
    candidate = payload["candidates"][0]
    content = candidate.get("content") or {}
    return {
        "text": "".join(part["text"] for part in _parts(content) if part["type"] == "text"),
        "tool_calls": [
            {"name": call["name"], "arguments": as_text(call.get("args") or {})}
            for call in _each_of(content, "function_call")
        ],
        **read_any_ending(candidate.get("finishReason"), candidate),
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


def _to_send(body: Json) -> Json:
    wanted = _field(_field(body, "generation_config") or {}, "response_modalities") or ()
    if {kind.upper() for kind in wanted} - {"TEXT"}:
        raise Unsupported(f"the application asked the model for more than text. {NO_MEDIA}")
    return dict(body)


def _make_stable(payload: Json, ids: NewIds) -> None:
    payload.pop("createTime", None)
    payload["responseId"] = ids.next("")
    for candidate in payload.get("candidates") or ():
        content = candidate.get("content") or {}
        # A signature may cover the calls beside it.
        if not _each_of(content, "thought_signature"):
            for call in _each_of(content, "function_call"):
                if "id" in call:
                    call["id"] = ids.next("call_")


GENERATE = Api(
    "gemini",
    _read_reply,
    _read_usage,
    _read_request,
    to_send=_to_send,
    make_stable=_make_stable,
    write_events=lambda payload, written: [event(payload)],
    conversation="contents",
)

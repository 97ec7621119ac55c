"""Gemini's generateContent."""

from collections.abc import Iterator

from promptreg.extensions.apis import gemini
from promptreg.extensions.apis.gemini import each_of, field
from promptreg.extensions.apps.protocols.api import NO_MEDIA, Api, Unsupported, event
from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.parsing.field_types import Json
from promptreg.replies.reply import NoReply


def _to_send(body: Json) -> Json:
    wanted = field(field(body, "generation_config") or {}, "response_modalities") or ()
    if {kind.upper() for kind in wanted} - {"TEXT"}:
        raise Unsupported(f"the application asked the model for more than text. {NO_MEDIA}")
    return dict(body)


def _read_reply(payload: Json) -> Json:
    contents = (each.get("content") or {} for each in payload.get("candidates") or ())
    if any(each_of(content, "inline_data") for content in contents):
        raise NoReply(f"the model answered with more than text. {NO_MEDIA}")
    return gemini.read_reply(payload)


def _make_stable(payload: Json, ids: NewIds) -> None:
    payload.pop("createTime", None)
    payload["responseId"] = ids.next("")
    for candidate in payload.get("candidates") or ():
        content = candidate.get("content") or {}
        # A signature may cover the calls beside it.
        if not each_of(content, "thought_signature"):
            for call in each_of(content, "function_call"):
                if "id" in call:
                    call["id"] = ids.next("call_")


def _write_events(payload: Json, written: Json) -> Iterator[str]:
    yield event(payload)


GENERATE = Api(
    "gemini",
    _read_reply,
    gemini.read_usage,
    gemini.read_request,
    to_send=_to_send,
    make_stable=_make_stable,
    write_events=_write_events,
    conversation="contents",
)

"""A whole response as the events of the Responses API."""

from collections.abc import Iterator

from promptreg.extensions.apps.protocols.api import event
from promptreg.parsing.field_types import Json

_Events = Iterator[tuple[str, Json]]
# For each kind of item or part: the field that is streamed, and the name of its events.
_CALLS = {
    "function_call": ("arguments", "function_call_arguments"),
    "custom_tool_call": ("input", "custom_tool_call_input"),
    "mcp_call": ("arguments", "mcp_call_arguments"),
    "code_interpreter_call": ("code", "code_interpreter_call_code"),
}
_PARTS = {
    "output_text": ("text", "output_text"),
    "refusal": ("refusal", "refusal"),
    "reasoning_text": ("text", "reasoning_text"),
    "summary_text": ("text", "reasoning_summary_text"),
}
# For each list of parts in an item: the name of its events, and of their index.
_LISTS = {
    "summary": ("reasoning_summary_part", "summary_index"),
    "content": ("content_part", "content_index"),
}


def write_events(response: Json, written: Json) -> Iterator[str]:
    for number, (name, fields) in enumerate(_response_events(response)):
        yield event({"type": f"response.{name}", "sequence_number": number, **fields}, named=True)


def _response_events(response: Json) -> _Events:
    begun: Json = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield "created", {"response": response | begun}
    yield "in_progress", {"response": response | begun}
    for index, item in enumerate(response["output"]):
        yield "output_item.added", {"output_index": index, "item": _emptied(item)}
        for name, fields in _item_events(item):
            yield name, {"output_index": index, "item_id": item.get("id"), **fields}
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"] or "completed", {"response": response}


def _lists(item: Json) -> list[str]:
    has_parts = item["type"] in ("message", "reasoning")
    return [name for name in _LISTS if has_parts and item.get(name)]


def _emptied(item: Json) -> Json:
    emptied: Json = item | {name: [] for name in _lists(item)}
    if item["type"] in _CALLS:
        emptied[_CALLS[item["type"]][0]] = ""
    return emptied | ({"status": "in_progress"} if item.get("status") else {})


def _item_events(item: Json) -> _Events:
    if item["type"] in _CALLS:
        field, name = _CALLS[item["type"]]
        yield f"{name}.delta", {"delta": item.get(field) or ""}
        named = {"name": item["name"]} if "name" in item else {}
        yield f"{name}.done", {field: item.get(field) or "", **named}
    for field in _lists(item):
        part_name, index_name = _LISTS[field]
        for index, part in enumerate(item[field]):
            for name, fields in _part_events(part_name, part):
                yield name, {index_name: index, **fields}


def _part_events(part_name: str, part: Json) -> _Events:
    if part["type"] not in _PARTS:
        yield f"{part_name}.added", {"part": part}
    else:
        field, name = _PARTS[part["type"]]
        is_text = name == "output_text"
        emptied: Json = {field: "", "annotations": []} if is_text else {field: ""}
        extra = {"logprobs": part.get("logprobs") or []} if is_text else {}
        yield f"{part_name}.added", {"part": part | emptied}
        yield f"{name}.delta", {"delta": part[field], **extra}
        for index, annotation in enumerate(part.get("annotations") or ()):
            yield f"{name}.annotation.added", {"annotation_index": index, "annotation": annotation}
        yield f"{name}.done", {field: part[field], **extra}
    yield f"{part_name}.done", {"part": part}

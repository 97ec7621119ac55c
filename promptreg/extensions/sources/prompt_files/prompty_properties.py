"""The `inputs`, `outputs` and `tools` of a .prompty file, as JSON Schema and tool definitions."""

from collections.abc import Collection

from promptreg import limits
from promptreg.extensions.sources.prompt_files.entries import Entry
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import too_deep
from promptreg.replies.messages import ReplySchema, Tool

_TYPES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object")}
_TYPES["float"] = "number"
_KINDS_OF_EXAMPLES = {str: "string", int: "integer", float: "float", bool: "boolean"}


def named(entry: Entry) -> list[tuple[str, Entry]]:
    """Lists the named entries of a mapping, or of a list whose items each have a `name`."""
    if not isinstance(entry.value, list):
        return entry.items()
    for each in (each for each in entry.members() if not each["name"]):
        raise each.wrong("this item has no `name`", "Give it one.")
    return [(each["name"].text(), each) for each in entry.members()]


def _described(entry: Entry) -> Entry:
    """Returns the entry as a description, taking a bare value as an example of its kind."""
    if isinstance(entry.value, dict):
        return entry
    return Entry({"kind": _KINDS_OF_EXAMPLES.get(type(entry.data()))}, entry.place)


def _object(entry: Entry, strict: bool, depth: int = 0, without: Collection[str] = ()) -> Json:
    properties, required = {}, []
    for name, written in named(entry):
        if name not in without:
            each = _described(written)
            is_required = each["required"].is_true()
            properties[name] = _schema(each, strict, depth + 1, optional=strict and not is_required)
            required += [name] if strict or is_required else []
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )


def _schema(entry: Entry, strict: bool, depth: int, *, optional: bool = False) -> Json:
    if depth > limits.NESTING // 4:
        raise too_deep(entry.place)
    kind = entry["kind"].text()
    if kind not in _TYPES and not (kind == "union" and entry["anyOf"]):
        remedy = f"Give `kind` as one of {', '.join(_TYPES)}, or as union with `anyOf`."
        raise entry["kind"].wrong("this property has no `kind` that can be sent", remedy)
    schema: Json = {"type": _TYPES[kind]} if kind in _TYPES else {}
    if entry["description"].text():
        schema["description"] = entry["description"].text()
    if entry["enumValues"].members():
        schema["enum"] = entry["enumValues"].data()
    if kind == "array":
        schema["items"] = _schema(_described(entry["items"]), strict, depth + 1)
    elif kind == "object":
        schema |= _object(entry["properties"], strict, depth) | {"additionalProperties": False}
    elif kind == "union":
        schema["anyOf"] = [_schema(each, strict, depth + 1) for each in entry["anyOf"].members()]
    if optional or entry["nullable"].is_true():
        if kind == "union":
            schema["anyOf"].append({"type": "null"})
        else:
            schema["type"] = [schema["type"], "null"]
        if None not in schema.get("enum", [None]):
            schema["enum"].append(None)
    return schema


def output_schema(outputs: Entry) -> ReplySchema:
    body = _object(outputs, strict=True) | {"additionalProperties": False}
    return ReplySchema(body, outputs.place, {"name": "structured_output"})


def function_tool(name: str, entry: Entry) -> Tool:
    function: Json = {"name": name}
    strict = entry["strict"].is_true()
    if entry["description"].text():
        function["description"] = entry["description"].text()
    if named(entry["parameters"]):
        bound = [name for name, _ in named(entry["bindings"])]
        closed = {"additionalProperties": False} if strict else {}
        function["parameters"] = _object(entry["parameters"], strict, without=bound) | closed
    if strict:
        function["strict"] = True
    return Tool({"type": "function", "function": function}, entry.place)

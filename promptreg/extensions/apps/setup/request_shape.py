"""Finds the request that a server takes, without a call to the model."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from promptreg.errors import UsageError
from promptreg.extensions.apps.setup.trial import Trial
from promptreg.parsing.field_types import Json

# Sends a request to a new process of the server, and gives the model's calls no answer.
Probe = Callable[[Json], Trial]

INPUT, _HISTORY, _FILLER = "{{input}}", "{{history}}", "test"
# The usual names of the user's text, the likeliest first.
_TEXTS = ("message", "question", "prompt", "query", "input", "text", "content", "user_input", "q")
_LISTS = ("messages", "history", "chat_history")
_LIKELY_PATH = re.compile(r"(?i)chat|ask|answer|agent|message|query|reply|respond|invoke")
# How FastAPI, zod and a message in words name a field that is missing.
_MISSING = re.compile(
    r"\bbody[\\\"', ]+(\w+)|\bpath[\\\"':\[ ]+(\w+)"
    r"|(\w+)[\\\"'`]* (?:field )?is (?:required|missing)"
    r"|[Mm]issing(?: required)?(?: field| parameter| property)?[:\\\"'` ]+(\w+)"
)
_MOST_PROBES = 8
_DEEPEST = 5


def request_for(path: str | None, probe: Probe) -> Json:
    """Reads the server's OpenAPI document, or else tries the usual bodies."""
    asked = probe({"path": "/openapi.json", "method": "GET"})
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        if request := _documented(json.loads(asked.attempt.ending.reply), path):
            return request
    if path is None:
        raise UsageError("The server has no OpenAPI document. Say where to ask it, with --path.")
    return {"path": path, "json": _by_trying(path, probe)}


def _documented(document: Json, path: str | None) -> Json | None:
    paths: Json = document["paths"]
    # The path may lack the prefix of its router.
    fitting = (
        [path] if path and path in paths else [each for each in paths if each.endswith(path or "")]
    )
    routes = [(each, way) for way in ("post", "get") for each in fitting if way in paths[each]]
    for route, method in sorted(routes, key=lambda each: not _LIKELY_PATH.search(each[0])):
        operation, schemas = paths[route][method], _Schemas(document)
        request: Json = {"path": route} | ({"method": "GET"} if method == "get" else {})
        content = operation.get("requestBody", {}).get("content", {})
        if "application/json" in content:
            request["json"] = schemas.example(content["application/json"]["schema"], wanted=True)
        parameters = [schemas.resolved(each) for each in operation.get("parameters", ())]
        query = {each["name"]: each for each in parameters if each["in"] == "query"}
        values = schemas.example(
            {
                "properties": {name: each.get("schema", {}) for name, each in query.items()},
                "required": [name for name, each in query.items() if each.get("required")],
            },
            wanted=INPUT not in json.dumps(request),
        )
        request["path"] = re.sub(r"\{\w+\}", _FILLER, route) + "?" * bool(values)
        request["path"] += "&".join(f"{name}={each}" for name, each in values.items())
        if headers := [e["name"] for e in parameters if e["in"] == "header" and e.get("required")]:
            request["headers"] = dict.fromkeys(headers, _FILLER)
        if INPUT in json.dumps(request):
            return request
    return None


class _Schemas:
    def __init__(self, document: Json) -> None:
        self._document = document

    def resolved(self, schema: Json) -> Json:
        for _ in range(_DEEPEST):
            if "$ref" in schema:
                steps, schema = schema["$ref"].split("/")[1:], self._document
                for step in steps:
                    schema = schema[step]
            elif choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
                schema = next(each for each in choices if each.get("type") != "null")
        return schema

    def example(self, schema: Json, *, wanted: bool, depth: int = 0) -> Any:
        """Returns the least that fits the schema. If the input is `wanted`, it is put in."""
        schema = self.resolved(schema)
        if fixed := schema.get("enum") or [schema[key] for key in schema.keys() & {"const"}]:
            return fixed[0]
        kind = schema.get("type", "object" if "properties" in schema else "string")
        if kind != "object":
            others = {"array": [], "boolean": False, "integer": 1, "number": 1}
            text = "00000000-0000-4000-8000-000000000000" if "uuid" in str(schema) else _FILLER
            return others.get(kind, INPUT if wanted else text)
        if depth > _DEEPEST:
            return {}
        fields = {name: self.resolved(each) for name, each in schema.get("properties", {}).items()}
        required = schema.get("required", ())
        holder = self._holder(fields, required) if wanted else None
        body = {}
        for name, each in fields.items():
            if wanted and self._is_conversation(name, each):
                body[name] = _conversation() if name == holder else _HISTORY
            elif name == holder or name in required:
                body[name] = self.example(each, wanted=name == holder, depth=depth + 1)
        return body

    def _is_conversation(self, name: str, schema: Json) -> bool:
        item = self.resolved(schema.get("items", {}))
        is_open = name in _LISTS and item.get("type", "object") == "object"
        fields = item.get("properties", {"role": 0, "content": 0} if is_open else {})
        return schema.get("type") == "array" and fields.keys() >= {"role", "content"}

    def _holder(self, fields: dict[str, Json], required: Iterable[str]) -> str | None:
        """Picks the field that takes the user's text, or that holds the one which does."""
        texts = [n for n, e in fields.items() if e.get("type") == "string" and "enum" not in e]
        likeliest = (
            (name for name in _TEXTS if name in texts),
            (n for n, e in fields.items() if n == "messages" and self._is_conversation(n, e)),
            (name for name in texts if any(each in name.lower() for each in _TEXTS[:-1])),
            (name for name in texts if name in required and not name.lower().endswith("id")),
            (name for name, each in fields.items() if self._is_conversation(name, each)),
            (name for name, each in fields.items() if "properties" in each),
        )
        return next((name for names in likeliest for name in names), None)


def _conversation() -> list[Any]:
    return [_HISTORY, {"role": "user", "content": INPUT}]


def _by_trying(path: str, probe: Probe) -> Json:
    """Sends a mark in each usual field, and sees which of them reaches the model.

    A server that refuses fields which it does not know gets one at a time.
    """
    named: list[str] = []
    bodies = [[*_TEXTS, *_LISTS], *([each] for each in ("message", "messages", *_TEXTS[1:]))]
    for _ in range(_MOST_PROBES):
        names = list(dict.fromkeys((*bodies[0], *named)))
        trial = probe({"path": path, "json": {name: _marked(name) for name in names}})
        if seen := [name for name in names if trial.sends(f"<{name}>")]:
            holder = min(seen, key=lambda name: name in _LISTS)
            body: Json = {name: _FILLER for name in named if name not in _TEXTS}
            body |= {name: _HISTORY for name in seen if name in _LISTS}
            return body | {holder: _conversation() if holder in _LISTS else INPUT}
        if trial.sends("<parts>"):  # as the `ai` package writes a message
            parts = [{"type": "text", "text": INPUT}]
            return {"messages": [{"role": "user", "parts": parts}]}
        said = trial.attempt.ending.failure
        if new := [e for e in map("".join, _MISSING.findall(said)) if e not in names]:
            named += new
        elif re.search(r"status 4(00|22)", said):
            del bodies[0]
        else:
            break
    raise UsageError(
        f"{trial.failure}\nNo usual body took the input to the model through {path}. Give one, "
        """as in --json '{"message": "{{input}}"}'. Nothing was written."""
    )


def _marked(name: str) -> Any:
    if name not in _LISTS:
        return f"<{name}>"
    parts = [{"type": "text", "text": "<parts>"}]
    return [{"role": "user", "content": f"<{name}>", "parts": parts}]

"""The calls whose results are known. Any other is refused."""

import ast
import inspect
import json
import textwrap
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from promptreg.extensions.sources.python import classes, libraries, paths, strings
from promptreg.extensions.sources.python.attributes import attribute
from promptreg.extensions.sources.python.containers import items_of
from promptreg.extensions.sources.python.fields import computed
from promptreg.extensions.sources.python.formatting import dollar_names, format_call, substituted
from promptreg.extensions.sources.python.paths import FilePath, OpenFile
from promptreg.extensions.sources.python.values import (
    Definition,
    PythonExternal,
    PythonSite,
    PythonVariable,
    Wrapped,
    known,
    plain,
    spelled,
)
from promptreg.extensions.sources.text import SourceText, Value, dynamic
from promptreg.parsing.findings import Invalid, Place

_Named = dict[str, Value]
_UNKNOWN = object()
_RESHAPING: dict[str, Callable[..., str]] = {
    "textwrap.dedent": textwrap.dedent,
    "inspect.cleandoc": inspect.cleandoc,
}
_PURE: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (len, str, repr, int, float, sorted, list, tuple)
}
_JSON_OPTIONS = {"indent", "ensure_ascii", "sort_keys", "separators", "allow_nan", "default"}
_DEFAULTED = {"dataclasses.field", "pydantic.Field", "pydantic.fields.Field"}


def call(node: ast.Call, site: PythonSite) -> Value:
    place, callee = site.place(node), node.func
    receiver = site.value(callee.value) if isinstance(callee, ast.Attribute) else None
    listed, named = items_of(node.args, site), _keywords(node, site)
    if not isinstance(callee, ast.Attribute):
        result = _function(site.value(callee), listed, named, site, place)
    elif isinstance(receiver, FilePath | OpenFile):
        result = _file_method(callee.attr, receiver, listed, named, site, place)
    elif isinstance(receiver, SourceText | PythonVariable | Wrapped | dict):
        result = _method(callee.attr, receiver, listed, named, place)
    else:
        function = attribute(receiver, callee.attr, place, site)
        result = _function(function, listed, named, site, place)
    if result is _UNKNOWN:
        raise dynamic(place, f"this uses the result of `{spelled(callee)}()`")
    return result


def _keywords(node: ast.Call, site: PythonSite) -> _Named:
    named = {}
    for each in node.keywords:
        if each.arg:
            named[each.arg] = site.value_or_refusal(each.value)
        elif isinstance(spread := site.value(each.value), dict):
            named |= {str(key): value for key, value in spread.items()}
        else:
            raise site.refusal(each)
    return named


def _fixed_text(function: Definition, site: PythonSite) -> Value:
    """Returns a function's text if it has no fields, and so is the same for any arguments."""
    scope, calls = function.scope, site.run.calls
    if not isinstance(scope.node, ast.FunctionDef) or len(scope.exits) != 1 or scope in calls:
        return _UNKNOWN
    node, moment = scope.exits[0]
    if not isinstance(node, ast.Return) or not node.value or moment.blocks:
        return _UNKNOWN
    calls.append(scope)
    try:
        classes.require_undecorated(scope, site)
        text = replace(site.at(scope, moment), owner=function.owner).value(node.value)
    except Invalid:
        return _UNKNOWN
    finally:
        calls.pop()
    return text if isinstance(text, SourceText) and text.constant is not None else _UNKNOWN


def _function(
    callee: Value, listed: list[Value], named: _Named, site: PythonSite, place: Place
) -> Value:
    if isinstance(callee, Definition):
        return _fixed_text(callee, site)
    if not isinstance(callee, PythonExternal):
        return _UNKNOWN
    name = callee.name
    if not named and (path := paths.function(name, listed, place)):
        return path
    match listed:
        case [text] if name in _RESHAPING and not named:
            return strings.changed(name, _RESHAPING[name], text, [], place)
        case [SourceText() as text] if name == "str" and not named:
            return text
        case [list() | tuple() as items] if name in ("list", "tuple") and not named:
            return _PURE[name](items)
        case [value] if name in _PURE and not named:
            return computed(name, _PURE[name], [value], place)
        case [value] if name == "json.dumps" and named.keys() <= _JSON_OPTIONS:
            # Plain data never needs `default`.
            options = {key: each for key, each in named.items() if key != "default"}
            return computed(name, _dumps, [value, options], place)
        case [text] if name == "json.loads" and not named:
            return computed(name, json.loads, [text], place)
        case [] if name == "dict":
            return named
        case [path, *mode] if name in ("open", "io.open") and len(mode) < 2:
            return paths.opened(path, dict(zip(["mode"], mode, strict=False)) | named, place)
        case [_, value] if name == "typing.cast":
            return known(value)
        case _ if name in _DEFAULTED and (listed or "default" in named):
            return known([*listed, named.get("default")][0])
    made = libraries.construct(name, listed, named, place)
    return _UNKNOWN if made is None else made


def _dumps(value: Any, options: dict[str, Any]) -> str:
    indent = options.get("indent") or 0
    if (len(indent) if isinstance(indent, str) else indent) > 100:
        raise ValueError("the indent is too large")
    return json.dumps(value, **options)


def _method(name: str, receiver: Value, listed: list[Value], named: _Named, place: Place) -> Value:
    if isinstance(receiver, Wrapped):
        return _filled(name, receiver, listed, named, place)
    if name == "format" and not isinstance(receiver, dict):
        return format_call(receiver, listed, named, place)
    if named:
        return _UNKNOWN
    match receiver, name, listed:
        case dict(), "get", [key, *fallback] if len(fallback) < 2:
            wanted = plain(key, place)
            found = [value for each, value in receiver.items() if each == wanted]
            return known([*found, *fallback, None][0])
        case dict(), _, _:
            return _UNKNOWN
        case PythonVariable(), "get", _:
            return computed(name, dict.get, [receiver, *listed], place)
        case _, "join", [items]:
            return strings.join(receiver, known(items), place)
        case _, "format_map", [dict() as given]:
            return format_call(receiver, [], given, place)
        case _, "split" | "splitlines", _:
            return computed(name, getattr(str, name), [receiver, *listed], place)
    return strings.method(name, receiver, listed, place) if name in strings.METHODS else _UNKNOWN


def _filled(name: str, held: Wrapped, listed: list[Value], named: _Named, place: Place) -> Value:
    text = replace(held.text, style=None)
    if listed or held.role:
        return _UNKNOWN
    match held.text.style, name:
        case "format", "format":
            return format_call(text, [], named, place)
        case libraries.DOLLAR, "safe_substitute":
            return substituted(text, named, place)
        case libraries.DOLLAR, "substitute" if named.keys() >= {*dollar_names(text, place)}:
            return substituted(text, named, place)
    return _UNKNOWN


def _file_method(
    name: str,
    file: FilePath | OpenFile,
    listed: list[Value],
    named: _Named,
    site: PythonSite,
    at: Place,
) -> Value:
    if isinstance(file, OpenFile):
        return paths.read(file, at, site.run.reader) if name == "read" and not listed else _UNKNOWN
    if name in ("read_text", "open") and len(listed) < 2:
        first = dict(zip(["mode" if name == "open" else "encoding"], listed, strict=False))
        opened = paths.opened(file, first | named, at)
        return opened if name == "open" else paths.read(opened, at, site.run.reader)
    return paths.method(name, file, listed, at) or _UNKNOWN

"""The methods of texts, fields, patterns and lists."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from promptreg.extensions.importers.promptfoo.javascript import facts
from promptreg.extensions.importers.promptfoo.javascript import values as v
from promptreg.extensions.importers.promptfoo.javascript.comparisons import compare, truthy
from promptreg.extensions.importers.promptfoo.javascript.hazards import Hazards
from promptreg.extensions.importers.promptfoo.javascript.logic import (
    Condition,
    all_of,
    any_of,
    negated,
)
from promptreg.extensions.importers.promptfoo.javascript.members import INHERITED
from promptreg.extensions.importers.promptfoo.sources import NoEqual
from promptreg.parsing.js_conversions import TO_TEXT

_CONVERSIONS = ("trim", "toLowerCase", "toUpperCase")
_SEARCHES = ("includes", "startsWith", "endsWith")
_OF_TEXT = (*_CONVERSIONS, *_SEARCHES, "match", "split", "substring")


def call_method(value: v.Value, name: str, given: list[v.Value], hazards: Hazards) -> v.Value:
    match value, given:
        case v.JsField(path, False), [v.Known(str(wanted))] if name == "includes":
            hazards.require(facts.has_type(path, "string", "array"))
            return v.Boolean(_includes(path, wanted))
        case v.JsField(path, False), [v.Known(str(key))] if name == "hasOwnProperty":
            hazards.require(facts.has_value(path))
            return v.Boolean(has_key(path, key))
        case v.JsField(path, False), _ if name in _OF_TEXT:
            hazards.require(facts.has_type(path, "string"))
            return _of_text(v.JsText(path), name, given)
        case v.JsText(), _:
            return _of_text(value, name, given)
        case v.JsPattern(), [v.JsText() as text] if name == "test":
            return v.Boolean(facts.text_matches(text, value))
        case v.JsPattern(), [v.JsField(path)] if name == "test":
            return v.Boolean(facts.text_matches(v.JsText(path, ("String",)), value))
        case v.Known(str(text)), [] if name in _CONVERSIONS:
            return v.Known(TO_TEXT[name](text))
        case v.Known(str(text)), [v.Known(str(separator))] if name == "split" and separator:
            return v.Known(text.split(separator))
        case v.Known(list(items)), [item] if name == "includes":
            return v.Boolean(any_of(*(compare("===", item, v.constant(each)) for each in items)))
        case v.Known(list(items)), [v.JsFunction() as function]:
            return _of_list(items, name, function, hazards)
        case v.Pieces(without=""), [v.JsFunction() as function] if name == "filter":
            return replace(value, without=_removed_by(function))
        case v.Known(list()) | v.Filtered(), [v.Known()] if name == "join":
            return v.Prose()
    raise NoEqual(f"`.{name}()` there")


def has_key(path: v.Path, key: str) -> Condition:
    if key in ("length", *INHERITED) or key.isdigit():
        raise NoEqual(f"a test for the key `{key}`")
    return facts.is_present((*path, key))


def _includes(path: v.Path, wanted: str) -> Condition:
    """Converts `includes`, which searches a text and asks a list for an item.

    Each keyword of the schema ignores the other type.
    """
    schema = {"type": ["string", "array"], "pattern": re.escape(wanted)}
    either = facts.has_type(path, "string", "array")
    return facts.fits(path, schema | {"contains": {"const": wanted}}, either)


def _of_text(text: v.JsText, name: str, given: list[v.Value]) -> v.Value:
    match given:
        case [] if name in _CONVERSIONS:
            return replace(text, after=(*text.after, name))
        case [v.Known(str() | int() | float() as wanted)] if name in _SEARCHES:
            return v.Boolean(facts.text_test(text, name, TO_TEXT["String"](wanted)))
        case [v.JsPattern() as pattern] if name == "match":
            return v.Matches(text, pattern)
        case [v.Known(str(separator))] if name == "split" and separator:
            return v.Pieces(text, separator if separator in (" ", "\n") else re.escape(separator))
        case [v.JsPattern() as pattern] if name == "split":
            return v.Pieces(text, facts.countable(pattern))
        case [v.Known(), v.Known()] if name in ("slice", "substring"):
            return v.Prose()
    raise NoEqual(f"`.{name}()` there")


def _of_list(items: list[Any], name: str, function: v.JsFunction, hazards: Hazards) -> v.Value:
    if name == "map":
        results = [function.call([v.constant(item)]) for item in items]
        if all(isinstance(each, v.Known) for each in results):
            return v.Known([each.value for each in results if isinstance(each, v.Known)])
    if name not in ("some", "every", "filter"):
        raise NoEqual(f"`.{name}()` there")
    found: list[Condition] = []
    for item in items:
        value, needs = hazards.attempt(partial(function.call, [v.constant(item)]))
        # `some` and `every` stop at the first item that settles them.
        settled = {"some": any_of(*found), "every": negated(all_of(*found)), "filter": False}
        hazards.require(any_of(settled[name], needs))
        found.append(truthy(value))
    if name == "filter":
        return v.Filtered(tuple(found))
    return v.Boolean(any_of(*found) if name == "some" else all_of(*found))


def _removed_by(function: v.JsFunction) -> str:
    """Gives it a stand-in for a piece, and sees what it asks of that."""
    piece = v.JsText(("a piece",))
    asked = truthy(function.call([piece]))
    for without, text in (("empty", piece), ("blank", replace(piece, after=("trim",)))):
        has_length = compare(">", v.Count(text, "length", {"unit": "utf16"}), v.Known(0))
        if asked == has_length or negated(asked) == negated(truthy(text)):
            return without
    raise NoEqual("this `.filter()`")

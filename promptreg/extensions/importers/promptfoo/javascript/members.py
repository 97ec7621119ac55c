"""Properties and global functions."""

import math

from promptreg.extensions.importers.promptfoo.javascript import facts
from promptreg.extensions.importers.promptfoo.javascript import values as v
from promptreg.extensions.importers.promptfoo.javascript.comparisons import (
    as_amount,
    compare,
    truthy,
)
from promptreg.extensions.importers.promptfoo.javascript.hazards import Hazards
from promptreg.extensions.importers.promptfoo.javascript.logic import any_of, negated
from promptreg.extensions.importers.promptfoo.sources import NoEqual
from promptreg.parsing.js_conversions import CONVERSIONS, utf16_length

# Every object has these, whatever its JSON says.
INHERITED = ("constructor", "toString", "valueOf", "hasOwnProperty", "__proto__")
_NOT_BLANK = {(r"\s+", "empty"): "words", (r"\s+", "blank"): "words", ("\n", "blank"): "lines"}


def member(value: v.Value, name: str | int, optional: bool, hazards: Hazards) -> v.Value:
    match value:
        case v.JsRecord(entries) if str(name) in entries:
            return entries[str(name)]
        case v.Known(dict(data)) if name in data:
            return v.constant(data[name])
        case v.Known(list(items)) if isinstance(name, int) and name < len(items):
            return v.constant(items[name])
        case v.Parsed() if name not in ("length", *INHERITED):
            hazards.require(optional or negated(facts.has_type((), "null")))
            return v.JsField((name,), optional)
        case v.JsField(path) if name not in INHERITED and (optional or not value.optional):
            hazards.require(optional or facts.has_value(path))
            if name == "length":
                return as_amount(value, "length")
            return v.JsField((*path, name), optional)
        case _ if name == "length" and not optional:
            return _length(value, hazards)
    raise NoEqual(f"`.{name}` there")


def _length(value: v.Value, hazards: Hazards) -> v.Value:
    match value:
        case v.Known(str(text)):
            return v.Known(utf16_length(text))
        case v.Known(list(items)):
            return v.Known(len(items))
        case v.Filtered(kept):
            return v.Score(kept, tuple(range(len(kept) + 1)))
        case v.JsText():
            return v.Count(_present(value), "length", {"unit": "utf16"})
        case v.Matches(text, pattern) if "g" in pattern.flags:
            hazards.require(truthy(value))
            return v.Count(_present(text), "count", {"regex": facts.countable(pattern)})
        case v.Pieces(text, separator, without) if (separator, without) in _NOT_BLANK:
            return v.Count(_present(text), "length", {"unit": _NOT_BLANK[separator, without]})
        case v.Pieces(v.JsText(None, ("trim",)), r"\s+", ""):
            return v.Count(v.JsText(), "length", {"unit": "words"})
        case v.Pieces(text, " " | "\n" as separator, "empty"):
            return v.Count(_present(text), "count", {"regex": f"[^{_spelled(separator)}]+"})
        case v.Pieces(text, separator, ""):
            return v.Count(_present(text), "count", {"regex": _spelled(separator)}, offset=1)
    raise NoEqual("`.length` there")


def _spelled(separator: str) -> str:
    return separator.replace("\n", r"\n")


def _present(text: v.JsText) -> v.JsText:
    if text.path is not None and text.after[:1] == ("String",):
        raise NoEqual("the length of a field that may be absent")
    return text


def call_global(name: str, value: v.Value, hazards: Hazards) -> v.Value:
    match name, value:
        case "JSON.parse", v.JsText(None, () | ("trim",)):
            hazards.require(facts.IS_JSON)
            return v.JsField()
        case "JSON.stringify", v.JsField() | v.JsText() | v.Parsed() | v.Known():
            return v.Prose()
        case "Array.isArray", v.JsField() | v.Parsed():
            return v.Boolean(facts.has_type(getattr(value, "path", ()), "array"))
        case "Boolean", _:
            return v.Boolean(truthy(value))
        case "String", v.JsText():
            return value
        case "String", v.JsField(path):
            return v.JsText(path, ("String",))
        case "Number" | "parseFloat", v.JsText() | v.JsField():
            return as_amount(value, name)
        case "String" | "Number" | "parseFloat", v.Known(str() | int() | float() as known):
            result = CONVERSIONS[name](known)
            if isinstance(result, str) or math.isfinite(result):
                return v.Known(result)
        case "isNaN" | "Number.isNaN", v.JsAmount(text) if text.after[-1] != "length":
            zero = v.Known(0)
            return v.Boolean(negated(any_of(compare(">=", value, zero), compare("<", value, zero))))
    raise NoEqual(f"`{name}` there")

"""Looks for a reply that proves a break in a condition, such as `if`, which shapes leave out.

Replies are drawn from the new schema's shapes, and jsonschema judges each against both schemas. So
a break may be missed, but none is made up.
"""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from jsonschema import ValidationError

from promptreg.checks.json_schema import errors_in
from promptreg.checks.outcome import CheckError
from promptreg.gate.interface.shapes import Shape, TooInvolved

_CONDITIONS = {"then", "else", "dependentRequired", "dependentSchemas"}
_REPLIES = 300
# After so many values, a reply gets only what it must have.
_ROOM = 100
_TEXTS = {
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "email": "a@example.com",
    "uri": "https://example.com",
}


def proven_break(old: Any, new: Any, shapes: list[Shape]) -> ValidationError | None:
    """Returns the old schema's error for a reply in which a field is absent or of another type."""
    before, after = json.dumps(old), json.dumps(new)
    if not (shapes and any(word in before for word in ('"if"', '"not"', '"dependent'))):
        return None
    draw = Random(0)  # the same commit must always get the same verdict
    with suppress(CheckError, TooInvolved, RecursionError, ArithmeticError):
        for _ in range(_REPLIES):
            reply = _example(shapes, draw, iter(range(_ROOM, 0, -1)))
            errors = [] if errors_in(after, reply) else errors_in(before, reply)
            # A new value of an enum only warns, and the old conditions promised nothing for it.
            if not any(each.validator in ("enum", "const") for each in errors):
                for error in filter(_is_break, errors):
                    return error
    return None


def _is_break(error: ValidationError) -> bool:
    if error.validator == "not":  # an empty one bars the whole field, which is then merely new
        return error.instance is None and error.validator_value not in ({}, True)
    is_conditional = bool(_CONDITIONS & {*error.schema_path})
    return is_conditional and error.validator in ("required", "dependentRequired", "type")


def _example(shapes: Sequence[Shape], draw: Random, room: Iterator[int]) -> Any:
    if not shapes:
        return None
    shape, has_room = draw.choice(shapes), bool(next(room, 0))
    if shape.parts:
        shape.parts[0].document.step()
    if shape.values:
        return json.loads(draw.choice(sorted(shape.values)))
    least, most = shape.bounds[0][0], -shape.bounds[1][0]
    match shape.kind:
        case "object":
            return {
                name: _example(each, draw, room)
                for name, each in shape.fields.items()
                if name in shape.required or (has_room and draw.random() < 0.5)
            }
        case "array":
            length = int(min(max(least, has_room), most, _ROOM))
            return [_example(shape.item(index), draw, room) for index in range(length)]
        case "string":
            formats = (_TEXTS.get(str(each.written)) for each in shape.under("format"))
            return next(filter(None, formats), "x" * int(min(max(least, 1), most, _ROOM)))
        case "number" | "integer":
            return math.ceil(min(max(draw.choice((-1, 0, 1, 10**6)), least), most))
    return None

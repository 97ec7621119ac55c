"""Computes with the case's variables, and prints them as Python would."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import Any

from promptreg.extensions.sources.python.values import (
    PythonVariable,
    is_scalar,
    known,
    leaves,
    mapped,
    placed,
    plain,
    require_size,
)
from promptreg.extensions.sources.text import Piece, SourceText, Value, dynamic, place_of_number
from promptreg.identity import identity_of
from promptreg.parsing.findings import Invalid, Place
from promptreg.prompts.templates.computed import TemplateField
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.template import RenderOptions, Variables

FAILURES = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {"r": repr, "s": str, "a": ascii}


def variable(name: str, why: Invalid, *, is_written: bool = False) -> PythonVariable:
    return PythonVariable((name,), name, lambda variables: variables[name], name, why, is_written)


def computed(label: str, function: Callable[..., Any], operands: list[Value], at: Place) -> Value:
    """Applies `function` to the operands: now if they are constant, and otherwise for each case."""
    parts = [_as_variable(known(each), at) for each in leaves(operands, at)]
    variables = [each for each in parts if isinstance(each, PythonVariable)]
    if not variables:
        try:
            # What is printed of a number is placed where the number is written.
            place = place_of_number(next(filter(is_scalar, operands), None), at)
            return placed(function(*plain(operands, at)), place)
        except FAILURES as error:
            raise dynamic(at, f"this fails with {error!r} unless something changes it") from None
    held = mapped(operands, lambda each: _as_variable(each, at))

    def compute(values: Variables) -> Any:
        return function(
            *mapped(held, lambda v: v.compute(values) if isinstance(v, PythonVariable) else v)
        )

    shown = mapped(
        held, lambda each: {0: each.identity} if isinstance(each, PythonVariable) else each
    )
    identity = f"{label}{shown}"
    require_size(len(identity), at)
    return replace(
        next((each for each in variables if each.is_written), variables[0]),
        names=tuple(dict.fromkeys(name for each in variables for name in each.names)),
        identity=identity,
        compute=compute,
        is_written=any(each.is_written for each in variables),
    )


def _as_variable(value: Value, place: Place) -> Any:
    """Returns the value as a PythonVariable, or else as the constant that Python would hold."""
    if isinstance(value, PythonVariable) or is_scalar(value):
        return value
    if not isinstance(value, SourceText) or value.constant is not None:
        return plain(value, place)
    template = value.template("none", RenderOptions())
    identity = identity_of((template.text, template.fields, template.steps))
    why = dynamic(place, "this text depends on a variable")
    return PythonVariable(
        tuple(template.placeholders), identity, template.render, template.text, why
    )


def as_text(value: Value, place: Place, marker: str = "") -> SourceText:
    """Reads a value that must be a text already, as an operand of `+` must."""
    value = known(value)
    if isinstance(value, SourceText):
        return replace(value, style=None)
    if not isinstance(value, PythonVariable):
        raise dynamic(place, "this makes a text of something that is not one")
    if value.is_written and not marker:
        raise value.why
    marker = marker or f"{{{value.spelling}}}"

    def render(variables: Variables) -> str:
        try:
            text = value.compute(variables)
        except FAILURES as error:
            raise TemplateError(f"{marker} failed: {error!r}") from None
        if not isinstance(text, str):
            raise TemplateError(f"{marker} must be a text, and is {type(text).__name__}")
        return text

    return SourceText(
        (Piece(TemplateField(marker, value.names, value.identity, render), place),), place
    )


def formatted(value: Value, conversion: str, spec: SourceText, place: Place) -> Value:
    """Formats a field of an f-string or of `format`."""
    if isinstance(value, SourceText) and conversion in ("", "s") and spec.constant == "":
        return value

    def show(item: Any, spec: str) -> str:
        require_short(spec)
        return format(_CONVERSIONS[conversion](item) if conversion else item, spec)

    return computed(f"format!{conversion}", show, [value, spec], place)


def require_short(spec: str) -> None:
    if any(digit and len(list(run)) > 4 for digit, run in groupby(spec, str.isdigit)):
        raise ValueError("the width is too large")

"""Reads a text or plain data out of Python code, which is parsed and never run."""

import ast
from dataclasses import replace

from promptreg.extensions.sources.python import classes, libraries
from promptreg.extensions.sources.python.attributes import attribute
from promptreg.extensions.sources.python.expressions import evaluate
from promptreg.extensions.sources.python.fields import as_text, variable
from promptreg.extensions.sources.python.formatting import dollar_names, substituted
from promptreg.extensions.sources.python.modules import module_of
from promptreg.extensions.sources.python.names import is_bound, value_of
from promptreg.extensions.sources.python.values import (
    Definition,
    Member,
    Package,
    PythonExternal,
    PythonSite,
    PythonVariable,
    Run,
    Wrapped,
    is_scalar,
    known,
    leaves,
)
from promptreg.extensions.sources.text import (
    SourceText,
    Value,
    dynamic,
    literal,
    unresolved,
    without_place,
)
from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.parsing.reader import Reader
from promptreg.wording import did_you_mean


def extract(source: Source, names: str, wanted_at: Place, reader: Reader) -> Value:
    site = PythonSite(Run(reader, evaluate), module_of(source, reader).scope)
    first, *rest = names.split(".")
    try:
        value, place = _named(first, site, source.path, wanted_at)
        while rest:
            value, place = _within(value, rest, place, wanted_at, site)
        if isinstance(value, Definition) and value.scope.is_function:
            value, place = _returned(value, site)
        return _finished(value, place, wanted_at)
    except RecursionError:
        message = f"`{names}` is built in too many steps, or by way of itself"
        raise Invalid("parse-error", source.start, message, "Simplify it.") from None


def _named(name: str, site: PythonSite, where: str, wanted_at: Place) -> tuple[Value, Place]:
    bindings = site.scope.bindings
    if not is_bound(name, site):
        remedy = did_you_mean(name, bindings, "Correct the reference.")
        raise unresolved(wanted_at, f"there is no `{name}` in {where}", remedy)
    place = site.place(bindings[name][-1].target) if name in bindings else site.scope.source.start
    return value_of(name, site), place


def _within(
    value: Value, rest: list[str], place: Place, wanted_at: Place, site: PythonSite
) -> tuple[Value, Place]:
    """Takes from `rest` the names that it uses."""
    if isinstance(value, dict | list | tuple):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        by_name = {str(key): each for key, each in entries}
        # A key may have dots in it.
        for length in range(len(rest), 0, -1):
            if (key := ".".join(rest[:length])) in by_name:
                del rest[:length]
                return known(by_name[key]), place
        remedy = did_you_mean(rest[0], by_name, "Correct the reference.")
        raise unresolved(wanted_at, f"there is no entry `{rest[0]}` at {place}", remedy)
    name = rest.pop(0)
    if isinstance(value, Definition) and value.scope.is_function:
        inside = replace(site.at(value.scope), owner=value.owner)
        return _named(name, inside, f"the function at {inside.place(value.scope.node)}", wanted_at)
    if isinstance(value, Definition | Package) or (isinstance(value, Member) and name == "value"):
        return attribute(value, name, wanted_at, site), place
    if isinstance(value, PythonVariable | PythonExternal):
        _finished(value, place, wanted_at)
    raise unresolved(wanted_at, f"the value at {place} has no `{name}`", "Shorten the reference.")


def _returned(function: Definition, site: PythonSite) -> tuple[Value, Place]:
    scope = function.scope
    classes.require_undecorated(scope, site)
    exits = [each for each in scope.exits[:-1] if not _is_empty(each[0])] + scope.exits[-1:]
    if not exits:
        raise dynamic(scope.place(scope.node), "this function gives its text by no `return`")
    node, moment = exits[0]
    place = scope.place(node)
    if not isinstance(node, ast.Return):
        raise dynamic(place, "this function yields its text")
    if len(exits) > 1 or not all(each.is_attempt for each in moment.blocks) or not node.value:
        raise dynamic(place, "what the function returns depends on the way taken through it")
    return replace(site.at(scope, moment), owner=function.owner).value(node.value), place


def _is_empty(node: ast.AST) -> bool:
    value = node.value if isinstance(node, ast.Return) else None
    return isinstance(value, ast.Constant) and value.value == ""


def _finished(value: Value, place: Place, wanted_at: Place) -> Value:
    if isinstance(value, PythonVariable):
        raise value.why
    if isinstance(value, Definition | Package):
        remedy = "Name a text within it, as in `Class.NAME`."
        raise unresolved(wanted_at, f"what is defined at {place} is not a text", remedy)
    for each in leaves(value, place):
        known(each)
    return _text_of(value, place) if isinstance(value, Wrapped) else _exported(value, place)


def _exported(value: Value, place: Place) -> Value:
    match known(value):
        case dict():
            return {str(key): _exported(each, place) for key, each in value.items()}
        case list() | tuple():
            return [_exported(each, place) for each in value]
        case Member():
            return _finished(value.value, place, place)
        case Wrapped(role=str(role)):
            return {"role": literal(role, place), "content": _text_of(value, place)}
        case Wrapped():
            return _text_of(value, place)
        case PythonVariable():
            return as_text(value, place)
        case PythonExternal():
            raise dynamic(place, f"this uses `{value.name}` from outside the repository")
    if not (isinstance(value, SourceText) or is_scalar(value)):
        raise dynamic(place, "this is an object, and not a text or plain data")
    return without_place(value)


def _text_of(wrapped: Wrapped, place: Place) -> SourceText:
    text = wrapped.text
    if text.style != libraries.DOLLAR:
        return text
    why = dynamic(place, "this text depends on a variable")
    named = {name: variable(name, why) for name in dollar_names(text, place)}
    return replace(substituted(text, named, place), style="none")

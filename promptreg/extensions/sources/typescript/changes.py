"""Where a file assigns to a name, or changes the object or list that it stands for."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.text import Value
from promptreg.extensions.sources.typescript import syntax
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.syntax import bound_by, child, optional, parts
from promptreg.extensions.sources.typescript.values import Entries, Later, refusal

_MUTATORS = {"push", "pop", "shift", "unshift", "splice", "sort", "reverse", "fill", "copyWithin"}
_SETTERS = {"assign", "defineProperty", "defineProperties", "set", "deleteProperty"}
# Methods that give an item of a list, and those that give a new list of the same items.
_PICKERS = {"find", "findLast", "at"}
_COPIERS = {"slice", "filter", "concat", "toSorted", "toReversed"}
_PASSING = syntax.WRAPPERS | {"ternary_expression", "binary_expression", "await_expression"}
# The keys that lead to what is written. None is any key.
Path = tuple[str | None, ...]


class TsChange(NamedTuple):
    path: Path
    node: Node


def assignment_to(code: TsCode, node: Node) -> Node | None:
    """Finds the expression or loop that writes to `node`."""
    parent = code.scopes.parents[node]
    while parent.type in syntax.WRAPPERS or parent.type.endswith("_pattern"):
        if node in (optional(parent, "right"), optional(parent, "key")):
            return None
        node, parent = parent, code.scopes.parents[parent]
    if parent.type in syntax.ASSIGNMENTS or parent.type == "for_in_statement":
        return parent if optional(parent, "left") == node else None
    return (
        parent if parent.type == "update_expression" or syntax.has_word(parent, "delete") else None
    )


def changes_through(
    code: TsCode, uses: Iterable[Node], seen: tuple[Node, ...] = ()
) -> list[TsChange]:
    return [change for use in uses for change in _changes(code, use, seen)]


def _changes(code: TsCode, node: Node, seen: tuple[Node, ...]) -> Iterator[TsChange]:
    """Yields the changes to the value of `node`, followed through whatever comes to hold it."""
    code.spend(5, node)
    parent = code.scopes.parents[node]
    kind, outer = parent.type, code.scopes.parents.get(parent, parent)
    if kind in _PASSING and not syntax.has_word(parent, "+"):
        yield from _changes(code, parent, seen)
    elif kind in syntax.ACCESSES and child(parent, "object") == node:
        key = syntax.plain_key(parent)
        if outer.type == "call_expression" and child(outer, "function") == parent:
            yield from _by_method(code, outer, key, seen)
        elif written := assignment_to(code, parent):
            yield TsChange((key,), written)
        else:
            yield from _under(key, _changes(code, parent, seen))
    elif kind in ("array", "object", "pair"):
        name = child(parent, "key") if kind == "pair" else node
        key = text_of(name) if name.type.endswith("property_identifier") else None
        for path, at in _changes(code, outer if kind == "pair" else parent, seen):
            if len(path) > 1 and (key is None or path[0] in (key, None)):
                yield TsChange(path[1:], at)
    elif kind == "spread_element" and outer.type != "arguments":
        yield from _of_items(_changes(code, outer, seen))
    elif kind == "variable_declarator" and optional(parent, "value") == node:
        yield from _by_alias(code, child(parent, "name"), seen)
    elif kind == "assignment_expression" and child(parent, "right") == node:
        yield from _by_alias(code, child(parent, "left"), seen)
    elif kind == "public_field_definition":
        yield from _by_field(code, text_of(child(parent, "name")), parent, seen)
    elif kind == "for_in_statement" and child(parent, "right") == node:
        yield from _under(None, _by_alias(code, child(parent, "left"), seen))
    elif kind == "arguments" and outer.type == "call_expression":
        yield from _by_callee(code, outer, parts(parent).index(node), seen)


def _under(key: str | None, changes: Iterable[TsChange]) -> Iterator[TsChange]:
    return (TsChange((key, *path), node) for path, node in changes)


def _of_items(changes: Iterable[TsChange]) -> Iterator[TsChange]:
    """Keeps only the changes within items, which are all that a shallow copy shares."""
    return (TsChange((None, *path[1:]), node) for path, node in changes if len(path) > 1)


def _by_method(
    code: TsCode, call: Node, name: str | None, seen: tuple[Node, ...]
) -> Iterator[TsChange]:
    if name in _MUTATORS:
        yield TsChange((None,), call)
    elif name in _PICKERS:
        yield from _under(None, _changes(code, call, seen))
    elif name in _COPIERS:
        yield from _of_items(_changes(code, call, seen))
    for argument in parts(child(call, "arguments")):
        for item in syntax.parameters(_function(code, argument))[:1]:
            yield from _under(None, _by_alias(code, item, seen))


def _by_callee(
    code: TsCode, call: Node, position: int, seen: tuple[Node, ...]
) -> Iterator[TsChange]:
    callee = child(call, "function")
    owner, _, method = text_of(callee).partition(".")
    if owner in ("Object", "Reflect") and method in _SETTERS and position == 0:
        yield TsChange((None,), call)
    elif owner == "Object" and method in ("freeze", "values"):
        yield from _of_items(_changes(code, call, seen))
    for parameter in syntax.parameters(_function(code, callee))[position : position + 1]:
        yield from _by_alias(code, parameter, seen)


def _function(code: TsCode, node: Node) -> Node:
    """Finds the function that a name stands for, if it is in this file."""
    binding = code.scopes.binding(node := syntax.unwrapped(node))
    return (optional(binding.declaration, "value") or binding.declaration) if binding else node


def _by_field(code: TsCode, key: str, at: Node, seen: tuple[Node, ...]) -> list[TsChange]:
    return [] if at in seen else changes_through(code, code.scopes.accesses[key], (*seen, at))


def _by_alias(code: TsCode, pattern: Node, seen: tuple[Node, ...]) -> Iterator[TsChange]:
    if pattern.type == "member_expression":
        yield from _by_field(code, text_of(child(pattern, "property")), pattern, seen)
    for name in bound_by(pattern):
        binding = code.scopes.binding(name)
        if binding and binding.node not in seen:
            found = changes_through(code, code.scopes.uses(binding), (*seen, binding.node))
            if name in (pattern, optional(pattern, "pattern")):
                yield from found
            else:
                yield from (TsChange((None, None), each.node) for each in found)


def guarded(code: TsCode, value: Value, changes: list[TsChange]) -> Value:
    """Refuses the parts of an object or list that the changes may reach."""
    if not changes or not isinstance(value, Entries | list):
        return value

    def after(key: str | None, item: Later) -> Later:
        reaching = [each for each in changes if key is None or each.path[0] in (key, None)]
        if direct := next((each for each in reaching if len(each.path) == 1), None):
            return refusal(code.unsure(direct.node, "changes the value"))
        return lambda: guarded(code, item(), [TsChange(path[1:], at) for path, at in reaching])

    if isinstance(value, list):
        after(None, lambda: None)()
        return [guarded(code, item, [TsChange(p[1:], at) for p, at in changes]) for item in value]
    added = (at for path, at in changes if len(path) == 1 and path[0] not in value.items)
    doubt = next((code.unsure(at, "changes the value") for at in added), value.doubt)
    return Entries(
        {key: after(key, item) for key, item in value.items.items()}, doubt, value.is_data
    )

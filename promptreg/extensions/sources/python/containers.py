"""Lists, dicts and comprehensions."""

import ast
from dataclasses import replace
from typing import Any

from promptreg.extensions.sources.python.fields import computed, variable
from promptreg.extensions.sources.python.values import (
    MOST,
    PythonSite,
    PythonVariable,
    placed,
    plain,
    too_large,
)
from promptreg.extensions.sources.text import Value
from promptreg.prompts.templates.template import Variables


def items_of(nodes: list[ast.expr], site: PythonSite) -> list[Value]:
    items = []
    for node in nodes:
        if not isinstance(node, ast.Starred):
            items.append(site.value_or_refusal(node))
        elif isinstance(spread := site.value(node.value), list | tuple):
            items += spread
        else:
            raise site.refusal(node)
        if len(items) > MOST:
            raise too_large(site.place(node))
    return items


def dict_of(node: ast.Dict, site: PythonSite) -> dict[Any, Value]:
    entries = {}
    for key, value in zip(node.keys, node.values, strict=True):
        if key and isinstance(name := plain(site.value(key), site.place(key)), str | int):
            entries[name] = site.value_or_refusal(value)
        elif not key and isinstance(spread := site.value(value), dict):
            entries |= spread
        else:
            raise site.refusal(key or value)
    return entries


def comprehension(node: ast.ListComp | ast.GeneratorExp, site: PythonSite) -> Value:
    """Works out a comprehension that has one `for`, one name and no `if`."""
    loop, place = node.generators[0], site.place(node)
    if len(node.generators) > 1 or loop.ifs or not isinstance(loop.target, ast.Name):
        raise site.refusal(node)
    name, items = loop.target.id, site.value(loop.iter)
    # In a class's body, what follows the first `in` cannot see the class's names.
    if isinstance(site.scope.node, ast.ClassDef):
        hidden = dict.fromkeys(site.scope.bindings, site.refusal(node))
        site = replace(site, bound={**hidden, **site.bound})

    def element(item: Value) -> Value:
        return replace(site, bound={**site.bound, name: item}).value(node.elt)

    if isinstance(items, dict):
        items = placed(list(items), place)
    if isinstance(items, list | tuple):
        return [element(each) for each in items]
    if not isinstance(items, PythonVariable):
        raise site.refusal(loop.iter)
    each = computed("each", lambda value: value, [element(variable(name, items.why))], place)
    if not isinstance(each, PythonVariable):
        raise site.refusal(node)

    def compute(values: Variables) -> list[Any]:
        return [each.compute({**values, name: item}) for item in items.compute(values)]

    names = dict.fromkeys([*items.names, *(other for other in each.names if other != name)])
    identity = f"[{each.identity} for {name} in {items.identity}]"
    return replace(items, names=tuple(names), identity=identity, compute=compute)

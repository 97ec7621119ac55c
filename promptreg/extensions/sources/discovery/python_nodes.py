"""What a node of Python's syntax tree spells out."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from promptreg.extensions.sources.discovery.facts import FILLS, is_text_file
from promptreg.extensions.sources.python.scopes import children

Function = ast.FunctionDef | ast.AsyncFunctionDef
ASSIGNMENTS = (ast.Assign, ast.AnnAssign)
# What `scopes` does not look into.
_LEAVES = (ast.Name, ast.Constant, ast.FunctionDef, ast.AsyncFunctionDef)
# By name, what is assigned to it.
Assigned = dict[str, list[ast.expr]]


def entries(node: ast.Dict | ast.Call) -> dict[str, ast.expr]:
    if isinstance(node, ast.Call):
        return {each.arg: each.value for each in node.keywords if each.arg}
    pairs = zip(node.keys, node.values, strict=True)
    return {
        key.value: value
        for key, value in pairs
        if isinstance(key, ast.Constant) and isinstance(key.value, str)
    }


def identifier(node: ast.AST) -> str | None:
    """Returns the last name in `a.b`, `a["b"]` or `b`."""
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        return str(node.slice.value)
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", None)


def dotted(node: ast.AST) -> str:
    """Spells `a.b` or `a["b"]` with dots. What is not a name leaves its part empty."""
    if isinstance(node, ast.Attribute | ast.Subscript):
        return f"{dotted(node.value)}.{identifier(node) or ''}"
    return getattr(node, "id", "")


def literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Constant | ast.List | ast.Dict | ast.UnaryOp):
        with suppress(ValueError, TypeError):
            return json.loads(json.dumps(ast.literal_eval(node)))
    return None


def scopes(tree: ast.Module) -> Iterator[tuple[list[ast.AST], Assigned]]:
    """Yields for the module and each function its own nodes and the assignments that it sees."""
    pending: list[tuple[ast.Module | Function, Assigned]] = [(tree, {})]
    for scope, outer in pending:
        nodes = children(scope)
        own: Assigned = {}
        for node in nodes:
            if isinstance(node, _LEAVES):
                continue
            nodes += children(node)
            if isinstance(node, ast.arg):
                own.setdefault(node.arg, [])
            elif isinstance(node, ASSIGNMENTS) and node.value:
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                own.setdefault(identifier(target) or "", []).append(node.value)
            elif isinstance(node, ast.AugAssign):
                own.setdefault(identifier(node.target) or "", []).append(node.value)
            elif isinstance(node, ast.withitem) and node.optional_vars:
                own.setdefault(identifier(node.optional_vars) or "", []).append(node.context_expr)
        assigned = outer | own
        pending.extend((node, assigned) for node in nodes if isinstance(node, Function))
        yield nodes, assigned


def file_behind(node: ast.expr, assigned: Assigned, *, unfilled: bool = False) -> str | None:
    """Names the file that this value is loaded from, or with `unfilled`, only read from."""
    methods = ("read", "read_text", *(("strip",) if unfilled else FILLS))
    for _ in range(20):  # names may be assigned in a circle
        if isinstance(node, ast.Constant):
            return str(node.value) if is_text_file(node.value) else None
        if isinstance(node, ast.Call):
            method = node.func
            if isinstance(method, ast.Attribute) and method.attr in methods:
                node = method.value
            elif node.args and (not unfilled or identifier(method) in ("open", "Path")):
                node = node.args[-1 if identifier(method) in ("join", "Path") else 0]
            else:
                return None
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            node = node.right
        elif len(values := assigned.get(identifier(node) or "", [])) == 1:
            node = values[0]
        else:
            return None
    return None

"""What a module changes after it is defined. This errs towards finding a change."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from promptreg.extensions.sources.python.scopes import Function, PythonScope, parameters

_CHANGING_METHODS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"),
    *("update", "setdefault", "popitem", "__setitem__", "__delitem__", "__iadd__"),
}
_CHANGING_FUNCTIONS = {"shuffle", "heappush", "heappop", "heapify", "insort", "setitem"}
# What they return is new, and shares its items with what they were given.
_COPYING = {"copy", "values", "list", "dict", "tuple", "sorted", "reversed"}
_PAIRING = {"items", "enumerate", "zip"}
_DEEPEST = 6
# The kinds of node that `_note` looks at.
_NOTABLE = {ast.Subscript, ast.Attribute, ast.Call, ast.For, ast.AsyncFor, ast.comprehension}
_NOTABLE |= {ast.Assign, ast.AugAssign, ast.AnnAssign, ast.NamedExpr}

# A name in its scope, or an attribute of any object.
Holder = tuple[PythonScope | None, str]


class PythonStore(NamedTuple):
    """An attribute being set."""

    owner: ast.expr
    node: ast.AST
    scope: PythonScope


class PythonChanges:
    def __init__(self, module: PythonScope) -> None:
        # Where the list or dict that each holds is changed in place.
        self.mutated: dict[Holder, ast.AST] = {}
        # Where each is bound through `global` or `nonlocal`.
        self.rebound: dict[Holder, ast.AST] = {}
        # By the attribute's name, which is `*` if it is computed.
        self.stores: dict[str, list[PythonStore]] = {}
        # Each change, as an expression and how deep within its value the change is made.
        self._found: list[tuple[ast.expr, PythonScope, int, ast.AST]] = []
        # The expressions that each takes its value from, and how deep within them.
        self._shares: dict[Holder, list[tuple[ast.expr, PythonScope, int]]] = {}
        self._functions: dict[str, list[PythonScope]] = {}
        for scope in module.walk():
            if isinstance(scope.node, Function):
                self._functions.setdefault(scope.node.name, []).append(scope)
        for scope in module.walk():
            for name in scope.outer.keys() & scope.bindings.keys():
                self.rebound[scope.home_of(name), name] = scope.bindings[name][0].statement
            for node in scope.nodes:
                if type(node) in _NOTABLE:
                    self._note(node, scope)
        self._follow()

    def _follow(self) -> None:
        """Traces each change to all that hold the value, as a change by another name counts too."""
        seen = set()
        for expression, scope, start, node in self._found:
            for holder, depth in _holders(expression, scope, start):
                if (holder, depth) not in seen:
                    seen.add((holder, depth))
                    self.mutated.setdefault(holder, node)
                    for value, there, deeper in self._shares.get(holder, ()):
                        self._found.append((value, there, depth + deeper, node))

    def _note(self, node: ast.AST, scope: PythonScope) -> None:
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                self._mutate(node.value, node, scope)
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                self.stores.setdefault(node.attr, []).append(PythonStore(node.value, node, scope))
                self._mutate(node.value, node, scope)
            case ast.AugAssign() if not isinstance(node.value, ast.Constant | ast.JoinedStr):
                self._mutate(node.target, node, scope)
            case ast.Assign():
                for target in node.targets:
                    for value in (node.value, *node.targets):
                        self._share(target, value, scope)
            case ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
                self._share(node.target, value, scope)
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                self._share(node.target, node.iter, scope, 1)
            case ast.Call():
                self._note_call(node, scope)

    def _note_call(self, call: ast.Call, scope: PythonScope) -> None:
        name = _last_name(call.func)
        if isinstance(call.func, ast.Attribute) and name in _CHANGING_METHODS:
            self._mutate(call.func.value, call, scope)
        elif name in _CHANGING_FUNCTIONS and call.args:
            self._mutate(call.args[0], call, scope)
        elif name in ("setattr", "delattr") and len(call.args) > 1:
            key = str(call.args[1].value) if isinstance(call.args[1], ast.Constant) else "*"
            self.stores.setdefault(key, []).append(PythonStore(call.args[0], call, scope))
        elif name == "exec" and isinstance(call.func, ast.Name) and len(call.args) == 1:
            self.rebound[scope, "*"] = call
        for function in self._functions.get(name, ()):
            assert isinstance(function.node, Function)
            names = [each.arg for each in parameters(function.node)]
            names = names[1:] if names[:1] in (["self"], ["cls"]) else names
            named = [(each.arg or "", each.value) for each in call.keywords]
            for parameter, value in (*zip(names, call.args, strict=False), *named):
                self._shares.setdefault((function, parameter), []).append((value, scope, 0))

    def _mutate(self, changed: ast.expr, node: ast.AST, scope: PythonScope) -> None:
        self._found.append((changed, scope, 0, node))
        if isinstance(changed, ast.Call) and _last_name(changed.func) in ("globals", "vars"):
            key = getattr(node, "slice", None)
            name = str(key.value) if isinstance(key, ast.Constant) else "*"
            self.rebound[scope.top, name] = node

    def _share(self, target: ast.expr, value: ast.expr, scope: PythonScope, depth: int = 0) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for each in target.elts:
                self._share(each, value, scope, depth + 1)
        elif target is not value:
            for holder, within in _holders(target, scope, 0):
                self._shares.setdefault(holder, []).append((value, scope, depth - within))


def _last_name(node: ast.expr) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _holders(expression: ast.expr, scope: PythonScope, start: int) -> Iterator[tuple[Holder, int]]:
    """Yields the holders that a change at depth `start` in `expression` may reach, and how deep."""
    pending = [(expression, start)]
    for node, depth in pending:
        match node if depth >= 0 else None:
            case ast.Name(id=name):
                yield (scope.home_of(name), name), min(depth, _DEEPEST)
            case ast.Attribute(attr=name):
                yield (None, name), min(depth, _DEEPEST)
            case ast.Subscript(value=value, slice=ast.Slice()):
                pending += [(value, depth)] if depth else []
            case ast.Subscript(value=value) | ast.Starred(value=value):
                pending.append((value, depth + 1))
            case ast.IfExp(body=body, orelse=other):
                pending += (body, depth), (other, depth)
            case ast.BoolOp(values=values):
                pending += ((each, depth) for each in values)
            case ast.BinOp(left=left, right=right) if depth:
                pending += (left, depth), (right, depth)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                pending += ((each, depth - 1) for each in items)
            case ast.Dict(keys=keys, values=values) if depth:
                pending += ((v, depth - bool(k)) for k, v in zip(keys, values, strict=True))
            case ast.Call(func=callee, args=arguments):
                name = _last_name(callee)
                given = [callee.value] if isinstance(callee, ast.Attribute) else arguments
                if name == "get" or (depth and name in _COPYING | _PAIRING):
                    deeper = (name == "get") - (name in _PAIRING)
                    pending += ((each, depth + deeper) for each in given)

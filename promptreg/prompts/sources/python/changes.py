"""What a module changes after it is defined. This errs towards finding a change."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from promptreg.prompts.sources.python.scopes import Function, Scope, parameters

_CHANGING_METHODS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"),
    *("update", "setdefault", "popitem", "__setitem__", "__delitem__", "__iadd__"),
}
_CHANGING_FUNCTIONS = {"shuffle", "heappush", "heappop", "heapify", "insort", "setitem"}
# What they return shares its items with what they were given.
_SHARING = {"get", "values", "items", "copy", "list", "dict", "enumerate", "zip", "reversed"}

# A name in its scope, or an attribute of any object.
Holder = tuple[Scope | None, str]


class Store(NamedTuple):
    """An attribute being set."""

    owner: ast.expr
    node: ast.AST
    scope: Scope


class Changes:
    def __init__(self, module: Scope) -> None:
        # Where the list or dict that each holds is changed in place.
        self.mutated: dict[Holder, ast.AST] = {}
        # Where each is bound through `global` or `nonlocal`.
        self.rebound: dict[Holder, ast.AST] = {}
        # By the attribute's name, which is `*` if it is computed.
        self.stores: dict[str, list[Store]] = {}
        self._shares: dict[Holder, list[Holder]] = {}
        self._functions: dict[str, list[Scope]] = {}
        for scope in module.walk():
            if isinstance(scope.node, Function):
                self._functions.setdefault(scope.node.name, []).append(scope)
        for scope in module.walk():
            for name in scope.outer.keys() & scope.bindings.keys():
                self.rebound[scope.home_of(name), name] = scope.bindings[name][0].statement
            for node in scope.nodes:
                self._note(node, scope)
        pending = list(self.mutated)
        for holder in pending:
            for other in self._shares.get(holder, ()):
                if other not in self.mutated:
                    self.mutated[other] = self.mutated[holder]
                    pending.append(other)

    def _note(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                self._mutate(node.value, node, scope)
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                self.stores.setdefault(node.attr, []).append(Store(node.value, node, scope))
                self._mutate(node.value, node, scope)
            case ast.AugAssign():
                self._mutate(node.target, node, scope)
            case ast.Assign():
                for target in node.targets:
                    for value in (node.value, *node.targets):
                        self._share(target, value, scope)
            case ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
                self._share(node.target, value, scope)
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                self._share(node.target, node.iter, scope)
            case ast.Call():
                self._note_call(node, scope)

    def _note_call(self, call: ast.Call, scope: Scope) -> None:
        name = _last_name(call.func)
        if isinstance(call.func, ast.Attribute) and name in _CHANGING_METHODS:
            self._mutate(call.func.value, call, scope)
        elif name in _CHANGING_FUNCTIONS and call.args:
            self._mutate(call.args[0], call, scope)
        elif name in ("setattr", "delattr") and len(call.args) > 1:
            key = str(call.args[1].value) if isinstance(call.args[1], ast.Constant) else "*"
            self.stores.setdefault(key, []).append(Store(call.args[0], call, scope))
        elif name == "exec" and isinstance(call.func, ast.Name) and len(call.args) == 1:
            self.rebound[scope, "*"] = call
        for function in self._functions.get(name, ()):
            assert isinstance(function.node, Function)
            names = [each.arg for each in parameters(function.node)]
            names = names[1:] if names[:1] in (["self"], ["cls"]) else names
            named = [(each.arg or "", each.value) for each in call.keywords]
            for parameter, value in (*zip(names, call.args, strict=False), *named):
                self._shares.setdefault((function, parameter), []).extend(_holders(value, scope))

    def _mutate(self, changed: ast.expr, node: ast.AST, scope: Scope) -> None:
        for holder in _holders(changed, scope):
            self.mutated.setdefault(holder, node)
        if isinstance(changed, ast.Call) and _last_name(changed.func) in ("globals", "vars"):
            key = getattr(node, "slice", None)
            name = str(key.value) if isinstance(key, ast.Constant) else "*"
            self.rebound[scope.top, name] = node

    def _share(self, target: ast.expr, value: ast.expr, scope: Scope) -> None:
        for holder in _holders(target, scope):
            self._shares.setdefault(holder, []).extend(_holders(value, scope))


def _last_name(node: ast.expr) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _holders(expression: ast.expr, scope: Scope) -> Iterator[Holder]:
    """Those whose value, or a part of it, `expression` may be."""
    pending = [expression]
    for node in pending:
        match node:
            case ast.Name():
                yield scope.home_of(node.id), node.id
            case ast.Attribute():
                yield None, node.attr
            case ast.Subscript() | ast.Starred():
                pending.append(node.value)
            case ast.IfExp():
                pending += node.body, node.orelse
            case ast.BoolOp() | ast.Dict():
                pending += node.values
            case ast.List() | ast.Tuple():
                pending += node.elts
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in _SHARING:
                pending.append(owner)
            case ast.Call(func=ast.Name(id=name)) if name in _SHARING:
                pending += node.args

"""What a name stands for at a point in the code."""

import ast
import builtins

from promptreg.extensions.sources.python import imports
from promptreg.extensions.sources.python.fields import variable
from promptreg.extensions.sources.python.flow import (
    deciding_bindings,
    earlier_bindings,
    writes_text,
)
from promptreg.extensions.sources.python.paths import FilePath, OpenFile
from promptreg.extensions.sources.python.scopes import Function, PythonBinding, parameters
from promptreg.extensions.sources.python.values import (
    Definition,
    Instance,
    PythonExternal,
    PythonSite,
    PythonVariable,
    Wrapped,
    known,
    leaves,
)
from promptreg.extensions.sources.text import Value, dynamic, unresolved
from promptreg.parsing.findings import Invalid
from promptreg.wording import did_you_mean


def look_up(node: ast.Name, site: PythonSite) -> Value:
    name, scope = node.id, site.scope
    if name in site.bound:
        return known(site.bound[name])
    home, moment = scope.home_of(name), site.moment
    if home is scope and isinstance(scope.node, ast.ClassDef) and not earlier_bindings(name, site):
        home = scope.enclosing.home_of(name)
    while scope is not home and scope.parent:
        # A class's body runs where it stands, and a function's at any time after.
        moment = scope.defined if moment and not scope.is_function else None
        scope = scope.parent
    there = site.at(home, moment)
    if site.run.calls and not moment and len(earlier_bindings(name, there)) > 1:
        raise dynamic(site.place(node), f"`{name}` depends on when the function is called")
    if home.is_function:
        return _local(name, there)
    if is_bound(name, there):
        return value_of(name, there)
    if name == "__file__":
        return FilePath(home.source.path, is_text=True)
    if hasattr(builtins, name):
        return PythonExternal(name)
    remedy = did_you_mean(name, [*home.bindings, *site.scope.bindings], "Define or import it.")
    raise unresolved(site.place(node), f"`{name}` is not defined here", remedy)


def is_bound(name: str, site: PythonSite) -> bool:
    return bool(_rebinding(name, site) or earlier_bindings(name, site))


def value_of(name: str, site: PythonSite) -> Value:
    """Works out the value of a name, which must be bound."""
    if node := _rebinding(name, site):
        raise dynamic(site.place(node), f"`{name}` may be given another value here")
    bindings = deciding_bindings(name, site)
    # In order, so that a long run of `+=` needs no deep recursion.
    value = [_bound_by(name, each, site) for each in bindings][-1]
    if isinstance(value, list | dict | tuple | Wrapped):
        mutated = site.changes.mutated
        is_attribute = isinstance(site.scope.node, ast.ClassDef) or "." in name
        as_attribute = mutated.get((None, name.removeprefix("self."))) if is_attribute else None
        node = mutated.get((site.scope, name)) or as_attribute
        if node:
            raise dynamic(site.place(node), f"`{name}` is changed here")
    return value


def _rebinding(name: str, site: PythonSite) -> ast.AST | None:
    rebound = site.changes.rebound
    anything = rebound.get((site.scope, "*")) if name in site.scope.bindings else None
    return rebound.get((site.scope, name)) or anything


def _bound_by(name: str, binding: PythonBinding, site: PythonSite) -> Value:
    seen, key = site.run.known, (name, binding.target, site.owner)
    if key not in seen:
        # What is found here meanwhile has come round in a circle.
        seen[key] = dynamic(site.place(binding.target), f"`{name}` is defined by way of itself")
        try:
            seen[key] = _evaluate(name, binding, site.at(site.scope, binding.moment))
        except Invalid as error:
            seen[key] = error
    return known(seen[key])


def _evaluate(name: str, binding: PythonBinding, site: PythonSite) -> Value:
    target, statement, _ = binding
    match statement:
        case ast.Assign(targets=targets) if target in targets:
            return site.value(statement.value)
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)) if (
            target in names and not any(isinstance(n, ast.Starred) for n in (*names, *values))
        ) and len(names) == len(values):
            return site.value(dict(zip(names, values, strict=True))[target])
        case ast.AnnAssign(value=ast.expr() as value) if target is statement.target:
            return site.value(value)
        case ast.AugAssign(target=ast.Name() as left, op=operator) if target is left:
            return site.value(ast.copy_location(ast.BinOp(left, operator, statement.value), left))
        case ast.Import() | ast.ImportFrom():
            return imports.imported(name, binding, site)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if target is statement:
            return Definition(site.scope.children[statement])
        case ast.arg():
            return _parameter(statement, site)
        case ast.With(items=items):
            opened = [
                site.value(each.context_expr) for each in items if each.optional_vars is target
            ]
            if opened and isinstance(opened[0], OpenFile) and _uses(name, statement) == 2:
                return opened[0]
    raise dynamic(site.place(target), f"`{name}` gets its value as the code runs")


def _uses(name: str, node: ast.AST) -> int:
    return sum(getattr(each, "id", None) == name for each in ast.walk(node))


def _parameter(node: ast.arg, site: PythonSite) -> Value:
    value = variable(node.arg, dynamic(site.place(node), f"this uses the parameter `{node.arg}`"))
    function, parent = site.scope.node, site.scope.parent
    assert isinstance(function, Function)
    is_first = node.arg in ("self", "cls") and node is parameters(function)[0]
    if is_first and parent and isinstance(parent.node, ast.ClassDef):
        return Instance(site.owner or parent, value)
    return value


def _local(name: str, site: PythonSite) -> Value:
    """Works out a local. One that is computed is a variable of the case, under its own name."""
    bindings = site.scope.bindings[name]
    try:
        value = value_of(name, site)
        for each in leaves(value, site.place(bindings[0].target)):
            known(each)
    except Invalid as error:
        if error.fault.rule != "source-dynamic":
            raise
        return variable(name, error, is_written=any(map(writes_text, bindings)))
    if isinstance(value, PythonVariable):
        is_written = value.is_written or any(map(writes_text, bindings))
        return variable(name, value.why, is_written=is_written)
    if isinstance(value, PythonExternal) and not isinstance(bindings[0].target, ast.alias):
        return variable(name, site.refusal(bindings[0].target))
    return value

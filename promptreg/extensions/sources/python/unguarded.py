"""Finds the wording that may go into a variable of the case. This errs towards finding some."""

import ast
from collections.abc import Iterator

from promptreg.extensions.sources.python.scopes import Function, PythonScope
from promptreg.extensions.sources.python.values import (
    Definition,
    Member,
    PythonSite,
    Run,
    Wrapped,
    leaves,
)
from promptreg.extensions.sources.text import SourceText, Value
from promptreg.extensions.sources.unguarded import is_prose
from promptreg.parsing.findings import Invalid, Place

_Written = tuple[ast.AST | None, PythonScope]


def wording_of(run: Run, variable: str) -> Iterator[Place]:
    pending = [each for held in run.variables.get(variable, ()) for each in _given_to(*held)]
    seen: set[ast.AST] = set()
    own = Run(run.reader, run.evaluate)
    for node, scope in pending:
        if node is None or node in seen:
            continue
        seen.add(node)
        if is_prose(_literal_text(node)):
            yield scope.place(node)
        values = _constants(node, PythonSite(own, scope))
        if values is None:
            pending += _sources(node, scope)
        for value in values or ():
            if isinstance(value, Definition):
                pending += ((each, value.scope) for each, _ in value.scope.exits)
            elif isinstance(value, SourceText) and is_prose(value.constant or ""):
                yield next(at for each, at in value.pieces if str(each).strip())


def _literal_text(node: ast.AST) -> str:
    if isinstance(node, ast.JoinedStr):
        return " ".join(_literal_text(each) for each in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _constants(node: ast.AST, site: PythonSite) -> list[Value] | None:
    """Finds the texts and functions that a name stands for, perhaps in another module."""
    if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        return None
    try:
        found = [_unwrapped(each) for each in leaves(site.value(node), site.place(node))]
    except Invalid:
        return None
    kept = [
        x for x in found if isinstance(x, Definition) or (isinstance(x, SourceText) and x.constant)
    ]
    is_local = isinstance(node, ast.Name) and site.scope.home_of(node.id).is_function
    # A local may have held other values before its last.
    if is_local and not any(isinstance(each, Definition) for each in kept):
        return None
    return kept or None


def _unwrapped(value: Value) -> Value:
    if isinstance(value, Wrapped):
        return value.text
    return value.value if isinstance(value, Member) else value


def _sources(node: ast.AST, scope: PythonScope) -> list[_Written]:
    """Lists what the value of `node` is made from, without what only chooses it."""
    parts: list[ast.AST | None]
    match node:
        case ast.Name(id=name):
            return list(_given_to(name, scope.home_of(name)))
        case ast.JoinedStr():
            parts = [each for each in node.values if isinstance(each, ast.FormattedValue)]
        case ast.IfExp():
            parts = [node.body, node.orelse]
        case ast.comprehension():
            parts = [node.iter]
        case ast.Subscript():
            parts = [node.value]
        case ast.Compare():
            parts = []
        case _:
            parts = list(ast.iter_child_nodes(node))
    return [(each, scope) for each in parts]


def _given_to(name: str, home: PythonScope) -> Iterator[_Written]:
    for target, statement, _ in home.bindings.get(name, ()):
        if isinstance(target, ast.arg):
            yield _default(target, home), home.parent or home
        elif isinstance(statement, ast.For | ast.AsyncFor):
            yield statement.iter, home
        elif isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            yield statement.value, home
    for scope in home.walk():
        if scope.home_of(name) is home:
            yield from ((each, scope) for node in scope.nodes for each in _put_in(name, node))


def _put_in(name: str, node: ast.AST) -> list[ast.expr]:
    """Lists what `node` stores in the name, or in the list or dict that it holds."""
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)) as call):
            given = [*call.args, *(each.value for each in call.keywords)]
            return given if _root(owner) == name else []
        case ast.Assign(targets=targets):
            return [node.value] if name in map(_root, targets) else []
        case ast.AugAssign(target=target) | ast.NamedExpr(target=target):
            return [node.value] if _root(target) == name else []
    return []


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Subscript):
        node = node.value
    return getattr(node, "id", None)


def _default(parameter: ast.arg, scope: PythonScope) -> ast.expr | None:
    assert isinstance(scope.node, Function)
    given = scope.node.args
    positional = zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1], strict=False)
    return dict([*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True)]).get(
        parameter
    )

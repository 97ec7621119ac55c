"""Where each name of a module is bound, scope by scope."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from promptreg.parsing.findings import Place, Source

Function = ast.FunctionDef | ast.AsyncFunctionDef
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_COMPOUND = (*_LOOPS, ast.If, ast.With, ast.AsyncWith, ast.Try, ast.TryStar, ast.Match)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_EXITS = (ast.Return, ast.Yield, ast.YieldFrom)
_DECLARATIONS = (ast.Global, ast.Nonlocal)
_BINDERS = (ast.Name, ast.Attribute, ast.alias, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)
_NOTABLE = {*_DEFINITIONS, *_EXITS, *_DECLARATIONS, *_BINDERS, ast.MatchMapping}


class PythonBlock(NamedTuple):
    """Statements that may not run, or may run many times."""

    statement: ast.AST
    part: int

    @property
    def is_loop(self) -> bool:
        return isinstance(self.statement, _LOOPS)

    @property
    def is_attempt(self) -> bool:
        """Whether it is the body of a `try`, which starts for certain but may be cut short."""
        return isinstance(self.statement, ast.Try) and self.part == 0


class Moment(NamedTuple):
    """A statement's rank in its scope, and the blocks around it."""

    rank: int
    blocks: tuple[PythonBlock, ...] = ()


class PythonBinding(NamedTuple):
    # A Name, a parameter, an import's alias, a definition, or whatever else binds.
    target: ast.AST
    statement: ast.AST
    moment: Moment


@dataclass(eq=False)
class PythonScope:
    node: ast.AST
    source: Source
    parent: "PythonScope | None" = None
    # `self.x` is listed under that spelling, and `from m import *` under `*`.
    bindings: dict[str, list[PythonBinding]] = field(default_factory=dict)
    # Each name declared `global` or `nonlocal`.
    outer: dict[str, ast.stmt] = field(default_factory=dict)
    exits: list[tuple[ast.AST, Moment]] = field(default_factory=list)
    children: dict[ast.AST, "PythonScope"] = field(default_factory=dict)
    # Where the parent defines it.
    defined: Moment = field(default=Moment(0))
    # Its own nodes, without the bodies of the scopes within it.
    nodes: list[ast.AST] = field(default_factory=list)

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, Function)

    @property
    def top(self) -> "PythonScope":
        return self.parent.top if self.parent else self

    def place(self, node: ast.AST) -> Place:
        return self.source.at_line(getattr(node, "lineno", 1))

    def walk(self) -> Iterator["PythonScope"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def home_of(self, name: str) -> "PythonScope":
        """Finds the scope that `name` belongs to when it is used here."""
        if isinstance(self.outer.get(name), ast.Global) or not self.parent:
            return self.top
        if name in self.bindings and name not in self.outer:
            return self
        return self.enclosing.home_of(name)

    @property
    def enclosing(self) -> "PythonScope":
        """The nearest outer scope that is no class, as a class hides its names from inner ones."""
        scope = self.parent or self
        return scope.enclosing if isinstance(scope.node, ast.ClassDef) else scope


def scope_of(node: ast.Module | ast.ClassDef | Function, scope: PythonScope) -> PythonScope:
    """Fills `scope` with what `node` binds."""
    if isinstance(node, Function):
        for parameter in parameters(node):
            scope.bindings[parameter.arg] = [PythonBinding(parameter, parameter, Moment(-1))]
    for statement in node.body:
        _read_statement(statement, (), scope)
    return scope


def parameters(function: Function) -> list[ast.arg]:
    given = function.args
    listed = (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg)
    return [each for each in listed if each]


def _read_statement(
    statement: ast.stmt, blocks: tuple[PythonBlock, ...], scope: PythonScope
) -> None:
    moment = Moment(len(scope.nodes), blocks)
    nodes = _own_nodes(statement)
    scope.nodes += nodes
    for node in nodes:
        if type(node) not in _NOTABLE:
            continue
        if isinstance(node, _EXITS):
            scope.exits.append((node, moment))
        elif isinstance(node, _DECLARATIONS):
            scope.outer |= dict.fromkeys(node.names, node)
        elif name := _name_bound(node, statement):
            scope.bindings.setdefault(name, []).append(PythonBinding(node, statement, moment))
    if isinstance(statement, _DEFINITIONS):
        child = PythonScope(statement, scope.source, scope, defined=moment)
        scope.children[statement] = scope_of(statement, child)
        return
    for part, body in enumerate(_bodies(statement) if isinstance(statement, _COMPOUND) else ()):
        runs = isinstance(statement, ast.With | ast.AsyncWith)
        for each in body:
            _read_statement(
                each, blocks if runs else (*blocks, PythonBlock(statement, part)), scope
            )


def _bodies(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    yield getattr(statement, "body", [])
    for clause in (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        yield clause.body
    yield getattr(statement, "orelse", [])
    yield getattr(statement, "finalbody", [])


def children(node: ast.AST) -> list[ast.AST]:
    """Does as `ast.iter_child_nodes`, in half the time, since it is asked of every node."""
    found: list[ast.AST] = []
    for name in _fields_of(node._fields):
        value = getattr(node, name, None)
        if type(value) is list:
            found += [each for each in value if isinstance(each, ast.AST)]
        elif isinstance(value, ast.AST):
            found.append(value)
    return found


@cache
def _fields_of(fields: tuple[str, ...]) -> tuple[str, ...]:
    """Lists the fields that may hold a node, other than an operator or a context."""
    plain = ("ctx", "op", "ops", "id", "attr", "arg", "type_comment", "kind")
    return tuple(each for each in fields if each not in plain)


def _own_nodes(statement: ast.stmt) -> list[ast.AST]:
    found: list[ast.AST] = [statement]
    for node in found:
        # A comprehension's target is its own.
        skipped = node.target if type(node) is ast.comprehension else None
        for each in children(node):
            if each is not skipped and not isinstance(each, ast.stmt):
                found.append(each)
    return found


def _name_bound(node: ast.AST, statement: ast.stmt) -> str | None:
    if isinstance(statement, ast.AnnAssign) and not statement.value:
        return None
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
            return name
        case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store() | ast.Del()):
            return f"self.{name}"
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
    return None

"""Python code as a tree of `Node`s."""

import ast
import warnings
from collections.abc import Iterable
from typing import Any

from promptreg.extensions.sources.guarding.tree import ANY, Binding, Import, Kind, Node, Parameter

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
# The commonest nodes that are no statement.
_PLAIN = {ast.Constant, ast.Attribute, ast.Call, ast.keyword, ast.Subscript, ast.BinOp, ast.List}


def tree_of(path: str, code: str) -> Node | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(code.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, MemoryError):
        return None
    implied: set[Import] = set()
    body, top = _Scope(implied).all(module.body), range(1, 2)
    imports = [Node(Kind.IMPORT, each, [], top) for each in sorted(implied)]
    return Node(Kind.MODULE, path, body + imports, top)


class _Scope:
    def __init__(self, implied: set[Import]) -> None:
        # The modules that the file reaches without an import, as in `patch("app.MODEL")`.
        self._implied = implied
        self._outer: set[str] = set()
        self._lines = range(1, 2)

    def all(self, nodes: Iterable[ast.AST | None]) -> list[Node]:
        return [self._one(each) for each in nodes if each]

    def _one(self, node: ast.AST) -> Node:
        if type(node) is ast.Name:  # a third of all nodes
            return Node(Kind.NAME, node.id, [], range(node.lineno, node.lineno + 1))
        around = self._lines
        if isinstance(node, ast.expr | ast.stmt | ast.keyword):
            self._lines = range(node.lineno, (node.end_lineno or 0) + 1)
        made = (type(node) not in _PLAIN and self._statement(node)) or self._expression(node)
        self._lines = around
        return made

    def _new(self, kind: Kind, value: Any = None, *parts: Node | ast.AST | None) -> Node:
        made = [each if isinstance(each, Node) else self._one(each) for each in parts if each]
        return Node(kind, value, made, self._lines)

    def _block(self, *parts: Node | ast.AST | None) -> Node:
        return self._new(Kind.OTHER, "block", *parts)

    def _assign(self, target: ast.expr, value: Node | ast.AST, how: Binding | None = None) -> Node:
        is_own = not isinstance(target, ast.Name) or target.id not in self._outer
        how = how or (Binding.DECLARES if is_own else Binding.SETS)
        return self._new(Kind.ASSIGN, how, target, value)

    def _statement(self, node: ast.AST) -> Node | None:
        new, block = self._new, self._block
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                return self._function(node)
            case ast.ClassDef():
                fields = (e for e in node.body if isinstance(e, ast.AnnAssign))
                typed = (new(Kind.PAIR, ast.unparse(e.target), e.annotation) for e in fields)
                about = new(Kind.ABOUT, None, _docstring(node), *typed)
                bases = (new(Kind.BASE, None, each) for each in node.bases)
                return new(Kind.CLASS, node.name, about, *bases, *node.body)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                self._outer.update(names)
                return block()
            case ast.Import() | ast.ImportFrom():
                return block(*(new(Kind.IMPORT, _import(node, each)) for each in node.names))
            case ast.Assign():
                return block(*(self._assign(each, node.value) for each in node.targets))
            case ast.AnnAssign() | ast.NamedExpr():
                return self._assign(node.target, node.value or block())
            case ast.AugAssign():
                value = new(Kind.OTHER, type(node.op).__name__, node.value)
                return self._assign(node.target, value, Binding.ADDS)
            case ast.Delete():
                return block(*(self._assign(e, block(), Binding.SETS) for e in node.targets))
            case ast.withitem(optional_vars=ast.expr() as target):
                return self._assign(target, node.context_expr)
            case ast.Return() | ast.Yield() | ast.YieldFrom():
                return new(Kind.RETURN, None, node.value or block())
            case ast.If():
                return new(Kind.BRANCH, None, node.test, block(*node.body), block(*node.orelse))
            case ast.Match():
                test = block(node.subject, *(e for c in node.cases for e in (c.pattern, c.guard)))
                return new(Kind.BRANCH, None, test, *(block(*each.body) for each in node.cases))
            case ast.For() | ast.AsyncFor():
                head = self._assign(node.target, node.iter, Binding.ITERATES)
                return new(Kind.LOOP, None, head, block(*node.body, *node.orelse))
            case ast.While():
                return new(Kind.LOOP, None, node.test, block(*node.body, *node.orelse))
            case ast.Break() | ast.Continue():
                return new(Kind.JUMP, type(node).__name__)
        return None

    def _expression(self, node: ast.AST) -> Node:
        new = self._new
        match node:
            case ast.Await(value=value) | ast.Expr(value=value):
                return self._one(value)
            case ast.Constant(value=value):
                return new(Kind.TEXT if isinstance(value, str) else Kind.LITERAL, value)
            case ast.BinOp():
                return new(Kind.OTHER, _label(node, node.op), node.left, node.right)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(n) | float(n))):
                return new(Kind.LITERAL, -n)
            case ast.Attribute(attr=key):
                return new(Kind.MEMBER, ANY if key == "__dict__" else key, node.value)
            case ast.Subscript(value=ast.Attribute(attr="modules"), slice=ast.Constant(str(name))):
                return self._dotted(name)
            case ast.Subscript(value=ast.Attribute(attr="modules"), slice=ast.Name("__name__")):
                return self._dotted("")
            case ast.Subscript():
                owner = self._one(node.value)
                # An item of `vars(x)` is an attribute of `x`.
                is_vars = owner.kind is Kind.MEMBER and owner.value == ANY and not owner.parts[1:]
                owner, unknown = (owner.parts[0], ANY) if is_vars else (owner, None)
                return self._member(owner, node.slice, unknown)
            case ast.Call(func=ast.Name(id="dict"), args=[]):
                return new(Kind.MAPPING, None, *node.keywords)
            case ast.Call():
                plain = (node.func, *node.args, *node.keywords)
                return self._by_name(node) or new(Kind.CALL, None, *plain)
            case ast.keyword(arg=str(key)):
                return new(Kind.PAIR, key, node.value)
            case ast.keyword() | ast.Starred():
                return new(Kind.SPREAD, None, node.value)
            case ast.Dict():
                return new(Kind.MAPPING, None, *map(self._entry, node.keys, node.values))
            case ast.IfExp():
                return new(Kind.BRANCH, None, node.test, node.body, node.orelse)
            case ast.Compare():
                return new(Kind.TEST, _label(*node.ops), node.left, *node.comparators)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.FormattedValue():
                return new(Kind.OTHER, f"field {node.conversion}", node.value, node.format_spec)
            case ast.Slice():
                ends = (each or self._block() for each in (node.lower, node.upper, node.step))
                return new(Kind.OTHER, "slice", *ends)
        within = list(ast.iter_child_nodes(node))
        label = _label(node, *(each for each in within if not each._fields))
        return new(Kind.OTHER, label, *(each for each in within if each._fields))

    def _member(self, owner: Node | ast.expr, key: ast.expr, unknown: str | None = ANY) -> Node:
        if isinstance(key, ast.Constant) and isinstance(key.value, str):
            return self._new(Kind.MEMBER, key.value, owner)
        return self._new(Kind.MEMBER, unknown, owner, key)

    def _by_name(self, call: ast.Call) -> Node | None:
        """Takes a call that reads or sets an attribute by its name for the plain spelling."""
        new, name = self._new, _last_name(call.func)
        targets = [each.value for each in call.keywords if each.arg == "target"]
        is_patch = _last_name(getattr(call.func, "value", None)) == "patch"
        match f"patch.{name}" if is_patch else name, call.args or targets:
            case "globals", []:
                return new(Kind.MEMBER, ANY, self._dotted(""))
            case "super", _:
                return new(Kind.NAME, "super")
            case "vars", [owner]:
                return new(Kind.MEMBER, ANY, owner)
            case "import_module", [ast.Constant(str(module))]:
                return self._dotted(module)
            case "getattr", [owner, key, *default]:
                member = self._member(owner, key)
                return new(Kind.OTHER, "BoolOp Or", member, *default) if default else member
            case "setattr" | "patch" | "patch.dict" | "patch.multiple", [
                ast.Constant(str(path)),
                *given,
            ] if all(each.isidentifier() for each in path.split(".")):
                target = self._dotted(path)
            case "setattr" | "delattr" | "patch.object", [owner, key, *given]:
                target = self._member(owner, key)
            case "patch.dict" | "patch.multiple", [owner, *given]:
                target = self._one(owner)
            case _:
                return None
        target = new(Kind.MEMBER, ANY, target) if name in ("dict", "multiple") else target
        values = self.all([*given, *call.keywords])
        value = values[0] if len(values) == 1 else self._block(*values)
        return new(Kind.ASSIGN, Binding.SETS, target, value)

    def _dotted(self, path: str) -> Node:
        """Spells out what a text such as "app.config.MODEL" names. An empty one is this module."""
        first, *keys = path.split(".")
        self._implied.add(Import(f"<{first}>", first))
        made = self._new(Kind.NAME, f"<{first}>")
        for key in keys:
            made = self._new(Kind.MEMBER, key, made)
        return made

    def _entry(self, key: ast.expr | None, value: ast.expr) -> Node:
        if isinstance(key, ast.Constant):
            made = self._one(value)
            return Node(Kind.PAIR, str(key.value), [made], range(key.lineno, made.lines.stop))
        return self._block(key, value) if key else self._new(Kind.SPREAD, None, value)

    def _comprehension(self, node: _Comprehension) -> Node:
        parts: list[Node | ast.AST] = []
        for each in node.generators:
            parts.append(self._assign(each.target, each.iter, Binding.ITERATES))
            parts.append(self._new(Kind.TEST, "if", *each.ifs))
        parts += (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
        return self._new(Kind.COMPREHENSION, _label(node), *parts)

    def _function(self, node: _Function) -> Node:
        given, new = node.args, self._new
        ordered = [*given.posonlyargs, *given.args]
        defaults = dict(zip(ordered[::-1], given.defaults[::-1], strict=False))
        defaults |= {a: b for a, b in zip(given.kwonlyargs, given.kw_defaults, strict=True) if b}
        named = [each for each in (*ordered, *given.kwonlyargs) if each.arg not in ("self", "cls")]
        positions: dict[ast.arg, int | None] = {each: at for at, each in enumerate(named)}
        positions |= dict.fromkeys(filter(None, (given.vararg, given.kwarg)))
        parameters = (
            new(Kind.PARAMETER, Parameter(each.arg, at), defaults.get(each))
            for each, at in positions.items()
        )
        if isinstance(node, ast.Lambda):
            result = new(Kind.RETURN, None, node.body)
            return new(Kind.FUNCTION, "", new(Kind.ABOUT), *parameters, result)
        typed = (new(Kind.PAIR, each.arg, each.annotation or self._block()) for each in named)
        about = new(Kind.ABOUT, None, _docstring(node), *typed, *node.decorator_list)
        body = _Scope(self._implied).all(node.body)
        return new(Kind.FUNCTION, node.name, about, *parameters, *body)


def _last_name(node: ast.AST | None) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _label(*nodes: ast.AST) -> str:
    return " ".join(type(each).__name__ for each in nodes)


def _docstring(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> Node | None:
    text, first = ast.get_docstring(node), node.body[0]
    lines = range(first.lineno, (first.end_lineno or 0) + 1)
    return Node(Kind.TEXT, text, [], lines) if text else None


def _import(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> Import:
    if isinstance(statement, ast.ImportFrom):
        module = "." * statement.level + (statement.module or "")
        return Import(alias.asname or alias.name, module, alias.name)
    first = alias.name.partition(".")[0]
    return Import(alias.asname, alias.name) if alias.asname else Import(first, first)

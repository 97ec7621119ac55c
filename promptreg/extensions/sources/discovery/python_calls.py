"""The requests that a Python file makes to a model, and the clients that it makes them with."""

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from promptreg.extensions.sources.discovery.facts import (
    CLIENT,
    CONVERSATION,
    NESTED,
    ROLES,
    SPREAD,
    Call,
    Client,
    Facts,
    Name,
    Turn,
    asks_model,
    setting_named,
)
from promptreg.extensions.sources.discovery.python_nodes import (
    FILLS,
    Assigned,
    Function,
    dotted,
    entries,
    file_behind,
    identifier,
    literal,
)

_FROM_OUTSIDE = ("input", "sys.stdin", "sys.argv")
_LONGEST_CHAIN = 20


class CallReader:
    """Reads the calls of one function, or those at the top of the file."""

    def __init__(
        self, tree: ast.Module, function: Function | None, nodes: list[ast.AST], assigned: Assigned
    ) -> None:
        self._tree, self._function, self._nodes, self._assigned = tree, function, nodes, assigned

    def note(self, facts: Facts) -> None:
        for node in self._nodes:
            if isinstance(node, ast.Dict) and entries(node).keys() >= {"model", "messages"}:
                facts.calls.append(self._call(node, ""))
            elif isinstance(node, ast.Call) and (callee := dotted(node.func)):
                if made := CLIENT.fullmatch(callee.rpartition(".")[2]):
                    name = next((name for name, each in self._assigned.items() if node in each), "")
                    settings = {key: self._value(each) for key, each in _arguments(node).items()}
                    facts.clients.append(Client(name, made[1], settings))
                elif node.keywords and asks_model(callee, _arguments(node)):
                    facts.calls.append(self._call(node, callee))

    def _call(self, node: ast.Call | ast.Dict, callee: str) -> Call:
        given = _arguments(node)
        if isinstance(node, ast.Call) and node.args:
            given[SPREAD] = node
        turns = (
            turn
            for key, role in CONVERSATION.items()
            if key in given
            for turn in self._turns(given[key], role)
        )
        settings = {
            key: self._value(each) for key, each in given.items() if key not in CONVERSATION
        }
        return Call(node.lineno, callee, tuple(turns), settings)

    def _value(self, node: ast.expr) -> Any:
        return Name(self._name(node)) if (value := literal(node)) is None else value

    def _turns(self, node: ast.expr, role: str) -> Iterator[Turn]:
        if not isinstance(node, ast.List):
            yield self._turn(node, role)
            return
        for item in node.elts:
            parts = entries(item) if isinstance(item, ast.Dict) else {}
            stated = literal(parts["role"]) if parts.keys() == {"role", "content"} else None
            if isinstance(stated, str):
                yield self._turn(parts["content"], ROLES.get(stated, stated))
            elif isinstance(item, ast.Starred):
                yield self._turn(item.value, "messages")
            else:
                name = self._name(item)
                yield Turn("", item.lineno, (f"{name}.content",) if name else ())

    def _turn(self, node: ast.expr, role: str) -> Turn:
        """Follows a value back through the names that are assigned once, and through filling."""
        line, names = node.lineno, list[str]()
        for _ in range(_LONGEST_CHAIN):
            if isinstance(node, ast.Call) and _passes_wording(node):
                break
            method = node.func if isinstance(node, ast.Call) else None
            if isinstance(method, ast.Attribute) and method.attr in FILLS:
                node = method.value
                continue
            name = dotted(method or node)
            root = name.partition(".")[0]
            is_parameter = self._assigned.get(root) == [] and root not in ("self", "cls")
            if is_parameter or f"{name}.".startswith(tuple(f"{e}." for e in _FROM_OUTSIDE)):
                return Turn(role, line, tuple(names), is_input=True)
            names += filter(None, [self._name(method or node)])
            if file := _file_read(node, self._assigned):
                return Turn(role, line, (*names, file))
            values = self._assigned.get(name, [])
            if isinstance(node, ast.Call) or len(values) != 1:
                break
            node = values[0]
            uses = sum(isinstance(each, ast.Name) and each.id == name for each in self._nodes)
            if isinstance(node, ast.List):
                within = tuple(self._turns(node, role)) if uses == 2 and len(names) == 1 else ()
                return Turn("messages", line, tuple(names), within=within)
        return Turn(role, line, tuple(names))

    def _name(self, node: ast.expr) -> str:
        """Spells a name as a reference into this file would."""
        name = dotted(node)
        root, dot, rest = name.partition(".")
        if not all(name.split(".")):
            return ""
        if root in ("self", "cls"):
            return ".".join(self._scope[:-1]) + dot + rest
        return ".".join((*self._scope, name)) if root in self._locals else name

    @cached_property
    def _locals(self) -> set[str]:
        stored = (each for each in self._nodes if isinstance(getattr(each, "ctx", 0), ast.Store))
        parameters = {each.arg for each in self._nodes if isinstance(each, ast.arg)}
        return parameters | {each.id for each in stored if isinstance(each, ast.Name)}

    @cached_property
    def _scope(self) -> tuple[str, ...]:
        line = self._function.lineno if self._function else 0
        return tuple(
            each.name
            for each in ast.walk(self._tree)
            if isinstance(each, Function | ast.ClassDef)
            and each.lineno <= line <= (each.end_lineno or 0)
        )


def _arguments(node: ast.Call | ast.Dict) -> dict[str, ast.expr]:
    """Returns the arguments that count, each under its name in model.yaml."""
    given: dict[str, ast.expr] = {}
    if len(entries(node)) < len(node.keywords if isinstance(node, ast.Call) else node.keys):
        given[SPREAD] = node
    for key, value in entries(node).items():
        if key in NESTED and isinstance(value, ast.Call | ast.Dict):
            given |= _arguments(value)
        elif (name := setting_named(key)) and getattr(value, "value", value) is not None:
            given[name] = value
    return given


def _file_read(node: ast.expr, assigned: Assigned) -> str | None:
    """Names the file that a call loads, unless it is handed a text that was read already."""
    if not isinstance(node, ast.Call):
        return None
    if node.args and file_behind(node.args[0], assigned):
        given = assigned.get(dotted(node.args[0])) or node.args
        if isinstance(given[0], ast.Call) and identifier(given[0].func) not in ("join", "Path"):
            return None
    return file_behind(node, assigned)


def _passes_wording(call: ast.Call) -> bool:
    """Whether the code itself gives the text some of its words, which a case would have to."""
    if identifier(call.func) in ("input", "open", "read_text", "strip") or file_behind(
        next(iter(call.args), ast.Constant("")), {}
    ):
        return False
    given = [*call.args, *entries(call).values()]
    if identifier(call.func) == "replace" and given and str(literal(given[0])).startswith("{"):
        del given[0]
    return any(
        isinstance(each, ast.JoinedStr)
        or isinstance(literal(each), str)
        or (identifier(each) or "").isupper()
        for each in given
    )

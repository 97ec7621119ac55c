"""The requests that a file of code makes to a model, and the clients that it makes them with."""

from collections.abc import Iterator
from typing import Any

from promptreg.extensions.sources.discovery.facts import (
    CLIENT,
    FILLS,
    ROLES,
    SPREAD,
    Call,
    Client,
    Facts,
    Name,
    Turn,
)
from promptreg.extensions.sources.discovery.nodes import (
    LONGEST_CHAIN,
    assigned_name,
    called,
    default_of,
    dotted,
    entries,
    file_behind,
    is_list,
    is_path,
    last_name,
    literal,
    only_value,
    writes,
)
from promptreg.extensions.sources.guarding import arguments
from promptreg.extensions.sources.guarding.module import Module
from promptreg.extensions.sources.guarding.program import SELF, class_around, name_of
from promptreg.extensions.sources.guarding.tree import Binding, Kind, Node

_FROM_OUTSIDE = ("input.", "sys.stdin.", "sys.argv.", "process.argv.")
# The functions by which the `ai` package names a model.
_MAKERS = ("openai", "anthropic", "google", "azure")


class CallReader:
    def __init__(self, module: Module) -> None:
        self._module = module

    def note(self, facts: Facts) -> None:
        """Notes each call that asks a model or makes a client, each body, and each default."""
        noted = set()
        for node in self._module.builders:
            if node.kind is Kind.CALL:
                callee, request = dotted(node.parts[0]), arguments.request_of(node)
                if made := CLIENT.fullmatch(callee.rpartition(".")[2]):
                    name = assigned_name(node)
                    given = {key: self._value(e) for key, e in _arguments(request).items()}
                    facts.clients.append(Client(name, made[1], given))
                elif arguments.sends_only(node):
                    facts.calls.append(self._call(request, callee))
                    noted.add(request)
            elif node.kind is Kind.MAPPING and node not in noted:
                is_body = entries(node).keys() >= {"model", "messages"}
                facts.calls += [self._call(node, "")] if is_body else []
        for node in self._module.tree.below(nested=False):
            if node.value is Binding.DECLARES and node.scope is self._module.tree:
                default = default_of(node.parts[1])
                facts.defaults |= {} if default is None else {node.parts[0].dotted: default}

    def _call(self, request: Node, callee: str) -> Call:
        given, roles = _arguments(request), arguments.CONVERSATION
        turns = [e for key in roles if key in given for e in self._turns(given[key], roles[key])]
        if (model := given.get("model")) and model.kind is Kind.CALL and len(model.parts) == 2:
            maker = model.parts[0].dotted.partition(".")[0]
            if maker in _MAKERS:
                given["model"], callee = model.parts[1], f"{maker}.{callee}"
        settings = {key: self._value(each) for key, each in given.items() if key not in roles}
        return Call(request.lines[0], callee, tuple(turns), settings)

    def _value(self, node: Node) -> Any:
        return Name(self._name(node)) if (value := literal(node)) is None else value

    def _turns(self, node: Node, role: str) -> Iterator[Turn]:
        if not is_list(node):
            yield self._turn(node, role)
            return
        for item in node.parts:
            parts = entries(item) if item.kind is Kind.MAPPING else {}
            stated = literal(parts["role"]) if parts.keys() == {"role", "content"} else None
            if isinstance(stated, str):
                yield self._turn(parts["content"], ROLES.get(stated, stated))
            elif item.kind is Kind.SPREAD:
                yield self._turn(item.parts[0], "messages")
            else:
                name = self._name(item)
                yield Turn("", item.lines[0], (f"{name}.content",) if name else ())

    def _turn(self, node: Node, role: str) -> Turn:
        """Follows a value back through the names that are assigned once, and through filling."""
        line, names = node.lines[0], list[str]()
        for _ in range(LONGEST_CHAIN):
            named = node.parts[0] if node.kind is Kind.CALL else node
            if named is not node and self._passes_wording(node):
                break
            if named is not node and named.kind is Kind.MEMBER and named.value in FILLS:
                node = named.parts[0]
                continue
            root = named.root()[0]
            is_parameter = [each.kind for each in writes(root, self._module)] == [Kind.PARAMETER]
            if is_parameter or f"{dotted(named)}.".startswith(_FROM_OUTSIDE):
                return Turn(role, line, tuple(names), is_input=True)
            names += filter(None, [self._name(named)])
            if named is not node and (file := self._file_read(node)):
                return Turn(role, line, (*names, file))
            if not (value := only_value(node, self._module)):
                break
            if is_list(node := value):
                uses = (e for e in self._module.spelt[root.value] if e.kind is Kind.NAME)
                variables = [*map(self._module.variable, uses)]
                is_only_sent = variables.count(self._module.variable(root)) == 2
                is_only_sent &= value.function is root.function
                within = tuple(self._turns(node, role)) if is_only_sent and not names[1:] else ()
                return Turn("messages", line, tuple(names), within=within)
        return Turn(role, line, tuple(names))

    def _name(self, node: Node) -> str:
        """Spells a name as a reference into this file would."""
        root, names = node.root()[0], dotted(node).split(".")
        if not all(names):
            return ""
        if root.value in SELF and (scope := class_around(root)):
            del names[0]
        else:
            scope = self._module.variable(root).scope
        outer = (e for e in (scope, *scope.above()) if e.kind in (Kind.FUNCTION, Kind.CLASS))
        return ".".join([*map(name_of, outer)][::-1] + names)

    def _file_read(self, call: Node) -> str | None:
        """Names the file that a call loads, unless it is handed a text that was read already."""
        if call.parts[1:] and file_behind(call.parts[1], self._module):
            given = only_value(call.parts[1], self._module) or call.parts[1]
            if given.kind is Kind.CALL and not is_path(given):
                return None
        return file_behind(call, self._module)

    def _passes_wording(self, call: Node) -> bool:
        """Whether the code itself gives the text some of its words, which a case would have to."""
        name, given = called(call), call.parts[1:]
        if name in ("input", "open", "read_text", "strip", "readFileSync"):
            return False
        if given and file_behind(given[0], self._module):
            return False
        if name.startswith("replace") and given and str(literal(given[0])).startswith("{"):
            del given[0]
        for each in given:
            given += each.parts if each.kind in (Kind.PAIR, Kind.MAPPING) else ()
        return any(
            each.is_template or isinstance(literal(each), str) or last_name(each).isupper()
            for each in given
        )


def _arguments(request: Node) -> dict[str, Node]:
    """Returns the arguments that count, each under its name in model.yaml."""
    named = entries(request)
    is_whole = len(named) == len(request.parts) - (request.kind is Kind.CALL)
    given = {} if is_whole else {SPREAD: request}
    for key, value in named.items():
        name = arguments.spelt_here(key)
        if arguments.folded(key) in arguments.NESTED and value.kind in (Kind.CALL, Kind.MAPPING):
            given |= _arguments(value)
        elif not arguments.is_incidental(key) and (value.kind, value.value) != (Kind.LITERAL, None):
            given[name] = value
    return given

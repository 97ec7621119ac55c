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
    is_text_file,
)
from promptreg.extensions.sources.guarding import arguments
from promptreg.extensions.sources.guarding.program import SELF, Module, class_around, name_of
from promptreg.extensions.sources.guarding.tree import LISTS, Binding, Kind, Node

_FROM_OUTSIDE = ("input.", "sys.stdin.", "sys.argv.", "process.argv.")
# The functions by which the `ai` package names a model.
_MAKERS = ("openai", "anthropic", "google", "azure")
_FILLS = (*FILLS, "replaceAll", "trim")
_READS = (*_FILLS, "read", "read_text")
_CHOICES = ("binary_expression ??", "binary_expression ||")
_LONGEST_CHAIN = 20


class CallReader:
    def __init__(self, module: Module) -> None:
        self._module = module

    def note(self, facts: Facts) -> None:
        """Notes each call that asks a model or makes a client, each body, and each default."""
        noted = set()
        for node in self._module.tree.below():
            if node.kind is Kind.CALL:
                callee, request = _dotted(node.parts[0]), arguments.request_of(node)
                if made := CLIENT.fullmatch(callee.rpartition(".")[2]):
                    name = _last(node.parent.parts[0]) if node.parent.kind is Kind.ASSIGN else ""
                    given = {key: self._value(e) for key, e in _arguments(request).items()}
                    facts.clients.append(Client(name, made[1], given))
                elif arguments.sends_only(node):
                    facts.calls.append(self._call(request, callee))
                    noted.add(request)
            elif node.kind is Kind.MAPPING and node not in noted:
                is_body = _entries(node).keys() >= {"model", "messages"}
                facts.calls += [self._call(node, "")] if is_body else []
            elif node.value is Binding.DECLARES and node.scope is self._module.tree:
                default = _default(node.parts[1])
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
        return Name(self._name(node)) if (value := _literal(node)) is None else value

    def _turns(self, node: Node, role: str) -> Iterator[Turn]:
        if not _is_list(node):
            yield self._turn(node, role)
            return
        for item in node.parts:
            parts = _entries(item) if item.kind is Kind.MAPPING else {}
            stated = _literal(parts["role"]) if parts.keys() == {"role", "content"} else None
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
        for _ in range(_LONGEST_CHAIN):
            named = node.parts[0] if node.kind is Kind.CALL else node
            if named is not node and self._passes_wording(node):
                break
            if named is not node and named.kind is Kind.MEMBER and named.value in _FILLS:
                node = named.parts[0]
                continue
            root = named.root()[0]
            is_parameter = [each.kind for each in self._writes(root)] == [Kind.PARAMETER]
            if is_parameter or f"{_dotted(named)}.".startswith(_FROM_OUTSIDE):
                return Turn(role, line, tuple(names), is_input=True)
            names += filter(None, [self._name(named)])
            if named is not node and (file := self._file_read(node)):
                return Turn(role, line, (*names, file))
            if not (value := self._only_value(node)):
                break
            if _is_list(node := value):
                uses = (e for e in self._module.spelt[root.value] if e.kind is Kind.NAME)
                variables = [*map(self._module.variable, uses)]
                is_only_sent = variables.count(self._module.variable(root)) == 2
                is_only_sent &= value.function is root.function
                within = tuple(self._turns(node, role)) if is_only_sent and not names[1:] else ()
                return Turn("messages", line, tuple(names), within=within)
        return Turn(role, line, tuple(names))

    def _writes(self, name: Node) -> list[Node]:
        """Lists where this file gives a name a value."""
        if name.kind is not Kind.NAME:
            return []
        variable = self._module.variable(name)
        later = (
            each.parent
            for each in self._module.spelt[name.value]
            if each.kind is Kind.NAME and each.parent.value in (Binding.SETS, Binding.ADDS)
            if each.parent.parts[0] is each and self._module.variable(each) == variable
        )
        return [*self._module.declared.get(variable, ()), *later]

    def _only_value(self, node: Node) -> Node | None:
        match self._writes(node):
            case [only] if only.value is Binding.DECLARES and only.parts[0].kind is Kind.NAME:
                return only.parts[1]
        return None

    def _name(self, node: Node) -> str:
        """Spells a name as a reference into this file would."""
        root, names = node.root()[0], _dotted(node).split(".")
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
        if call.parts[1:] and self._file_behind(call.parts[1]):
            given = self._only_value(call.parts[1]) or call.parts[1]
            if given.kind is Kind.CALL and not _is_path(given):
                return None
        return self._file_behind(call)

    def _file_behind(self, start: Node) -> str | None:
        node: Node | None = start
        for _ in range(_LONGEST_CHAIN):
            if not node or node.kind is Kind.TEXT:
                break
            plain = [each for each in node.parts[1:] if each.kind is not Kind.PAIR]
            if node.kind is not Kind.CALL:
                node = node.parts[1] if node.value == "BinOp Div" else self._only_value(node)
            elif node.parts[0].kind is Kind.MEMBER and node.parts[0].value in _READS:
                node = node.parts[0].parts[0]
            else:
                is_joined = _is_path(node) and _last(node.parts[0]) != "URL"
                node = plain[-1 if is_joined else 0] if plain else None
        return node.value if node and node.kind is Kind.TEXT and is_text_file(node.value) else None

    def _passes_wording(self, call: Node) -> bool:
        """Whether the code itself gives the text some of its words, which a case would have to."""
        name, given = _last(call.parts[0]), call.parts[1:]
        if name in ("input", "open", "read_text", "strip", "readFileSync"):
            return False
        if given and self._file_behind(given[0]):
            return False
        if name.startswith("replace") and given and str(_literal(given[0])).startswith("{"):
            del given[0]
        for each in given:
            given += each.parts if each.kind in (Kind.PAIR, Kind.MAPPING) else ()
        return any(
            (each.kind is Kind.OTHER and each.value in ("JoinedStr", "template"))
            or isinstance(_literal(each), str)
            or _last(each).isupper()
            for each in given
        )


def _entries(node: Node) -> dict[str, Node]:
    return {each.value: each.parts[0] for each in node.parts if each.kind is Kind.PAIR}


def _arguments(request: Node) -> dict[str, Node]:
    """Returns the arguments that count, each under its name in model.yaml."""
    entries = _entries(request)
    is_whole = len(entries) == len(request.parts) - (request.kind is Kind.CALL)
    given = {} if is_whole else {SPREAD: request}
    for key, value in entries.items():
        name = arguments.spelt_here(key)
        if arguments.folded(key) in arguments.NESTED and value.kind in (Kind.CALL, Kind.MAPPING):
            given |= _arguments(value)
        elif not arguments.is_incidental(key) and (value.kind, value.value) != (Kind.LITERAL, None):
            given[name] = value
    return given


def _literal(node: Node) -> Any:
    """Returns a literal's value, or the default with which the environment is read."""
    parts = node.parts
    if node.kind in (Kind.TEXT, Kind.LITERAL):
        return node.value if isinstance(node.value, str | int | float) else None
    if node.kind is Kind.MAPPING:
        values = {key: _literal(each) for key, each in _entries(node).items()}
        return values if len(values) == len(parts) and None not in values.values() else None
    if _is_list(node):
        return None if None in (items := [*map(_literal, parts)]) else items
    return _default(node)


def _default(node: Node) -> Any:
    parts = node.parts
    if node.kind is Kind.CALL and len(parts) == 3:
        return _literal(parts[2]) if parts[0].dotted.endswith(("getenv", "environ.get")) else None
    is_choice = node.kind is Kind.OTHER and node.value in _CHOICES
    return _literal(parts[1]) if is_choice and parts[0].dotted.startswith("process.env.") else None


def _dotted(node: Node) -> str:
    """Spells `a.b` or `a[0]` with dots. What is not a name leaves its part empty."""
    if node.kind is not Kind.MEMBER:
        return node.value if node.kind is Kind.NAME else ""
    index = next((each.value for each in node.parts[1:] if each.kind is Kind.LITERAL), "")
    return f"{_dotted(node.parts[0])}.{node.value or index}"


def _last(node: Node) -> str:
    return _dotted(node).rpartition(".")[2]


def _is_list(node: Node) -> bool:
    return node.kind is Kind.OTHER and node.value in LISTS


def _is_path(call: Node) -> bool:
    return _last(call.parts[0]) in ("join", "Path", "resolve", "URL", "fileURLToPath")

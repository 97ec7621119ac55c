"""What a node of the code spells out, as far as its own file tells."""

from typing import Any

from promptreg.extensions.sources.discovery.facts import FILLS, is_text_file
from promptreg.extensions.sources.guarding.module import Module
from promptreg.extensions.sources.guarding.tree import LISTS, Binding, Kind, Node

# Names may be assigned in a circle.
LONGEST_CHAIN = 20
_CHOICES = ("binary_expression ??", "binary_expression ||")


def entries(node: Node) -> dict[str, Node]:
    """Returns what a mapping holds, or a call's named arguments."""
    return {each.value: each.parts[0] for each in node.parts if each.kind is Kind.PAIR}


def positional(call: Node) -> list[Node]:
    return [each for each in call.parts[1:] if each.kind is not Kind.PAIR]


def is_list(node: Node) -> bool:
    return node.kind is Kind.OTHER and node.value in LISTS


def dotted(node: Node) -> str:
    """Spells `a.b` or `a[0]` with dots. What is not a name leaves its part empty."""
    if node.kind is not Kind.MEMBER:
        return node.value if node.kind is Kind.NAME else ""
    index = next((each.value for each in node.parts[1:] if each.kind is Kind.LITERAL), "")
    return f"{dotted(node.parts[0])}.{node.value or index}"


def last_name(node: Node) -> str:
    return dotted(node).rpartition(".")[2]


def called(node: Node) -> str:
    """Returns the last name of what a call calls. It is empty for any other node."""
    return last_name(node.parts[0]) if node.kind is Kind.CALL else ""


def receiver(call: Node) -> Node | None:
    return call.parts[0].parts[0] if call.parts[0].kind is Kind.MEMBER else None


def assigned_name(value: Node) -> str:
    return last_name(value.parent.parts[0]) if value.parent.kind is Kind.ASSIGN else ""


def is_path(call: Node) -> bool:
    return called(call) in ("join", "Path", "resolve", "URL", "fileURLToPath")


def literal(node: Node) -> Any:
    """Returns a literal's value, or the default with which the environment is read."""
    if node.kind in (Kind.TEXT, Kind.LITERAL):
        return node.value if isinstance(node.value, str | int | float) else None
    if node.kind is Kind.MAPPING:
        values = {key: literal(each) for key, each in entries(node).items()}
        return values if len(values) == len(node.parts) and None not in values.values() else None
    if is_list(node):
        return None if None in (items := [*map(literal, node.parts)]) else items
    return default_of(node)


def default_of(node: Node) -> Any:
    parts = node.parts
    if node.kind is Kind.CALL and len(parts) == 3:
        return literal(parts[2]) if parts[0].dotted.endswith(("getenv", "environ.get")) else None
    is_choice = node.kind is Kind.OTHER and node.value in _CHOICES
    return literal(parts[1]) if is_choice and parts[0].dotted.startswith("process.env.") else None


def writes(name: Node, module: Module) -> list[Node]:
    """Lists where the file gives a name a value."""
    if name.kind is not Kind.NAME:
        return []
    variable = module.variable(name)
    later = (
        each.parent
        for each in module.spelt[name.value]
        if each.kind is Kind.NAME and each.parent.value in (Binding.SETS, Binding.ADDS)
        if each.parent.parts[0] is each and module.variable(each) == variable
    )
    return [*module.declared.get(variable, ()), *later]


def only_value(node: Node, module: Module) -> Node | None:
    match writes(node, module):
        case [only] if only.value is Binding.DECLARES and only.parts[0].kind is Kind.NAME:
            return only.parts[1]
    return None


def file_behind(start: Node, module: Module, *, unfilled: bool = False) -> str | None:
    """Names the file that a value is loaded from, or with `unfilled`, only read from."""
    methods = ("read", "read_text", *(("strip", "trim") if unfilled else FILLS))
    node: Node | None = start
    for _ in range(LONGEST_CHAIN):
        if not node or node.kind is Kind.TEXT:
            break
        if node.kind is not Kind.CALL:
            node = node.parts[1] if node.value == "BinOp Div" else only_value(node, module)
        elif receiver(node) and called(node) in methods:
            node = receiver(node)
        elif (plain := positional(node)) and (not unfilled or called(node) in ("open", "Path")):
            node = plain[-1 if is_path(node) and called(node) != "URL" else 0]
        else:
            return None
    return node.value if node and node.kind is Kind.TEXT and is_text_file(node.value) else None

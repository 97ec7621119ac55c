"""The requests that a TypeScript or JavaScript file makes to a model, and its clients."""

from collections.abc import Iterator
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
from promptreg.extensions.sources.discovery.typescript_nodes import (
    FUNCTIONS,
    SCOPES,
    TEXTS,
    arguments_of,
    callee_of,
    dotted,
    entries_of,
    identifier,
    literal,
    unwrapped,
    walk,
)
from promptreg.extensions.sources.javascript import Node, text_of

# The functions by which the `ai` package names a model.
_MAKERS = ("openai", "anthropic", "google", "azure")
_LONGEST_CHAIN = 20


def note_call(facts: Facts, node: Node) -> None:
    """Notes a call that asks a model or makes a client, or an object that is a request's body."""
    if node.type == "object":
        is_argument = node.parent and node.parent.type == "arguments"
        is_noted = is_argument and any(each.line == _line(node) for each in facts.calls[-1:])
        if entries_of(node).keys() >= {"model", "messages"} and not is_noted:
            facts.calls.append(_call(node, ""))
        return
    first = next(map(unwrapped, arguments_of(node)), None)
    given = _arguments(first) if first else {}
    if made := CLIENT.fullmatch(callee_of(node) or ""):
        name = identifier(node.parent and node.parent.child_by_field_name("name")) or ""
        facts.clients.append(Client(name, made[1], {key: _value(e) for key, e in given.items()}))
    elif first and asks_model(callee := dotted(node.child_by_field_name("function")), given):
        facts.calls.append(_call(first, callee))


def _line(node: Node) -> int:
    return node.start_point[0] + 1


def _call(request: Node, callee: str) -> Call:
    given = _arguments(request)
    turns = (
        turn
        for key, role in CONVERSATION.items()
        if key in given
        for turn in _turns(given[key], role)
    )
    model = given.get("model")
    maker = dotted(model.child_by_field_name("function")).partition(".")[0] if model else ""
    if model and maker in _MAKERS and len(arguments_of(model)) == 1:
        given["model"], callee = arguments_of(model)[0], f"{maker}.{callee}"
    settings = {key: _value(each) for key, each in given.items() if key not in CONVERSATION}
    return Call(_line(request), callee, tuple(turns), settings)


def _arguments(node: Node) -> dict[str, Node]:
    """Returns the entries that count, each under its name in model.yaml."""
    parts = [each for each in node.named_children if each.type != "comment"]
    entries = entries_of(node) if node.type == "object" else {}
    given = {SPREAD: node} if node.type != "object" or len(entries) < len(parts) else {}
    for key, value in entries.items():
        if (name := setting_named(key)) in NESTED and value.type == "object":
            given |= _arguments(value)
        elif name:
            given[name] = unwrapped(value)
    return given


def _value(node: Node) -> Any:
    return Name(_name(node)) if (value := literal(node)) is None else value


def _turns(node: Node, role: str) -> Iterator[Turn]:
    if node.type != "array":
        yield _turn(node, role)
        return
    for item in (unwrapped(each) for each in node.named_children if each.type != "comment"):
        parts = entries_of(item) if item.type == "object" else {}
        stated = literal(unwrapped(parts["role"])) if parts.keys() == {"role", "content"} else None
        if isinstance(stated, str):
            yield _turn(parts["content"], ROLES.get(stated, stated))
        elif item.type == "spread_element":
            yield _turn(item.named_children[0], "messages")
        else:
            name = _name(item)
            yield Turn("", _line(item), (f"{name}.content",) if name else ())


def _turn(node: Node, role: str) -> Turn:
    """Follows a value back through the constants that hold it, and through filling."""
    line, names = _line(node), list[str]()
    for _ in range(_LONGEST_CHAIN):
        node = unwrapped(node)
        called = node.child_by_field_name("function") if node.type == "call_expression" else None
        given = arguments_of(node) if called else []
        is_filling = identifier(called) in ("replace", "replaceAll", "trim")
        if is_filling and given and str(literal(given[0])).startswith("{"):
            del given[0]
        if called and identifier(called) == "readFileSync":
            paths = (literal(each) for each in walk(given[0]) if each.type == "string")
            return Turn(role, line, (*names, *[each for each in paths if each][-1:]))
        if any(each.type in TEXTS or (identifier(each) or "").isupper() for each in given):
            break  # the code itself gives the text some of its words
        if called and is_filling and (receiver := called.child_by_field_name("object")):
            node = receiver
            continue
        name = dotted(called or node)
        holder, declared = _declaration(node, name.partition(".")[0])
        if (holder and not declared) or name.startswith("process.argv"):
            return Turn(role, line, tuple(names), is_input=True)
        names += filter(None, [_name(called or node)])
        value = declared.child_by_field_name("value") if declared else None
        if called or "." in name or not (holder and value and _is_constant(declared)):
            break
        node = unwrapped(value)
        if node.type == "array":
            uses = sum(e.type.endswith("identifier") and _is_use(e, name) for e in walk(holder))
            within = tuple(_turns(node, role)) if uses == 2 and len(names) == 1 else ()
            return Turn("messages", line, tuple(names), within=within)
    return Turn(role, line, tuple(names))


def _is_use(node: Node, name: str) -> bool:
    return node.type != "property_identifier" and text_of(node) == name


def _is_constant(declared: Node | None) -> bool:
    return bool(declared and declared.parent and declared.parent.children[0].type == "const")


def _above(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def _declaration(node: Node, name: str) -> tuple[Node | None, Node | None]:
    """Finds the block and the declarator of a name. For a parameter, it finds only the function."""
    for outer in _above(node):
        taken = outer.child_by_field_name("parameters") or outer.child_by_field_name("parameter")
        if taken and any("identifier" in e.type and text_of(e) == name for e in walk(taken)):
            return outer, None
        statements = (e.child_by_field_name("declaration") or e for e in outer.named_children)
        for each in (part for statement in statements for part in statement.named_children):
            if each.type == "variable_declarator" and dotted(each.named_children[0]) == name:
                return outer, each
    return None, None


def _name(node: Node) -> str:
    """Spells a name as a reference into this file would."""
    name = dotted(node)
    root, dot, rest = name.partition(".")
    if not all(name.split(".")):
        return ""
    if root == "this":
        return ".".join(_scope(node)[:-1]) + dot + rest
    holder, declared = _declaration(node, root)
    if holder and not declared:
        return ""
    return ".".join((*_scope(declared), name)) if declared else name


def _scope(node: Node) -> list[str]:
    named = (
        each.parent if each.type in FUNCTIONS else each
        for each in _above(node)
        if each.type in (*SCOPES, *FUNCTIONS)
    )
    return [dotted(each and each.child_by_field_name("name")) for each in named][::-1]

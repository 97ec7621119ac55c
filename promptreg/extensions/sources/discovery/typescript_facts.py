"""Where a TypeScript or JavaScript file keeps texts, and what it does with them."""

from collections.abc import Iterator
from typing import Any

from promptreg.extensions.sources.discovery.facts import (
    NESTED,
    ROLES,
    Call,
    Facts,
    Name,
    is_text_file,
    setting_named,
)
from promptreg.extensions.sources.discovery.likelihood import has_hint, is_prose
from promptreg.extensions.sources.javascript import Node, parse, text_of
from promptreg.parsing.scalars import parse_number

_SCOPES = ("function_declaration", "class_declaration", "method_definition")
_FUNCTIONS = ("arrow_function", "function_expression")
_ALL_FUNCTIONS = (*_FUNCTIONS, "function_declaration", "method_definition")
_WRAPPERS = ("as_expression", "satisfies_expression", "parenthesized_expression")
_TEXTS = ("string", "template_string")
_BUILDS_TEXT = ("join", "trim", "trimStart", "trimEnd", "raw", "dedent", "fromTemplate", "compile")
_STYLES_BY_CALL = {"fromTemplate": "format", "compile": "handlebars", "render": "mustache"}


def facts_of(path: str, code: str) -> Facts:
    facts, root = Facts(path), parse(code, jsx=not path.endswith(".ts"))
    try:
        _note_definitions(facts, root, ())
    except RecursionError:
        return facts
    for node in _walk(root):
        if node.type == "object":
            _note_object(facts, _entries(node))
            _note_settings(facts, node)
        elif node.type in ("call_expression", "new_expression"):
            _note_call(facts, node)
    return facts


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def _note_definitions(facts: Facts, node: Node, scope: tuple[str, ...]) -> None:
    for child in node.named_children:
        name, value = child.child_by_field_name("name"), child.child_by_field_name("value")
        if child.type in _SCOPES and name:
            _note_definitions(facts, child, (*scope, text_of(name)))
        elif child.type in ("variable_declarator", "public_field_definition") and name and value:
            _note_definition(facts, (*scope, text_of(name)), value)
        elif child.type == "export_statement" and value:
            _note_definition(facts, ("default",), value)
        elif child.type == "return_statement" and child.named_children and scope:
            _note_definition(facts, scope, child.named_children[0])
        elif child.type not in _FUNCTIONS:
            _note_definitions(facts, child, scope)


def _note_definition(facts: Facts, names: tuple[str, ...], value: Node) -> None:
    while value.type in _WRAPPERS and value.named_children:
        value = value.named_children[0]
    if len(names) == 1 and (literal := _literal(value)) is not None:
        facts.constants[names[0]] = literal
    if value.type in _FUNCTIONS and (body := value.child_by_field_name("body")):
        if body.type == "statement_block":
            _note_definitions(facts, body, names)
        else:
            _note_definition(facts, names, body)
    elif value.type == "object":
        for key, item in _entries(value).items():
            _note_definition(facts, (*names, key), item)
    elif (
        value.type in (*_TEXTS, "binary_expression", "array", "ternary_expression")
        or _callee(value) in _BUILDS_TEXT
    ):
        text = " ".join(text_of(each) for each in _walk(value) if each.type == "string_fragment")
        if is_prose(text) or (has_hint(names[-1]) and " " in text):
            facts.named.setdefault(".".join(names), value.start_point[0] + 1)


def _entries(node: Node) -> dict[str, Node]:
    entries = {}
    for child in node.named_children:
        key, value = child.child_by_field_name("key"), child.child_by_field_name("value")
        if key and value:
            entries[text_of(key).strip("'\"")] = value
        elif child.type == "shorthand_property_identifier":
            entries[text_of(child)] = child
    return entries


def _identifier(node: Node | None) -> str | None:
    """Returns the last name in `a.b` or `b`."""
    if node and node.type == "member_expression":
        node = node.child_by_field_name("property")
    return text_of(node) if node and node.type.endswith("identifier") else None


def _callee(node: Node) -> str | None:
    return _identifier(
        node.child_by_field_name("function") or node.child_by_field_name("constructor")
    )


def _arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return arguments.named_children if arguments else []


def _literal(node: Node) -> Any:
    """Returns a literal's value, or the default in `process.env.X ?? "text"` as a list of one."""
    if node.type == "binary_expression" and node.children[1].type in ("??", "||"):
        default = _literal(node.children[-1])
        return None if default is None else [default]
    if node.type == "call_expression" and _callee(node) in ("openai", "anthropic", "google"):
        return next(map(_literal, _arguments(node)), None)  # as the `ai` package names a model
    if node.type == "number":
        return parse_number(text_of(node))
    return text_of(node)[1:-1] if node.type == "string" else None


def _note_object(facts: Facts, entries: dict[str, Node]) -> None:
    role = _literal(entries["role"]) if entries.keys() >= {"role", "content"} else None
    if isinstance(role, str) and role in ROLES:
        _note_role(facts, entries["content"], ROLES[role])
    for key, value in entries.items():
        if "model" in entries and ROLES.get(key.lower()) == "system":
            _note_role(facts, value, "system")
        elif "model" in entries and key == "prompt":
            _note_role(facts, value, "user")


def _settings(node: Node) -> dict[str, Any]:
    entries = _entries(node)
    for key, value in list(entries.items()):
        if key.lower() in NESTED and value.type == "object":
            entries |= _entries(value)
    return {
        name: Name(_identifier(value) or "") if _literal(value) is None else _literal(value)
        for key, value in entries.items()
        if (name := setting_named(key))
    }


def _note_settings(facts: Facts, node: Node) -> None:
    if not (settings := _settings(node)):
        return
    function = node.parent
    while function and function.type not in _ALL_FUNCTIONS:
        function = function.parent
    lines, around = range(0), frozenset[str]()
    if function:
        lines = range(function.start_point[0] + 1, function.end_point[0] + 2)
        around = _mentions(function)
    facts.calls.append(Call(settings, _mentions(node), around, lines))


def _mentions(root: Node) -> frozenset[str]:
    def is_key(node: Node) -> bool:
        return bool(node.parent and node.parent.child_by_field_name("key") == node)

    return frozenset(
        text_of(node)
        for node in _walk(root)
        if (node.type.endswith("identifier") and not is_key(node))
        or (node.type == "string_fragment" and is_text_file(text_of(node)))
    )


def _note_role(facts: Facts, content: Node, role: str) -> None:
    if content.type in _TEXTS:
        texts = (text_of(each) for each in content.children if each.type == "string_fragment")
        if any(map(str.strip, texts)):
            facts.inline.append(content.start_point[0] + 1)
    elif (name := _identifier(content)) or (name := _callee(content)):
        facts.styles.setdefault(name, "none")
        facts.roles.setdefault(name, role)


def _note_call(facts: Facts, call: Node) -> None:
    callee, first = _callee(call) or "", next(iter(_arguments(call)), None)
    function = call.child_by_field_name("function")
    receiver = function.child_by_field_name("object") if function else None
    if first and callee.endswith("Message") and callee.lower() in ROLES:
        _note_role(facts, first, ROLES[callee.lower()])
    elif callee in _STYLES_BY_CALL and (name := _identifier(first)):
        facts.styles[name] = _STYLES_BY_CALL[callee]
    elif callee in ("replace", "replaceAll") and first and (name := _identifier(receiver)):
        if isinstance(old := _literal(first), str) and old.startswith("{"):
            facts.styles[name] = "double" if old.startswith("{{") else "single"
    elif callee == "trim" and receiver:
        facts.strips_files |= _callee(receiver) == "readFileSync"

"""Where a TypeScript or JavaScript file keeps texts, and what it does with them."""

from promptreg.extensions.sources.discovery.facts import ROLES, Facts
from promptreg.extensions.sources.discovery.likelihood import has_hint, is_prose
from promptreg.extensions.sources.discovery.typescript_nodes import (
    FUNCTIONS,
    SCOPES,
    TEXTS,
    arguments_of,
    callee_of,
    entries_of,
    identifier,
    literal,
    unwrapped,
    walk,
)
from promptreg.extensions.sources.javascript import Node, parse, text_of

_BUILDS_TEXT = ("join", "trim", "trimStart", "trimEnd", "raw", "dedent", "fromTemplate", "compile")
_STYLES_BY_CALL = {"fromTemplate": "format", "compile": "handlebars", "render": "mustache"}


def facts_of(path: str, code: str) -> Facts:
    facts, root = Facts(path), parse(code, jsx=not path.endswith(".ts"))
    try:
        _note_definitions(facts, root, ())
    except RecursionError:
        return facts
    for node in walk(root):
        if node.type == "object":
            _note_object(facts, entries_of(node))
        elif node.type in ("call_expression", "new_expression"):
            _note_call(facts, node)
    return facts


def _note_definitions(facts: Facts, node: Node, scope: tuple[str, ...]) -> None:
    for child in node.named_children:
        name, value = child.child_by_field_name("name"), child.child_by_field_name("value")
        if child.type in SCOPES and name:
            _note_definitions(facts, child, (*scope, text_of(name)))
        elif child.type in ("variable_declarator", "public_field_definition") and name and value:
            _note_definition(facts, (*scope, text_of(name)), value)
        elif child.type == "export_statement" and value:
            _note_definition(facts, ("default",), value)
        elif child.type == "return_statement" and child.named_children and scope:
            _note_definition(facts, scope, child.named_children[0])
        elif child.type not in FUNCTIONS:
            _note_definitions(facts, child, scope)


def _note_definition(facts: Facts, names: tuple[str, ...], value: Node) -> None:
    value = unwrapped(value)
    if value.type in FUNCTIONS and (body := value.child_by_field_name("body")):
        if body.type == "statement_block":
            _note_definitions(facts, body, names)
        else:
            _note_definition(facts, names, body)
    elif value.type == "object":
        for key, item in entries_of(value).items():
            _note_definition(facts, (*names, key), item)
    elif (
        value.type in (*TEXTS, "binary_expression", "array", "ternary_expression")
        or callee_of(value) in _BUILDS_TEXT
    ):
        text = " ".join(text_of(each) for each in walk(value) if each.type == "string_fragment")
        if text or value.type in TEXTS:
            facts.texts.setdefault(".".join(names), value.start_point[0] + 1)
        if is_prose(text) or (has_hint(names[-1]) and " " in text):
            facts.named.setdefault(".".join(names), value.start_point[0] + 1)


def _note_object(facts: Facts, entries: dict[str, Node]) -> None:
    role = literal(entries["role"]) if entries.keys() >= {"role", "content"} else None
    if isinstance(role, str) and role in ROLES:
        _note_role(facts, entries["content"], ROLES[role])
    for key, value in entries.items():
        if "model" in entries and ROLES.get(key.lower()) == "system":
            _note_role(facts, value, "system")
        elif "model" in entries and key == "prompt":
            _note_role(facts, value, "user")


def _note_role(facts: Facts, content: Node, role: str) -> None:
    if content.type in TEXTS:
        texts = (text_of(each) for each in content.children if each.type == "string_fragment")
        if any(map(str.strip, texts)):
            facts.inline.append(content.start_point[0] + 1)
    elif (name := identifier(content)) or (name := callee_of(content)):
        facts.styles.setdefault(name, "none")
        facts.roles.setdefault(name, role)


def _note_call(facts: Facts, call: Node) -> None:
    callee, first = callee_of(call) or "", next(iter(arguments_of(call)), None)
    function = call.child_by_field_name("function")
    receiver = function.child_by_field_name("object") if function else None
    if first and callee.endswith("Message") and callee.lower() in ROLES:
        _note_role(facts, first, ROLES[callee.lower()])
    elif callee in _STYLES_BY_CALL and (name := identifier(first)):
        facts.styles[name] = _STYLES_BY_CALL[callee]
    elif callee in ("replace", "replaceAll") and first and (name := identifier(receiver)):
        if isinstance(old := literal(first), str) and old.startswith("{"):
            facts.styles[name] = "double" if old.startswith("{{") else "single"
    elif callee == "trim" and receiver:
        facts.strips_files |= callee_of(receiver) == "readFileSync"

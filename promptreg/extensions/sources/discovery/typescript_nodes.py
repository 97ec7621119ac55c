"""What a node of TypeScript's or JavaScript's syntax tree spells out."""

from collections.abc import Iterator
from typing import Any

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.parsing.scalars import parse_number

SCOPES = ("function_declaration", "class_declaration", "method_definition")
FUNCTIONS = ("arrow_function", "function_expression")
TEXTS = ("string", "template_string")
_WRAPPERS = ("as_expression", "satisfies_expression", "parenthesized_expression")


def walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def entries_of(node: Node) -> dict[str, Node]:
    entries = {}
    for child in node.named_children:
        key, value = child.child_by_field_name("key"), child.child_by_field_name("value")
        if key and value:
            entries[text_of(key).strip("'\"")] = value
        elif child.type == "shorthand_property_identifier":
            entries[text_of(child)] = child
    return entries


def identifier(node: Node | None) -> str | None:
    """Returns the last name in `a.b` or `b`."""
    if node and node.type == "member_expression":
        node = node.child_by_field_name("property")
    return text_of(node) if node and node.type.endswith("identifier") else None


def callee_of(node: Node) -> str | None:
    return identifier(
        node.child_by_field_name("function") or node.child_by_field_name("constructor")
    )


def arguments_of(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return arguments.named_children if arguments else []


def unwrapped(node: Node) -> Node:
    while node.type in _WRAPPERS and node.named_children:
        node = node.named_children[0]
    return node


def dotted(node: Node | None) -> str:
    """Spells `a.b`. What is not a name leaves its part empty."""
    if node and node.type == "member_expression":
        return f"{dotted(node.child_by_field_name('object'))}.{identifier(node)}"
    return "this" if node and node.type == "this" else identifier(node) or ""


def default_of(node: Node) -> Any:
    """Returns the default in `process.env.X ?? "text"`."""
    is_choice = node.type == "binary_expression" and node.children[1].type in ("??", "||")
    is_read = is_choice and dotted(node.children[0]).startswith("process.env.")
    return literal(node.children[-1]) if is_read else None


def literal(node: Node) -> Any:
    """Returns a literal's value, or an environment variable's default."""
    if node.type == "object":
        values = {key: literal(each) for key, each in entries_of(node).items()}
        is_whole = len(values) == len(node.named_children) and None not in values.values()
        return values if is_whole else None
    if node.type == "number":
        return parse_number(text_of(node))
    if node.type == "string":
        return None if "\\" in text_of(node) else text_of(node)[1:-1]
    return node.type == "true" if node.type in ("true", "false") else default_of(node)

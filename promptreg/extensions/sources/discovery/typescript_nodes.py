"""What a node of TypeScript's or JavaScript's syntax tree spells out."""

from collections.abc import Iterator

from promptreg.extensions.sources.javascript import Node, text_of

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


def literal(node: Node) -> str | None:
    """Returns the text of a string that has no escapes."""
    return text_of(node)[1:-1] if node.type == "string" and "\\" not in text_of(node) else None

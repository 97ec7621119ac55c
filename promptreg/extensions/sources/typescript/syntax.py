"""The shapes of syntax that several modules look for."""

from collections.abc import Iterator

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.wording import shorten

FUNCTION_DECLARATIONS = {"function_declaration", "generator_function_declaration"}
FUNCTION_VALUES = {"function_expression", "generator_function", "arrow_function"}
FUNCTIONS = FUNCTION_DECLARATIONS | FUNCTION_VALUES | {"method_definition"}
PARAMETERS = {"required_parameter", "optional_parameter", "identifier"}
CLASSES = {"class_declaration", "abstract_class_declaration", "class"}
ACCESSES = {"member_expression", "subscript_expression"}
ASSIGNMENTS = {"assignment_expression", "augmented_assignment_expression"}
# These leave a value as it is.
WRAPPERS = {
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
    "type_assertion",
}


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def optional(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def child(node: Node, name: str) -> Node:
    """Returns a part of the node that the grammar requires."""
    found = node.child_by_field_name(name)
    assert found is not None, f"{node.type} has no {name}"
    return found


def has_word(node: Node, *words: str) -> bool:
    return any(each.type in words and not each.is_named for each in node.children)


def unwrapped(node: Node) -> Node:
    while node.type in WRAPPERS and parts(node):
        node = parts(node)[-1 if node.type == "type_assertion" else 0]
    return node


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def below(node: Node) -> Iterator[Node]:
    """Yields the nodes below in the file's order, without entering the functions among them."""
    pending = node.named_children[::-1]
    while pending:
        yield (each := pending.pop())
        if each.type not in FUNCTIONS:
            pending += each.named_children[::-1]


def plain_key(node: Node) -> str | None:
    """Returns the key that a member or subscript expression spells out, if it does."""
    if node.type == "member_expression":
        return text_of(child(node, "property"))
    index = child(node, "index")
    return text_of(index)[1:-1] if index.type == "string" and "\\" not in text_of(index) else None


def bound_by(pattern: Node) -> Iterator[Node]:
    """Yields the names in a pattern such as `{a, b: [c] = []}`."""
    pending = [pattern]
    while pending:
        node = pending.pop()
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            yield node
        elif node.type in ("object_pattern", "array_pattern", "rest_pattern"):
            pending += parts(node)
        elif node.type.endswith(("_pattern", "_parameter")):
            inner = optional(node, "pattern") or optional(node, "left") or optional(node, "value")
            pending += [inner] if inner else []


def parameters(function: Node) -> list[Node]:
    if single := optional(function, "parameter"):
        return [single]
    listed = optional(function, "parameters")
    return parts(listed) if listed else []


def brief(node: Node) -> str:
    """Quotes the start of the node's code, for a message."""
    words = " ".join(text_of(node)[:200].split())
    return f"`{shorten(words, 40)}`"

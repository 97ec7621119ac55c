"""How each kind of expression is worked out. Any other kind is refused."""

from collections.abc import Callable
from dataclasses import replace

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.text import Value, literal
from promptreg.extensions.sources.typescript import (
    calls,
    classes,
    imports,
    names,
    operators,
    printing,
    structures,
    syntax,
    texts,
)
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.syntax import child
from promptreg.extensions.sources.typescript.values import TsExternal, TsVariable, computed, member


def evaluate(code: TsCode, node: Node) -> Value:
    node = syntax.unwrapped(node)
    if node.type in _WORDS:
        return _WORDS[node.type]
    if node.type not in _KINDS:
        raise code.unsure(node)
    value = _KINDS[node.type](code, node)
    return (
        replace(value, origin=(code, node)) if isinstance(value, TsExternal | TsVariable) else value
    )


def _access(code: TsCode, node: Node) -> Value:
    owner = code.value(child(node, "object"))
    if node.type == "member_expression":
        key = literal(text_of(child(node, "property")), code.place(node))
    else:
        key = code.value(child(node, "index"))
    if isinstance(owner, TsVariable) and any(x.type == "optional_chain" for x in node.children):
        return computed(code, node, _optional_member, owner, key)
    return member(code, node, owner, key)


def _optional_member(value: Value, key: Value) -> Value:
    return printing.UNDEFINED if printing.is_nothing(value) else printing.member(value, key)


_WORDS = {"true": True, "false": False, "null": None, "undefined": printing.UNDEFINED}
_IMPORTS = ("import_specifier", "import_clause", "namespace_import", "import_require_clause")
_KINDS: dict[str, Callable[[TsCode, Node], Value]] = {
    "string": texts.string,
    "template_string": texts.string,
    "number": operators.number,
    "unary_expression": operators.unary,
    "binary_expression": operators.binary,
    "ternary_expression": operators.ternary,
    "identifier": names.named,
    "shorthand_property_identifier": names.named,
    "array": structures.array,
    "object": structures.entries,
    "enum_declaration": structures.enum,
    "internal_module": imports.namespace_block,
    "this": classes.this,
    "call_expression": calls.call,
    "new_expression": calls.call,
    **dict.fromkeys(syntax.ACCESSES, _access),
    **dict.fromkeys(syntax.FUNCTIONS, structures.function),
    **dict.fromkeys(syntax.CLASSES, classes.members),
    **dict.fromkeys(_IMPORTS, imports.imported),
}

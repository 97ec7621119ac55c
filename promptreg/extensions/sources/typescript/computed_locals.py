"""Which locals a case may stand in for: those that hold data, and none of the prompt's wording."""

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.text import SourceText
from promptreg.extensions.sources.typescript import syntax
from promptreg.extensions.sources.typescript.changes import changes_through
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.scopes import TsBinding
from promptreg.extensions.sources.typescript.structures import later
from promptreg.extensions.sources.typescript.syntax import child, optional, unwrapped
from promptreg.parsing.findings import Invalid

_EMPTY = ('""', "''", "``", "[]", "{}", "0", "null", "undefined")


def is_computed(code: TsCode, binding: TsBinding, writes: list[Node]) -> bool:
    if binding.declaration.type in syntax.PARAMETERS:
        return False
    start = optional(binding.declaration, "value")
    if start and text_of(unwrapped(start)) not in _EMPTY and _holds_wording(code, start):
        return False
    changes = [each.node for each in changes_through(code, code.scopes.uses(binding))]
    # What a loop gathers is data, but what a branch adds is wording.
    return not any(
        is_worded(code, given) and not _is_in_loop(code, each, binding)
        for each in (*writes, *changes)
        for given in _given_by(each)
    )


def _holds_wording(code: TsCode, start: Node) -> bool:
    if is_worded(code, start):
        return True
    try:
        return isinstance(later(code, start)(), SourceText | list)
    except Invalid:
        return False


def _given_by(write: Node) -> list[Node | None]:
    arguments = optional(write, "arguments")
    return [*syntax.parts(arguments)] if arguments else [optional(write, "right")]


def _is_in_loop(code: TsCode, node: Node, binding: TsBinding) -> bool:
    while node != binding.scope.node and node in code.scopes.parents:
        node = code.scopes.parents[node]
        if node.type.startswith(("for_", "while_", "do_")) or node.type == "arrow_function":
            return node != binding.scope.node
    return False


def is_worded(code: TsCode, start: Node | None) -> bool:
    """Whether an expression is built on a literal, or on a constant of the file."""
    pending = [start] if start else []
    while pending:
        node = unwrapped(pending.pop())
        if node.type in ("string", "template_string"):
            return True
        if node.type == "array" or syntax.has_word(node, "+"):
            pending += syntax.parts(node)
        elif node.type == "binary_expression":
            pending.append(child(node, "left"))
        elif node.type == "call_expression":
            pending += [child(node, "function"), child(node, "arguments")]
        elif node.type in syntax.ACCESSES:
            pending.append(child(node, "object"))
        elif (binding := code.scopes.binding(node)) and binding.node.end_byte < node.start_byte:
            is_variable = binding.declaration.type == "variable_declarator"
            value = optional(binding.declaration, "value") if is_variable else None
            if value and value.end_byte < node.start_byte:
                code.spend(10, node)
                pending.append(value)
    return False

"""What a name stands for at the place where it is used."""

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.text import SourceText, Value, literal
from promptreg.extensions.sources.typescript import syntax
from promptreg.extensions.sources.typescript.changes import assignment_to, changes_through, guarded
from promptreg.extensions.sources.typescript.computed_locals import is_computed, is_worded
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.operators import added
from promptreg.extensions.sources.typescript.scopes import TsBinding
from promptreg.extensions.sources.typescript.structures import key_of, later
from promptreg.extensions.sources.typescript.syntax import child, contains, optional
from promptreg.extensions.sources.typescript.values import (
    Entries,
    TsExternal,
    TsVariable,
    is_dynamic,
    member,
    variable,
)
from promptreg.parsing.findings import Invalid


def named(code: TsCode, use: Node) -> Value:
    binding = code.scopes.binding(use)
    return bound(code, binding, use) if binding else TsExternal("", (text_of(use),))


def bound(code: TsCode, binding: TsBinding, use: Node | None = None) -> Value:
    """Returns the binding's value at `use`, or with no `use` its last value."""
    uses = code.once((binding, "uses"), binding.node, lambda: _uses(code, binding))
    if binding.repeated_at:
        raise code.unsure(binding.repeated_at, "is declared twice")
    writes = code.once(
        (binding, "writes"),
        binding.node,
        lambda: [write for each in uses if (write := assignment_to(code, each))],
    )
    may_vary = use is not None and binding.is_local
    try:
        value = _assigned(code, binding, writes, use)
        if isinstance(value, Entries | list) or binding.declaration.type in syntax.PARAMETERS:
            changes = code.once(
                (binding, "changes"), binding.node, lambda: changes_through(code, uses)
            )
            if changes and isinstance(value, TsVariable):
                raise code.unsure(changes[0].node, "changes the value")
            value = guarded(code, value, changes)
    except Invalid as error:
        if not (may_vary and is_dynamic(error) and is_computed(code, binding, writes)):
            raise
        return variable(code, binding.name, binding.node)
    if (
        may_vary
        and isinstance(value, TsVariable | TsExternal)
        and is_computed(code, binding, writes)
    ):
        is_import = isinstance(value, TsExternal) and value.package
        return value if is_import else variable(code, binding.name, binding.node)
    return value


def _uses(code: TsCode, binding: TsBinding) -> list[Node]:
    for node in (binding.node, *code.scopes.mentions[binding.name]):
        code.module.require_sound(node)
    return code.scopes.uses(binding)


def _assigned(code: TsCode, binding: TsBinding, writes: list[Node], use: Node | None) -> Value:
    declaration = binding.declaration
    if declaration.type != "variable_declarator":
        if writes:
            raise code.unsure(writes[0], "gives the name another value")
        if declaration in code.reading.arguments:
            return _initial(code, binding, binding.node)
        if declaration.type in syntax.PARAMETERS:
            return variable(code, binding.name, binding.node)
        return code.once(binding, binding.node, lambda: code.value(declaration))
    _require_straight(code, binding, writes)
    if use and code.scopes.around[use].body is binding.scope.body:
        if use.end_byte <= declaration.start_byte:
            raise code.unsure(use, "is used before it is declared")
        writes = [each for each in writes if each.end_byte <= use.start_byte]
    elif use and writes:
        _require_settled(code, binding, writes[-1])
    if optional(declaration, "value"):
        value = code.once(binding, binding.node, lambda: _initial(code, binding, binding.node))
    elif not writes or writes[0].type != "assignment_expression":
        raise code.unsure(binding.node, "is given no value here")
    else:
        value = None
    for write in writes:
        value = _after(code, write, value)
    return value


def _after(code: TsCode, write: Node, before: Value) -> Value:
    def work_out() -> Value:
        right = child(write, "right")
        if write.type == "assignment_expression":
            return code.value(right)
        code.spend(len(before.pieces) if isinstance(before, SourceText) else 1, write)
        return added(code, [(child(write, "left"), before), (right, code.value(right))])

    return code.once(write, write, work_out)


def _require_straight(code: TsCode, binding: TsBinding, writes: list[Node]) -> None:
    """Raises unless each write runs exactly once, and builds on the value before it."""
    parents = code.scopes.parents
    block = parents[parents[binding.declaration]]
    block = parents[block] if block.type == "export_statement" else block
    if block not in (binding.scope.node, optional(binding.scope.node, "body")):
        raise code.unsure(binding.declaration, "is assigned in a branch or a loop")
    uses = code.scopes.mentions[binding.name]
    for write in writes:
        statement = parents[write]
        if statement.type != "expression_statement" or parents[statement] != block:
            raise code.unsure(write, "is assigned in a branch, a loop or another function")
        is_plain = write.type in syntax.ASSIGNMENTS and child(write, "left").type == "identifier"
        is_first = write == writes[0] and not optional(binding.declaration, "value")
        builds_on = is_plain and (
            syntax.has_word(write, "+=")
            or (
                write.type == "assignment_expression"
                and (is_first or any(contains(child(write, "right"), each) for each in uses))
            )
        )
        if not builds_on or write.start_byte < binding.declaration.end_byte:
            raise code.unsure(write, "gives the name another value")


def _require_settled(code: TsCode, binding: TsBinding, last: Node) -> None:
    """Raises if a function may be called before the last write, and so see an earlier value."""
    for node in syntax.below(code.scopes.parents[code.scopes.parents[last]]):
        callee = optional(node, "function") or optional(node, "constructor")
        is_between = binding.declaration.end_byte <= node.start_byte < last.end_byte
        if callee and is_between and not is_worded(code, callee):
            raise code.unsure(last, "changes a name that a function may have read")


def _initial(code: TsCode, binding: TsBinding, pattern: Node) -> Value:
    """Returns the part of the declaration's value that `pattern` takes."""
    parent = code.scopes.parents[pattern]
    if binding.declaration in (pattern, parent) and binding.declaration in code.reading.arguments:
        return code.reading.arguments[binding.declaration]
    if parent == binding.declaration:
        return later(code, child(parent, "value"))()
    if parent.type == "array_pattern":
        commas = [x for x in parent.children if x.type == "," and x.end_byte <= pattern.start_byte]
        return member(code, pattern, _initial(code, binding, parent), len(commas))
    if parent.type == "object_pattern":
        key = literal(key_of(code, optional(pattern, "key") or pattern), code.place(pattern))
        return member(code, pattern, _initial(code, binding, parent), key)
    if parent.type == "pair_pattern":
        return _initial(code, binding, parent)
    raise code.unsure(parent)

"""Finds the wording that may go into a variable of the case. This errs towards finding some."""

from collections.abc import Iterator
from contextlib import suppress

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.text import SourceText, Value
from promptreg.extensions.sources.typescript import syntax
from promptreg.extensions.sources.typescript.changes import assignment_to, changes_through
from promptreg.extensions.sources.typescript.module import Reading, TsCode
from promptreg.extensions.sources.typescript.scopes import TsBinding
from promptreg.extensions.sources.typescript.syntax import child, optional, parts
from promptreg.extensions.sources.typescript.values import Entries, TsFunction
from promptreg.extensions.sources.unguarded import is_prose
from promptreg.parsing.findings import Invalid, Place

_NAMES = ("identifier", "shorthand_property_identifier")
_COMPARISONS = ("==", "===", "!=", "!==")


def wording_of(reading: Reading, variable: str) -> Iterator[Place]:
    if variable not in reading.variables:
        return
    module, declaration = reading.variables[variable]
    start = TsCode(module, Reading(reading.reader, reading.evaluate))
    binding = start.scopes.declared.get(declaration)
    pending = [(start, each) for each in _given_to(start, binding)] if binding else []
    seen: set[Node] = set()
    for code, node in pending:
        if node in seen:
            continue
        seen.add(node)
        if is_prose(_literal_text(node)):
            yield code.place(node)
        values = _constants(code, node)
        if not values:
            pending += ((code, each) for each in _sources(code, node))
        for value in values:
            if isinstance(value, TsFunction):
                pending.append((value.code, value.node))
            elif is_prose(value.constant):
                yield next(at for each, at in value.pieces if each.strip())


def _literal_text(node: Node) -> str:
    written = parts(node) if node.type in ("string", "template_string") else []
    return " ".join(text_of(each) for each in written if each.type == "string_fragment")


def _constants(code: TsCode, node: Node) -> list[Value]:
    """Finds the texts and functions that a name stands for, perhaps in another file."""
    if node.type not in (*_NAMES, *syntax.ACCESSES):
        return []
    binding = code.scopes.binding(node) if node.type in _NAMES else None
    # A local may have held other values before its last.
    if binding and binding.is_local:
        return []
    found: list[Value] = []
    with suppress(Invalid):
        found.append(code.value(node))
        for value in found:
            code.spend(1, node)
            if isinstance(value, list):
                found += value
            elif isinstance(value, Entries):
                for item in value.items.values():
                    with suppress(Invalid):
                        found.append(item())
    return [
        x for x in found if isinstance(x, TsFunction) or (isinstance(x, SourceText) and x.constant)
    ]


def _sources(code: TsCode, node: Node) -> list[Node]:
    """Lists what the value of `node` is made from, without what only chooses it."""
    if node.type in _NAMES:
        binding = code.scopes.binding(node)
        return list(_given_to(code, binding)) if binding else []
    if node.type in syntax.FUNCTIONS and (body := optional(node, "body")):
        returns = [each for each in syntax.below(body) if each.type == "return_statement"]
        return returns if body.type == "statement_block" else [body]
    if node.type == "ternary_expression":
        return [child(node, "consequence"), child(node, "alternative")]
    if node.type in syntax.ACCESSES:
        return [child(node, "object")]
    return [] if syntax.has_word(node, *_COMPARISONS) else parts(node)


def _given_to(code: TsCode, binding: TsBinding) -> Iterator[Node]:
    if binding.declaration.type in syntax.FUNCTIONS:
        yield binding.declaration
    node = binding.node
    # The defaults of the patterns around the name, and then what is declared.
    while node != binding.declaration:
        node = code.scopes.parents[node]
        given = optional(node, "right") or optional(node, "value")
        if given and node.type != "pair_pattern":
            yield given
    uses = code.scopes.uses(binding)
    writes = [write for each in uses if (write := assignment_to(code, each))]
    with suppress(Invalid):
        writes += [each.node for each in changes_through(code, uses)]
    for write in writes:
        if given := optional(write, "right") or optional(write, "arguments"):
            yield given

"""`map` over a constant list."""

from promptreg.extensions.sources.javascript import Node
from promptreg.extensions.sources.text import SourceText, Value
from promptreg.extensions.sources.typescript import syntax
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.structures import returned
from promptreg.extensions.sources.typescript.syntax import child, has_word, optional, parts
from promptreg.extensions.sources.typescript.values import TsFunction, is_scalar


def mapped(code: TsCode, callback: Node, items: list[Value]) -> list[Value]:
    function = code.value(callback)
    if not isinstance(function, TsFunction) or not _is_simple(function.node):
        raise code.unsure(callback, "does more than return a text for an item and its index")
    reading, parameters = code.reading, syntax.parameters(function.node)
    known, arguments, results = reading.known, reading.arguments, []
    try:
        for index, item in enumerate(items):
            # What was worked out for one item does not hold for the next.
            reading.known = {}
            reading.arguments = arguments | dict(zip(parameters, (item, index), strict=False))
            results.append(returned(function, early_exits=False))
    finally:
        reading.known, reading.arguments = known, arguments
    # An object's entries are worked out late, when the item is no longer at hand.
    if not all(isinstance(each, SourceText) or is_scalar(each) for each in results):
        raise code.unsure(callback, "does not return a text")
    return results


def _is_simple(function: Node) -> bool:
    """Whether the callback has no locals, as one variable cannot stand for one of each item's."""
    body, parameters = child(function, "body"), syntax.parameters(function)
    if body.type == "statement_block" and [x.type for x in parts(body)] != ["return_statement"]:
        return False
    patterns = [optional(each, "pattern") or each for each in parameters]
    return (
        len(parameters) <= 2
        and not has_word(function, "async")
        and not any(optional(each, "value") for each in parameters)
        and all(each.type in ("identifier", "object_pattern", "array_pattern") for each in patterns)
    )

"""Lists, objects and enums, and what a function returns."""

from functools import partial

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.text import Value
from promptreg.extensions.sources.typescript import printing, syntax
from promptreg.extensions.sources.typescript.changes import changes_through, guarded
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.syntax import child, has_word, optional, parts
from promptreg.extensions.sources.typescript.values import (
    Entries,
    Later,
    TsFunction,
    as_text,
    constant_text,
    is_dynamic,
    refusal,
)
from promptreg.parsing.findings import Invalid


def later(code: TsCode, node: Node) -> Later:
    return partial(code.once, node, node, partial(code.value, node))


def key_of(code: TsCode, node: Node) -> str:
    if "identifier" in node.type:
        return text_of(node)
    inner = parts(node)[0] if node.type == "computed_property_name" else node
    return constant_text(code, node, as_text(code, inner, code.value(inner)))


def array(code: TsCode, node: Node) -> list[Value]:
    items: list[Value] = []
    is_open = True
    for each in (each for each in node.children[1:-1] if each.type != "comment"):
        if each.type == "spread_element":
            if not isinstance(spread := code.value(parts(each)[0]), list):
                raise code.unsure(each)
            items += spread
        elif each.type != ",":
            items.append(code.value(each))
        elif is_open:
            raise code.unsure(node, "has a gap")
        is_open = each.type == ","
    return items


def entries(code: TsCode, node: Node) -> Value:
    found = Entries({})
    for each in parts(node):
        try:
            found.items |= _entries_of(code, each)
        except Invalid as error:
            if not is_dynamic(error):
                raise
            # It may replace any entry before it, but none after it.
            found = Entries(dict.fromkeys(found.items, refusal(error)), error)
    inside = [each for each in code.scopes.mentions["this"] if syntax.contains(node, each)]
    return guarded(code, found, changes_through(code, inside))


def _entries_of(code: TsCode, node: Node) -> dict[str, Later]:
    if node.type == "spread_element":
        if not isinstance(spread := code.value(parts(node)[0]), Entries):
            raise code.unsure(node)
        return spread.complete()
    key = key_of(code, optional(node, "key") or optional(node, "name") or node)
    if key == "__proto__":
        raise code.unsure(node)
    return {key: later(code, optional(node, "value") or node)}


def function(code: TsCode, node: Node) -> Value:
    if has_word(node, "set"):
        raise code.unsure(node)
    if has_word(node, "get"):
        return returned(TsFunction(code, node), early_exits=False)
    return TsFunction(code, node)


def enum(code: TsCode, node: Node) -> Entries:
    items: dict[str, Later] = {}
    start, distance = None, 0

    def counted(start: Node | None, distance: int) -> Value:
        first = later(code, start)() if start else 0
        if distance and not printing.is_number(first):
            raise code.unsure(node)
        return first + distance if distance else first

    members = parts(child(node, "body"))
    keys = [key_of(code, optional(each, "name") or each) for each in members]
    for key, each in zip(keys, members, strict=True):
        if value := optional(each, "value"):
            start, distance = value, 0
        items[key] = partial(counted, start, distance)
        # There, a bare name is the enum's own member before it is the file's constant.
        if start and any(
            x.type == "identifier" and text_of(x) in keys for x in (start, *syntax.below(start))
        ):
            items[key] = refusal(code.unsure(start, "uses another member"))
        distance += 1
    return Entries(items, code.unsure(node, "is not plain data"), is_data=False)


def returned(function: TsFunction, *, early_exits: bool = True) -> Value:
    code, node = function.code, function.node
    body = child(node, "body")
    if has_word(node, "*"):
        raise code.unsure(node, "is a generator")
    if body.type != "statement_block":
        return later(code, body)()
    returns = [each for each in syntax.below(body) if each.type == "return_statement"]
    if not returns or not parts(returns[-1]):
        raise code.unsure(optional(node, "name") or node, "does not end by returning a value")
    for each in returns[:-1]:
        is_empty = [text_of(x) for x in parts(each)] in (['""'], ["''"], ["``"])
        if not (early_exits and is_empty and code.scopes.parents[each] != body):
            raise code.unsure(each, "is one of several returns")
    if code.scopes.parents[returns[-1]] != body and not _ends(code, returns[-1], body):
        raise code.unsure(returns[-1], "is returned in a branch or a loop")
    return later(code, parts(returns[-1])[0])()


def _ends(code: TsCode, node: Node, body: Node) -> bool:
    """Whether it is in nothing but the `else` of early returns."""
    while (node := code.scopes.parents[node]) != body:
        if node.type == "else_clause":
            node = code.scopes.parents[node]
            early = child(node, "consequence")
            if not any(each.type == "return_statement" for each in (early, *parts(early))):
                return False
        elif node.type != "statement_block":
            return False
    return True

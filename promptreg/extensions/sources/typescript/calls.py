"""The calls whose result is certain."""

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.text import SourceText, Value, joined, literal
from promptreg.extensions.sources.typescript import printing, texts
from promptreg.extensions.sources.typescript.imports import required
from promptreg.extensions.sources.typescript.mapping import mapped
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.structures import returned
from promptreg.extensions.sources.typescript.syntax import (
    child,
    has_word,
    optional,
    parameters,
    parts,
    unwrapped,
)
from promptreg.extensions.sources.typescript.template_classes import handed_to_class
from promptreg.extensions.sources.typescript.values import (
    TsExternal,
    TsFunction,
    TsVariable,
    as_text,
    computed,
    constant_text,
    member,
)

# Whether each trims the start, and the end.
_TRIMS = {"trim": (True, True)}
_TRIMS |= dict.fromkeys(("trimStart", "trimLeft"), (True, False))
_TRIMS |= dict.fromkeys(("trimEnd", "trimRight"), (False, True))
_DEDENT = (TsExternal("dedent", ()), TsExternal("dedent", ("default",)))


def call(code: TsCode, node: Node) -> Value:
    name = unwrapped(optional(node, "function") or child(node, "constructor"))
    listed = optional(node, "arguments")
    if listed is None:
        raise code.unsure(node)
    if listed.type == "template_string":
        return _tagged(code, node, code.value(name), listed)
    if name.type != "member_expression":
        return _called(code, node, code.value(name), parts(listed))
    owner, method = code.value(child(name, "object")), child(name, "property")
    if isinstance(owner, list | TsVariable) or (isinstance(owner, SourceText) and not owner.style):
        return _method(code, node, owner, method, parts(listed))
    return _called(code, node, member(code, name, owner, text_of(method)), parts(listed))


def _tagged(code: TsCode, node: Node, tag: Value, written: Node) -> SourceText:
    if tag == TsExternal("", ("String", "raw")):
        return texts.string(code, written, raw=True)
    if tag in _DEDENT:
        for each in written.named_children:
            if each.type == "escape_sequence" and text_of(each) != "\\`":
                raise code.unsure(each, "is read differently by each version of `dedent`")
        return texts.dedented(code, node, texts.string(code, written))
    raise code.unsure(child(node, "function"), "is a tag that may change the text")


def _called(code: TsCode, node: Node, callee: Value, arguments: list[Node]) -> Value:
    if isinstance(callee, TsFunction) and node.type == "call_expression":
        if any(each in code.reading.arguments for each in parameters(callee.node)):
            raise code.unsure(node, "is a call")
        result = returned(callee, early_exits=False)
        # A text without fields is the same whatever the arguments are.
        is_fixed = isinstance(result, SourceText) and result.constant is not None
        if is_fixed and not has_word(callee.node, "async"):
            return result
    if not isinstance(callee, TsExternal) or not arguments:
        raise code.unsure(node, "is a call")
    name = ".".join(callee.path) if not callee.package and node.type == "call_expression" else ""
    if name == "JSON.stringify" and len(arguments) <= 3:
        values = [code.value(each) for each in arguments]
        if len(values) == 1 or printing.is_nothing(values[1]):
            return computed(code, node, printing.stringify, *values)
    elif len(arguments) == 1 and name == "require":
        return required(code, arguments[0])
    elif len(arguments) == 1 and name == "Object.freeze":
        return code.value(arguments[0])
    elif len(arguments) == 1 and name == "String":
        return as_text(code, node, code.value(arguments[0]))
    elif len(arguments) == 1 and callee in _DEDENT:
        if isinstance(text := code.value(arguments[0]), SourceText) and not text.style:
            return texts.dedented(code, node, text)
    elif (template := handed_to_class(code, node, callee, arguments)) is not None:
        return template
    raise code.unsure(node, "is a call")


def _method(code: TsCode, node: Node, owner: Value, method: Node, arguments: list[Node]) -> Value:
    name, count = text_of(method), len(arguments)
    if name == "join" and count <= 1:
        separator = code.value(arguments[0]) if arguments else printing.UNDEFINED
        if isinstance(owner, list):
            return _joined(code, node, owner, separator)
        return computed(code, node, printing.join, owner, separator)
    if name == "map" and count == 1 and isinstance(owner, list):
        return mapped(code, arguments[0], owner)
    if name in _TRIMS and not count:
        if isinstance(owner, SourceText):
            return texts.trimmed(owner, *_TRIMS[name])
        return computed(code, node, printing.trim, owner, *_TRIMS[name])
    if isinstance(owner, SourceText):
        if name == "concat":
            others = [as_text(code, each, code.value(each)) for each in arguments]
            return joined([owner, *others], owner.place)
        if name == "repeat" and count == 1:
            times = code.value(arguments[0])
            if printing.is_number(times) and 0 <= times < 2**53:
                return texts.repeated(code, node, owner, int(times))
        if name in ("replace", "replaceAll") and count == 2:
            old, new = (code.value(each) for each in arguments)
            constant_text(code, arguments[1], new)
            sought = constant_text(code, arguments[0], old)
            return texts.replaced(code, method, owner, sought, new, name == "replaceAll")
    raise code.unsure(method, "is a call")


def _joined(code: TsCode, node: Node, items: list[Value], separator: Value) -> SourceText:
    if isinstance(separator, TsVariable):
        raise code.unsure(node, "is joined by a variable")
    comma = literal(",", code.place(node))
    between = comma if separator is printing.UNDEFINED else as_text(code, node, separator)
    owner = unwrapped(child(unwrapped(child(node, "function")), "object"))
    written = parts(owner) if owner.type == "array" else []
    if len(written) != len(items) or any(each.type == "spread_element" for each in written):
        written = [owner] * len(items)
    result: list[SourceText] = []
    for at, item in zip(written, items, strict=True):
        # In a list, null prints as nothing.
        text = as_text(code, at, item if isinstance(item, SourceText) else [item])
        code.spend(len(text.pieces) + len(between.pieces), node)
        result += [text, _beside(between, text)]
    return joined(result[:-1], code.place(node))


def _beside(separator: SourceText, item: SourceText) -> SourceText:
    """Places white space between items with the item, so that no line points at the `join`."""
    blank = separator.constant
    if not blank or blank.strip():
        return separator
    return literal(blank, item.pieces[-1].place if item.pieces else item.place)

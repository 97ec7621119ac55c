"""The parts of a syntax tree, and the literals in it."""

import re

from promptreg.extensions.importers.promptfoo.javascript import values as v
from promptreg.extensions.importers.promptfoo.sources import NoEqual
from promptreg.extensions.sources.javascript import Node, text_of, unescape
from promptreg.parsing.scalars import parse_number
from promptreg.wording import shorten

_WORDS = {"true": True, "false": False, "null": None, "undefined": v.UNDEFINED}


def unknown(node: Node) -> NoEqual:
    return NoEqual(f"`{shorten(' '.join(text_of(node).split()), 40)}`")


def children(node: Node) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"]


def part(node: Node, name: str) -> Node:
    found = node.child_by_field_name(name)
    if found is None:
        raise unknown(node)
    return found


def has_token(node: Node, *kinds: str) -> bool:
    return any(each.type in kinds for each in node.children)


def text_between(written: str) -> str:
    try:
        return unescape(written)
    except ValueError as error:
        raise NoEqual(str(error)) from None


def literal(node: Node) -> v.Value | None:
    written = text_of(node) if node.type in ("string", "number") else ""
    if node.type in _WORDS:
        return v.constant(_WORDS[node.type])
    if node.type == "string":
        return v.Known(text_between(written[1:-1]))
    if node.type == "regex":
        flags = node.child_by_field_name("flags")
        return v.JsPattern(text_of(part(node, "pattern")), text_of(flags) if flags else "")
    # A leading zero makes it octal.
    number = None if re.match("0[0-9]", written) else parse_number(written.replace("_", ""))
    return None if number is None else v.Known(number)


def parameter_names(function: Node) -> list[str]:
    lone = function.child_by_field_name("parameter")
    names = [text_of(each) for each in ([lone] if lone else children(part(function, "parameters")))]
    if has_token(function, "async") or not all(re.fullmatch(r"[\w$]+", each) for each in names):
        raise unknown(function)
    return names

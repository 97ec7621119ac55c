"""Numbers, `+`, and choices that constants decide."""

import math
import operator

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.text import SourceText, Value, joined, number_at
from promptreg.extensions.sources.typescript import printing
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.syntax import child, has_word
from promptreg.extensions.sources.typescript.values import as_text, computed, is_scalar

_ARITHMETIC = {"-": operator.sub, "*": operator.mul, "/": operator.truediv}


def number(code: TsCode, node: Node) -> float:
    written = text_of(node).replace("_", "").lower()
    # A BigInt and an old octal such as 017 have rules of their own.
    if written.endswith("n") or (written[0] == "0" and written[1:2].isdigit()):
        raise code.unsure(node, "is not a plain number")
    value = int(written, 0) if written[1:2] in ("x", "o", "b") else float(written)
    return number_at(printing.as_double(value), code.place(node))


def unary(code: TsCode, node: Node) -> Value:
    if has_word(node, "!"):
        return not _is_true(code, node, code.value(child(node, "argument")))
    if has_word(node, "-", "+") and printing.is_number(
        value := code.value(child(node, "argument"))
    ):
        return -value if has_word(node, "-") else value
    raise code.unsure(node)


def binary(code: TsCode, node: Node) -> Value:
    sign = child(node, "operator").type
    if sign == "+":
        # A long sum leans left, and would be too deep to read by recursion.
        terms = []
        while node.type == "binary_expression" and child(node, "operator").type == "+":
            terms.append(child(node, "right"))
            node = child(node, "left")
        return added(code, [(each, code.value(each)) for each in (node, *reversed(terms))])
    left = code.value(child(node, "left"))
    if sign in ("||", "&&", "??"):
        is_true = _is_true(code, node, left)
        stays = {"||": is_true, "&&": not is_true, "??": not printing.is_nothing(left)}[sign]
        return left if stays else code.value(child(node, "right"))
    right = code.value(child(node, "right"))
    are_numbers = printing.is_number(left) and printing.is_number(right)
    if sign in _ARITHMETIC and are_numbers and (right or sign != "/"):
        return _ARITHMETIC[sign](printing.as_double(left), printing.as_double(right))
    raise code.unsure(node)


def added(code: TsCode, terms: list[tuple[Node, Value]]) -> Value:
    (node, total), taken = terms[0], 1
    # Until a text is met, `+` may add numbers.
    while taken < len(terms) and not any(
        isinstance(x, SourceText) for x in (total, terms[taken][1])
    ):
        node = code.scopes.parents[terms[taken][0]]
        total = computed(code, node, printing.add, total, terms[taken][1])
        taken += 1
    if taken == len(terms):
        return total
    texts = [as_text(code, *each) for each in ((node, total), *terms[taken:])]
    return joined(texts, texts[0].place)


def ternary(code: TsCode, node: Node) -> Value:
    holds = _is_true(code, node, code.value(child(node, "condition")))
    return code.value(child(node, "consequence" if holds else "alternative"))


def _is_true(code: TsCode, node: Node, value: Value) -> bool:
    if isinstance(value, SourceText) and value.constant is not None and not value.style:
        return bool(value.constant)
    if not is_scalar(value):
        raise code.unsure(node, "is a choice")
    return not printing.is_nothing(value) and bool(value) and not math.isnan(value)

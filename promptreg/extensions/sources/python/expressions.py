"""The value of an expression."""

import ast
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from promptreg import limits
from promptreg.extensions.sources.python import containers, literals, lookups, paths, strings
from promptreg.extensions.sources.python.attributes import attribute
from promptreg.extensions.sources.python.calls import call
from promptreg.extensions.sources.python.fields import as_text, computed
from promptreg.extensions.sources.python.formatting import percent
from promptreg.extensions.sources.python.names import look_up
from promptreg.extensions.sources.python.values import (
    MOST,
    PythonSite,
    PythonVariable,
    is_scalar,
    spelled,
    too_large,
)
from promptreg.extensions.sources.text import SourceText, Value, literal, number_at

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


def evaluate(node: ast.expr, site: PythonSite) -> Value:
    value = _evaluate(node, site)
    return replace(value, spelling=spelled(node)) if isinstance(value, PythonVariable) else value


def _evaluate(node: ast.expr, site: PythonSite) -> Value:
    match node:
        case ast.Constant(value=str()):
            return literals.string(node, site)
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            return number_at(number, site.place(node))
        case ast.Constant() if is_scalar(node.value):
            return node.value
        case ast.JoinedStr():
            return literals.f_string(node, site)
        case ast.Name():
            return look_up(node, site)
        case ast.Attribute():
            return attribute(site.value(node.value), node.attr, site.place(node), site)
        case ast.Subscript():
            return _subscript(node, site)
        case ast.Call():
            return call(node, site)
        case ast.List():
            return containers.items_of(node.elts, site)
        case ast.Tuple():
            return tuple(containers.items_of(node.elts, site))
        case ast.Dict():
            return containers.dict_of(node, site)
        case ast.ListComp() | ast.GeneratorExp():
            return containers.comprehension(node, site)
        case ast.UnaryOp(op=ast.USub()):
            return computed("-", operator.neg, [site.value(node.operand)], site.place(node))
        case ast.BinOp():
            return _chain(node, site)
    raise site.refusal(node)


def _subscript(node: ast.Subscript, site: PythonSite) -> Value:
    holder, index, place = site.value(node.value), node.slice, site.place(node)
    if isinstance(index, ast.Slice):
        bounds = [each and site.value(each) for each in (index.lower, index.upper, index.step)]
        return lookups.sliced(holder, bounds, place)
    key = site.value(index)
    if isinstance(holder, paths.Parents) and isinstance(key, int) and key >= 0:
        return paths.above(holder.path, key + 1)
    return lookups.item(holder, key, place)


def _chain(node: ast.BinOp, site: PythonSite) -> Value:
    """Works out operators from the left.

    It uses no recursion, since a text may be hundreds of lines joined by `+`.
    """
    links = [node]
    while isinstance(links[-1].left, ast.BinOp):
        links.append(links[-1].left)
    value = site.value(links[-1].left)
    for link in reversed(links):
        value = _operate(link, value, site.value(link.right), site)
    return value


def _operate(node: ast.BinOp, left: Value, right: Value, site: PythonSite) -> Value:
    place = site.place(node)
    match left, node.op, right:
        case paths.FilePath(is_text=False), ast.Div(), _:
            return paths.below(left, [right], place)
        case paths.FilePath(is_text=True), ast.Add(), SourceText(constant=str(rest)) if (
            rest[:1] == "/"
        ):
            return paths.below(left, [literal(rest[1:], place)], place)
        case (SourceText(), ast.Add(), SourceText() | PythonVariable()) | (
            PythonVariable(),
            ast.Add(),
            SourceText(),
        ):
            parts = as_text(left, place), as_text(right, site.place(node.right))
            return strings.concatenated(parts, parts[0].place)
        case (SourceText() as text, ast.Mult(), int(times)) | (
            int(times),
            ast.Mult(),
            SourceText() as text,
        ):
            return strings.repeated(text, times, place)
        case SourceText(), ast.Mod(), _:
            return percent(left, right, place)
        case (list(), ast.Add(), list()) | (tuple(), ast.Add(), tuple()):
            if len(left) + len(right) > MOST:
                raise too_large(place)
            return left + right
        case dict(), ast.BitOr(), dict():
            return left | right
        case (
            (PythonVariable() | int() | float()),
            ast.Add(),
            (PythonVariable() | int() | float()),
        ):
            return computed("+", operator.add, [left, right], place)
    if isinstance(left, PythonVariable) and left.is_written:
        raise left.why
    if (
        type(node.op) not in _ARITHMETIC
        or isinstance(left, SourceText)
        or isinstance(right, SourceText)
    ):
        raise site.refusal(node)
    return computed(type(node.op).__name__, _on_numbers(type(node.op)), [left, right], place)


def _on_numbers(kind: type) -> Callable[[Any, Any], Any]:
    """Returns an operator for small operands only, as others could be made to fill the memory."""

    def operate(left: Any, right: Any) -> Any:
        if kind is ast.Mult and isinstance(left, str) and len(left) * right <= limits.FILE_BYTES:
            return left * right
        if not all(isinstance(each, int | float) and abs(each) < 1e100 for each in (left, right)):
            raise TypeError("this needs two numbers of ordinary size")
        return _ARITHMETIC[kind](left, right)

    return operate

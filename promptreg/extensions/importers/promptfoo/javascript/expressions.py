"""An expression's value, worked out from its syntax."""

import operator as operators
import re
from collections.abc import Callable

from promptreg.extensions.importers.promptfoo.javascript import facts
from promptreg.extensions.importers.promptfoo.javascript import values as v
from promptreg.extensions.importers.promptfoo.javascript.comparisons import (
    OPERATORS,
    compare,
    truthy,
)
from promptreg.extensions.importers.promptfoo.javascript.hazards import Hazards
from promptreg.extensions.importers.promptfoo.javascript.logic import negated
from promptreg.extensions.importers.promptfoo.javascript.members import call_global, member
from promptreg.extensions.importers.promptfoo.javascript.methods import call_method, has_key
from promptreg.extensions.importers.promptfoo.javascript.syntax import (
    children,
    has_token,
    literal,
    part,
    text_between,
    unknown,
)
from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.parsing.js_conversions import to_string

# A name that is declared, but has no value yet, has None.
Scope = dict[str, v.Value | None]
_ARITHMETIC = {"+": operators.add, "-": operators.sub, "*": operators.mul, "/": operators.truediv}
_GLOBAL = re.compile(r"(JSON|Array|Number)\.\w+|Boolean|String|Number|parseFloat|isNaN")
_PARSED_EITHER_WAY = re.compile(
    r"""typeof\ ?output(?:
        ===?["']string["']\?JSON\.parse\(output\):output
      | (?:===?["']object["']|!==?["']string["'])\?output:JSON\.parse\(output\)
    )""",
    re.VERBOSE,
)


class Expressions:
    def __init__(self, hazards: Hazards, function: Callable[[Node, Scope], v.Value]) -> None:
        self._hazards, self._function = hazards, function

    def value(self, node: Node, scope: Scope) -> v.Value:
        self._hazards.step()
        if (known := literal(node)) is not None:
            return known
        match node.type:
            case "identifier" | "shorthand_property_identifier":
                return self._name(node, scope)
            case "parenthesized_expression" if len(children(node)) == 1:
                return self.value(children(node)[0], scope)
            case "arrow_function" | "function_expression":
                return self._function(node, scope)
            case "template_string":
                return self._template(node, scope)
            case "array":
                return self._list(node, scope)
            case "object":
                return v.JsRecord(dict(self._entry(each, scope) for each in children(node)))
            case "unary_expression":
                return self._unary(node, scope)
            case "binary_expression":
                return self._binary(node, scope)
            case "ternary_expression":
                return self._ternary(node, scope)
            case "member_expression" | "subscript_expression":
                return self._member(node, scope)
            case "call_expression" if not has_token(node, "?.", "optional_chain"):
                return self._call(node, scope)
        raise unknown(node)

    def _name(self, node: Node, scope: Scope) -> v.Value:
        if text_of(node) == "Boolean" and "Boolean" not in scope:
            return v.JsFunction(lambda given: v.Boolean(truthy(given[0])))
        if (value := scope.get(text_of(node))) is None:
            raise unknown(node)
        return value

    def _template(self, node: Node, scope: Scope) -> v.Value:
        pieces = [
            self.value(children(each)[0], scope)
            if each.type == "template_substitution"
            else v.Known(text_between(text_of(each)))
            for each in children(node)
        ]
        return _joined(pieces)

    def _list(self, node: Node, scope: Scope) -> v.Value:
        items: list[object] = []
        for each in children(node):
            match self.value(each, scope):
                case v.Known(item) | v.Boolean(bool(item)):
                    items.append(item)
                case _:
                    raise unknown(node)
        return v.Known(items)

    def _entry(self, node: Node, scope: Scope) -> tuple[str, v.Value]:
        if node.type != "pair":
            return text_of(node), self.value(node, scope)
        return text_of(part(node, "key")).strip("\"'"), self.value(part(node, "value"), scope)

    def _unary(self, node: Node, scope: Scope) -> v.Value:
        match text_of(part(node, "operator")), self.value(part(node, "argument"), scope):
            case "!", value:
                return v.Boolean(negated(truthy(value)))
            case "typeof", value:
                return v.TypeName(value)
            case "-", v.Known(int() | float() as number):
                return v.Known(-number)
        raise unknown(node)

    def _binary(self, node: Node, scope: Scope) -> v.Value:
        operator, left = text_of(part(node, "operator")), self.value(part(node, "left"), scope)

        def later() -> v.Value:
            return self.value(part(node, "right"), scope)

        is_boolean = isinstance(left, v.Boolean)
        if operator == "&&":
            ended = v.Boolean(False) if is_boolean else v.Falsy()
            return self._hazards.branch(truthy(left), later, lambda: ended)
        if operator == "||":
            kept = v.Boolean(True) if is_boolean else left
            return self._hazards.branch(truthy(left), lambda: kept, later)
        right = later()
        if operator in OPERATORS:
            return v.Boolean(compare(operator, left, right))
        match left, right:
            case v.Known(str(key)), v.JsField(path) if operator == "in":
                self._hazards.require(facts.has_type(path, "object", "array"))
                return v.Boolean(has_key(path, key))
            case (v.Known(str()) | v.Prose(), _) | (_, v.Known(str())) if operator == "+":
                return _joined([left, right])
            case v.Score(conditions, scores), v.Known(int() | float() as number):
                if operator in _ARITHMETIC and number:
                    results = (_ARITHMETIC[operator](score, number) for score in scores)
                    return v.Score(conditions, tuple(results))
        raise unknown(node)

    def _ternary(self, node: Node, scope: Scope) -> v.Value:
        if scope["output"] == v.Parsed() and _PARSED_EITHER_WAY.fullmatch(
            "".join(text_of(node).split())
        ):
            self._hazards.require(negated(facts.has_type((), "string")))  # it is parsed twice
            return call_global("JSON.parse", v.JsText(), self._hazards)
        return self._hazards.branch(
            truthy(self.value(part(node, "condition"), scope)),
            lambda: self.value(part(node, "consequence"), scope),
            lambda: self.value(part(node, "alternative"), scope),
        )

    def _member(self, node: Node, scope: Scope) -> v.Value:
        holder = self.value(part(node, "object"), scope)
        if node.type == "member_expression":
            key: v.Value = v.Known(text_of(part(node, "property")))
        else:
            key = self.value(part(node, "index"), scope)
        optional = has_token(node, "?.", "optional_chain")
        match key:
            case v.Known(str() | int() as name) if not str(name).startswith("-"):
                return self._hazards.apply(
                    holder, lambda each: member(each, name, optional, self._hazards)
                )
        raise unknown(node)

    def _call(self, node: Node, scope: Scope) -> v.Value:
        callee, written = part(node, "function"), part(node, "arguments")
        if written.type != "arguments" or has_token(callee, "?.", "optional_chain"):
            raise unknown(node)
        given = [self.value(each, scope) for each in children(written)]
        name, hazards = text_of(callee), self._hazards
        if _GLOBAL.fullmatch(name) and name.partition(".")[0] not in scope and len(given) == 1:
            return hazards.apply(given[0], lambda each: call_global(name, each, hazards))
        if callee.type == "member_expression":
            holder, name = (
                self.value(part(callee, "object"), scope),
                text_of(part(callee, "property")),
            )
            # Under a name, such a pattern goes on from where its last test ended.
            is_named = part(callee, "object").type != "regex"
            if isinstance(holder, v.JsPattern) and "g" in holder.flags and is_named:
                raise unknown(node)
            return hazards.apply(holder, lambda each: call_method(each, name, given, hazards))
        function = self.value(callee, scope)
        if not isinstance(function, v.JsFunction):
            raise unknown(node)
        return function.call(given)


def _joined(pieces: list[v.Value]) -> v.Value:
    known = [each.value for each in pieces if isinstance(each, v.Known)]
    if len(known) == len(pieces) and all(isinstance(each, str | int | float) for each in known):
        text = "".join(map(to_string, known))
        if len(text) < 10_000:  # a few lines could double a text until memory runs out
            return v.Known(text)
    return v.Prose()

"""What a function's body returns, worked out from its syntax."""

from promptreg.extensions.importers.promptfoo.javascript import values as v
from promptreg.extensions.importers.promptfoo.javascript.comparisons import truthy
from promptreg.extensions.importers.promptfoo.javascript.expressions import Expressions, Scope
from promptreg.extensions.importers.promptfoo.javascript.hazards import Hazards
from promptreg.extensions.importers.promptfoo.javascript.members import member
from promptreg.extensions.importers.promptfoo.javascript.syntax import (
    children,
    parameter_names,
    part,
    unknown,
)
from promptreg.extensions.importers.promptfoo.sources import NoEqual
from promptreg.extensions.sources.javascript import Node, text_of

_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_ERROR = v.JsRecord({"message": v.Prose()})


class Statements:
    def __init__(self, hazards: Hazards) -> None:
        self._hazards = hazards
        self._value = Expressions(hazards, self._function).value

    def returned(self, statements: list[Node], outer: Scope) -> v.Value:
        scope = dict(outer)
        for number, node in enumerate(statements):
            rest = statements[number + 1 :]
            match node.type:
                case "return_statement" if children(node):
                    return self._value(children(node)[0], scope)
                case "statement_block":
                    return self.returned([*children(node), *rest], scope)
                case "if_statement":
                    return self._if(node, rest, scope)
                case "try_statement" if not node.child_by_field_name("finalizer"):
                    return self._try(node, rest, scope)
                case "throw_statement":
                    self._hazards.require(False)
                    return v.Boolean(False)
                case _:
                    self._bind(node, scope)
        raise NoEqual("a path with no `return`")

    def _function(self, node: Node, scope: Scope) -> v.Value:
        names, body, seen = parameter_names(node), part(node, "body"), dict(scope)

        def call(given: list[v.Value]) -> v.Value:
            inner = seen | dict.fromkeys(names) | dict(zip(names, given, strict=False))
            if body.type == "statement_block":
                return self.returned(children(body), inner)
            return self._value(body, inner)

        return v.JsFunction(call)

    def _if(self, node: Node, rest: list[Node], scope: Scope) -> v.Value:
        otherwise = node.child_by_field_name("alternative")
        return self._hazards.branch(
            truthy(self._value(part(node, "condition"), scope)),
            lambda: self.returned([part(node, "consequence"), *rest], scope),
            lambda: self.returned([*(children(otherwise) if otherwise else ()), *rest], scope),
        )

    def _try(self, node: Node, rest: list[Node], scope: Scope) -> v.Value:
        body, handler, inner = children(part(node, "body")), part(node, "handler"), dict(scope)
        only_binds = all(each.type in (*_DECLARATIONS, "expression_statement") for each in body)

        def attempt() -> v.Value:
            if not only_binds:
                return self.returned(body, scope)
            for each in body:
                self._bind(each, inner)
            return v.Known(v.UNDEFINED)

        value, succeeds = self._hazards.attempt(attempt)
        error = handler.child_by_field_name("parameter")
        caught = scope | ({text_of(error): _ERROR} if error else {})
        return self._hazards.branch(
            succeeds,
            lambda: self.returned(rest, inner) if only_binds else value,
            lambda: self.returned([part(handler, "body"), *rest], caught),
        )

    def _bind(self, node: Node, scope: Scope) -> None:
        """Gives a name the one value that it keeps, so that the order of events cannot matter."""
        if node.type in _DECLARATIONS:
            for each in children(node):
                self._declare(each, scope)
        elif node.type == "expression_statement":
            written = children(node)[0]
            if written.type != "assignment_expression":
                self._value(written, scope)  # it may throw
            elif scope.get(name := text_of(part(written, "left")), _ERROR) is None:
                scope[name] = self._value(part(written, "right"), scope)
            else:
                raise unknown(node)
        elif node.type != "empty_statement":
            raise unknown(node)

    def _declare(self, node: Node, scope: Scope) -> None:
        target, written = part(node, "name"), node.child_by_field_name("value")
        value = self._value(written, scope) if written else None
        names = [target] if target.type == "identifier" else children(target)
        for each in names:
            if text_of(each) in scope or node.child_by_field_name("type"):
                raise unknown(node)
            if each is target:
                scope[text_of(each)] = value
            elif each.type == "shorthand_property_identifier_pattern" and value:
                scope[text_of(each)] = member(value, text_of(each), False, self._hazards)
            else:
                raise unknown(node)

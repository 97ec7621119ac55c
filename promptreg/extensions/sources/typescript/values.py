"""What an expression can stand for, besides a Text, a list, a number, a boolean and None."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.text import (
    Piece,
    SourceText,
    Value,
    joined,
    literal,
    place_of_number,
)
from promptreg.extensions.sources.typescript import printing
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.identity import identity_of
from promptreg.parsing.findings import Invalid
from promptreg.prompts.templates.computed import TemplateField
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.template import RenderOptions, Variables

Later = Callable[[], Value]
# The expression that last gave a value, for a message or a marker.
Origin = tuple[TsCode, Node]


@dataclass
class Entries:
    """An object, class, enum or module. One entry can be known although another is not."""

    items: dict[str, Later]
    # Why there may be more entries than these.
    doubt: Invalid | None = None
    # A class, an enum or a module has entries too, but cannot be printed or sent.
    is_data: bool = True

    def complete(self) -> dict[str, Later]:
        if self.doubt:
            raise self.doubt
        return {key: self.items[key] for key in printing.in_order(self.items)}


@dataclass(frozen=True)
class TsFunction:
    code: TsCode
    node: Node


@dataclass(frozen=True)
class TsExternal:
    """A global, whose package is empty, or something from outside the repository."""

    package: str
    path: tuple[str, ...]
    origin: Origin | None = field(default=None, compare=False)


@dataclass(frozen=True)
class TsVariable:
    """Plain data that depends on the case."""

    names: tuple[str, ...]
    identity: str
    get: Callable[[Variables], Any]
    origin: Origin | None = None


def refusal(error: Invalid) -> Later:
    def refuse() -> NoReturn:
        raise error

    return refuse


def is_dynamic(error: Invalid) -> bool:
    return error.fault.rule == "source-dynamic"


def is_scalar(value: Value) -> bool:
    return printing.is_nothing(value) or isinstance(value, int | float)


def variable(code: TsCode, name: str, declaration: Node) -> TsVariable:
    if code.reading.variables.setdefault(name, (code.module, declaration))[1] != declaration:
        raise code.unsure(declaration, "is one of two variables with one name")
    return TsVariable((name,), name, lambda variables: variables[name])


def computed(code: TsCode, node: Node, function: Callable[..., Any], *operands: Value) -> Value:
    """Applies `function` to the operands' data: now if they are constant, or else for each case."""
    result = _combined(function.__name__, function, [_as_variable(code, node, x) for x in operands])
    if result.names:
        return result
    try:
        data = result.get({})
    except TemplateError as error:
        raise code.unsure(node, f"fails, since {error}") from None
    at = place_of_number(operands[0], code.place(node))
    return joined([literal(data, at)], at) if isinstance(data, str) else data


def _combined(
    label: str, function: Callable[..., Any], operands: Sequence[TsVariable]
) -> TsVariable:
    return TsVariable(
        tuple(dict.fromkeys(name for each in operands for name in each.names)),
        f"{label}({', '.join(each.identity for each in operands)})",
        lambda variables: function(*(each.get(variables) for each in operands)),
    )


def _as_variable(code: TsCode, node: Node, value: Value) -> TsVariable:
    if isinstance(value, SourceText) and not value.style:
        template = value.template("none", RenderOptions())
        shown = identity_of((template.text, template.fields, template.steps))
        value = TsVariable(tuple(template.placeholders), shown, template.render)
    code.spend(10 + (len(value.identity) // 20 if isinstance(value, TsVariable) else 0), node)
    if isinstance(value, TsVariable):
        return value
    if is_scalar(value):
        return TsVariable((), f"<{value!r}>", lambda _: value)
    if isinstance(value, list):
        return _combined(
            "", lambda *items: list(items), [_as_variable(code, node, x) for x in value]
        )
    if isinstance(value, Entries):
        items = value.complete()
        inner = [_as_variable(code, node, item()) for item in items.values()]
        return _combined(repr(list(items)), lambda *x: dict(zip(items, x, strict=True)), inner)
    raise not_data(code, node, value)


def not_data(code: TsCode, node: Node, value: Value) -> Invalid:
    if isinstance(value, TsExternal):
        return code.unsure(node, f"comes from {value.package or 'outside the file'}")
    return code.unsure(node, "is neither a text nor plain data")


def as_text(code: TsCode, node: Node, value: Value) -> SourceText:
    """Returns the value as `${node}` prints it."""
    if not isinstance(value, SourceText) or value.style:
        value = computed(code, node, printing.printed, value)
    if isinstance(value, SourceText):
        return value
    spelling, get = text_of(node), value.get
    marker = spelling if node.type == "template_substitution" else f"${{{spelling}}}"
    filled = TemplateField(marker, value.names, f"javascript {value.identity}", get)
    return SourceText((Piece(filled, code.place(node)),), code.place(node))


def constant_text(code: TsCode, node: Node, value: Value) -> str:
    if isinstance(value, SourceText) and not value.style and value.constant is not None:
        return value.constant
    raise code.unsure(node, "is not a plain text")


def member(code: TsCode, node: Node, owner: Value, key: Value) -> Value:
    name = key.constant if isinstance(key, SourceText) else key if isinstance(key, str) else None
    name = printing.printed(key) if printing.is_number(key) else name
    if name is None:
        # The case would choose between the application's own texts.
        if not isinstance(owner, TsVariable):
            raise code.unsure(node, "is chosen by a variable")
        return computed(code, node, printing.member, owner, key)
    if isinstance(owner, TsExternal):
        return TsExternal(owner.package, (*owner.path, name))
    if isinstance(owner, Entries):
        if name not in owner.items:
            raise owner.doubt or code.unsure(node, "is not defined where its object is")
        return owner.items[name]()
    index = printing.as_index(name)
    if isinstance(owner, list) and index is not None and index < len(owner):
        return owner[index]
    return computed(code, node, printing.member, owner, literal(name, code.place(node)))

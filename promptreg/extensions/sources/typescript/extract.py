"""The value of a dotted name in a TypeScript or JavaScript file."""

import math
from functools import partial

from promptreg.extensions.sources.data_key import first_key
from promptreg.extensions.sources.text import SourceText, Value, unresolved, without_place
from promptreg.extensions.sources.typescript import commonjs, imports, printing, syntax
from promptreg.extensions.sources.typescript.expressions import evaluate
from promptreg.extensions.sources.typescript.module import Reading, TsCode, too_deep
from promptreg.extensions.sources.typescript.names import bound
from promptreg.extensions.sources.typescript.scopes import TsBinding
from promptreg.extensions.sources.typescript.structures import returned
from promptreg.extensions.sources.typescript.values import (
    Entries,
    Later,
    TsExternal,
    TsFunction,
    TsVariable,
    as_text,
    not_data,
)
from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.parsing.reader import Reader
from promptreg.wording import did_you_mean, some


def extract(source: Source, names: str, wanted_at: Place, reader: Reader) -> Value:
    code = Reading(reader, evaluate).code(source)
    try:
        value = _result(_find(code, names, wanted_at))
        if isinstance(value, TsVariable):
            raise _unknown(code, value)
        return _plain(code, value)
    except RecursionError:
        raise too_deep(source.start) from None


def _result(value: Value) -> Value:
    return _result(returned(value)) if isinstance(value, TsFunction) else value


def _find(code: TsCode, names: str, wanted_at: Place) -> Value:
    rest, choices = names, _top_level(code, names.partition(".")[0])
    while (key := first_key(rest, choices.items)) is not None:
        value, rest = choices.items[key](), rest[len(key) + 1 :]
        if not rest:
            return value
        choices = _inside(code, value, rest.partition(".")[0])
    if code.module.root.has_error:
        raise code.module.syntax_error(code.module.root)
    name, known = rest.partition(".")[0], list(choices.items)
    if choices.doubt and not did_you_mean(name, known, "") and choices.is_data:
        raise choices.doubt
    where = f" in `{names[: -len(rest) - 1]}`" if rest != names else ""
    remedy = did_you_mean(name, known, f"The names there are: {some(known, 10) or 'none'}.")
    raise unresolved(wanted_at, f"{code.module.source.path} has no `{name}`{where}", remedy)


def _top_level(code: TsCode, wanted: str) -> Entries:
    items: dict[str, Later] = {
        name: partial(bound, code, binding) for name, binding in code.scopes.top.bindings.items()
    }
    items |= imports.own_exports(code)
    if wanted in items:
        return Entries(items)
    if commonjs.is_used(code):
        whole = partial(commonjs.exported, code)
        items |= {"module.exports": whole, "exports": whole}
        # If the exports cannot be known, that is a better reason than a missing name.
        whole()
    return Entries(imports.exports(code) | items)


def _inside(code: TsCode, value: Value, wanted: str) -> Entries:
    if isinstance(value, TsFunction):
        items = _locals(value)
        try:
            return Entries(items if wanted in items else _returned_keys(value, wanted) | items)
        except Invalid:
            return Entries(items)
    if isinstance(value, list):
        return Entries({str(at): partial(value.__getitem__, at) for at in range(len(value))})
    if isinstance(value, TsExternal | TsVariable):
        raise _unknown(code, value)
    return value if isinstance(value, Entries) else Entries({})


def _returned_keys(function: TsFunction, wanted: str) -> dict[str, Later]:
    return _inside(function.code, _result(function), wanted).items


def _locals(function: TsFunction) -> dict[str, Later]:
    """Returns a function's locals. Its own win over those of the functions inside it."""
    code, body = function.code, syntax.child(function.node, "body")
    own: dict[str, list[TsBinding]] = {}
    deeper: dict[str, list[TsBinding]] = {}
    for node, binding in code.scopes.declared.items():
        if syntax.contains(body, node):
            is_own = binding.scope.body.node == function.node
            (own if is_own else deeper).setdefault(binding.name, []).append(binding)
    return {name: partial(_only, code, found) for name, found in (deeper | own).items()}


def _only(code: TsCode, bindings: list[TsBinding]) -> Value:
    if len(bindings) > 1:
        raise code.unsure(bindings[1].node, "is declared in several branches")
    return bound(code, bindings[0])


def _unknown(code: TsCode, value: TsExternal | TsVariable | TsFunction) -> Invalid:
    if isinstance(value, TsFunction):
        return value.code.unsure(value.node, "is a function")
    code, node = value.origin or (code, code.module.root)
    if isinstance(value, TsVariable):
        return code.unsure(node, "is a variable and not a text")
    return not_data(code, node, value)


def _plain(code: TsCode, value: Value) -> Value:
    code.spend(10 + (len(value.pieces) if isinstance(value, SourceText) else 0), code.module.root)
    if isinstance(value, TsVariable) and value.origin:
        return as_text(*value.origin, value)
    if isinstance(value, TsExternal | TsVariable | TsFunction):
        raise _unknown(code, value)
    # What is undefined goes as it would in JSON.
    if isinstance(value, Entries):
        items = {key: item() for key, item in value.complete().items()}
        return {key: _plain(code, x) for key, x in items.items() if x is not printing.UNDEFINED}
    if isinstance(value, list):
        return [_plain(code, each) for each in value]
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    is_endless = isinstance(value, float) and not math.isfinite(value)
    return None if is_endless or value is printing.UNDEFINED else without_place(value)

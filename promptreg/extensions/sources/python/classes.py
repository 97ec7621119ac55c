"""The attributes of classes, of `self` and of enums."""

import ast
from dataclasses import replace

from promptreg.extensions.sources.python.lookups import key_of
from promptreg.extensions.sources.python.names import value_of
from promptreg.extensions.sources.python.scopes import Function, PythonScope
from promptreg.extensions.sources.python.values import (
    Definition,
    Instance,
    Member,
    PythonExternal,
    PythonSite,
    PythonVariable,
    spelled,
)
from promptreg.extensions.sources.text import Value, dynamic, unresolved
from promptreg.parsing.findings import Invalid, Place
from promptreg.wording import did_you_mean

_ENUMS = {"enum.Enum", "enum.StrEnum", "enum.IntEnum"}
# Bases that bring no attribute that a prompt might be named after.
_BARE = {*_ENUMS, "object", "str", "int", "abc.ABC", "typing.Generic", "typing.Protocol"}
# Decorators that leave what a function returns, or what a class holds, as it is.
_HARMLESS = {
    *("staticmethod", "classmethod", "property", "abc.abstractmethod", "enum.unique"),
    *("functools.cache", "functools.lru_cache", "functools.cached_property"),
    *("dataclasses.dataclass", "pydantic.dataclasses.dataclass"),
    *(f"typing{kind}.{name}" for kind in ("", "_extensions") for name in ("final", "override")),
}

Ancestor = PythonScope | PythonExternal


def require_undecorated(scope: PythonScope, site: PythonSite) -> None:
    assert scope.parent
    outside = site.at(scope.parent, scope.defined)
    for node in getattr(scope.node, "decorator_list", ()):
        value = outside.value_or_refusal(node.func if isinstance(node, ast.Call) else node)
        if not (isinstance(value, PythonExternal) and value.name in _HARMLESS):
            raise dynamic(scope.place(node), f"`@{spelled(node)}` may change the text")


def class_attribute(scope: PythonScope, name: str, place: Place, site: PythonSite) -> Value:
    ancestors = _ancestors(scope, site)
    own = _in_repository(ancestors)
    stores = _stores(name, own, site)
    for each in ancestors:
        if isinstance(each, PythonExternal):
            if each.name not in _BARE and any(name in other.bindings for other in own):
                raise dynamic(place, f"`{name}` may be inherited from `{each.name}`")
            continue
        if name in each.bindings:
            if stores:
                raise dynamic(stores[0], f"`{name}` may be given another value here")
            return _defined(name, each, ancestors, replace(site, owner=None))
    for each in own:
        start = next((s for s in each.children.values() if _name(s) == "__init__"), None)
        if start and f"self.{name}" in start.bindings and len(stores) == 1:
            return value_of(f"self.{name}", replace(site.at(start), owner=scope))
    if stores:
        raise dynamic(stores[-1], f"`{name}` is set here as the code runs")
    if site.moment:
        raise dynamic(place, f"`{name}` is not written in the class `{_name(scope)}`")
    remedy = did_you_mean(name, [key for each in own for key in each.bindings], "Correct the name.")
    raise unresolved(place, f"there is no `{name}` in the class `{_name(scope)}`", remedy)


def instance_attribute(instance: Instance, name: str, place: Place, site: PythonSite) -> Value:
    """Returns the value of an object's attribute.

    What differs from one object to the next is a key of the case's variable `self`.
    """
    own = _in_repository(_ancestors(instance.scope, site))
    written = next((each for each in own if name in each.bindings), None)
    why = dynamic(place, f"`{name}` is set when the object is made")
    if not (written and _is_field(name, written, site)):
        try:
            value = class_attribute(instance.scope, name, place, site)
            if not isinstance(value, PythonVariable):
                return value
        except Invalid as error:
            if written or error.fault.rule not in ("source-dynamic", "source-unresolved"):
                raise
    return key_of(replace(instance.variable, why=why), name, place)


def _is_field(name: str, scope: PythonScope, site: PythonSite) -> bool:
    """Whether it is an annotated attribute of a dataclass or a model, and so only a default."""
    statement = scope.bindings[name][0].statement
    if not isinstance(statement, ast.AnnAssign) or "ClassVar" in spelled(statement.annotation):
        return False
    return any(
        each.name not in _BARE
        if isinstance(each, PythonExternal)
        else getattr(each.node, "decorator_list", None)
        for each in _ancestors(scope, site)
    )


def _defined(name: str, scope: PythonScope, ancestors: list[Ancestor], site: PythonSite) -> Value:
    value, heir = value_of(name, site.at(scope)), ancestors[0]
    assert isinstance(heir, PythonScope)
    if isinstance(value, Definition):
        return replace(value, owner=heir) if isinstance(value.scope.node, Function) else value
    own = _in_repository(ancestors)
    for each in own[: own.index(scope) + 1]:
        require_undecorated(each, site)
    is_enum = any(isinstance(each, PythonExternal) and each.name in _ENUMS for each in ancestors)
    hooks = ("__new__", "__init__", "__str__", "__format__") if is_enum else ("__init_subclass__",)
    for each in own if is_enum else own[1:]:
        for hook in each.bindings.keys() & hooks:
            raise dynamic(
                each.place(each.bindings[hook][0].target), f"`{hook}` may change `{name}`"
            )
    return Member(name, value) if is_enum and not isinstance(value, Member) else value


def _stores(name: str, ancestors: list[PythonScope], site: PythonSite) -> list[Place]:
    """Finds where the attribute may be set, in the modules that are in view."""
    found = []
    names = {"self", "cls", *map(_name, ancestors)}
    for module in dict.fromkeys(each.top for each in (*ancestors, site.scope)):
        stores = site.at(module).changes.stores
        computed = [each for each in stores.get("*", ()) if spelled(each.owner) in names]
        for owner, node, scope in (*stores.get(name, ()), *computed):
            home = scope.home_of(spelled(owner)).parent
            is_own = spelled(owner) in ("self", "cls") and home
            if not is_own or home in ancestors:
                found.append(scope.place(node))
    return found


def _in_repository(ancestors: list[Ancestor]) -> list[PythonScope]:
    return [each for each in ancestors if isinstance(each, PythonScope)]


def _name(scope: PythonScope) -> str:
    return getattr(scope.node, "name", "")


def _ancestors(scope: PythonScope, site: PythonSite) -> list[Ancestor]:
    """Lists the class and its ancestors, in Python's order of resolution."""
    if scope in site.run.known:
        return list(site.run.known[scope])
    assert isinstance(scope.node, ast.ClassDef) and scope.parent
    lines: list[list[Ancestor]] = []
    outside = site.at(scope.parent, scope.defined)
    for node in scope.node.bases:
        base = outside.value_or_refusal(node.value if isinstance(node, ast.Subscript) else node)
        if isinstance(base, Definition) and isinstance(base.scope.node, ast.ClassDef):
            lines.append(_ancestors(base.scope, site))
        elif base != PythonExternal("object"):
            lines.append(
                [base if isinstance(base, PythonExternal) else PythonExternal(spelled(node))]
            )
    lines.append([line[0] for line in lines])
    order: list[Ancestor] = [scope]
    while lines := [line for line in lines if line]:
        heads = [line[0] for line in lines if all(line[0] not in other[1:] for other in lines)]
        if not heads:
            raise dynamic(scope.place(scope.node), "the order of these bases is in conflict")
        order.append(heads[0])
        lines = [[each for each in line if each != heads[0]] for line in lines]
    site.run.known[scope] = order
    return order

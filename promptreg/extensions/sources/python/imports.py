"""Follows imports to the repository's other modules."""

import ast

from promptreg.extensions.sources.python.modules import (
    file_of,
    module_of,
    relative_stem,
    roots_holding,
)
from promptreg.extensions.sources.python.scopes import PythonBinding, PythonScope
from promptreg.extensions.sources.python.values import Package, PythonExternal, PythonSite, plain
from promptreg.extensions.sources.text import Value, dynamic, unresolved
from promptreg.parsing.findings import Place
from promptreg.parsing.reader import join
from promptreg.wording import did_you_mean


def imported(name: str, binding: PythonBinding, site: PythonSite) -> Value:
    alias, statement, _ = binding
    assert isinstance(alias, ast.alias)
    place = site.place(alias)
    if isinstance(statement, ast.ImportFrom):
        wanted = name if alias.name == "*" else alias.name
        module = _source_of(statement, wanted, site)
        if isinstance(module, Package):
            return member(module, wanted, place, site)
        if alias.name == "*":
            raise dynamic(place, f"`{name}` may come from this import")
        return PythonExternal(f"{module.name}.{wanted}")
    dotted = alias.name if alias.asname else name
    root = _root([alias.name], place, site)
    return PythonExternal(dotted) if root is None else Package(join(root, dotted.replace(".", "/")))


def member(package: Package, name: str, place: Place, site: PythonSite) -> Value:
    scope, stem = _scope_of(package, place, site), join(package.stem, name)
    # In a package's own __init__.py, `from . import x` means the module x.
    is_own = scope is site.scope and site.moment is not None
    there = site.at(scope, site.moment if is_own else None) if scope else None
    if there and _has(name, there):
        for store in site.changes.stores.get(name, ()):
            if getattr(store.owner, "id", None) not in ("self", "cls"):
                raise dynamic(site.place(store.node), f"`{name}` may be given another value here")
        value = there.value(ast.Name(name, lineno=1))
        node = site.changes.mutated.get((None, name))
        if node and isinstance(value, list | dict | tuple):
            raise dynamic(site.place(node), f"`{name}` is changed here")
        return value
    if file_of(stem, site.run.reader) or site.run.reader.files.under(stem):
        return Package(stem)
    if scope and "__getattr__" in scope.bindings:
        raise dynamic(place, f"`{name}` is made by the module's `__getattr__`")
    remedy = did_you_mean(name, scope.bindings if scope else (), "Correct it, or `git add` it.")
    where = scope.source.path if scope else package.stem or "the top folder"
    raise unresolved(place, f"there is no `{name}` in {where}", remedy)


def may_bind(
    name: str, star: PythonBinding, site: PythonSite, seen: frozenset[PythonScope] = frozenset()
) -> bool:
    """Whether a `from module import *` may bring the name."""
    assert isinstance(star.statement, ast.ImportFrom)
    module = _source_of(star.statement, "", site)
    scope = (
        _scope_of(module, site.place(star.target), site) if isinstance(module, Package) else None
    )
    if scope is None:
        return not name.startswith("_")
    if scope in seen:
        return False
    there = site.at(scope)
    if "__all__" in scope.bindings:
        return name in plain(there.value(ast.Name("__all__", lineno=1)), site.place(star.target))
    return not name.startswith("_") and _has(name, there, seen | {scope})


def are_alike(one: PythonBinding, other: PythonBinding) -> bool:
    """Whether both bind the same, like `import a.b` and `import a.c`, or a repeated import."""

    def origin(binding: PythonBinding) -> object:
        alias, statement, _ = binding
        if not isinstance(alias, ast.alias):
            return alias
        if isinstance(statement, ast.ImportFrom):
            return statement.level, statement.module, alias.name
        return alias.name if alias.asname else alias.name.partition(".")[0]

    return origin(one) == origin(other)


def _has(name: str, site: PythonSite, seen: frozenset[PythonScope] = frozenset()) -> bool:
    now, bindings = site.moment, site.scope.bindings
    if any(not now or each.moment.rank < now.rank for each in bindings.get(name, ())):
        return True
    stars = [each for each in bindings.get("*", ()) if not now or each.moment.rank < now.rank]
    return any(may_bind(name, each, site, seen) for each in stars)


def _scope_of(package: Package, place: Place, site: PythonSite) -> PythonScope | None:
    reader = site.run.reader
    path = file_of(package.stem, reader)
    return module_of(reader.text(path, place), reader).scope if path else None


def _source_of(statement: ast.ImportFrom, name: str, site: PythonSite) -> Package | PythonExternal:
    dotted, place = statement.module or "", site.place(statement)
    if statement.level:
        stem = relative_stem(place.file, statement.level, dotted)
        if stem is None:
            raise dynamic(place, "this imports from outside the repository")
        return Package(stem)
    # A folder with no __init__.py shows itself only by the module within it.
    root = _root([dotted, f"{dotted}.{name}"] if name else [dotted], place, site)
    return PythonExternal(dotted) if root is None else Package(join(root, dotted.replace(".", "/")))


def _root(candidates: list[str], place: Place, site: PythonSite) -> str | None:
    for dotted in candidates:
        roots = roots_holding(place.file, dotted, site.run.reader)
        if len(roots) > 1:
            folders = " or ".join(f"{each or '.'}/" for each in roots)
            raise dynamic(place, f"`{dotted}` may be the one in {folders}")
        if roots:
            return roots[0]
    return None

"""What a file exports, and what its imports and `require` calls bring in."""

from collections.abc import Iterator
from functools import partial

from promptreg.extensions.sources import data_key
from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.references import JAVASCRIPT
from promptreg.extensions.sources.text import Value, unresolved
from promptreg.extensions.sources.typescript import commonjs, paths, syntax
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.names import bound
from promptreg.extensions.sources.typescript.structures import key_of, later
from promptreg.extensions.sources.typescript.syntax import child, has_word, optional, parts
from promptreg.extensions.sources.typescript.values import Entries, Later, TsExternal, constant_text
from promptreg.parsing.reader import extension
from promptreg.wording import did_you_mean


def imported(code: TsCode, node: Node) -> Value:
    """Returns what an import brings in. `node` is the part of it that declares a name."""
    if node.type == "import_require_clause":
        return required(code, child(node, "source"))
    statement = node
    while statement.type != "import_statement":
        statement = code.scopes.parents[statement]
    if node.type == "namespace_import":
        return _namespace(code, child(statement, "source"))
    name = key_of(code, child(node, "name")) if node.type == "import_specifier" else "default"
    return _taken(code, child(statement, "source"), name, node)


def required(code: TsCode, specifier: Node) -> Value:
    target = _target(code, specifier)
    if not isinstance(target, TsCode):
        return target
    return commonjs.exported(target) if commonjs.is_used(target) else _namespace(code, specifier)


def _target(code: TsCode, specifier: Node) -> Value:
    """Loads what an import names: a file's code, a JSON file's data, or a package."""
    name, place = constant_text(code, specifier, code.value(specifier)), code.place(specifier)
    reader = code.reading.reader
    path = code.once(("path", name), specifier, lambda: paths.find(name, place, reader))
    if path is None:
        return TsExternal(name, ())
    if extension(path) not in (*JAVASCRIPT, ".json"):
        raise code.unsure(specifier, "is loaded by a bundler")
    source = reader.text(path, place)
    if extension(path) == ".json":
        return _as_entries(data_key.extract(source, "", place, reader))
    return code.reading.code(source)


def _as_entries(value: Value) -> Value:
    if isinstance(value, dict):
        return Entries({key: partial(_as_entries, item) for key, item in value.items()})
    return [_as_entries(each) for each in value] if isinstance(value, list) else value


def _namespace(code: TsCode, specifier: Node) -> Value:
    target = _target(code, specifier)
    if isinstance(target, TsExternal):
        return target
    if isinstance(target, TsCode):
        items = exports(target)
    else:
        items = (target.items if isinstance(target, Entries) else {}) | {"default": lambda: target}
    return Entries(
        items, code.unsure(specifier, "does not show all that it exports"), is_data=False
    )


def _taken(code: TsCode, specifier: Node, name: str, at: Node) -> Value:
    target = _target(code, specifier)
    if isinstance(target, TsExternal):
        return TsExternal(target.package, (name,))
    # Most names are a file's own, and then the files behind its `export *` need not be read.
    items = own_exports(target) if isinstance(target, TsCode) else {}
    if name not in items:
        items = _namespace(code, specifier).items
    if name in items:
        return code.once(at, at, items[name])
    if isinstance(target, TsCode) and target.module.root.has_error:
        raise target.module.syntax_error(target.module.root)
    message = f"{text_of(specifier)[1:-1]} does not export `{name}`"
    raise unresolved(code.place(at), message, did_you_mean(name, items, "Correct the import."))


def exports(code: TsCode, seen: set[str] | None = None) -> dict[str, Later]:
    seen = set() if seen is None else seen
    seen.add(code.module.source.path)
    items = commonjs.names(code)
    for statement in parts(code.module.root):
        if statement.type == "export_statement" and has_word(statement, "*"):
            target = _target(code, child(statement, "source"))
            if isinstance(target, TsCode) and target.module.source.path not in seen:
                for name, item in exports(target, seen).items():
                    clash = partial(_either, code, statement, items.get(name), item)
                    items |= {} if name == "default" else {name: clash if name in items else item}
    return items | own_exports(code)


def _either(code: TsCode, statement: Node, first: Later | None, second: Later) -> Value:
    if first and first() != second():
        raise code.unsure(statement, "exports a name that another file exports too")
    return second()


def namespace_block(code: TsCode, node: Node) -> Entries:
    """Reads the entries of TypeScript's `namespace Name {}`."""
    body = optional(node, "body")
    return Entries(
        _own(code, body) if body else {}, code.unsure(node, "is not plain data"), is_data=False
    )


def own_exports(code: TsCode) -> dict[str, Later]:
    return _own(code, code.module.root)


def _own(code: TsCode, block: Node) -> dict[str, Later]:
    statements = [each for each in parts(block) if each.type == "export_statement"]
    found: dict[str, Later] = code.once(
        (block, "exports"), block, lambda: dict(x for each in statements for x in _of(code, each))
    )
    return found


def _of(code: TsCode, statement: Node) -> Iterator[tuple[str, Later]]:
    def checked(item: Later) -> Later:
        def value() -> Value:
            code.module.require_sound(statement)
            return item()

        return value

    source, declaration = optional(statement, "source"), optional(statement, "declaration")
    if value := optional(statement, "value"):
        yield "default", checked(later(code, value))
    elif declaration:
        for node in _declared(declaration):
            if binding := code.scopes.declared.get(node):
                name = "default" if has_word(statement, "default") else binding.name
                yield name, partial(bound, code, binding)
    for clause in parts(statement):
        if clause.type == "namespace_export" and source:
            yield key_of(code, parts(clause)[0]), checked(partial(_namespace, code, source))
        for each in parts(clause) if clause.type == "export_clause" else ():
            if each.type == "export_specifier":
                name = key_of(code, optional(each, "alias") or child(each, "name"))
                yield name, checked(partial(_specified, code, each, source))


def _declared(declaration: Node) -> list[Node]:
    if name := optional(declaration, "name"):
        return [name]
    patterns = (optional(each, "name") for each in parts(declaration))
    return [name for each in patterns if each for name in syntax.bound_by(each)]


def _specified(code: TsCode, specifier: Node, source: Node | None) -> Value:
    name = child(specifier, "name")
    if source:
        return _taken(code, source, key_of(code, name), specifier)
    if binding := code.scopes.binding(name):
        return bound(code, binding)
    message = f"`{text_of(name)}` is exported but not declared"
    raise unresolved(code.place(name), message, "Declare it.")

"""A class's fields and methods, and `this`."""

from functools import partial

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.text import Value
from promptreg.extensions.sources.typescript import syntax
from promptreg.extensions.sources.typescript.changes import assignment_to, changes_through, guarded
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.structures import key_of, later
from promptreg.extensions.sources.typescript.syntax import child, has_word, optional, parts
from promptreg.extensions.sources.typescript.values import Entries, TsVariable, variable
from promptreg.parsing.findings import Invalid


def members(code: TsCode, node: Node, *, static: bool | None = None) -> Entries:
    """Lists a class's members, by default static or not, as `Class.NAME` may name either kind."""
    definitions: dict[str, list[Node]] = {}
    for each in parts(child(node, "body")):
        is_member = each.type in ("public_field_definition", "method_definition")
        if not is_member or static not in (None, has_word(each, "static")):
            continue
        if child(each, "name").type != "computed_property_name":
            name = key_of(code, child(each, "name"))
            definitions.setdefault(name, []).append(each)
            for key, definition in _set_by(each) if name == "constructor" else ():
                definitions.setdefault(key, []).append(definition)
    items = {key: partial(_member, code, key, found) for key, found in definitions.items()}
    return Entries(dict(items), code.unsure(node, "does not show all that it holds"), is_data=False)


def _set_by(constructor: Node) -> list[tuple[str, Node]]:
    found = [
        (text_of(child(each, "pattern")), each)
        for each in syntax.parameters(constructor)
        if has_word(each, "readonly") or parts(each)[0].type == "accessibility_modifier"
    ]
    for statement in parts(child(constructor, "body")):
        if statement.type == "expression_statement":
            write = parts(statement)[0]
            left = child(write, "left") if write.type == "assignment_expression" else write
            if left != write and left.type == "member_expression" and parts(left)[0].type == "this":
                found.append((text_of(child(left, "property")), write))
        elif any(x.type == "return_statement" for x in (statement, *syntax.below(statement))):
            break
    return found


def _member(code: TsCode, key: str, definitions: list[Node]) -> Value:
    given = [x for x in definitions if x.type != "public_field_definition" or optional(x, "value")]
    # Which object a write goes to cannot be told, so any write to this key counts.
    accesses = code.scopes.accesses[key]
    for each in accesses:
        code.module.require_sound(each)
    unnamed = [each for each in code.scopes.accesses[None] if parts(each)[0].type == "this"]
    writes = [write for each in (*accesses, *unnamed) if (write := assignment_to(code, each))]
    if others := [each for each in (*given, *writes) if each not in given[:1]]:
        raise code.unsure(others[0], "gives the field another value")
    if not given or any(x.type == "decorator" for each in definitions for x in parts(each)):
        raise code.unsure(definitions[0], "is given its value elsewhere")
    definition = given[0]
    if definition.type.endswith("_parameter"):
        return variable(code, key, child(definition, "pattern"))
    value = later(
        code, optional(definition, "value") or optional(definition, "right") or definition
    )()
    changes = changes_through(code, accesses)
    if changes and isinstance(value, TsVariable):
        raise code.unsure(changes[0].node, "changes the value")
    return guarded(code, value, changes)


def this(code: TsCode, node: Node) -> Entries:
    inner, parents = node, code.scopes.parents
    while (outer := parents.get(inner)) and outer.type != "class_body":
        is_method = inner.type == "method_definition"
        if is_method or (inner.type in syntax.FUNCTIONS and inner.type != "arrow_function"):
            raise _outside(code, node)
        inner = outer
    if outer is None:
        raise _outside(code, node)
    found = members(code, parents[outer], static=has_word(inner, "static"))
    found.doubt = code.unsure(parents[node], "is not defined in this class")
    return found


def _outside(code: TsCode, node: Node) -> Invalid:
    return code.unsure(code.scopes.parents[node], "depends on how its function is called")

"""TypeScript and JavaScript code as a tree of `Node`s."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from promptreg.extensions.sources import javascript
from promptreg.extensions.sources.guarding.tree import ANY, Binding, Import, Kind, Node, Parameter
from promptreg.extensions.sources.javascript import text_of
from promptreg.extensions.sources.typescript import syntax
from promptreg.extensions.sources.typescript.syntax import optional, parts
from promptreg.parsing.scalars import parse_number

_Syntax = javascript.Node
_NAMES = ("identifier", "this", "super", "shorthand_property_identifier_pattern")
_TYPES = ("type_annotation", "type_arguments", "interface_declaration", "type_alias_declaration")
_COMPARISONS = ("==", "===", "!=", "!==", "<", "<=", ">", ">=", "in", "instanceof")
_PUNCTUATION = frozenset(",;()[]{}")


def tree_of(path: str, code: str) -> Node:
    root = javascript.parse(code, jsx=javascript.has_jsx(path))
    return _new(root, Kind.MODULE, path, *parts(root))


def _new(at: _Syntax, kind: Kind, value: Any = None, *within: Node | _Syntax | None) -> Node:
    made = [each if isinstance(each, Node) else _one(each) for each in within if each]
    return Node(kind, value, made, range(at.start_point[0] + 1, at.end_point[0] + 2))


def _block(at: _Syntax, *within: Node | _Syntax | None) -> Node:
    return _new(at, Kind.OTHER, "block", *within)


def _one(node: _Syntax) -> Node:
    node = syntax.unwrapped(node)
    return _statement(node) or _expression(node)


def _statement(node: _Syntax) -> Node | None:
    field, name = node.child_by_field_name, optional(node, "name")
    match node.type:
        case kind if kind in syntax.FUNCTIONS:
            return _function(node, text_of(name) if name else "")
        case kind if kind in syntax.CLASSES:
            heritage = (
                e for each in parts(node) if each.type == "class_heritage" for e in parts(each)
            )
            bases = (_new(each, Kind.BASE, None, *parts(each)[:1]) for each in heritage)
            about, label = _new(node, Kind.ABOUT), text_of(name) if name else ""
            return _new(node, Kind.CLASS, label, about, *bases, field("body"))
        case "enum_declaration" if name and (body := field("body")):
            given = (each for each in parts(body) if each.type == "enum_assignment")
            pairs = (_new(e, Kind.PAIR, text_of(parts(e)[0]), parts(e)[-1]) for e in given)
            members = _new(node, Kind.MAPPING, None, *pairs)
            return _new(node, Kind.ASSIGN, Binding.DECLARES, name, members)
        case "internal_module" if name:  # its names count as the file's own
            return _block(node, _new(node, Kind.IMPORT, Import(text_of(name), "")), field("body"))
        case "import_statement" | "export_statement":
            return _block(node, *_exchanged(node), field("declaration"))
        case "variable_declarator" | "public_field_definition" if name:
            return _block(node, *_declared(node, name, field("value")))
        case "assignment_expression" if left := field("left"):
            return _assignment(node, _one(left), field("right"))
        case "augmented_assignment_expression" | "update_expression":
            value = _new(node, Kind.OTHER, _operators(node), field("right"))
            return _new(node, Kind.ASSIGN, Binding.ADDS, parts(node)[0], value)
        case "unary_expression" if syntax.has_word(node, "delete"):
            return _new(node, Kind.ASSIGN, Binding.SETS, field("argument"), _block(node))
        case "return_statement" | "yield_expression":
            return _new(node, Kind.RETURN, None, next(iter(parts(node)), _block(node)))
        case "if_statement" | "ternary_expression":
            return _new(node, Kind.BRANCH, None, *parts(node))
        case "switch_statement" if body := field("body"):
            test = _block(node, field("value"), *(optional(each, "value") for each in parts(body)))
            return _new(node, Kind.BRANCH, None, test, *parts(body))
        case "for_in_statement":
            head = _new(node, Kind.ASSIGN, Binding.ITERATES, field("left"), field("right"))
            return _new(node, Kind.LOOP, None, head, field("body"))
        case "for_statement" | "while_statement" | "do_statement":
            head = _block(node, *(each for each in parts(node) if each != field("body")))
            return _new(node, Kind.LOOP, None, head, field("body"))
        case "break_statement" | "continue_statement":
            return _new(node, Kind.JUMP, node.type)
    return None


def _expression(node: _Syntax) -> Node:
    field, within = node.child_by_field_name, [e for e in parts(node) if e.type not in _TYPES]
    match node.type:
        case "await_expression" | "expression_statement" if within:
            return _one(within[0])
        case kind if kind in _NAMES:
            return _new(node, Kind.NAME, text_of(node))
        case "string":
            return _new(node, Kind.TEXT, _unescaped(text_of(node)[1:-1]))
        case "template_string":
            return _template(node)
        case "number" | "true" | "false":
            value = parse_number(text_of(node)) if node.type == "number" else node.type == "true"
            return _new(node, Kind.LITERAL, text_of(node) if value is None else value)
        case kind if kind in syntax.ACCESSES and len(within) > 1:
            key = syntax.plain_key(node) or (None if within[-1].type == "number" else ANY)
            return _new(node, Kind.MEMBER, key, within[0], None if key else within[-1])
        case "call_expression" | "new_expression" if within:
            given = field("arguments")
            arguments = parts(given) if given and given.type == "arguments" else [given]
            return _new(node, Kind.CALL, None, within[0], *arguments)
        case "object":
            return _new(node, Kind.MAPPING, None, *within)
        case "pair" if within[0].type != "computed_property_name":
            return _new(node, Kind.PAIR, text_of(within[0]).strip("'\""), within[-1])
        case "shorthand_property_identifier":
            return _new(node, Kind.PAIR, text_of(node), _new(node, Kind.NAME, text_of(node)))
        case "spread_element":
            return _new(node, Kind.SPREAD, None, *within)
        case "binary_expression" if syntax.has_word(node, *_COMPARISONS):
            return _new(node, Kind.TEST, _operators(node), *within)
    label = _operators(node) if node.children else text_of(node)
    return _new(node, Kind.OTHER, f"{node.type} {label}", *within)


def _operators(node: _Syntax) -> str:
    return " ".join(e.type for e in node.children if not e.is_named and e.type not in _PUNCTUATION)


def _unescaped(written: str) -> str:
    with suppress(ValueError):
        return javascript.unescape(written)
    return written


def _template(node: _Syntax) -> Node:
    pieces: list[Node] = []
    text = ""
    for each in parts(node):
        if each.type == "template_substitution":
            pieces += _new(node, Kind.TEXT, _unescaped(text)), _block(each, *parts(each))
            text = ""
        else:
            text += text_of(each)
    last = _new(node, Kind.TEXT, _unescaped(text))
    return _new(node, Kind.OTHER, "template", *pieces, last) if pieces else last


def _function(node: _Syntax, name: str) -> Node:
    parameters = []
    for position, each in enumerate(syntax.parameters(node)):
        pattern = optional(each, "pattern") or each
        at = None if pattern.type == "rest_pattern" else position
        for bound, key, default in _bound(pattern):
            given = Parameter(text_of(bound), at, key)
            parameters.append(_new(each, Kind.PARAMETER, given, default or optional(each, "value")))
            # `constructor(private tone)` also sets `this.tone`.
            if any(e.type in ("accessibility_modifier", "readonly") for e in each.children):
                own = _new(each, Kind.MEMBER, given.name, _new(each, Kind.NAME, "this"))
                parameters.append(_new(each, Kind.ASSIGN, Binding.SETS, own, bound))
    body = optional(node, "body")
    is_short = body and body.type != "statement_block"
    result = _new(node, Kind.RETURN, None, body) if is_short else body
    return _new(node, Kind.FUNCTION, name, _new(node, Kind.ABOUT), *parameters, result)


def _bound(pattern: _Syntax) -> Iterator[tuple[_Syntax, str, _Syntax | None]]:
    """Yields each name of a pattern, with the key that it takes and its default."""
    is_object = pattern.type == "object_pattern"
    for entry in parts(pattern) if is_object else [pattern]:
        default = optional(optional(entry, "value") or entry, "right")
        for name in syntax.bound_by(entry):
            has_key = is_object and entry.type != "rest_pattern"
            yield name, text_of(optional(entry, "key") or name) if has_key else "", default


def _declared(node: _Syntax, pattern: _Syntax, value: _Syntax | None) -> Iterator[Node]:
    is_field = pattern.type.endswith("property_identifier")
    for name, key, default in [(pattern, "", None)] if is_field else _bound(pattern):
        given = _one(value) if value else _block(node)
        given = _new(node, Kind.MEMBER, key, given) if key else given
        root, keys = given.root()
        is_required = root.kind is Kind.CALL and root.parts[0].value == "require"
        if is_required and root.parts[1:] and not keys[1:]:
            module, original = str(root.parts[1].value), "".join(filter(None, keys))
            yield _new(node, Kind.IMPORT, Import(text_of(name), module, original))
            continue
        given = _block(node, given, default) if default else given
        yield _new(node, Kind.ASSIGN, Binding.DECLARES, _new(name, Kind.NAME, text_of(name)), given)


def _assignment(node: _Syntax, target: Node, value: _Syntax | None) -> Node:
    owner, _, name = target.dotted.rpartition(".")
    if owner in ("exports", "module.exports") and not (value and text_of(value) == name):
        return _new(node, Kind.ASSIGN, Binding.DECLARES, _new(node, Kind.NAME, name), value)
    return _new(node, Kind.ASSIGN, Binding.SETS, target, value or _block(node))


def _exchanged(statement: _Syntax) -> Iterator[Node]:
    """Yields the names that an import brings, or that an export passes on."""
    source, declaration = optional(statement, "source"), optional(statement, "declaration")
    module = text_of(source)[1:-1] if source else ""
    default = optional(statement, "value") or (declaration and optional(declaration, "name"))
    if default and syntax.has_word(statement, "default"):
        name = _new(statement, Kind.NAME, "default")
        yield _new(statement, Kind.ASSIGN, Binding.DECLARES, name, default)
    if syntax.has_word(statement, "*"):
        yield _new(statement, Kind.IMPORT, Import("*", module, "*"))
    for each in () if default or declaration else syntax.below(statement):
        if each.type.endswith("_specifier") and (source or parts(each)[1:]):
            original, new = text_of(parts(each)[0]), text_of(parts(each)[-1])
            yield _new(each, Kind.IMPORT, Import(new, module, original))
        elif each.type == "identifier" and each.parent and "specifier" not in each.parent.type:
            original = "default" if each.parent.type == "import_clause" else ""
            yield _new(each, Kind.IMPORT, Import(text_of(each), module, original))

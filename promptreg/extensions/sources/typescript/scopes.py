"""Which declaration each name in a file stands for."""

from collections import defaultdict
from dataclasses import dataclass, field

from promptreg.extensions.sources.javascript import Node, text_of
from promptreg.extensions.sources.typescript import syntax
from promptreg.extensions.sources.typescript.syntax import bound_by, optional, parts

_BLOCKS = {"statement_block", "switch_body", "for_statement", "for_in_statement", "catch_clause"}
# What is in these runs at another time than what is around them.
_BODIES = syntax.FUNCTIONS | {"class_body"}
_NAMED = syntax.FUNCTION_DECLARATIONS | syntax.CLASSES | {"enum_declaration", "internal_module"}
_NAMES = {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}


@dataclass(eq=False)
class TsScope:
    node: Node
    outer: "TsScope | None"
    bindings: dict[str, "TsBinding"] = field(default_factory=dict)

    @property
    def body(self) -> "TsScope":
        """The function, class or file that it is in."""
        scope = self
        while scope.outer and scope.node.type not in _BODIES:
            scope = scope.outer
        return scope


@dataclass(eq=False)
class TsBinding:
    node: Node
    # The declarator, parameter, function, class, import or loop that brings the name in.
    declaration: Node
    scope: TsScope
    repeated_at: Node | None = None

    @property
    def name(self) -> str:
        return text_of(self.node)

    @property
    def is_local(self) -> bool:
        return self.scope.body.node.type in syntax.FUNCTIONS


class Scopes:
    def __init__(self, root: Node) -> None:
        self.top = TsScope(root, None)
        self.declared: dict[Node, TsBinding] = {}
        # tree-sitter finds a parent by walking down from the root, which is slow in a long sum.
        self.parents: dict[Node, Node] = {}
        self.around: dict[Node, TsScope] = {}
        self.mentions: dict[str, list[Node]] = defaultdict(list)
        # Each `something.key`, by key.
        self.accesses: dict[str | None, list[Node]] = defaultdict(list)
        pending = [(root, self.top)]
        while pending:
            node, scope = pending.pop()
            inner = TsScope(node, scope) if node.type in _BLOCKS or node.type in _BODIES else scope
            self._note(node, scope, inner)
            for each in reversed(node.named_children):
                self.parents[each] = node
                pending.append((each, inner))

    def binding(self, name: Node) -> TsBinding | None:
        scope, spelled = self.around.get(name), text_of(name)
        while scope and spelled not in scope.bindings:
            scope = scope.outer
        return scope.bindings[spelled] if scope else None

    def uses(self, binding: TsBinding) -> list[Node]:
        named = self.mentions[binding.name]
        return [each for each in named if each != binding.node and self.binding(each) is binding]

    def _note(self, node: Node, scope: TsScope, inner: TsScope) -> None:
        kind = node.type
        if kind in _NAMES or kind == "this":
            self.around[node] = scope
            self.mentions[text_of(node)].append(node)
        elif kind in syntax.ACCESSES:
            self.accesses[syntax.plain_key(node)].append(node)
        elif kind == "variable_declarator":
            is_var = self.parents[node].type == "variable_declaration"
            self._bind_all(optional(node, "name"), node, scope.body if is_var else scope)
        elif kind == "for_in_statement" and (word := optional(node, "kind")):
            self._bind_all(
                optional(node, "left"), node, scope.body if word.type == "var" else inner
            )
        elif kind == "catch_clause":
            self._bind_all(optional(node, "parameter"), node, inner)
        elif kind == "import_specifier":
            self._bind_all(optional(node, "alias") or optional(node, "name"), node, scope)
        elif kind in ("import_clause", "namespace_import", "import_require_clause"):
            self._bind_all(next(iter(parts(node)), None), node, scope)
        elif kind in _NAMED and kind != "class" and (name := optional(node, "name")):
            self._bind(name, node, scope)
        if kind in syntax.FUNCTIONS:
            for parameter in syntax.parameters(node):
                self._bind_all(parameter, parameter, inner)
        own_name = optional(node, "name") if kind in syntax.FUNCTION_VALUES else None
        if own_name and text_of(own_name) not in inner.bindings:
            self._bind(own_name, node, inner)

    def _bind_all(self, pattern: Node | None, declaration: Node, scope: TsScope) -> None:
        for name in bound_by(pattern) if pattern else ():
            self._bind(name, declaration, scope)

    def _bind(self, name: Node, declaration: Node, scope: TsScope) -> None:
        if earlier := scope.bindings.get(text_of(name)):
            earlier.repeated_at = name
        else:
            scope.bindings[text_of(name)] = self.declared[name] = TsBinding(
                name, declaration, scope
            )

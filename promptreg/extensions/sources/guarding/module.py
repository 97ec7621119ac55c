"""One file of code, parsed: what it declares, and where each name is spelt or called."""

from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple
from weakref import WeakValueDictionary

from promptreg.extensions.sources.guarding.tree import Binding, Kind, Node
from promptreg.parsing.reader import extension


class Variable(NamedTuple):
    """A name in its scope. What a method keeps on `self` is in the scope of the class."""

    scope: Node
    name: str


class Module:
    def __init__(self, tree: Node) -> None:
        self.tree, self._path = tree, tree.value
        self.declared: dict[Variable, list[Node]] = defaultdict(list)
        # The names and the members, by how they are spelt.
        self.spelt: dict[str, list[Node]] = defaultdict(list)
        self.calls: list[Node] = []
        # The calls, mappings and pairs, any of which may write a message.
        self.builders: list[Node] = []
        self.imports: list[Node] = []
        self._note(tree, tree, 0)

    def variable(self, name: Node) -> Variable:
        """Finds the scope that declares a name, or else takes the file's."""
        nearest = name.scope
        visible = (e for e in name.above() if e.kind is not Kind.CLASS or e is nearest)
        found = (Variable(each, name.value) for each in visible)
        return next((e for e in found if e in self.declared), Variable(self.tree, name.value))

    def imports_from(self, library: str) -> bool:
        return any(each.value.module.partition(".")[0] == library for each in self.imports)

    def _note(self, node: Node, scope: Node, order: int) -> int:
        kind, node.file = node.kind, self._path
        if kind is Kind.NAME or kind is Kind.MEMBER:
            self.spelt[node.value].append(node)
        elif kind is Kind.CALL:
            self.calls.append(node)
            self.builders.append(node)
        elif kind is Kind.OTHER or kind is Kind.MAPPING:
            if kind is Kind.MAPPING or (node.value == "Tuple Load" and len(node.parts) == 2):
                self.builders.append(node)
        elif kind is Kind.IMPORT or kind is Kind.PARAMETER:
            self.declared[Variable(scope, node.value.name)].append(node)
            self.imports += [node] * (kind is Kind.IMPORT)
        elif kind is Kind.ASSIGN and node.value in (Binding.DECLARES, Binding.ITERATES):
            for each in targets(node):
                if each.kind is Kind.NAME:
                    self.declared[Variable(scope, each.value)].append(node)
        elif kind is Kind.FUNCTION or kind is Kind.CLASS:
            self.declared[Variable(scope, node.value)].append(node)
            scope = node
        elif kind is Kind.COMPREHENSION:
            scope = node
        for part in node.parts:
            order = self._note(part, scope, order)
        node.order = order + 1
        return node.order


def targets(assignment: Node) -> list[Node]:
    """Lists what is assigned to, which is several things in `a, b = ...`."""
    found = [assignment.parts[0]]
    for each in found:
        found += () if each.kind in (Kind.NAME, Kind.MEMBER) else each.parts
    return found


_IN_USE: WeakValueDictionary[tuple[str, str], Module] = WeakValueDictionary()


@lru_cache(maxsize=256)
def parsed(path: str, code: str) -> Module | None:
    """Parses a file once for the base and the target."""
    module = _IN_USE.get((path, code)) or parse(path, code)
    return module and _IN_USE.setdefault((path, code), module)


def parse(path: str, code: str) -> Module | None:
    language = "python" if extension(path) == ".py" else "typescript"
    with suppress(RecursionError):
        tree = import_module(f"{__package__}.{language}_tree").tree_of(path, code)
        return tree and Module(tree)
    return None

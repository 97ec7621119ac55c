"""Code in any language, reduced to what shows where a value comes from.

Comments, layout and the style of quotes are gone, so an edit to those changes nothing here.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple


class Kind(Enum):
    """What a node is. Each comment gives its `value`, and then its `parts`."""

    MODULE = auto()  # the path; the statements
    FUNCTION = auto()  # the name; ABOUT, the parameters and the statements
    CLASS = auto()  # the name; ABOUT, each BASE and the statements
    COMPREHENSION = auto()  # a label; its ASSIGNs, its conditions and its item
    ABOUT = auto()  # nothing; the docstring, annotations and decorators, which describe a tool
    BASE = auto()  # nothing; the class that is inherited
    PARAMETER = auto()  # a Parameter; the default, if it has one
    IMPORT = auto()  # an Import
    ASSIGN = auto()  # a Binding; the target and the value
    RETURN = auto()  # nothing; the value
    BRANCH = auto()  # nothing; the condition, and then each arm
    LOOP = auto()  # nothing; its ASSIGN or its condition, and the body
    JUMP = auto()  # `break` or `continue`
    NAME = auto()  # the name
    MEMBER = auto()  # the key, or else None or ANY; the owner, and then a computed key
    CALL = auto()  # nothing; the callee and the arguments
    MAPPING = auto()  # nothing; the entries
    PAIR = auto()  # the key; the value
    SPREAD = auto()  # nothing; the value
    TEXT = auto()  # the text
    LITERAL = auto()  # the number or the boolean
    TEST = auto()  # the operator; what it compares
    OTHER = auto()  # a label; whatever is within


class Binding(Enum):
    DECLARES = auto()
    SETS = auto()  # a name of an outer scope, or a member
    ADDS = auto()
    ITERATES = auto()


class Parameter(NamedTuple):
    name: str
    # None if it takes all the arguments that are left.
    position: int | None
    # The entry of the argument that it takes, as in `function f({tone})`.
    key: str = ""


class Import(NamedTuple):
    name: str
    module: str
    # Empty for the module itself.
    original: str = ""


# The keys that lead into a value. None is any item, and ANY is any item or attribute.
Keys = tuple[str | None, ...]
ANY = ""
# The labels of a list that is written out.
LISTS = ("List Load", "Tuple Load", "array ")
_SCOPES = (Kind.MODULE, Kind.FUNCTION, Kind.CLASS, Kind.COMPREHENSION)


class Node:
    __slots__ = ("file", "kind", "lines", "order", "parent", "parts", "value")

    def __init__(self, kind: Kind, value: Any, parts: list["Node"], lines: range) -> None:
        self.kind, self.value, self.parts, self.lines = kind, value, parts, lines
        self.parent: Node = self
        # Its rank by where it ends, which is about the order in which the code runs.
        self.order = 0
        self.file = ""
        for part in parts:
            part.parent = self

    def above(self) -> Iterator["Node"]:
        node = self
        while node.parent is not node:
            yield (node := node.parent)

    def below(self, *, nested: bool = True) -> Iterator["Node"]:
        """Yields the nodes within. Without `nested`, it enters no function or class."""
        pending = self.parts[::-1]
        while pending:
            yield (node := pending.pop())
            if nested or node.kind not in (Kind.FUNCTION, Kind.CLASS):
                pending += node.parts[::-1]

    @property
    def scope(self) -> "Node":
        return next((each for each in self.above() if each.kind in _SCOPES), self)

    @property
    def function(self) -> "Node":
        """Returns the function that it is in, or else the module."""
        kinds = (Kind.FUNCTION, Kind.MODULE)
        return next((each for each in self.above() if each.kind in kinds), self)

    def root(self) -> tuple["Node", Keys]:
        """Splits `a.b["c"]` into `a` and its keys."""
        node, keys = self, []
        while node.kind is Kind.MEMBER:
            keys.append(node.value)
            node = node.parts[0]
        return node, tuple(keys[::-1])

    def whole(self) -> "Node":
        """Returns all of `a.b["c"]`, given `a`."""
        node = self
        while node.parent.kind is Kind.MEMBER and node.parent.parts[0] is node:
            node = node.parent
        return node

    @property
    def dotted(self) -> str:
        root, keys = self.root()
        return ".".join([root.value if root.kind is Kind.NAME else "", *map(str, keys)])

    @property
    def calls_around(self) -> list["Node"]:
        return [each for each in self.above() if each.kind is Kind.CALL]

    @property
    def shape(self) -> tuple[object, ...]:
        """Returns what is the same for the same code, wherever it stands."""
        return tuple((each.kind, each.value, len(each.parts)) for each in (self, *self.below()))

    @property
    def is_template(self) -> bool:
        """Whether it is an f-string, or a template literal with fields."""
        return self.kind is Kind.OTHER and self.value in ("JoinedStr", "template")

    @property
    def is_called(self) -> bool:
        return self.parent.kind is Kind.CALL and self.parent.parts[0] is self


def overlap(one: Keys, other: Keys) -> bool:
    """Whether the two may lead to the same value, or one of them to a part of the other."""
    return all(a == b or not (a and b) for a, b in zip(one, other, strict=False))

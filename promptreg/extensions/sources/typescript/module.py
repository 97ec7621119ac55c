"""One parsed file, and the state of one reading of it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from promptreg import limits
from promptreg.extensions.sources.javascript import Node, has_jsx, parse
from promptreg.extensions.sources.text import SourceText, Value, dynamic, unresolved
from promptreg.extensions.sources.typescript.scopes import Scopes
from promptreg.extensions.sources.typescript.syntax import brief
from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.parsing.reader import Reader, conflict_in


class TsModule:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.root = parse(source.text, jsx=has_jsx(source.path))
        if self.root.has_error and (conflict := conflict_in(source)):
            raise conflict
        self.scopes = Scopes(self.root)

    def place(self, node: Node) -> Place:
        row, offset = node.start_point
        line = self.source.lines[row] if row < len(self.source.lines) else ""
        if not line.isascii():
            offset = len(line[:offset].encode()[:offset].decode(errors="ignore"))
        return self.source.at_line(row + 1, offset + 1)

    def require_sound(self, node: Node) -> None:
        """Raises for a syntax error near the node.

        The grammar lags behind the language, so an error far from the text is let be.
        """
        if not self.root.has_error:
            return
        while (parent := self.scopes.parents.get(node)) and parent != self.root:
            node = parent
        if node.has_error or self.root.is_error:
            raise self.syntax_error(node if node.has_error else self.root)
        for other in (node.prev_named_sibling, node.next_named_sibling):
            if other and other.has_error and (other.is_error or _share_a_line(node, other)):
                raise self.syntax_error(other)

    def syntax_error(self, node: Node, place: Place | None = None) -> Invalid:
        while not node.is_error and (wrong := [each for each in node.children if each.has_error]):
            node = wrong[0]
        remedy = "Correct the syntax, or move the text into a file of its own."
        message = "this code cannot be parsed"
        return Invalid("parse-error", place or self.place(node), message, remedy)


def _share_a_line(one: Node, other: Node) -> bool:
    return one.end_point[0] == other.start_point[0] or other.end_point[0] == one.start_point[0]


_PARSED: WeakKeyDictionary[Reader, dict[Source, TsModule]] = WeakKeyDictionary()


@dataclass
class Reading:
    """What is shared by all the files that one reference leads to."""

    reader: Reader
    # Passed in, because the modules that it is made of need it too.
    evaluate: Callable[["TsCode", Node], Value]
    known: dict[Hashable, Value] = field(default_factory=dict)
    begun: set[Hashable] = field(default_factory=set)
    # The declaration that each variable of the case stands for.
    variables: dict[str, tuple[TsModule, Node]] = field(default_factory=dict)
    # What `map` has given to each parameter.
    arguments: dict[Node, Value] = field(default_factory=dict)
    depth: int = 0
    work: int = 0

    def code(self, source: Source) -> "TsCode":
        parsed = _PARSED.setdefault(self.reader, {})
        if source not in parsed:
            parsed[source] = TsModule(source)
        return TsCode(parsed[source], self)


class TsCode:
    """A file as it is being read."""

    def __init__(self, module: TsModule, reading: Reading) -> None:
        self.module = module
        self.reading = reading
        self.scopes = module.scopes
        self.place = module.place

    def value(self, node: Node) -> Value:
        if self.reading.depth >= limits.NESTING:
            raise too_deep(self.place(node))
        self.reading.depth += 1
        try:
            value = self.reading.evaluate(self, node)
        finally:
            self.reading.depth -= 1
        self.spend(1 + _size(value), node)
        return value

    def once(self, key: Hashable, node: Node, work_out: Callable[[], Value]) -> Value:
        reading, key = self.reading, (self.module, key)
        if key not in reading.known:
            if key in reading.begun:
                message = f"{brief(node)} is defined in terms of itself"
                raise unresolved(self.place(node), message, "Break the cycle.")
            reading.begun.add(key)
            try:
                reading.known[key] = work_out()
            finally:
                reading.begun.remove(key)
        return reading.known[key]

    def spend(self, work: int, node: Node) -> None:
        self.reading.work += work
        if self.reading.work > limits.TEMPLATE_STEPS:
            raise too_large(self.place(node))

    def unsure(self, node: Node, what: str = "is computed") -> Invalid:
        return dynamic(self.place(node), f"{brief(node)} {what}")


def _size(value: Value) -> int:
    if isinstance(value, SourceText):
        fields = (each for each, _ in value.pieces if not isinstance(each, str))
        return len(value.pieces) + sum(len(each.identity) for each in fields) // 100
    return len(value) if isinstance(value, list) else 0


def too_deep(place: Place) -> Invalid:
    return Invalid("parse-error", place, "the code is nested too deeply", "Simplify it.")


def too_large(place: Place) -> Invalid:
    return Invalid("parse-error", place, "the value is too large", "Shorten it.")

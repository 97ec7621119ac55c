"""Lists all the code that may go into a value, apart from what a source reads.

It errs towards listing too much. A name with one origin counts as that origin, so the tokens stay
the same when code is renamed, moved, or given a variable or a function of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from promptreg.extensions.sources.discovery.facts import names_file
from promptreg.extensions.sources.guarding import arguments
from promptreg.extensions.sources.guarding.module import Variable
from promptreg.extensions.sources.guarding.program import (
    MAKERS,
    NAMESPACES,
    SELF,
    WHOLE,
    Program,
    bases,
    member_of,
    name_of,
    results,
)
from promptreg.extensions.sources.guarding.sources import Sources
from promptreg.extensions.sources.guarding.tree import ANY, Binding, Keys, Kind, Node, overlap
from promptreg.extensions.sources.guarding.wording import are_stop_words, is_prose
from promptreg.extensions.sources.guarding.writes import Write, arguments_for, writes_to

# How many nodes a trace visits, and how many each argument gets even when those are used up.
_MOST_NODES, _OWN_NODES = 10_000, 200
# How often a function is entered for one argument. After that, all its callers count as one.
_MOST_ENTRIES = 6
_DEEPEST = 30
# What they are given ends up in the text.
_FILLING = ("format", "format_map", "render", "substitute", "safe_substitute", "replace")
_BUILDING = (*_FILLING, "replaceAll", "join", "concat", "dedent", "str", "append", "extend", "push")
# The methods that run when an object is printed or called.
_IMPLICIT = ("__str__", "__repr__", "__format__", "__call__", "toString", "toJSON")
# Calls, each with the function that it enters. The last is the innermost.
Stack = tuple[tuple[Node, Node], ...]
Token = tuple[str, Any]


class Way(NamedTuple):
    """How the trace came to a node."""

    stack: Stack = ()
    # The argument of the model call that it is part of. Empty until that is known.
    argument: str = ""
    # A source reads it.
    is_read: bool = False
    # While a source reads it, that source's variables.
    variables: frozenset[str] = frozenset()
    # The case's variable that stands in for it.
    variable: str = ""
    # It only chooses between values.
    is_test: bool = False
    # It is given to a library's function, so a short text is more likely a key than wording.
    is_handed_on: bool = False
    # It is in a caller that the trace has gone up to.
    is_above: bool = False

    @property
    def setting(self) -> str:
        """Returns the argument's name in model.yaml, which is empty if it is no setting."""
        return arguments.setting_named(self.argument) or ""


@dataclass
class Step:
    """A statement or an argument, which is what a message can point at."""

    node: Node
    way: Way
    shape: list[Token] = field(default_factory=list)
    wording: list[tuple[Node, str]] = field(default_factory=list)

    @property
    def identity(self) -> object:
        return self.way.argument, *self.shape, *(each.value for each, _ in self.wording)


class Trace:
    def __init__(self, program: Program, sources: Sources, *, stops_at: Node | None = None) -> None:
        """Starts a trace. It does not go up to the callers of the function `stops_at`."""
        self._program, self._sources, self._stops_at = program, sources, stops_at
        self.steps: list[Step] = []
        # By the name of a setting. All that is no setting is under the empty name.
        self.tokens: dict[str, list[Token]] = defaultdict(list)
        self.sources: set[str] = set()
        # Each of those with the key, such as `system`, whose text it met.
        self.texts: set[tuple[str, str]] = set()
        # The variables that a source reads, each with the part that it reads.
        self.read: set[tuple[Variable, Keys]] = set()
        self.files: set[str] = set()
        self._open: list[Step] = []
        # The variables of the cases. They come last, so that their order in a source is no edit.
        self._supplied: dict[tuple[Variable, Way], Node] = {}
        # It met a bound, and so may lack some of what goes into the value.
        self.is_cut = False
        self._entries: Counter[tuple[Node, str]] = Counter()
        self._visits: Counter[str] = Counter()
        self._visited = 0
        self._active: set[object] = set()
        # By argument, the variables that were met, each with the place of its first token.
        self._numbers: dict[object, dict[object, int]] = defaultdict(dict)
        self._pending: list[tuple[list[Write], Variable, Node, Keys, Way]] = []

    def follow(self, node: Node, way: Way = Way(), tests: Iterable[Node] = ()) -> "Trace":  # noqa: B008
        try:
            self._step(node, (), way)
            for each in tests:
                self._condition(each, node, way)
            while self._pending or self._supplied:
                self._go_on()
        except RecursionError:
            self.is_cut = True
        return self

    def _go_on(self) -> None:
        if self._pending:
            writes, variable, use, keys, way = self._pending.pop(0)
            for write in (each for each in writes if not self._is_spent(way)):
                self._write(write, variable, use, keys, way, is_alone=False)
        else:
            variable, way = min(self._supplied, key=lambda each: each[0].name)
            use = self._supplied.pop((variable, way))
            with self._within(use, way, is_listed=False):
                self._variable(variable, use, (), way)

    @property
    def settings(self) -> dict[str, list[Token]]:
        return {name: each for name, each in self.tokens.items() if name and each}

    def _emit(self, way: Way, token: Token, shown: Token | None = None) -> None:
        if not way.is_read:
            self.tokens[way.setting].append(token)
            self._open[-1].shape.append(shown or token)

    @contextmanager
    def _within(self, node: Node, way: Way, *, is_listed: bool = True) -> Iterator[None]:
        self._open.append(Step(node, way))
        self.steps += self._open[-1:] * (is_listed and not way.is_read)
        self.files.add(node.file)
        yield
        self._open.pop()

    def _step(self, node: Node, keys: Keys, way: Way, *tokens: Token) -> None:
        with self._within(node, way):
            for each in tokens:
                self._emit(way, each)
            self._visit(node, keys, way)

    def _visit(self, node: Node, keys: Keys, way: Way) -> None:
        self._visits[way.argument] += 1
        self._visited += 1
        self._program.work += 1
        if node in self._sources.nodes and node.kind is not Kind.FUNCTION:
            way = self._reading(node, way)
        match node.kind:
            case Kind.NAME | Kind.MEMBER:
                self._name(node, keys, way)
            case Kind.CALL:
                self._call(node, keys, way)
            case Kind.TEXT:
                self._text(node, way)
            case Kind.LITERAL:
                self._emit(way, ("literal", node.value))
            case Kind.PAIR:
                self._pair(node, keys, way)
            case Kind.FUNCTION | Kind.CLASS:
                self._definition(node, keys, way)
            case Kind.MAPPING | Kind.SPREAD if keys or not way.argument:
                self._all(node.parts, keys, way)
            case Kind.BRANCH:
                self._step(node.parts[0], (), way._replace(is_test=True), ("if", None))
                self._all(node.parts[1:], keys, way)
            case _:
                self._emit(way, (node.kind.name, node.value))
                self._all(
                    node.parts, (), way._replace(is_test=way.is_test or node.kind is Kind.TEST)
                )
                self._emit(way, ("end", None))

    def _all(self, nodes: list[Node], keys: Keys, way: Way) -> None:
        for each in nodes:
            self._visit(each, keys, way)

    def _meet(self, senders: set[str], uses: frozenset[tuple[str, str]], way: Way) -> None:
        self.sources |= senders
        self.texts |= {(name, key) for name, key in uses if name and key != "settings"}
        self._emit(way, ("source", way.argument != "source" and uses))

    def _reading(self, node: Node, way: Way) -> Way:
        self._meet(self._sources.nodes[node], self._sources.uses[node], way)
        versions = (self._sources.versions[name] for name in self._sources.nodes[node])
        variables = frozenset(name for each in versions for name in each.variables)
        return way._replace(is_read=True, variables=variables)

    def _text(self, node: Node, way: Way) -> None:
        text = node.value
        for file, senders in self._sources.files.items():
            if _names(text, file):
                self._meet(senders, self._sources.uses[file], way)
                return
        is_wording = is_prose(text) if way.is_handed_on else any(map(str.isalpha, text))
        is_wording &= not (way.is_test or way.argument == "role" or node.parent.value == "role")
        if is_wording and not way.setting:
            self._open[-1].wording.append((node, way.variable))
            self._emit(way, ("literal", text), ("wording", None))
        else:
            self._emit(way, ("literal", text))
        for file in self._program.text_files(text) if not way.is_read else ():
            self.files.add(file)
            content = self._program.text(file)
            whole = Node(Kind.TEXT, content, [], range(1, content.count("\n") + 2))
            whole.file = file
            self.steps.append(Step(whole, way, [], [(whole, way.variable)]))
            self._emit(way, ("file", content), ("file", None))

    def _pair(self, node: Node, keys: Keys, way: Way) -> None:
        if keys and keys[0] not in (node.value, None, ANY):
            return
        if keys[:1] == (node.value,):
            self._step(node.parts[0], keys[1:], way)
            return
        key = arguments.folded(node.value)
        is_code_of_tool = way.argument in arguments.DESCRIBED and key in ("execute", "func")
        is_carriage = not way.argument and (key in arguments.CARRIAGE or arguments.is_label(node))
        if is_code_of_tool or is_carriage:
            return
        if not way.argument and key not in arguments.HOLDERS:
            way = way._replace(argument=key, is_handed_on=False)
        is_plain = way.argument != key or not arguments.setting_named(key)
        self._step(node.parts[0], keys[1:], way, *[("key", node.value)] * is_plain)

    def _definition(self, node: Node, keys: Keys, way: Way) -> None:
        """Follows a function or a class that is used as a value."""
        if (node, keys, way) in self._active:
            return
        self._active.add((node, keys, way))
        is_tool = way.argument in arguments.DESCRIBED
        if node.kind is Kind.CLASS and self._has(node, keys):
            variable, inner = member_of(node, keys)
            self._variable(variable, node, inner, way)
        elif node.kind is Kind.CLASS or is_tool:
            self._step(node.parts[0], (), way, ("named", node.value))
            for each in node.below(nested=False):
                if each.kind is Kind.PARAMETER or (
                    each.kind is Kind.ASSIGN and node.kind is Kind.CLASS
                ):
                    self._step(each.parts[-1] if each.parts else node.parts[0], (), way)
                elif each.kind is Kind.FUNCTION and each.value in _IMPLICIT and not is_tool:
                    self._results(each, keys, way)
            self._all(bases(node), keys, way)
        else:
            self._results(node, (), way)
        self._active.remove((node, keys, way))

    def _has(self, owner: Node, keys: Keys) -> bool:
        """Whether the first key may be an attribute of the class."""
        key = keys[0] if keys else None
        return (
            key == ANY
            or any(each.name == key for each in self._program.members(owner))
            or bool(key and writes_to(self._program, Variable(owner, key)))
        )

    def _replacements(self, definition: Node, keys: Keys, way: Way) -> None:
        """Follows what other code puts in the place of a function or a class."""
        variable = Variable(definition.scope, name_of(definition))
        if variable.name and variable.scope.kind in NAMESPACES and not self._is_spent(way):
            # An attribute that is set on it leaves the thing itself as it is.
            self.read.update([(variable, ("__call__",))] * way.is_read)
            for each in writes_to(self._program, variable):
                if each.node.value is Binding.SETS and not each.keys:
                    self._step(_value(each), keys, way, ("replaced", None))
        if variable.scope.kind is Kind.CLASS:
            self._replacements(variable.scope, keys, way)

    def _results(self, function: Node, keys: Keys, way: Way) -> None:
        if function in self._sources.nodes:
            way = self._reading(function, way)
        found = results(function)
        for each in _wrapping(self._program, function):
            self._step(each, (), way._replace(stack=()), ("wrapped", None))
        for each in found:
            self._step(each, keys, way)
            for test in conditions(each) if found[1:] else ():
                self._condition(test, each, way)

    def _call(self, call: Node, keys: Keys, way: Way) -> None:
        callee, given = call.parts[0], call.parts[1:]
        callees = self._program.callees(call)
        self._entries.update((e, way.argument) for e in callees if e not in self._sources.nodes)
        is_usual = any(self._entries[each, way.argument] > _MOST_ENTRIES for each in callees)
        is_deep = len(way.stack) > 6 or any(call is each for each, _ in way.stack)
        if callees and (is_usual or is_deep or self._is_spent(way)):
            callees = []
        for each in callees:
            self._replacements(each, keys, way)
            if each.kind is Kind.FUNCTION:
                self._results(each, keys, way._replace(stack=(*way.stack, (call, each))))
            elif self._has(each, keys):
                makers = (
                    e for name in MAKERS for e in self._program.values_of(Variable(each, name))
                )
                stack = (*way.stack, *((call, maker) for maker in makers))
                variable, inner = member_of(each, keys)
                self._variable(variable, call, inner, way._replace(stack=stack))
            else:
                callees = []
        if callees:
            return
        name = callee.dotted.rpartition(".")[2]
        self._emit(way, ("call", None))
        self._visit(callee, (), way)
        if name in ("bind_tools", "bindTools", "with_structured_output", "withStructuredOutput"):
            way = way._replace(argument="tools")
        is_text = name in _BUILDING or name.endswith("Message") or not way.argument
        way = way._replace(is_handed_on=way.is_handed_on or not is_text)
        fills = any(each in self._sources.nodes for each in self._receivers(callee))
        for each in sorted(given, key=lambda each: str(each.value) * (each.kind is Kind.PAIR)):
            key = each.value if each.kind is Kind.PAIR else "?"
            is_variable = name in _FILLING and (fills or key in self._sources.variables)
            self._visit(each, (), way._replace(variable=key) if is_variable else way)
        self._emit(way, ("end", keys))

    def _receivers(self, callee: Node) -> list[Node]:
        owner = callee.parts[0] if callee.kind is Kind.MEMBER else callee
        return self._program.values(owner)

    def _name(self, node: Node, more: Keys, way: Way) -> None:
        root, keys = node.root()
        for each in (node, *node.below()):
            if each.kind is Kind.MEMBER and each.root()[0] is root and each.parts[1:]:
                self._visit(each.parts[1], (), way._replace(is_test=True))
        if meant := self._program.meaning(node, more):
            variable = meant[0]
            is_own = root.value == variable.name and variable.scope.kind is Kind.FUNCTION
            if way.is_read and root.value in way.variables and (is_own or root.value in SELF):
                way = Way(way.stack, way.argument, variable=root.value)
                self._supplied[variable, way] = node
                return
            if not way.is_read:
                self._open[-1].shape.append(("name", (variable.name, *keys)))
            self._variable(variable, node, meant[1], way)
            for other in () if way.is_read else self._program.overrides(node, variable):
                self._emit(way, ("override", None))
                self._variable(other, node, meant[1], way)
        elif root.kind is Kind.NAME:
            names = (str(each).removeprefix("Async") for each in (root.value, *keys, *more))
            self._emit(way, ("name", tuple(names)))
        else:
            self._visit(root, keys + more, way)
            self._emit(way, ("keys", keys))

    def _variable(self, variable: Variable, use: Node, keys: Keys, way: Way) -> None:
        keys = keys[:6]
        if self._program.is_exhausted and self._is_spent(way):
            return
        if variable.name == WHOLE:
            for member in self._program.members(variable.scope):
                self._variable(member, use, keys[1:], way)
            return
        if variable.scope.kind is Kind.MODULE:
            way = way._replace(stack=())
        writes = [e for e in _reaching(self._program, variable, use) if overlap(e.keys, keys)]
        is_read = way.is_read or any(self._is_source(each) for each in writes)
        if is_read and variable.scope.kind is not Kind.FUNCTION:
            self.read.add((variable, keys))
        if not way.setting and any(_holds_stop_words(e.node) for e in writes):
            return
        key, numbers = (variable, keys, way, *writes), self._numbers[way.is_read, way.argument]
        is_new = key not in numbers and not self._is_spent(way)
        if is_new:
            numbers[key] = len(self.tokens[way.setting])
            if variable.scope.kind is Kind.CLASS:
                self._replacements(variable.scope, keys, way)
        if not is_new:
            self._emit(way, ("variable", (numbers.get(key), keys)), ("variable", keys))
        elif not writes and variable.scope.kind is Kind.CLASS:
            self._all(bases(variable.scope), (variable.name, *keys), way)
        elif len(writes) == 1 and len(self._open) < _DEEPEST:
            self._write(writes[0], variable, use, keys, way, is_alone=True)
        elif is_read and all(map(self._is_source, writes)) and not way.is_read:
            self._variable(variable, use, keys, self._reading(_value(writes[0]), way))
        else:
            self._pending.append((writes, variable, use, keys, way))
            self._emit(way, ("variable", keys))

    def _is_spent(self, way: Way) -> bool:
        is_spent = self._visited > _MOST_NODES or self._program.is_spent
        is_spent &= self._visits[way.argument] > _OWN_NODES or self._program.is_exhausted
        self.is_cut |= is_spent
        return is_spent

    def _is_source(self, write: Write) -> bool:
        return _value(write) in self._sources.nodes

    def _write(
        self, write: Write, variable: Variable, use: Node, keys: Keys, way: Way, *, is_alone: bool
    ) -> None:
        node, inner = write.node, keys[len(write.keys) :]
        within = write.keys[len(keys) :]
        if within and not way.argument:
            if arguments.folded(within[0]) in arguments.CARRIAGE:
                return
            way = way._replace(argument=arguments.folded(within[0]))
        way = way._replace(stack=way.stack + write.stack)
        marks: list[Token] = [] if is_alone else [("write", within)]
        if node.kind is Kind.PARAMETER:
            self._parameter(node, keys, way, marks)
        elif node.kind is Kind.CALL and write.in_place:
            with self._within(node, way):
                self._emit(way, ("change", (*within, node.parts[0].dotted.rpartition(".")[2])))
                self._all(node.parts[1:], (), way)
        elif node.kind is Kind.ASSIGN:
            target = node.parts[0]
            if node.value is Binding.ITERATES or target.kind is Kind.OTHER:
                names = [each.value for each in target.below() if each.kind is Kind.NAME]
                marks.append(
                    ("item", (variable.name in names and names.index(variable.name), keys))
                )
                inner = ()
            self._step(node.parts[1], inner, way, *marks)
            for index in (
                e.parts[1]
                for e in (target, *target.below())
                if e.kind is Kind.MEMBER and e.parts[1:]
            ):
                self._step(index, (), way._replace(is_test=True))
        else:
            self._step(node, inner, way, *marks)
        if not is_alone:
            self._when(write, variable, use, way)

    def _when(self, write: Write, variable: Variable, use: Node, way: Way) -> None:
        """Follows what decides whether a write happens, which includes who calls its function."""
        around = set(use.above())
        for site in (write.node, *(call for call, _ in write.stack)):
            for test in conditions(site):
                if test.parent not in around or _arm(test, site) != _arm(test, use):
                    self._condition(test, site, way)
        # An early return decides it too, unless that skips the use as well.
        for each in () if (own := write.node.function) in around else results(own):
            for test in conditions(each) if each.order < write.node.order else ():
                self._condition(test, each, way)
        function = write.site.function
        is_elsewhere = function.kind is Kind.FUNCTION and function not in around
        if is_elsewhere and function.parent.kind is Kind.CALL:  # as in `items.forEach(...)`
            self._condition(function.parent.parts[0], function, way)
        if is_elsewhere and variable.scope.kind is Kind.MODULE:
            for call in self._program.callers(function):
                with self._within(call, way):
                    self._emit(way, ("runs", None), ("runs", function.value))
                for test in conditions(call):
                    self._condition(test, call, way)

    def _condition(self, test: Node, site: Node, way: Way) -> None:
        value = test.parts[1] if test.kind is Kind.ASSIGN else test
        way, arm = way._replace(is_test=True), _arm(test, site)
        numbers = self._numbers[way.is_read, way.argument]
        if (test, way) in numbers:  # it guards many writes, and is followed for the first
            with self._within(value, way, is_listed=False):
                self._emit(way, ("again", (arm, numbers[test, way])))
        else:
            numbers[test, way] = len(self.tokens[way.setting])
            self._step(value, (), way, ("if", arm))

    def _parameter(self, parameter: Node, keys: Keys, way: Way, marks: list[Token]) -> None:
        function, calls = parameter.parent, []
        at = next((n for n, (_, each) in [*enumerate(way.stack)][::-1] if each is function), None)
        if at is not None:
            calls, there = [way.stack[at][0]], way._replace(stack=way.stack[:at])
        else:
            there = way._replace(stack=(), is_above=True)
            calls = [] if function is self._stops_at else self._program.callers(function)
        needs_default = not calls
        for call in (each for each in calls if not self._is_spent(way)):
            given = arguments_for(parameter, call)
            needs_default |= not any(not at or self._program.values(e, at) for e, at in given)
            # A script's own trial is not what the application passes.
            is_trial = any(e.value == "__name__" for test in conditions(call) for e in test.parts)
            for value, inner in given:
                self._step(
                    value,
                    inner + keys,
                    there._replace(variable="") if is_trial else there,
                    *marks,
                )
            if sum(each.function is call.function for each in calls) > 1:
                for test in conditions(call):
                    self._condition(test, call, there)
        if needs_default and parameter.parts:
            self._step(parameter.parts[0], keys, way, *marks)
        if not calls:
            with self._within(parameter, way):
                self._emit(way, ("parameter", (parameter.value[1:], keys)))


@lru_cache(maxsize=4096)
def conditions(node: Node) -> list[Node]:
    """Lists what decides, within its function, whether a node runs and how often."""
    found: list[Node] = []
    for inner, outer in zip((node, *node.above()), node.above(), strict=False):
        if outer.kind is Kind.FUNCTION:
            break
        if outer.kind in (Kind.BRANCH, Kind.LOOP) and inner is not outer.parts[0]:
            found.append(outer.parts[0])
        if outer.kind is Kind.LOOP:
            jumps = (each for each in outer.below(nested=False) if each.kind is Kind.JUMP)
            branches = (e for each in jumps for e in each.above() if outer in e.above())
            found += (each.parts[0] for each in branches if each.kind is Kind.BRANCH)
    return found


def _arm(test: Node, node: Node) -> int:
    around = {node, *node.above()}
    return next((at for at, each in enumerate(test.parent.parts) if each in around), 0)


@lru_cache(maxsize=16384)
def _reaching(program: Program, variable: Variable, use: Node) -> list[Write]:
    """Lists the writes that may happen before a use. One to a local that comes after it cannot."""
    writes, scope = writes_to(program, variable), variable.scope
    if scope.kind is not Kind.FUNCTION or use.function is not scope:
        return writes
    around = set(use.above())
    loops = {each for each in around if each.kind is Kind.LOOP}
    # The list may be put in another before it is changed, or the caller may keep it.
    is_given = any(e.kind is Kind.PARAMETER and e.value.name == variable.name for e in scope.parts)
    is_kept = is_given or not any(e.kind is Kind.CALL and arguments.sends(e) for e in around)
    return [
        each
        for each in writes
        if (site := each.site).order < use.order
        or site.kind in (Kind.PARAMETER, Kind.FUNCTION)
        or (each.in_place and is_kept and site not in around)
        or site.function is not scope
        or not loops.isdisjoint(site.above())
    ]


@lru_cache(maxsize=4096)
def _wrapping(program: Program, function: Node) -> list[Node]:
    """Lists the results of the repository's decorators, unless they only hand on the function's."""

    def hands_on(value: Node) -> bool:
        given = (e.parts[0] if e.kind is Kind.SPREAD else e for e in value.parts)
        origins = (e for each in given for e in program.values(each) or [each])
        return value.kind is Kind.CALL and all(e.kind is Kind.PARAMETER for e in origins)

    marks = (e.parts[0] if e.kind is Kind.CALL else e for e in function.parts[0].parts)
    decorators = (e for each in marks for e in program.values(each) if e.kind is Kind.FUNCTION)
    wrappers = (e for each in decorators for e in each.below() if e.kind is Kind.FUNCTION)
    return [
        each
        for wrapper in wrappers
        for each in results(wrapper)
        if not all(e.kind is Kind.FUNCTION or hands_on(e) for e in program.values(each) or [each])
    ]


def _value(write: Write) -> Node:
    return write.node.parts[1] if write.node.kind is Kind.ASSIGN else write.node


@lru_cache(maxsize=4096)
def _holds_stop_words(node: Node) -> bool:
    if node.kind is not Kind.ASSIGN or node.parts[1].kind in (Kind.TEXT, Kind.BRANCH):
        return False
    within = list(node.parts[1].below())
    texts = [each.value for each in within if each.kind is Kind.TEXT]
    is_split = any(each.value == "split" for each in within) or all(" " not in e for e in texts)
    return is_split and are_stop_words(node.parts[0].dotted, texts)


def _names(written: str, file: str) -> bool:
    return names_file(written, file) or ("." in written and f"/{file}".endswith(f"/{written}"))

"""The code of one snapshot: what each name means, and where else it is used, in any file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from promptreg import limits
from promptreg.extensions.sources.discovery.facts import is_text_file, names_file
from promptreg.extensions.sources.discovery.likelihood import is_elsewhere
from promptreg.extensions.sources.guarding.tree import Binding, Import, Keys, Kind, Node
from promptreg.extensions.sources.python import modules
from promptreg.extensions.sources.references import CODE
from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.reader import Reader, extension, join
from promptreg.snapshot import search
from promptreg.snapshot.files import Files, UnreadableFile
from promptreg.snapshot.snapshot import Snapshot

# How much one side of a change may cost, in nodes visited, and what one search of the files costs.
_MOST_WORK, _SEARCH = 60_000, 100
_INDEXES = ("__init__", "index")
_IMPORT = re.compile(r"\bimport\s*\([^)]*|\b(?:from |import |require\().*")
# They call the function that they are given, with the arguments that follow it.
_RUNNERS = ("to_thread", "run_in_executor", "run_in_threadpool", "submit", "partial", "add_task")
SELF = ("self", "cls", "this")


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
        self.imports: list[Node] = []
        self._note(tree, tree, 0)

    def variable(self, name: Node) -> Variable:
        """Finds the scope that declares a name, or else takes the file's."""
        nearest = name.scope
        visible = (e for e in name.above() if e.kind is not Kind.CLASS or e is nearest)
        found = (Variable(each, name.value) for each in visible)
        return next((e for e in found if e in self.declared), Variable(self.tree, name.value))

    def _note(self, node: Node, scope: Node, order: int) -> int:
        kind, node.file = node.kind, self._path
        if kind is Kind.NAME or kind is Kind.MEMBER:
            self.spelt[node.value].append(node)
        elif kind is Kind.CALL:
            self.calls.append(node)
        elif kind is Kind.IMPORT or kind is Kind.PARAMETER:
            self.declared[Variable(scope, node.value.name)].append(node)
            self.imports += [node] * (kind is Kind.IMPORT)
        elif kind is Kind.ASSIGN and node.value in (Binding.DECLARES, Binding.ITERATES):
            for each in targets(node):
                if each.kind is Kind.NAME:
                    self.declared[Variable(scope, each.value)].append(node)
        elif kind is Kind.FUNCTION or kind is Kind.CLASS:
            self.declared[Variable(scope, node.value)].append(node)
        if kind in (Kind.FUNCTION, Kind.CLASS, Kind.COMPREHENSION):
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


@lru_cache(maxsize=256)
def parsed(path: str, code: str) -> Module | None:
    """Parses a file once for the base and the target."""
    language = "python" if extension(path) == ".py" else "typescript"
    with suppress(RecursionError):
        tree = import_module(f"{__package__}.{language}_tree").tree_of(path, code)
        return tree and Module(tree)
    return None


def is_code(path: str) -> bool:
    return extension(path) in CODE and not is_elsewhere(path)


def stem_of(path: str) -> str:
    """Returns the name by which a file is imported."""
    folder, stem = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if stem in _INDEXES else stem


def _importing(*stems: str) -> re.Pattern[str]:
    """Returns a pattern for a file that may import a module of one of these names."""
    name = f"(?:{'|'.join(map(re.escape, stems))})"
    in_list = rf"\bimport\s*\([^)]*\b{name}\b"
    return re.compile(rf"\b(?:from|import) .*\b{name}\b|{in_list}|[/'\"]{name}[.'\"/]")


class Program:
    def __init__(self, files: Files) -> None:
        # A copy, since a look at a file does not make it one that every commit has to watch.
        self.files = copy(files)
        if isinstance(self.files, Snapshot):
            self.files.consulted, self.files.opened = set(), set()
        self._reader = Reader(self.files)
        self.text, self.module = cache(self._text), cache(self._module)
        self.meaning, self.uses = cache(self._meaning), cache(self._uses)
        self.users, self.imported = cache(self._users), cache(self._imported)
        self.callers, self.naming = cache(self._callers), cache(self._naming)
        self._known_values: dict[tuple[Node, Keys], list[Node]] = {}
        self.known_writes: dict[Variable, Any] = {}
        # What was sought in other files: each is the words that such a file has all of.
        self.sought: set[tuple[str, ...]] = set()
        self.work = 0
        # The files that were imported but are too large or cannot be parsed, those with calls that
        # no work was left for, and those beyond which no call was sought.
        self.unread: set[str] = set()
        self.untraced: set[str] = set()
        self.frontier: set[str] = set()

    @property
    def is_spent(self) -> bool:
        return self.work > _MOST_WORK

    def _text(self, path: str) -> str:
        try:
            return self.files.read(path, limits.MIB).decode(errors="replace").replace("\r\n", "\n")
        except UnreadableFile:
            return ""

    def _module(self, path: str) -> Module | None:
        return parsed(path, self.text(path)) if extension(path) in CODE else None

    def module_of(self, node: Node) -> Module:
        module = self.module(node.file)
        assert module
        return module

    def declarations(self, variable: Variable) -> list[Node]:
        return self.module_of(variable.scope).declared.get(variable, [])

    def _meaning(self, node: Node, more: Keys = ()) -> tuple[Variable, Keys] | None:
        """Finds the variable that `a.b.c` starts from, past any import, and the keys within it."""
        root, keys = node.root()
        keys += more
        if root.kind is not Kind.NAME:
            return None
        if root.value in SELF and (owner := class_around(root)):
            return (Variable(owner, keys[0]), keys[1:]) if keys and keys[0] else None
        return self.within(self.module_of(root).variable(root).scope, (root.value, *keys))

    def within(
        self, scope: Node, keys: Keys, seen: set[object] | None = None
    ) -> tuple[Variable, Keys] | None:
        """Looks up a dotted name in a scope."""
        seen = seen or set()
        if not (keys and keys[0]) or (scope, keys) in seen:
            return None
        seen.add((scope, keys))
        variable = Variable(scope, keys[0])
        found = self.declarations(variable)
        if len(found) == 1 and found[0].kind is Kind.CLASS and keys[1:]:
            return self.within(found[0], keys[1:], seen) or (variable, keys[1:])
        if any(each.kind is not Kind.IMPORT for each in found):
            return variable, keys[1:]
        is_module = scope.kind is Kind.MODULE
        stars = self.declarations(Variable(scope, "*")) if is_module else []
        for each in found or stars:
            # `export { a as b }` names no other file.
            if not each.value.module:
                return self.within(scope, (each.value.original, *keys[1:]), seen)
            inner = keys[1:] if found else keys
            inner = (each.value.original, *inner) if found and each.value.original else inner
            if meant := self._through(each, inner, seen):
                return meant
        return None

    def _through(
        self, statement: Node, keys: Keys, seen: set[object]
    ) -> tuple[Variable, Keys] | None:
        for length in range(len(keys) if statement.file.endswith(".py") else 1):
            path = self.imported(statement, keys[:length])
            if not (module := self.module(path)) and is_code(path):
                self.unread.add(path)
            for inner in (keys[length:], keys[1:] if keys[:1] == ("default",) else ()):
                if module and (meant := self.within(module.tree, inner, seen)):
                    return meant
        return None

    def _imported(self, statement: Node, submodules: Keys = ()) -> str:
        """Finds the file that an import names. It is empty for a library."""
        importer, name = statement.file, statement.value.module
        if not importer.endswith(".py"):
            from promptreg.extensions.sources.typescript.paths import find

            with suppress(Invalid):
                return find(name, Source(importer).start, self._reader) or ""
            return ""
        level = len(name) - len(name.lstrip("."))
        dotted = ".".join(filter(None, (name[level:], *submodules)))
        if level:
            stems = [modules.relative_stem(importer, level, dotted) or ""]
        else:
            roots = modules.roots_holding(importer, dotted, self._reader)
            stems = [join(root, dotted.replace(".", "/")) for root in roots]
        return (stems and modules.file_of(stems[0], self._reader)) or ""

    def _users(self, path: str, name: str, pattern: str = "") -> tuple[Module, ...]:
        """Lists the file, and those that name both it and `name`, also through an index file.

        To save time, one that lacks the pattern is not parsed.
        """
        found, homes = dict.fromkeys([self.module(path)]), [path]
        for home in homes:
            for other in self.naming(home, name):
                if name == "default" or re.search(pattern, self.text(other)):
                    found[self.module(other)] = None
                if other not in homes and posixpath.basename(other).split(".")[0] in _INDEXES:
                    homes.append(other)
                    found[self.module(other)] = None
        return tuple(filter(None, found))

    def _naming(self, path: str, name: str) -> list[str]:
        folder, stem = posixpath.dirname(path), stem_of(path)
        is_index = posixpath.basename(path).split(".")[0] in _INDEXES
        word = stem if name == "default" else name
        self.sought.add(tuple(filter(None, (stem, word))))
        others = self.importers(stem, (word, "import *", "export *")) if stem else []
        # A file beside an index need not name their folder.
        beside = self._having(word, [word]) if is_index and word else []
        return list(dict.fromkeys([*others, *(e for e in beside if e.startswith(folder))]))

    def _at_a_remove(self, path: str, name: str) -> Iterator[tuple[str, str]]:
        """Yields the files that may get a name from one that only imports it, with its spelling.

        All the modules of one remove share a search, since a constant may have many importers.
        """
        removes, seen = [(name, self.naming(path, name))], {(path, name)}
        for known, files in removes:
            stems, renamed = defaultdict(set), re.compile(rf"\b{re.escape(known)}\s+as\s+(\w+)")
            for file in filter(stem_of, files):
                for each in (known, *renamed.findall(self.text(file))):
                    if (file, each) not in seen:
                        seen.add((file, each))
                        stems[each].add(stem_of(file))
            for each, own in stems.items():
                self.sought.update((stem, each) for stem in own)
                imports = _importing(*own)
                found = [e for e in self._having(each, sorted(own)) if imports.search(self.text(e))]
                removes.append((each, found))
                yield from ((file, each) for file in found)

    def linked(self, paths: Collection[str]) -> set[str]:
        """Lists these files, all that they may import at any remove, and those that import them."""
        named = defaultdict(list)
        for each in filter(is_code, self.paths):
            named[stem_of(each)].append(each)
        found = list(paths)
        for each in found:
            for word in re.findall(r"[\w-]+", " ".join(_IMPORT.findall(self.text(each)))):
                found += named.pop(word, ())
        stems = {*map(stem_of, paths)} - {""}
        self.sought.update((each,) for each in stems)
        return {*found, *(e for each in stems for e in self.importers(each, [each]))}

    def importers(self, stem: str, topics: Sequence[str]) -> list[str]:
        """Lists the files that may import a module of this name, and have one of the topics."""
        imports = _importing(stem)
        return [each for each in self._having(stem, topics) if imports.search(self.text(each))]

    def _having(self, word: str, topics: Sequence[str]) -> list[str]:
        """Lists the files of code that have the word, and one of the topics."""
        files = self.files
        self.work += _SEARCH
        paths = (
            search.candidates(files, [word], topics) if isinstance(files, Snapshot) else self.paths
        )
        texts = ((each, self.text(each)) for each in paths if is_code(each))
        return [path for path, text in texts if word in text and any(e in text for e in topics)]

    @property
    def paths(self) -> Collection[str]:
        return self.files.entries if isinstance(self.files, Snapshot) else self.files.under("")

    def mentioning(self, word: str) -> list[str]:
        """Lists the files of code that have a text, such as the name of a file."""
        return self._having(word, [word])

    def text_files(self, written: str) -> list[str]:
        """Lists the file of text that a literal names, if it can mean only one."""
        found = [e for e in self.paths if names_file(written, e)] if is_text_file(written) else []
        return [] if found[1:] else found

    def _uses(self, variable: Variable, pattern: str = "") -> list[tuple[Node, Keys]]:
        """Lists each `a.b.c` that starts from the variable, with the keys within that."""
        scope, name = variable
        if scope.kind in (Kind.FUNCTION, Kind.COMPREHENSION):
            places = [(self.module_of(scope), name)]
        else:
            top = scope.value if scope.kind is Kind.CLASS else name
            places = [(each, name) for each in self.users(scope.file, top, pattern)]
            for file, spelt in self._at_a_remove(scope.file, top) if top != "default" else ():
                may_use = spelt != top or re.search(pattern, self.text(file))
                if may_use and (module := self.module(file)):
                    places.append((module, spelt if top == name else name))
        nodes = (each.whole() for place in places for each in _spelt(*place))
        meant = ((each, self.meaning(each)) for each in dict.fromkeys(nodes))
        return [(node, found[1]) for node, found in meant if found and found[0] == variable]

    def values(self, node: Node, keys: Keys = (), depth: int = 0) -> list[Node]:
        """Lists the functions, classes and other values that an expression may stand for."""
        if (node, keys) not in self._known_values and depth < 24 and len(keys) < 6:
            self._known_values[node, keys] = []  # for a value that is made from itself
            self._known_values[node, keys] = list(dict.fromkeys(self._values(node, keys, depth)))
        return self._known_values.get((node, keys), [])

    def _values(self, node: Node, keys: Keys, depth: int) -> Iterator[Node]:
        if meant := self.meaning(node, keys):
            yield from self.values_of(*meant, depth + 1)
        elif node.kind is Kind.MEMBER:
            yield from self.values(node.parts[0], (node.value, *keys), depth + 1)
        elif not keys:
            yield node
        elif node.kind is Kind.CALL:
            for each in self.values(node.parts[0], (), depth + 1):
                made = results(each) if each.kind is Kind.FUNCTION else [each]
                yield from (e for one in made for e in self.values(one, keys, depth + 1))
        elif node.kind is Kind.MAPPING:
            for each in node.parts:
                if each.kind in (Kind.PAIR, Kind.FUNCTION) and each.value == keys[0]:
                    value = each.parts[0] if each.kind is Kind.PAIR else each
                    yield from self.values(value, keys[1:], depth + 1)
        elif node.kind in (Kind.CLASS, Kind.FUNCTION) and keys[0]:
            yield from self.values_of(Variable(node, keys[0]), keys[1:], depth + 1)

    def values_of(self, variable: Variable, keys: Keys = (), depth: int = 0) -> Iterator[Node]:
        scope, found = variable.scope, self.declarations(variable)
        given = [e.parts[1] if e.kind is Kind.ASSIGN else e for e in found]
        if scope.kind is Kind.CLASS:
            stores = (each.parent for each in self.module_of(scope).spelt.get(variable.name, ()))
            given += (
                each.parts[1]
                for each in stores
                if each.kind is Kind.ASSIGN and each.parts[0].kind is Kind.MEMBER
                if self.meaning(each.parts[0]) == (variable, ())
            )
        for each in given:
            yield from self.values(each, keys, depth + 1)
        for base in () if given else bases(scope):
            yield from self.values(base, (variable.name, *keys), depth + 1)

    def callees(self, call: Node) -> list[Node]:
        """Lists the repository's functions and classes that a call may run."""
        found = self.values(call.parts[0])
        return list(dict.fromkeys(e for e in found if e.kind in (Kind.FUNCTION, Kind.CLASS)))

    def _callers(self, function: Node) -> list[Node]:
        """Lists the calls of a function or a class. A method's are found by its name alone."""
        scope, name = function.scope, name_of(function)
        if scope.kind is Kind.CLASS and name in ("__init__", "constructor"):
            return self.callers(scope)
        if scope.kind is not Kind.CLASS:
            uses = self.uses(Variable(scope, name)) if name else ()
            return [call for each, keys in uses if not keys and (call := _call_of(each))]
        places = (*self.users(scope.file, scope.value), *self.users(scope.file, name))
        named = (e for module in dict.fromkeys(places) for e in module.spelt.get(name, ()))
        calls = filter(None, (_call_of(each) for each in named if each.kind is Kind.MEMBER))
        return [
            each
            for each in calls
            if function in (self.callees(each) or _unless_own(each, function))
        ]


def _call_of(use: Node) -> Node | None:
    """Returns the call of a function, and takes `to_thread(f, x)` for `f(x)`."""
    outer = use.parent
    if use.is_called:
        return outer
    if outer.kind is not Kind.CALL or outer.parts[0].dotted.rpartition(".")[2] not in _RUNNERS:
        return None
    call = copy(outer)
    call.parts, call.parent = outer.parts[outer.parts.index(use) :], outer
    return call


def _unless_own(call: Node, method: Node) -> list[Node]:
    """Takes a call on an unknown object for the method's, but not `self.client.chat.create`."""
    return [method] if len(call.parts[0].root()[1]) <= 2 and call.function is not method else []


def _spelt(module: Module, name: str) -> Iterator[Node]:
    given: Iterator[Import] = (each.value for each in module.imports)
    for spelling in (name, *(each.name for each in given if each.original == name)):
        yield from module.spelt.get(spelling, ())


def name_of(function: Node) -> str:
    """Returns its own name, or that of the constant that holds it."""
    parent = function.parent
    is_assigned = parent.kind is Kind.ASSIGN and parent.parts[0].kind is Kind.NAME
    return str(parent.parts[0].value if is_assigned else function.value)


def class_around(node: Node) -> Node | None:
    return next((each for each in node.above() if each.kind is Kind.CLASS), None)


def bases(scope: Node) -> list[Node]:
    return [e for each in scope.parts if each.kind is Kind.BASE for e in each.parts]


def results(function: Node) -> list[Node]:
    return [each.parts[0] for each in function.below(nested=False) if each.kind is Kind.RETURN]

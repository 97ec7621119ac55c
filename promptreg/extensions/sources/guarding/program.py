"""The code of one snapshot: what each name means, and where else it is used, in any file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, cached_property, lru_cache
from itertools import takewhile
from typing import Any

from promptreg import limits
from promptreg.extensions.sources.discovery.facts import is_text_file, names_file
from promptreg.extensions.sources.discovery.likelihood import is_elsewhere
from promptreg.extensions.sources.guarding.module import Module, Variable, parsed
from promptreg.extensions.sources.guarding.tree import (
    ANY,
    LISTS,
    Binding,
    Import,
    Keys,
    Kind,
    Node,
    overlap,
)
from promptreg.extensions.sources.python.modules import file_of, relative_stem, roots_holding
from promptreg.extensions.sources.references import CODE
from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.reader import Reader, extension, join
from promptreg.snapshot.files import Files, UnreadableFile
from promptreg.snapshot.search import candidates
from promptreg.snapshot.snapshot import Snapshot

# How much one side of a change may cost, in nodes visited, and what a search and a file cost.
_MOST_WORK, _SEARCH, _READ = 60_000, 250, 5
# What is left after that for the short arguments of a call that has been begun.
_RESERVE = 5_000
# This many nodes are parsed for what one visit costs each of the two sides.
_PARSED = 6
_INDEXES = ("__init__", "index")
# An import, or a text that may be the path or the dotted name of a module.
_IMPORT = re.compile(
    r"""import\s*\([^)]*|(?:from |import |import_module|require\(|modules\[).*"""
    r"""|["'][\w@~#-]*[./][\w./-]+["']"""
)
# A file with one of these may reach a name of a module without spelling it.
_COMPUTING = ("getattr", "setattr", "vars(", "__dict__", "patch.", "Object.assign", "](")
# They call the function that they are given, with the arguments that follow it.
_RUNNERS = ("to_thread", "run_in_executor", "run_in_threadpool", "submit", "partial", "add_task")
_INHERITS = r"\bclass\b|\bextends\b"
MAKERS = ("__init__", "constructor")
SELF = ("self", "cls", "this")
# The name of a module or a class as a whole. The first of its keys is the attribute.
WHOLE = "?"
NAMESPACES = (Kind.MODULE, Kind.CLASS)


def member_of(scope: Node, keys: Keys) -> tuple[Variable, Keys]:
    if keys and keys[0]:
        return Variable(scope, keys[0]), keys[1:]
    return Variable(scope, WHOLE), keys


def is_code(path: str) -> bool:
    return extension(path) in CODE and not is_elsewhere(path)


def _is_index(path: str) -> bool:
    return posixpath.basename(path).split(".")[0] in _INDEXES


def stem_of(path: str) -> str:
    """Returns the name by which a file is imported."""
    folder, stem = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if stem in _INDEXES else stem


@lru_cache(maxsize=4096)
def _imported_words(code: str) -> frozenset[str]:
    """Lists at least the names of the modules that a file imports."""
    return frozenset(_words(" ".join(_IMPORT.findall(code))))


def _words(text: str) -> list[str]:
    return re.findall(r"[\w-]+", text)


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
        self.mentioning, self.members = cache(self._mentioning), cache(self._members)
        self.heirs = cache(self._heirs)
        self._unreadable: set[str] = set()
        self._known_values: dict[tuple[Node, Keys], list[Node]] = {}
        self.known_writes: dict[Variable, Any] = {}
        # What was sought in other files: each is the words that such a file has all of.
        self.sought: set[tuple[str, ...]] = set()
        self.work, self.most_work = 0, _MOST_WORK
        # The files that were imported but are too large or cannot be parsed, those with calls that
        # no work was left for, and those beyond which no call was sought.
        self.unread: set[str] = set()
        self.untraced: set[str] = set()
        self.frontier: set[str] = set()

    @property
    def is_spent(self) -> bool:
        return self.work > self.most_work

    @property
    def is_exhausted(self) -> bool:
        return self.work > self.most_work + _RESERVE

    def _text(self, path: str) -> str:
        self.work += _READ
        try:
            return self.files.read(path, limits.MIB).decode(errors="replace").replace("\r\n", "\n")
        except UnreadableFile:
            self._unreadable.update([path] * self.files.exists(path))
            return ""

    def _module(self, path: str) -> Module | None:
        if extension(path) not in CODE or (not self.text(path) and path in self._unreadable):
            return None
        module = parsed(path, self.text(path))
        self.work += module.tree.order // _PARSED if module else 0
        return module

    def modules(self, paths: Iterable[str]) -> Iterator[Module]:
        """Parses the files that may use a name. Those that no work is left for are unread."""
        for path in paths:
            if self.is_exhausted:
                self.unread.add(path)
            elif module := self.module(path):
                yield module

    def module_of(self, node: Node) -> Module:
        module = self.module(node.file)
        assert module
        return module

    def declarations(self, variable: Variable) -> list[Node]:
        return self.module_of(variable.scope).declared.get(variable, [])

    def _members(self, start: Node) -> list[Variable]:
        """Lists all that a module or a class has, any of which a computed name may mean."""
        found, scopes = [], [start]
        for scope in scopes:
            module = self.module_of(scope)
            names = [each.name for each in module.declared if each.scope is scope]
            meant = [self.within(scope, (name,)) for name in names if name not in ("", "*")]
            kept = (self.meaning(e.whole()) for name in SELF for e in module.spelt.get(name, ()))
            meant += (each for each in kept if each and each[0].scope is scope)
            found += [each[0] for each in meant if each and each[0].name != WHOLE]
            stars = map(self.module, map(self.imported, self.declarations(Variable(scope, "*"))))
            further = (*(each.tree for each in stars if each), *self.parents(scope))
            scopes += (each for each in further if each not in scopes)
        return list(dict.fromkeys(found))

    def _meaning(self, node: Node, more: Keys = ()) -> tuple[Variable, Keys] | None:
        """Finds the variable that `a.b.c` starts from, past any import, and the keys within it."""
        root, keys = node.root()
        keys += more
        if root.kind is not Kind.NAME:
            return None
        if root.value == "super" and (owner := class_around(root)):
            return next(filter(None, (self.meaning(each, keys) for each in bases(owner))), None)
        if root.value in SELF and (owner := class_around(root)):
            return member_of(owner, keys) if keys and keys[0] is not None else None
        if root.value == "this":  # in a method of an object that is written out
            holders = (e.parent for e in root.above() if e.kind is Kind.MAPPING)
            named = (each.parts[0] for each in holders if each.value is Binding.DECLARES)
            return next((self.meaning(each, keys) for each in named), None)
        return self.within(self.module_of(root).variable(root).scope, (root.value, *keys))

    def parents(self, scope: Node) -> list[Node]:
        """Lists the repository's classes that a class names as its bases."""
        return [e for each in bases(scope) for e in self.values(each) if e.kind is Kind.CLASS]

    def _heirs(self, owner: Node) -> list[Node]:
        """Lists the classes that name this one as a base."""
        uses = self.uses(Variable(owner.scope, owner.value), _INHERITS)
        found = (use.parent for use, keys in uses if not any(keys))
        return [each.parent for each in found if each.kind is Kind.BASE]

    def overrides(self, node: Node, variable: Variable) -> list[Variable]:
        """Lists what a subclass has instead, since `self` may be an object of any of them."""
        if node.root()[0].value not in SELF or variable.scope.kind is not Kind.CLASS:
            return []
        classes = [variable.scope]
        for each in classes:
            classes += (e for e in self.heirs(each) if e not in classes)
        found = (Variable(each, variable.name) for each in classes[1:])
        return [each for each in found if each in self.members(each.scope)]

    def within(
        self, scope: Node, keys: Keys, seen: set[object] | None = None
    ) -> tuple[Variable, Keys] | None:
        """Looks up a dotted name in a scope."""
        seen = seen or set()
        if (scope, keys) in seen:
            return None
        if not (keys and keys[0]):
            return None if None in keys[:1] else member_of(scope, keys)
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
            inner = keys[1:] if found else keys
            inner = (each.value.original, *inner) if found and each.value.original else inner
            # `export { a as b }` and `globals()` name no other file.
            if not each.value.module:
                return self.within(scope, inner, seen)
            if meant := self._through(each, inner, seen):
                return meant
        return None

    def _through(
        self, statement: Node, keys: Keys, seen: set[object]
    ) -> tuple[Variable, Keys] | None:
        submodules = [*takewhile(bool, keys)] if statement.file.endswith(".py") else []
        for length in range(len(submodules) + 1):
            path = self.imported(statement, keys[:length])
            if not (module := self.module(path)) and is_code(path):
                self.unread.add(path)
            for inner in (keys[length:], *[keys[1:]] * (keys[:1] == ("default",))):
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
            stems = [relative_stem(importer, level, dotted) or ""]
        else:
            roots = roots_holding(importer, dotted, self._reader)
            stems = [join(root, dotted.replace(".", "/")) for root in roots]
        return (stems and file_of(stems[0], self._reader)) or ""

    def _users(self, path: str, name: str, pattern: str = "") -> tuple[Module, ...]:
        """Lists the file, and those that name both it and `name`, also through an index file.

        To save time, one that lacks the pattern is not parsed.
        """
        found, homes = [], [path]
        for home in homes:
            for other in self.naming(home, name):
                if other not in homes and _is_index(other):
                    homes.append(other)
                elif name == "default" or self._has(other, name, pattern):
                    found.append(other)
        others = self.modules(each for each in dict.fromkeys(homes + found) if each != path)
        return tuple(filter(None, (self.module(path), *others)))

    def _has(self, path: str, name: str, pattern: str) -> bool:
        """Seeks the pattern only around the name, since it is slow in a long file."""
        text = self.text(path)
        lines = re.finditer(rf"{re.escape(name)}\b.*", text)
        around = (text[max(each.start() - 200, 0) : each.end() + 40] for each in lines)
        return not pattern or any(re.search(pattern, each) for each in around)

    def _naming(self, path: str, name: str) -> list[str]:
        folder, stem = posixpath.dirname(path), stem_of(path)
        word = stem if name == "default" else name
        self.sought.add(tuple(filter(None, (stem, word))))
        others = self.importers(stem, (word, "import *", "export *")) if stem else []
        # A file beside an index need not name their folder.
        beside = self._having(word, [word]) if _is_index(path) and word else []
        return list(dict.fromkeys([*others, *(e for e in beside if e.startswith(folder))]))

    def _at_a_remove(self, path: str, name: str) -> Iterator[tuple[str, str]]:
        """Yields the files that may get a name from one that only imports it, with its spelling.

        All the modules of one remove share a search, since a constant may have many importers.
        """
        removes, seen = [(name, self.naming(path, name))], {(path, name)}
        for known, files in removes:
            stems, renamed = defaultdict(set), re.compile(rf"{re.escape(known)}\s+as\s+(\w+)")
            if self.is_exhausted:
                self.untraced.add(path)
                return
            for file in filter(stem_of, files):
                for each in (known, *renamed.findall(self.text(file))):
                    if (file, each) not in seen:
                        seen.add((file, each))
                        stems[each].add(stem_of(file))
            for each, own in stems.items():
                self.sought.update((stem, each) for stem in own)
                found = [e for e in self._having(each, sorted(own)) if self._imports(e, own)]
                removes.append((each, found))
                yield from ((file, each) for file in found)

    def may_import(self, path: str, others: Collection[str]) -> bool:
        """Whether a file may import one of the others, at any remove."""
        found, named = [path], dict(self._by_name)
        for each in found:
            if each in others:
                return True
            found += (e for word in _imported_words(self.text(each)) for e in named.pop(word, ()))
        return False

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for each in filter(is_code, self.paths):
            found["".join(_words(stem_of(each))[:1])].append(each)
        return found

    def importers(self, stem: str, topics: Sequence[str]) -> list[str]:
        """Lists the files that may import a module of this name, and have one of the topics."""
        return [each for each in self._having(stem, topics) if self._imports(each, [stem])]

    def _imports(self, path: str, stems: Iterable[str]) -> bool:
        words = _imported_words(self.text(path))
        return any(e in words or (not e.isidentifier() and words >= {*_words(e)}) for e in stems)

    def _having(self, word: str, topics: Sequence[str]) -> list[str]:
        """Lists the files of code that have the word, and one of the topics."""
        return [e for e in self.mentioning(word) if any(each in self.text(e) for each in topics)]

    def _mentioning(self, word: str) -> list[str]:
        """Lists the files of code that have a text, such as the name of a file."""
        files, words = self.files, [word]
        self.work += _SEARCH
        paths = candidates(files, words, [""]) if isinstance(files, Snapshot) else self.paths
        return [each for each in paths if is_code(each) and word in self.text(each)]

    @property
    def paths(self) -> Collection[str]:
        return self.files.entries if isinstance(self.files, Snapshot) else self.files.under("")

    def text_files(self, written: str) -> list[str]:
        """Lists the file of text that a literal names, if it can mean only one."""
        found = [e for e in self.paths if names_file(written, e)] if is_text_file(written) else []
        return [] if found[1:] else found

    def _uses(self, variable: Variable, pattern: str = "") -> list[tuple[Node, Keys]]:
        """Lists each `a.b.c` that starts from the variable, with the keys within that."""
        scope, name = variable
        if scope.kind in (Kind.FUNCTION, Kind.COMPREHENSION):
            places = [(self.module_of(scope), name)]
        elif name == WHOLE:
            places = list(self._as_a_whole(scope))
        else:
            top = scope.value if scope.kind is Kind.CLASS else name
            places = [(each, name) for each in self.users(scope.file, top, pattern)]
            for file, spelt in self._at_a_remove(scope.file, top) if top != "default" else ():
                if spelt != top or self._has(file, top, pattern):
                    places += ((e, spelt if top == name else name) for e in self.modules([file]))
        nodes = (each.whole() for place in places for each in _spelt(*place))
        meant = ((each, self.meaning(each)) for each in dict.fromkeys(nodes))
        return [(node, found[1]) for node, found in meant if found and found[0] == variable]

    def _as_a_whole(self, scope: Node) -> Iterator[tuple[Module, str]]:
        """Yields the files that may use a module or a class by a computed name, and its names."""
        stem = stem_of(scope.file)
        indexed = () if scope.file.endswith(".py") else (f"{stem}[", f"{scope.value}[")
        signs = (*_COMPUTING, *indexed, f"= {stem}\n")
        self.sought.update((stem, each.strip()) for each in signs)
        others = self.importers(stem, signs) if stem else []
        for module in (self.module_of(scope), *self.modules(others)):
            own = (e.value.name for e in module.imports if stem in _words(e.value.module))
            names = (scope.value, *SELF) if scope.kind is Kind.CLASS else (stem, "<>", *own)
            yield from ((module, each) for each in names)

    def values(self, node: Node, keys: Keys = (), depth: int = 0) -> list[Node]:
        """Lists the functions, classes and other values that an expression may stand for."""
        if (node, keys) not in self._known_values and depth < 24 and len(keys) < 6:
            self._known_values[node, keys] = []  # for a value that is made from itself
            self._known_values[node, keys] = list(dict.fromkeys(self._values(node, keys, depth)))
        return self._known_values.get((node, keys), [])

    def _values(self, node: Node, keys: Keys, depth: int) -> Iterator[Node]:
        if meant := self.meaning(node, keys):
            for variable in (meant[0], *self.overrides(node, meant[0])):
                yield from self.values_of(variable, meant[1], depth + 1)
        elif node.kind is Kind.MEMBER:
            yield from self.values(node.parts[0], (node.value, *keys), depth + 1)
        elif not keys:
            yield node
        elif node.kind is Kind.CALL:
            for each in self.values(node.parts[0], (), depth + 1):
                made = results(each) if each.kind is Kind.FUNCTION else [each]
                yield from (e for one in made for e in self.values(one, keys, depth + 1))
        elif node.kind is Kind.OTHER and node.value in LISTS and not keys[0]:
            yield from (e for each in node.parts for e in self.values(each, keys[1:], depth + 1))
        elif node.kind is Kind.MAPPING:
            for each in node.parts:
                if each.kind in (Kind.PAIR, Kind.FUNCTION) and overlap((each.value,), keys):
                    value = each.parts[0] if each.kind is Kind.PAIR else each
                    yield from self.values(value, keys[1:], depth + 1)
        elif node.kind in (Kind.CLASS, Kind.FUNCTION) and keys[0] is not None:
            yield from self.values_of(*member_of(node, keys), depth + 1)

    def values_of(self, variable: Variable, keys: Keys = (), depth: int = 0) -> Iterator[Node]:
        scope, found = variable.scope, self.declarations(variable)
        if variable.name == WHOLE:
            for member in self.members(scope) if keys[:1] == (ANY,) else ():
                yield from self.values_of(member, keys[1:], depth + 1)
            return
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
            is_item = each.parent.value is Binding.ITERATES
            yield from self.values(each, (None, *keys) if is_item else keys, depth + 1)
        for base in () if given else bases(scope):
            yield from self.values(base, (variable.name, *keys), depth + 1)

    def callees(self, call: Node) -> list[Node]:
        """Lists the repository's functions and classes that a call may run."""
        found = self.values(call.parts[0])
        return list(dict.fromkeys(e for e in found if e.kind in (Kind.FUNCTION, Kind.CLASS)))

    def _callers(self, function: Node) -> list[Node]:
        """Lists the calls of a function or a class. A method's are found by its name alone."""
        scope, name = function.scope, name_of(function)
        if scope.kind is Kind.CLASS and name in MAKERS:
            return self._makings(scope, {scope})
        whole = self.uses(Variable(scope, WHOLE)) if scope.kind in NAMESPACES and name else ()
        picked = [e for each, keys in whole if keys == (ANY,) for e in self._calls_through(each)]
        if scope.kind is not Kind.CLASS:
            uses = self.uses(Variable(scope, name)) if name else ()
            return [call for each, keys in uses if not keys and (call := _call_of(each))] + picked
        places = (*self.users(scope.file, scope.value), *self.users(scope.file, name))
        named = (e for module in dict.fromkeys(places) for e in module.spelt.get(name, ()))
        calls = filter(None, (_call_of(each) for each in named if each.kind is Kind.MEMBER))
        own = [e for e in calls if function in (self.callees(e) or _unless_own(e, function))]
        return own + picked

    def _makings(self, owner: Node, seen: set[Node]) -> list[Node]:
        """Lists the calls that run a class's constructor, which a subclass inherits or calls."""
        found = list(self.callers(owner))
        for heir in (each for each in self.heirs(owner) if each not in seen):
            calls = (each for each in heir.below() if each.kind is Kind.CALL)
            own = [each for each in calls if each.parts[0].dotted in ("super", "super.__init__")]
            found += own or self._makings(heir, seen | {heir})
        return found

    def _calls_through(self, use: Node) -> list[Node]:
        """Lists the calls of a function that is picked by name, which is often kept in a local."""
        holder = next(each for each in use.above() if each.kind is not Kind.OTHER)
        meant = holder.kind is Kind.ASSIGN and self.meaning(holder.parts[0])
        uses = [each for each, keys in self.uses(meant[0]) if keys == meant[1]] if meant else [use]
        return list(filter(None, map(_call_of, uses)))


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

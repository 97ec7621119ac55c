"""The code that was too large to follow, and whether an edit may reach it."""

from collections.abc import Iterator
from functools import cache

from promptreg.extensions.sources.guarding.module import Variable, targets
from promptreg.extensions.sources.guarding.program import Program, is_code
from promptreg.extensions.sources.guarding.tree import Kind, Node
from promptreg.extensions.sources.guarding.writes import CHANGING

# An edit that takes more work than this to follow is taken to reach anything.
_OWN_WORK = 10_000


class Gap:
    def __init__(self, program: Program, cut: set[str]) -> None:
        """`cut` lists the files in which a bound was met."""
        self._program, self._cut = program, cut
        self._is_above = cache(lambda path: program.may_import(path, cut))
        self._entered: set[Node] = set()
        if cut:  # an edit to any code may reach it
            program.sought.add(())

    def touches(self, path: str, other: Program) -> bool:
        """Whether a statement that differs in `other`, or one made from it, meets that code.

        It goes by whole statements at the top of a file, so that an unrelated function is quiet.
        """
        program = self._program
        if path in self._cut or path in program.unread:
            return True
        if not (self._cut and is_code(path) and (module := program.module(path))):
            return False
        twin = other.module(path)
        same = {each.shape for each in twin.tree.parts} if twin else set()
        found = [each for each in module.tree.parts if each.shape not in same]
        self._entered.clear()
        program.most_work = program.work + _OWN_WORK
        for top in found:
            if program.is_spent or self._leads_in(top):
                return True
            uses = (_top(use) for each in self._written(top) for use, _ in program.uses(each))
            found += (each for each in dict.fromkeys(uses) if each not in found)
        return program.is_spent

    def _written(self, top: Node) -> Iterator[Variable]:
        """Yields the variables at the top of any file that a statement defines or changes."""
        program = self._program
        module = program.module_of(top)
        for variable, nodes in module.declared.items():
            if variable.scope is module.tree and variable.name and top in map(_top, nodes):
                yield variable
        for node in (top, *top.below()):
            is_changing = node.kind is Kind.MEMBER and node.is_called and node.value in CHANGING
            for each in targets(node) if node.kind is Kind.ASSIGN else [node] * is_changing:
                if (meant := program.meaning(each)) and meant[0].scope.kind is Kind.MODULE:
                    yield meant[0]

    def _leads_in(self, start: Node) -> bool:
        """Whether a statement is in that code, or uses it at any remove."""
        pending = [start]
        for top in pending:
            if top.file in self._cut:
                return True
            if top not in self._entered and self._is_above(top.file):
                self._entered.add(top)
                names = (each.whole() for each in top.below() if each.kind is Kind.NAME)
                for variable, _ in filter(None, map(self._program.meaning, names)):
                    nodes = self._program.declarations(variable)
                    pending += map(_top, nodes or [variable.scope])
        return False


def _top(node: Node) -> Node:
    return next(e for e in (node, *node.above()) if e.parent.kind is Kind.MODULE)

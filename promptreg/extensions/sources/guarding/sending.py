"""Finds the calls that ask a model, and the sources that each of them sends."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from promptreg.extensions.sources.guarding import arguments
from promptreg.extensions.sources.guarding.module import Module
from promptreg.extensions.sources.guarding.program import Program, name_of
from promptreg.extensions.sources.guarding.sent import Sent, stretches
from promptreg.extensions.sources.guarding.sources import Sources
from promptreg.extensions.sources.guarding.tracing import Stack, Trace, Way, conditions
from promptreg.extensions.sources.guarding.tree import Kind, Node
from promptreg.extensions.sources.guarding.wording import is_prose
from promptreg.parsing.findings import Place, Source
from promptreg.suite.loading import Suite

_MOST_WRAPPERS = _MOST_HOLDERS = 3
_MOST_FILES = 40
_FAR_WORK = 25_000
_DEFINITIONS = (Kind.FUNCTION, Kind.CLASS, Kind.ASSIGN)


class Sending(NamedTuple):
    """A model call, as reached through some calls of the functions around it."""

    call: Node
    stack: Stack
    trace: Trace

    @property
    def whereabouts(self) -> tuple[tuple[str, str], ...]:
        """Returns what tells it from other calls, and outlasts an edit."""
        sites = (self.call, *(call for call, _ in self.stack))
        return tuple((each.file, name_of(each.function)) for each in sites)


def _near(program: Program, starts: Iterable[tuple[str, str]]) -> set[str]:
    """Lists the files that use these names or what is made from them, and those that they call."""
    found: set[str] = set()
    pending = [(start, 0) for start in dict.fromkeys(starts)]
    for (path, name), steps in pending:
        if len(found) >= _MOST_FILES or program.is_spent or steps > _MOST_HOLDERS:
            (program.frontier if steps > _MOST_HOLDERS else program.untraced).add(path)
            continue
        for module in program.users(path, name):
            found.add(module.tree.value)
            for holder in _holders(module, name):
                if all((module.tree.value, holder) != start for start, _ in pending):
                    pending.append(((module.tree.value, holder), steps + 1))
    return found


def _holders(module: Module, name: str) -> Iterator[str]:
    """Yields the names at the top of a file whose code mentions a name, and asks no model."""
    aliases = (each.value.name for each in module.imports if each.value.original == name)
    for use in (each for spelt in (name, *aliases) for each in module.spelt.get(spelt, ())):
        for top in use.above():
            is_top = top.scope is module.tree and top.kind in _DEFINITIONS
            if is_top and not any(e.kind is Kind.CALL and arguments.sends(e) for e in top.below()):
                yield top.parts[0].dotted if top.kind is Kind.ASSIGN else top.value


def near_sources(program: Program, sources: Sources) -> set[str]:
    starts, found = list(sources.starts), set()
    for name in (posixpath.basename(each) for each, senders in sources.files.items() if senders):
        program.sought.add((name,))
        for module in filter(None, map(program.module, program.mentioning(name))):
            found.add(module.tree.value)
            tops = (each.name for each in module.declared if each.scope is module.tree)
            starts += (
                (module.tree.value, each) for each in tops if each and not _is_import(module, each)
            )
    return found | _near(program, starts)


def _is_import(module: Module, name: str) -> bool:
    return any(each.value.name == name for each in module.imports)


def sendings_in(
    program: Program, sources: Sources, near: set[str], others: set[str], edited: list[str]
) -> list[Sending]:
    """Lists the model calls in these files, and in the functions that they call.

    Those near a source are served first. The rest can lead only to a warning, so they get less
    work, and none once each edited file is sure to get one for being too large to follow.
    """
    seen: set[Node | str] = set()
    found: list[Sending] = []
    unwarned = set(edited)
    for is_near, paths in ((True, sorted(near)), (False, [*edited, *sorted(others)])):
        for call, is_sure in (e for path in paths for e in _calls(program, path, seen)):
            own = _by_caller(program, sources, call, ())
            own = [each for each in own if is_sure or _asks_a_model(each) or each.trace.is_cut]
            found += own
            unwarned.difference_update(*(each.trace.files for each in own if each.trace.is_cut))
            if not (is_near or unwarned):
                program.most_work = 0
        program.most_work = min(program.most_work, program.work + _FAR_WORK)
    # `llm = Chat(model=...)` is part of `llm.invoke(...)`.
    parts = {step.node for each in found for step in each.trace.steps if step.node is not each.call}
    return [each for each in found if each.call not in parts or arguments.sends(each.call)]


def _calls(program: Program, path: str, seen: set[Node | str]) -> Iterator[tuple[Node, bool]]:
    """Yields the calls to a library that may ask a model, and whether each is sure to."""
    if program.is_spent:
        program.untraced.update([path] * (path not in seen))
        return
    seen.add(path)
    calls: list[tuple[Node, int]] = []
    for module in program.modules([path]):
        calls += ((call, 0) for call in module.calls)
        # A base class may send what a class here holds.
        classes = [e for each in module.declared.values() for e in each if e.kind is Kind.CLASS]
        for parent in (e for each in classes for e in program.parents(each) if e not in seen):
            seen.add(parent)
            classes.append(parent)
            calls += ((each, 0) for each in parent.below() if each.kind is Kind.CALL)
    for call, depth in calls:
        if call in seen:
            continue
        seen.add(call)
        if program.is_spent:
            program.untraced.add(call.file)
            continue
        functions = [each for each in program.callees(call) if each.kind is Kind.FUNCTION]
        if functions and call.parts[1:] and depth < _MOST_WRAPPERS:
            new = [each for each in functions if each not in seen]
            calls += ((e, depth + 1) for each in new for e in each.below() if e.kind is Kind.CALL)
            seen.update(new)
        elif functions and call.parts[1:]:
            seen.remove(call)  # its own file may yet have its turn
            program.frontier.add(call.file)
        elif not functions and (sends := arguments.sends(call)) is not False:
            yield call, bool(sends)


def _asks_a_model(sending: Sending) -> bool:
    trace = sending.trace
    is_set_up = "model" in trace.settings and any(e.wording for e in trace.steps)
    return bool(trace.sources) or is_set_up


def _by_caller(program: Program, sources: Sources, call: Node, stack: Stack) -> list[Sending]:
    """Tells a wrapper's callers apart if some hand it a source, since others send other prompts."""
    if stack and program.is_spent:
        program.untraced.add(call.file)
        return []
    sites = (*(each for each, _ in stack), call)
    function = sites[0].function
    rivals = [e for site in sites for e in conditions(site) if _has_rival(site, e)]

    def traced(stops_at: Node | None) -> Trace:
        return Trace(program, sources, stops_at=stops_at).follow(call, Way(stack), rivals)

    whole = traced(None)
    may_part = whole.sources and function.kind is Kind.FUNCTION and len(stack) < _MOST_WRAPPERS
    if may_part and traced(function).sources != whole.sources:
        callers = (each for each in program.callers(function) if each not in sites)
        if found := [
            e
            for each in callers
            for e in _by_caller(program, sources, call, ((each, function), *stack))
        ]:
            return found
    return [Sending(call, stack, whole)]


def _has_rival(call: Node, test: Node) -> bool:
    """Whether a condition chooses between calls, and not only whether there is one."""
    calls = (each for each in test.function.below() if each.kind is Kind.CALL)
    return sum(each.parts[0].dotted == call.parts[0].dotted for each in calls) > 1


def of_sources(program: Program, sources: Sources) -> Iterator[Sending]:
    """Traces each source alone, since its variables have origins even where no call is found."""
    for node in sources.nodes:
        yield Sending(node, (), Trace(program, sources).follow(node, Way(argument="source")))


def unsent_wording(suite: Suite, supplied: Iterable[Any]) -> list[tuple[str, Place]]:
    """Lists the sentences that a source's own code gives a variable, and no case does."""
    program, held, found = Program(suite.reader.files), Sent(supplied), {}
    for each in of_sources(program, Sources(program, suite)):
        for step in (step for step in each.trace.steps if not step.way.is_above):
            whole = " ".join(text.value for text, _ in step.wording)
            for text, name in step.wording if is_prose(whole) else ():
                if name and not all(map(held.holds, stretches(text.value))):
                    found[name, text.file, text.lines[0]] = program.text(text.file)
    return [(name, Source(file, code).at_line(line)) for (name, file, line), code in found.items()]

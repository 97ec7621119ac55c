"""Where a variable is given its value, or has it changed, even through another name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from promptreg.extensions.sources.guarding.module import Variable, targets
from promptreg.extensions.sources.guarding.program import MAKERS, NAMESPACES, WHOLE, Program
from promptreg.extensions.sources.guarding.tree import ANY, Binding, Keys, Kind, Node, overlap

CHANGING = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse", "update"),
    *("setdefault", "popitem", "add", "discard", "appendleft", "write", "writelines", "push"),
    *("shift", "unshift", "splice", "fill", "set", "delete", "add_message", "add_user_message"),
    *("add_system_message", "add_ai_message", "add_assistant_message", "add_messages"),
}
_ITERATORS = ("enumerate", "reversed", "sorted")
_CHANGES_ITS_ARGUMENT = ("Object.assign", "Object.defineProperty", "Reflect.set", "random.shuffle")


class Write(NamedTuple):
    # An assignment, a call that changes the value, a parameter, a function or a class.
    node: Node
    # The part of the value that it writes to.
    keys: Keys = ()
    # The calls that lead to it, each with its function, if the value was handed to one.
    stack: tuple[tuple[Node, Node], ...] = ()
    # It changes the object, and so shows through every name for that.
    in_place: bool = False

    @property
    def site(self) -> Node:
        """Returns where it happens, as seen from the variable."""
        return self.stack[0][0] if self.stack else self.node


def writes_to(program: Program, variable: Variable) -> list[Write]:
    known: dict[Variable, list[Write]] = program.known_writes
    if variable not in known:
        known[variable] = []  # for names that are given each other
        known[variable] = _writes_to(program, variable)
    return known[variable]


def _writes_to(program: Program, variable: Variable) -> list[Write]:
    declared = program.declarations(variable)
    found = [Write(each) for each in declared if each.kind is not Kind.IMPORT]
    for use, keys in program.uses(variable, _may_write(variable.name)):
        found += (e for e in _through(program, use, keys) if e not in found)
    if variable.scope.kind is Kind.CLASS:
        found += _on_instances(program, variable)
    if found and variable.scope.kind in NAMESPACES and variable.name != WHOLE:
        for each in writes_to(program, Variable(variable.scope, WHOLE)):
            if each.in_place and overlap(each.keys, (variable.name,)):
                found.append(each._replace(keys=each.keys[1:]))
    home = variable.scope.file
    return sorted(found, key=lambda e: (e.site.file != home, e.site.file, e.site.order))


def _may_write(name: str) -> str:
    """Returns a pattern for a file that does more with the name than read from it or call it."""
    word, keys = rf"\b{re.escape(name)}\b", r"(?:['\"]\])?(?:\[[^\n]*\]|\.\w+)*"
    changed = rf"{word}{keys}\s*(?:[-+*/|&?]*=(?!=)|\+\+|\.(?:{'|'.join(sorted(CHANGING))})\(|as\b)"
    handed = rf"(?:[=(,]|\b(?:in|of|del|delete))\s*['\"]?[\w.]*{word}(?:\[[^\n]*\])?\s*[,):;'\"\n]"
    return f"{changed}|{handed}"


def _through(program: Program, use: Node, keys: Keys) -> Iterator[Write]:
    parent = use.parent
    assignment = next((each for each in use.above() if each.kind is not Kind.OTHER), parent)
    if assignment.kind is Kind.ASSIGN and use in targets(assignment):
        yield Write(assignment, keys, (), bool(keys) or assignment.value is Binding.ADDS)
    elif use.is_called:
        if keys and keys[-1] in CHANGING:
            yield Write(parent, keys[:-1], (), True)
        # What `get` or `setdefault` gives is still part of the value.
        if keys[-1:] in (("get",), ("setdefault",)) and parent.parts[1:]:
            given, whole = parent.parts[1], parent.whole()
            key = given.value if given.kind is Kind.TEXT else None
            yield from _through(program, whole, (*keys[:-1], key, *whole.root()[1]))
    elif parent.kind is Kind.ASSIGN and parent.parts[1] is use:
        inner = (*keys, None) if parent.value is Binding.ITERATES else keys
        if (meant := program.meaning(parent.parts[0])) and not meant[1]:
            yield from _changes(program, meant[0], inner, parent)
    elif (call := parent.parent if parent.kind is Kind.PAIR else parent).kind is Kind.CALL:
        if call.parts[0].dotted in _CHANGES_ITS_ARGUMENT and call.parts[1] is use:
            yield Write(call, keys, (), True)
        if call.parts[0].dotted in _ITERATORS and call.parent.value is Binding.ITERATES:
            for meant in filter(None, map(program.meaning, targets(call.parent))):
                yield from _changes(program, meant[0], (*keys, None), call.parent)
        for function in program.callees(call):
            for each in function.parts:
                if each.kind is Kind.PARAMETER and arguments_for(each, call) == [(use, ())]:
                    changes = _changes(program, Variable(function, each.value.name), keys, each)
                    yield from (e._replace(stack=((call, function), *e.stack)) for e in changes)


def _changes(program: Program, alias: Variable, keys: Keys, origin: Node) -> Iterator[Write]:
    """Yields the changes through another name, from `origin` until that is given something else."""
    for each in writes_to(program, alias):
        is_later = each.node.function is origin.function and each.node.order > origin.order
        around = {*each.node.above()} - {*origin.above()}
        if is_later and not each.in_place and all(e.kind is Kind.OTHER for e in around):
            return
        # To add a text to a text makes a new one, which only the other name holds.
        is_addition = each.node.kind is Kind.ASSIGN and not each.keys
        if each.in_place and not (is_addition and not _adds_list(each.node)):
            yield each._replace(keys=keys + each.keys)


def _adds_list(assignment: Node) -> bool:
    return any(each.value == "List Load" for each in assignment.parts[1].parts)


def _on_instances(program: Program, variable: Variable) -> Iterator[Write]:
    """Finds `bot.tone = ...` and `Bot(tone=...)`, where the class does not say how it is made."""
    owner = variable.scope
    has_maker = any(program.declarations(Variable(owner, e)) for e in MAKERS)
    fields = [each.value for each in owner.parts[0].parts if each.kind is Kind.PAIR]
    for call in program.callers(owner):
        if not has_maker and variable.name in fields:
            at = fields.index(variable.name)
            yield from (Write(value) for value, _ in _given(call, variable.name, at))
        if call.parent.kind is Kind.ASSIGN and (meant := program.meaning(call.parent.parts[0])):
            for each in _changes(program, meant[0], (), call.parent):
                if each.keys[:1] in ((variable.name,), (ANY,)) and variable.name != WHOLE:
                    yield each._replace(keys=each.keys[1:])


def arguments_for(parameter: Node, call: Node) -> list[tuple[Node, Keys]]:
    """Lists what a call may give a parameter, each with the keys that lead to it."""
    name, position, key = parameter.value
    if position is not None:
        return [
            (value, (*keys, key) if key else keys) for value, keys in _given(call, name, position)
        ]
    named = [each.value for each in parameter.parent.parts if each.kind is Kind.PARAMETER]
    taken = {e for one in named if one.position is not None for e, _ in _given(call, *one[:2])}
    return [(e, ()) for e in call.parts[1:] if e not in taken and taken.isdisjoint(e.parts)]


def _given(call: Node, name: str, position: int) -> list[tuple[Node, Keys]]:
    arguments = call.parts[1:]
    if named := [e.parts[0] for e in arguments if e.kind is Kind.PAIR and e.value == name]:
        return [(named[0], ())]
    plain = [each for each in arguments if each.kind not in (Kind.PAIR, Kind.SPREAD)]
    spreads = [(each.parts[0], (name,)) for each in arguments if each.kind is Kind.SPREAD]
    return [(each, ()) for each in plain[position : position + 1]] or [*spreads]

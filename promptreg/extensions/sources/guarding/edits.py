"""Compares what went into the model calls before a change with what goes into them now."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from promptreg.extensions.sources.guarding.program import name_of
from promptreg.extensions.sources.guarding.sending import Sending
from promptreg.extensions.sources.guarding.tracing import Step, Token
from promptreg.extensions.sources.guarding.tree import LISTS, Node


class Edit(NamedTuple):
    """A difference in what may be sent, which no source reads."""

    step: Step
    sources: frozenset[str]
    # The step is the base's, and the target has nothing in its place.
    is_removed: bool = False
    # The texts that are new and those that are gone, each with the variable that stands in for it.
    added: tuple[tuple[Node, str], ...] = ()
    gone: tuple[tuple[Node, str], ...] = ()
    is_only_wording: bool = False


class Value(NamedTuple):
    """What the code gives a setting."""

    tokens: list[Token]

    @property
    def literals(self) -> list[Any]:
        return [value for kind, value in self.tokens if kind == "literal"]

    @property
    def is_plain(self) -> bool:
        """Whether it is written out, so that `literals` is all of it."""
        kinds = ("literal", "key", "end", "MAPPING")
        return all(kind in kinds or value in LISTS for kind, value in self.tokens)


class SettingEdit(NamedTuple):
    edit: Edit
    name: str
    old: Value
    new: Value


def differences(old: list[Sending], new: list[Sending]) -> Iterator[Edit | SettingEdit]:
    still_sent = {name for each in new if _is_call(each) for name in each.trace.sources}
    for each in filter(_is_call, old):
        if unsent := each.trace.sources - still_sent:
            yield Edit(each.trace.steps[0], frozenset(unsent), is_removed=True)
    old, new = list(old), list(new)
    likenesses = [_likeness(each) for each in old]
    for each in list(new):
        if (own := _likeness(each)) in likenesses:
            at = likenesses.index(own)
            del old[at], likenesses[at]
            new.remove(each)
    by_place: dict[object, list[Sending]] = defaultdict(list)
    for each in old:
        by_place[each.whereabouts, _is_call(each)].append(each)
    for each in new:
        # A function may have been renamed or moved with the same change.
        others = [
            e
            for e in old
            if e.trace.sources == each.trace.sources and _is_call(e) == _is_call(each)
        ]
        rivals = by_place[each.whereabouts, _is_call(each)] or others
        own = {step.identity for step in each.trace.steps}
        before = max(
            rivals, key=lambda e: len(own & {s.identity for s in e.trace.steps}), default=None
        )
        yield from _between(before, each)


def dropped(old: list[Sending], new: list[Sending]) -> Iterator[tuple[Node, str, str]]:
    """Yields each call that is sure to have stopped sending a source's key, which no other sends.

    A call that has gained a value of unknown origin may get the text in that way.
    """
    old, new = ([*filter(_is_call, each)] for each in (old, new))
    still_sent = {each for one in new for each in one.trace.texts}
    for before in (each for each in old if each.trace.texts - still_sent):
        # A wrapper's callers are told apart only while one of them hands it a source.
        known = [e for e in old if e.whereabouts[0] == before.whereabouts[0]]
        same = [e for e in new if e.whereabouts[0] == before.whereabouts[0]]
        steps = (step.node for each in same for step in each.trace.steps)
        functions = {(each.file, name_of(each.function)) for each in steps}
        if functions >= {*before.whereabouts} and _unknowns(same) <= _unknowns(known):
            yield from ((same[0].call, *each) for each in sorted(before.trace.texts - still_sent))


def _unknowns(sendings: list[Sending]) -> set[Token]:
    return {e for each in sendings for e in each.trace.tokens[""] if e[0] in ("name", "parameter")}


def _is_call(sending: Sending) -> bool:
    return sending.trace.steps[0].way.argument != "source"


def _likeness(sending: Sending) -> object:
    return sending.trace.tokens[""], sending.trace.settings


def _between(old: Sending | None, new: Sending) -> Iterator[Edit | SettingEdit]:
    sources = frozenset(new.trace.sources)
    if old is None:
        yield from _edits([], _steps(new, ""), sources) if _is_call(new) else ()
        return
    before, now = old.trace.settings, new.trace.settings
    for name in sorted(before.keys() | now.keys()):
        if before.get(name) != now.get(name) and not _is_referred(now.get(name, []), sources):
            for edit in _edits(_steps(old, name), _steps(new, name), sources):
                yield SettingEdit(edit, name, Value(before.get(name, [])), Value(now.get(name, [])))
    if old.trace.tokens[""] != new.trace.tokens[""]:
        was, is_now = _steps(old, ""), _steps(new, "")
        # The cases have to supply a variable that a source has gained, so they run.
        odd = {each.way.variable for each in was} ^ {each.way.variable for each in is_now}
        was, is_now = (
            [e for e in one if e.way.variable not in odd - {""}] for one in (was, is_now)
        )
        if not odd or [each.identity for each in was] != [each.identity for each in is_now]:
            yield from _edits(was, is_now, sources)


def _is_referred(tokens: list[Token], sources: frozenset[str]) -> bool:
    """Whether the call's own sources read a setting from where the call does."""
    match tokens:
        case [("source", uses)]:
            return all((each, "settings") in uses for each in sources)
    return False


def _steps(sending: Sending, setting: str) -> list[Step]:
    return [each for each in sending.trace.steps if each.way.setting == setting]


def _edits(old: list[Step], new: list[Step], sources: frozenset[str]) -> Iterator[Edit]:
    added, removed = _lacking(new, old), _lacking(old, new)
    if not (old or new):
        return
    if not (added or removed):  # they are in another order, or one is there twice
        pairs = zip(old, new, strict=False)
        first = next((now for before, now in pairs if before.identity != now.identity), None)
        longer = max(new, old, key=len)
        step = first or longer[min(len(old), len(new), len(longer) - 1)]
        yield Edit(step, sources, is_removed=step not in new)
        return
    if _is_new_caller(added, old) and not removed:
        return
    was, now = ({each.value for step in steps for each, _ in step.wording} for steps in (old, new))
    gone = tuple(each for step in removed for each in step.wording if each[0].value not in now)
    shapes, new_shapes = ({tuple(each.shape) for each in steps} for steps in (removed, added))
    for step in added:
        texts = tuple(each for each in step.wording if each[0].value not in was)
        yield Edit(step, sources, False, texts, gone, bool(texts) and tuple(step.shape) in shapes)
    for step in removed if len(removed) > len(added) else ():
        if tuple(step.shape) not in new_shapes:
            yield Edit(step, sources, True, (), gone)


def _lacking(steps: list[Step], others: list[Step]) -> list[Step]:
    known = {each.identity for each in others}
    return [each for each in steps if each.identity not in known]


def _is_new_caller(added: list[Step], old: list[Step]) -> bool:
    """Whether they only hand on the input of another function, and so change no request."""
    known = {(each.node.file, each.node.function.value) for each in old}
    return all(
        each.way.is_above
        and not each.wording
        and (each.node.file, each.node.function.value) not in known
        for each in added
    )

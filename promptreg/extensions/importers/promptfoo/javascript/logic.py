"""Conditions on a reply, and their simplest form as clauses that must all hold."""

from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from promptreg.extensions.importers.promptfoo.sources import NoEqual
from promptreg.parsing.field_types import Json

_MOST_CLAUSES = 100


@dataclass(frozen=True)
class Fact:
    """The condition that one check holds."""

    key: str
    check: Json = field(compare=False)
    # The keys of the facts that follow from it.
    entails: frozenset[str] = field(compare=False)
    # A check that holds exactly when this one does not.
    opposite: Json | None = field(compare=False)


@dataclass(frozen=True, eq=False)
class _Not:
    part: "Condition"


@dataclass(frozen=True, eq=False)
class _All:
    parts: tuple["Condition", ...]


class Literal(NamedTuple):
    fact: Fact
    holds: bool


Condition = bool | Fact | _Not | _All
# At least one of its literals is true.
Clause = tuple[Literal, ...]


def fact(check: Json, *entails: Fact, opposite: Json | None = None) -> Fact:
    keys = frozenset(key for each in entails for key in (each.key, *each.entails))
    return Fact(repr(check), check, keys, opposite)


def negated(part: Condition) -> Condition:
    if isinstance(part, bool):
        return not part
    return part.part if isinstance(part, _Not) else _Not(part)


def all_of(*parts: Condition) -> Condition:
    open_parts = tuple(dict.fromkeys(part for part in parts if part is not True))
    if False in open_parts or not open_parts:
        return not open_parts
    return open_parts[0] if len(open_parts) == 1 else _All(open_parts)


def any_of(*parts: Condition) -> Condition:
    return negated(all_of(*map(negated, parts)))


def if_else(test: Condition, then: Condition, otherwise: Condition) -> Condition:
    if isinstance(test, bool) or then == otherwise:
        return otherwise if test is False else then
    if isinstance(then, bool):
        return any_of(test, otherwise) if then else all_of(negated(test), otherwise)
    if isinstance(otherwise, bool):
        return any_of(negated(test), then) if otherwise else all_of(test, then)
    return all_of(any_of(negated(test), then), any_of(test, otherwise))


def clauses(condition: Condition) -> list[Clause]:
    """Splits a condition into clauses: none if it always holds, an empty one if it never does."""
    known: dict[tuple[Condition, bool], list[Clause]] = {}

    def of(part: Condition, holds: bool) -> list[Clause]:
        if isinstance(part, bool):
            return [] if part == holds else [()]
        if isinstance(part, Fact):
            return [(Literal(part, holds),)]
        if isinstance(part, _Not):
            return of(part.part, not holds)
        if (part, holds) not in known:
            found: list[Clause] = [] if holds else [()]
            for more in (of(each, holds) for each in part.parts):
                joined = found + more if holds else [a + b for a, b in product(found, more)]
                found = _simplified(joined)
            known[part, holds] = found
        return known[part, holds]

    return of(condition, True)


def _implies(one: Literal, other: Literal) -> bool:
    if one.holds != other.holds:
        return False
    strong, weak = (one.fact, other.fact) if one.holds else (other.fact, one.fact)
    return strong.key == weak.key or weak.key in strong.entails


def _flipped(literal: Literal) -> Literal:
    return Literal(literal.fact, not literal.holds)


def _covers(strong: Clause, weak: Clause) -> bool:
    return all(any(_implies(one, other) for other in weak) for one in strong)


def _simplified(written: list[Clause]) -> list[Clause]:
    distinct = dict.fromkeys(tuple(dict.fromkeys(clause)) for clause in written)
    kept = [each for each in distinct if not any(_covers((_flipped(a),), each) for a in each)]
    if len(kept) > _MOST_CLAUSES:
        raise NoEqual("too many alternatives")
    for number, clause in enumerate(kept):
        others = kept[:number] + kept[number + 1 :]
        for literal in clause:
            rest = tuple(each for each in kept[number] if each != literal)
            # It adds nothing if, whenever it is true, one of the rest is true too.
            reasons = [(literal,), *others]
            if any(_covers(each, (*rest, _flipped(literal))) for each in reasons):
                kept[number] = rest
    for number in reversed(range(len(kept))):
        if any(_covers(other, kept[number]) for other in kept[:number] + kept[number + 1 :]):
            del kept[number]
    return kept

"""Spares a push of many refs from running one suite again for each."""

from promptreg.gate.prepare import prepare
from promptreg.gate.project.options import Options
from promptreg.gate.project.scope import Scope


def is_repeat(scope: Scope, passed: list[Scope], options: Options) -> bool:
    """Whether `scope` is the same as one that has passed, in all that either of them reads."""
    if not (alike := [each for each in passed if _is_alike(scope, each)]):
        return False
    # Loading may lead to further files, and lint looks for keys in files that no case reads.
    is_blocked = prepare(scope, options).is_blocked
    return not is_blocked and any(_is_alike(scope, each) for each in alike)


def _is_alike(one: Scope, other: Scope) -> bool:
    rules = {(each.base is None, each.onto_trunk, each.unknown_tip) for each in (one, other)}
    if len(rules) > 1 or one.others or other.others:
        return False
    sides = [(one.target, other.target), (one.base, other.base)]
    places = {place for side in sides for state in side if state for place in state.consulted}
    return not any(own and own.changed_from(others, places) for own, others in sides)

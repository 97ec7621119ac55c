"""Which accepted state each case is compared with, when a change joins several.

As in a merge of text, it is the one that changed the case since they forked. Where several did,
they are left as `rivals`, for compare/merges.py to choose among.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from promptreg.gate.plan.pairs import CasePair, VersionPair, count_unchanged


class OtherPair(NamedTuple):
    """The target's version beside another accepted state, and beside their fork."""

    other: VersionPair
    fork: VersionPair
    # The ids of the cases that each of the two has changed since the fork.
    changed_by_other: set[str]
    changed_by_base: set[str]


def join(pair: VersionPair, others: Sequence[OtherPair], *, onto_trunk: bool) -> VersionPair:
    def with_bases(versions: VersionPair) -> dict[str, CasePair]:
        return {each.case.id: each._replace(base=versions.base) for each in versions.cases}

    tables = [(each, with_bases(each.other), with_bases(each.fork)) for each in others]

    contested = {}

    def joined(own: CasePair) -> CasePair:
        name = own.case.id
        rivals = [table for table in tables if name in table[0].changed_by_other]
        if not rivals or (onto_trunk and own.case.severity in pair.target.config.must_pass):
            return own
        first, its_cases, _ = rivals[0]
        if len(rivals) == 1 and name not in first.changed_by_base:
            return its_cases[name]
        pairs = tuple((cases[name], at_fork[name]) for _, cases, at_fork in rivals)
        affected = own.affected or any(rival.affected for rival, _ in pairs)
        if affected:
            contested[name] = pairs
        return own._replace(affected=affected)

    cases = list(map(joined, pair.cases))
    removed_by_others = {
        case.id
        for each in others
        for case in each.fork.removed
        if all(case.id != kept.id for kept in each.other.removed)
    }
    return replace(
        pair,
        cases=cases,
        removed=[case for case in pair.removed if case.id not in removed_by_others],
        unchanged_count=count_unchanged(cases),
        rivals=contested,
    )

"""Which accepted state each case is compared with, when a change joins several.

As in a merge of text, it is the one that changed the case since they forked. Where several did, it
is the one that changed the case's outcome.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from promptreg.gate.compare.compare_case import run_base
from promptreg.gate.plan.pairs import CasePair, VersionPair, count_unchanged
from promptreg.replies.tasks import together
from promptreg.run.runner import Runner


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


async def choose_bases(runner: Runner, versions: VersionPair) -> VersionPair:
    if not versions.rivals:
        return versions
    cases = await together(_choose(runner, versions, each) for each in versions.cases)
    return replace(
        versions,
        cases=cases,
        unchanged_count=versions.unchanged_count
        + count_unchanged(cases)
        - count_unchanged(versions.cases),
    )


async def _choose(runner: Runner, versions: VersionPair, own: CasePair) -> CasePair:
    if own.case.id not in versions.rivals or own.case.skip:
        return own
    # The bases of a case that passes are not worth a call.
    first = await runner.sample(versions.target.job(own.case), 0)
    versions = replace(versions, asks_base=first.status == "fail")

    async def outcome(pair: CasePair) -> str:
        run = await run_base(runner, versions, pair)
        return "absent" if run is None else "pass" if run.unreliable else run.outcome

    chosen, before = own, await outcome(own)
    for rival, fork in versions.rivals[own.case.id]:
        theirs = await outcome(rival)
        if theirs == before or theirs == "error":
            takes_over = rival.unchanged and not chosen.unchanged
        else:
            at_fork = await outcome(fork)
            # Where the fork does not tell which of them changed it, a pass has to be kept.
            takes_over = at_fork == before if at_fork in (before, theirs) else theirs == "pass"
        if takes_over:
            chosen, before = rival, theirs
    return chosen._replace(affected=True)

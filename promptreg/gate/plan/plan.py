"""Pairs each version and case with the base's, and works out which of them must run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from promptreg.checks.case import Case
from promptreg.gate.plan.changes import Changes
from promptreg.gate.plan.merges import OtherPair, join
from promptreg.gate.plan.pairs import CasePair, ProjectVersion, VersionPair, count_unchanged
from promptreg.gate.plan.renames import former_cases, former_prompt
from promptreg.gate.project.options import Filters
from promptreg.gate.project.project import OtherProject, Project
from promptreg.prompts.version import Version
from promptreg.replies.replies import ReplyMode, Stores
from promptreg.run.subject import fingerprint


def counterpart(version: Version, target: Project, base: Project) -> Version | None:
    """Finds the base's version that this one is compared with."""
    prompt = former_prompt(version.prompt, target, base)
    versions = prompt.versions if prompt else ()
    same = next((each for each in versions if each.name == version.name), None)
    if version.active and not (same and same.active):
        # A promotion or a rollback is compared with the version whose place it takes.
        siblings = target.suite.prompts[version.prompt].versions
        still_active = {each.name for each in siblings if each.active}
        replaced = [each for each in versions if each.active and each.name not in still_active]
        if replaced:
            return replaced[-1]
    return same or next((each for each in reversed(versions) if each.number < version.number), None)


def is_edited(version: Version, base_version: Version | None) -> bool:
    return base_version is not None and (
        base_version.name != version.name or base_version.content != version.content
    )


def plan(
    target: Project,
    base: Project | None,
    filters: Filters,
    *,
    only_changed: bool,
    others: Sequence[OtherProject] = (),
    onto_trunk: bool = False,
) -> list[VersionPair]:
    pairs = []
    for version, base_version in versions_to_run(target, base, filters):
        pair = pair_versions(version, base_version, target, base, filters)
        if others:
            beside = [_beside_other(pair, other, filters) for other in others]
            pair = join(pair, beside, onto_trunk=onto_trunk)
        pairs.append(_narrowed(pair) if only_changed else pair)
    return pairs


def versions_to_run(
    target: Project, base: Project | None, filters: Filters
) -> Iterator[tuple[Version, Version | None]]:
    """Yields each beside its counterpart. An inactive one runs only if it is edited or named."""
    for version in filter(filters.takes_version, target.suite.versions):
        base_version = counterpart(version, target, base) if base else None
        if filters.runs(version) or is_edited(version, base_version):
            yield version, base_version


def pair_with(
    version: Version, target: Project, base: Project | None, filters: Filters
) -> VersionPair:
    base_version = counterpart(version, target, base) if base else None
    return pair_versions(version, base_version, target, base, filters)


def _beside_other(pair: VersionPair, other: OtherProject, filters: Filters) -> OtherPair:
    target, version, _ = pair.target
    theirs, fork = (
        pair_with(version, target, each, filters) for each in (other.project, other.fork)
    )
    # What a force push replaces is no part of the target, so it never stands in for the base.
    by_base = {each.case.id for each in pair.cases} if other.replaced else _changed(pair, fork)
    return OtherPair(theirs, fork, _changed(theirs, fork), by_base)


def _changed(side: VersionPair, fork: VersionPair) -> set[str]:
    """Returns the target's ids for the cases that a side added, removed, edited or affected."""
    changes = Changes(side.base, fork.base) if side.base and fork.base else None
    at_fork = {each.case.id: each.base_case for each in fork.cases}

    def differs(now: Case | None, before: Case | None) -> bool:
        if not (changes and now and before):
            return bool(now or before)
        pair = changes.pair(now, before)
        return pair.affected or not pair.unchanged

    return {each.case.id for each in side.cases if differs(each.base_case, at_fork[each.case.id])}


def _narrowed(pair: VersionPair) -> VersionPair:
    affected = [each for each in pair.cases if each.affected]
    if pair.target.policy.has_floor and pair.version.active and (affected or pair.removed):
        return replace(pair, only_changed=True)
    complete = pair.complete and len(affected) == len(pair.cases)
    return replace(pair, cases=affected, complete=complete, only_changed=True)


def against_stored_replies(pair: VersionPair) -> VersionPair:
    """Sets a pair up for a refresh: the target is asked anew, and the base is what was stored."""
    return replace(
        pair,
        target=pair.target.in_mode(ReplyMode.REFRESH),
        base=pair.target.stored_only(),
        cases=[CasePair(each.case, each.case, unchanged=True) for each in pair.cases],
        against="its stored replies",
        compared=True,
        unchanged_count=sum(not each.case.skip for each in pair.cases),
    )


def _of_other_versions(version: Version, target: Project, *, active_only: bool) -> set[str]:
    """Returns the ids of the cases that stay with another version, and so are no loss to this."""
    prompt = target.suite.prompts[version.prompt]
    others = {each.name for each in prompt.versions if each.active or not active_only}
    apart = (case for case in prompt.cases if not case.is_for(version.name))
    return {case.id for case in apart if others.intersection(case.versions)}


def pair_versions(
    version: Version,
    base_version: Version | None,
    target: Project,
    base: Project | None,
    filters: Filters,
) -> VersionPair:
    cases = filters.select(target.cases(version))
    if not version.active:
        cases = [case for case in cases if fingerprint(version, case)]
    complete = not filters.on_cases
    own = target.stores(version).recordings
    if base is None or base_version is None:
        alone = ProjectVersion(target, version, Stores(own))
        pairs = list(map(CasePair, cases))
        return VersionPair(alone, None, pairs, compared=base is not None, complete=complete)

    theirs = base.stores(base_version).recordings
    now = ProjectVersion(target, version, Stores([*own, *theirs]))
    before = ProjectVersion(base, base_version, Stores([*theirs, *own]))
    base_cases = base.cases(base_version)
    if base_version.name != version.name:
        theirs_alone = _of_other_versions(version, target, active_only=base is not target)
        base_cases = [case for case in base_cases if case.id not in theirs_alone]
    former = former_cases(target.cases(version), base_cases)
    changes = Changes(now, before)
    pairs = [changes.pair(case, former.get(case.id)) for case in cases]
    kept = {case.id for case in former.values()}
    removed = [case for case in base_cases if case.id not in kept]
    against = base_version.name or base_version.address
    if base_version.name == version.name:
        against = base.snapshot.label
    return VersionPair(
        now,
        before,
        pairs,
        against=against,
        compared=True,
        removed=removed if version.active and not filters.on_cases else (),
        unchanged_count=count_unchanged(pairs),
        complete=complete,
    )

"""Pairs each version and case with the base's, and works out which of them must run."""

from dataclasses import dataclass, field, replace

from promptreg.gate.options import Filters
from promptreg.gate.project import Project
from promptreg.gate.trial import Trial, first_key
from promptreg.prompts.version import Version
from promptreg.suite.case_format import Case
from promptreg.suite.check_format import JUDGED_KINDS
from promptreg.suite.config import Config


@dataclass(slots=True)
class Entry:
    case: Case
    base_case: Case | None = None
    # Both sides hold the case with the same input, checks, severity and markers.
    unchanged: bool = False
    # Its outcome may differ from the base's.
    affected: bool = True
    trial: Trial = field(default_factory=lambda: Trial("skip"))
    base_trial: Trial | None = None


@dataclass
class Pairing:
    version: Version
    base_version: Version | None
    entries: list[Entry]
    removed: list[Case] = field(default_factory=list)
    # How many cases both sides hold unchanged, whether they run or not.
    held: int = 0
    # Every case of the version runs, so its pass rate means something.
    complete: bool = True


def question(case: Case) -> str:
    return repr((case.vars, case.history))


def _extends(case: Case, base_case: Case, base_version: Version) -> bool:
    """It has only gained variables that the base's prompt does not read."""
    added = case.vars.keys() - base_case.vars.keys()
    if not added or added & base_version.variables or case.has("python"):
        return False
    earlier = {name: value for name, value in case.vars.items() if name not in added}
    return question(replace(case, vars=earlier)) == question(base_case)


def demands(case: Case) -> str:
    """Text, since == would take 1 for true."""
    return repr((case.checks, case.samples, case.min_pass, case.allow_truncated))


def _terms(case: Case) -> tuple[object, ...]:
    seen_by_code = (case.category, case.tags) if case.has("python") else ()
    return case.severity, case.known_failure, bool(case.skip), demands(case), seen_by_code


def _policy(config: Config) -> tuple[object, ...]:
    return set(config.must_pass), config.max_score_drop, config.min_score


def counterpart(version: Version, target: Project, base: Project) -> Version | None:
    """The base's version that this one is compared with."""
    prompt = base.suite.prompts.get(version.prompt)
    versions = prompt.versions if prompt else ()
    same = next((each for each in versions if each.name == version.name), None)
    if version.active and not (same and same.active):
        # A promotion or a rollback is compared with the version whose place it takes.
        still_active = {each.address for each in target.suite.versions if each.active}
        replaced = [each for each in versions if each.active and each.address not in still_active]
        if replaced:
            return replaced[-1]
    return same or next((each for each in reversed(versions) if each.number < version.number), None)


def is_edited(version: Version, base_version: Version | None) -> bool:
    return base_version is not None and (
        base_version.name != version.name or base_version.content != version.content
    )


def replies_changed(
    version: Version, base_version: Version, target: Project, base: Project
) -> tuple[set[str], set[str]]:
    """The keys whose recorded replies differ, and the cases that are recorded under them."""
    if target.recordings_id(version) == base.recordings_id(base_version):
        return set(), set()
    own = target.recordings(version)
    changed = {*own.lines} ^ {*base.recordings(base_version).lines}
    keys = {line.key for line in changed}
    return keys, {line.case for line in (*changed, *own.lines) if line.key in keys}


def plan(
    target: Project, base: Project | None, filters: Filters, *, only_changed: bool
) -> list[Pairing]:
    pairings = []
    for version in filter(filters.takes_version, target.suite.versions):
        base_version = counterpart(version, target, base) if base else None
        if version.active or filters.names(version) or is_edited(version, base_version):
            pairing = pair(version, base_version, target, base, filters)
            if only_changed:
                _narrow(pairing, target.suite.config)
            pairings.append(pairing)
    return pairings


def _narrow(pairing: Pairing, config: Config) -> None:
    affected = [entry for entry in pairing.entries if entry.affected]
    # A floor on the pass rate cannot be held against a part of the cases.
    if not (config.min_score and pairing.version.active and (affected or pairing.removed)):
        pairing.complete &= len(affected) == len(pairing.entries)
        pairing.entries = affected


def pair(
    version: Version,
    base_version: Version | None,
    target: Project,
    base: Project | None,
    filters: Filters,
) -> Pairing:
    prompt = target.suite.prompts[version.prompt]
    cases = filters.select(prompt.cases)
    if not version.active:
        cases = [case for case in cases if first_key(version, case)]
    pairing = Pairing(version, base_version, [Entry(case) for case in cases])
    pairing.complete = not (filters.on_cases or prompt.unread)
    if base is None or base_version is None:
        return pairing

    base_cases = {case.id: case for case in base.suite.prompts[base_version.prompt].cases}
    config, base_config = target.suite.config, base.suite.config
    all_affected = (
        _policy(config) != _policy(base_config)
        or version.active != base_version.active
        or repr(version.schema) != repr(base_version.schema)
    )
    graders = set(JUDGED_KINDS if repr(config.judge) != repr(base_config.judge) else ())
    graders |= {"similar"} if repr(config.embeddings) != repr(base_config.embeddings) else set()
    edited = version.content != base_version.content
    changed_keys, rerecorded = replies_changed(version, base_version, target, base)

    for entry in pairing.entries:
        case = entry.case
        base_case = entry.base_case = base_cases.get(case.id)
        if base_case is None:
            continue
        same_terms = _terms(case) == _terms(base_case)
        same_question = question(case) == question(base_case)
        entry.unchanged = same_terms and (same_question or _extends(case, base_case, base_version))
        if all_affected or not same_terms or case.id in rerecorded or case.has(*graders):
            continue
        if not same_question and case.has("python"):
            continue
        same_request = same_question and not edited
        key = None if same_request and not changed_keys else first_key(version, case)
        entry.affected = key in changed_keys or not (
            same_request or (key is not None and key == first_key(base_version, base_case))
        )
    pairing.held = prompt.unread + sum(
        each.unchanged and not each.case.skip for each in pairing.entries
    )
    if version.active and not filters.on_cases:
        kept = {case.id for case in prompt.cases}
        pairing.removed = [case for case in base_cases.values() if case.id not in kept]
    return pairing

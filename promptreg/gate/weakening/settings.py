"""What a change takes away from promptreg.yaml."""

from collections.abc import Iterator, Mapping
from operator import ge, le
from typing import Any

from promptreg.checks.case import Need
from promptreg.checks.expected import names_label
from promptreg.gate.plan.renames import former_prompt
from promptreg.gate.project.project import Project
from promptreg.gate.verdict.weakening import Weakening
from promptreg.gate.weakening.demands import Rules, loosened, neutral, unchanged, values_of
from promptreg.parsing.field_types import Json


def _keeps_all(new: tuple[str, ...], old: tuple[str, ...]) -> bool:
    return set(new) >= set(old)


def _keeps_floors(new: Json, old: Json) -> bool:
    return all(new.get(name, 0) >= floor for name, floor in old.items())


def _keeps_ceiling(new: float | None, old: float | None) -> bool:
    return old is None or (new is not None and new <= old)


SCORE_FIELDS: Rules = {
    "max_score_drop": le,
    "min_score": ge,
    "min_accuracy": _keeps_floors,
    "min_recall": _keeps_floors,
    "max_cost_increase": _keeps_ceiling,
}
LINT_FIELDS: Rules = {"ignore": neutral, "budget": _keeps_ceiling}
# A run that one of these limits cuts short is an error, and never a pass.
_GUARD_NOTHING = "place stage_recordings max_calls max_cost concurrency timeout"
# By what they select, here or in versions.py.
_COMPARED_APART = (
    "prompts fixtures fixtures_named recordings declared active per_prompt judge embeddings lint "
    "prices"
)
CONFIG_FIELDS: Rules = {
    **dict.fromkeys((*f"{_GUARD_NOTHING} {_COMPARED_APART}".split(), *SCORE_FIELDS), neutral),
    "must_pass": _keeps_all,
    "one_strike": _keeps_all,
    "min_samples": ge,
}
# Where the setting is in the file, and what was done to it.
_Change = tuple[tuple[str | int, ...], str]


def loosened_settings(target: Project, base: Project) -> Iterator[Weakening]:
    now, before = target.suite.config, base.suite.config
    changes = [
        *_changes(values_of(now), values_of(before), CONFIG_FIELDS),
        *_scores(target, base),
        *_graders(target, base),
        *_prices(target, base),
        *_lint(now.lint, before.lint),
        *_narrowed(target, base),
    ]
    place = now.place if now.place.source.text or not before.place.source.text else before.place
    for pointer, change in changes:
        yield Weakening.at(place.child(*pointer), f"a setting is less strict: {change}")


def _changes(new: Json, old: Json, rules: Rules, *within: str) -> Iterator[_Change]:
    for name in loosened(new, old, rules):
        for change in _worded(new.get(name), old.get(name)):
            yield (*within, name), f"`{name}` {change}"


def _worded(new: Any, old: Any) -> list[str]:
    if isinstance(new, int | float) and isinstance(old, int | float):
        return [f"{'rose' if new > old else 'fell'} from {old} to {new}"]
    changes = []
    if isinstance(new, tuple) and isinstance(old, tuple):
        changes = [f"lost {each}" for each in old if each not in new]
    elif isinstance(new, dict) and isinstance(old, dict):
        lower = (name for name in old if new.get(name, 0) < old[name])
        changes = [f"of {name} fell from {old[name]} to {new.get(name, 0)}" for name in lower]
    return changes or ["was removed" if new is None else "was changed"]


def _recall_floor(key: str, floors: Mapping[str, float]) -> float:
    """Returns the floor that holds for what `key` named, however that is now spelt."""
    field, _, label = key.rpartition(".")
    return max((floors[name] for name in floors if names_label(name, field, label)), default=0)


def _scores(target: Project, base: Project) -> Iterator[_Change]:
    def changes(name: str | None, former: str | None) -> list[_Change]:
        now, before = target.suite.config.score_policy(name), base.suite.config.score_policy(former)
        recalls = {key: _recall_floor(key, now.min_recall) for key in before.min_recall}
        now = now._replace(min_recall=recalls)
        return list(_changes(now._asdict(), before._asdict(), SCORE_FIELDS))

    yield from (shared := changes(None, None))
    for name in target.suite.prompts:
        if former := former_prompt(name, target, base):
            for pointer, change in changes(name, former.name):
                if (pointer, change) not in shared:
                    yield ("per_prompt", name, *pointer), f"{change} for {name}"


def _graders(target: Project, base: Project) -> Iterator[_Change]:
    """Finds another judge or embeddings model, if the base had a case that it graded."""
    for name, need in (("judge", Need.JUDGE), ("embeddings", Need.EMBEDDINGS)):
        now, before = (getattr(each.suite.config, name) for each in (target, base))
        cases = (case for prompt in base.suite.prompts.values() for case in prompt.cases)
        if now and before and not unchanged(now, before) and any(e.needs(need) for e in cases):
            for key in loosened(now.values, before.values, {}):
                yield (name, key), f"`{name}` has another `{key}`"


def _prices(target: Project, base: Project) -> Iterator[_Change]:
    """Finds a price that was set anew under `max_cost_increase`, which could hide a rise."""
    now, before = target.suite.config, base.suite.config
    policies = map(before.score_policy, base.suite.prompts)
    if any(policy.max_cost_increase is not None for policy in policies):
        for model in loosened(now.prices, before.prices, {}):
            price = now.prices.get(model, {})
            if model in before.prices or not (price["input"] or price["output"]):
                yield ("prices", model), f"`prices` has another price for {model}"


def _lint(now: Json, before: Json) -> Iterator[_Change]:
    yield from _changes(now, before, LINT_FIELDS, "lint")
    known = {(e["rule"], path) for e in before.get("ignore", ()) for path in e.get("path", [None])}
    for number, entry in enumerate(now.get("ignore", ())):
        rule, paths = entry["rule"], entry.get("path", [None])
        if (rule, None) not in known and any((rule, path) not in known for path in paths):
            yield ("lint", "ignore", number), f"lint now ignores {rule}"


def _narrowed(target: Project, base: Project) -> Iterator[_Change]:
    """Finds what is still there, and no longer run. What has moved is followed instead."""
    now, before = target.suite, base.suite
    read = {each.path for each in now.case_files}
    for each in before.case_files if now.config.fixtures != before.config.fixtures else ():
        if each.path not in read and target.snapshot.exists(each.path):
            yield ("fixtures",), f"`fixtures` no longer covers {each.path}"
    paths = {each.path for each in now.versions}
    inactive = {each.address for each in now.versions if not each.active}
    for version in (each for each in before.versions if each.active):
        if version.address in inactive and now.config.active != before.config.active:
            yield ("active",), f"{version.address} is no longer active"
        elif (
            version.name
            and version.path not in paths
            and target.snapshot.exists(version.place.file)
        ):
            yield ("prompts",), f"{version.path} is still there, but is no longer read"

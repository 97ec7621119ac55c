"""Which changes to an interface a run shows, and which of them block."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from promptreg.gate.interface.versions import InterfaceChange, changes_between
from promptreg.gate.plan.renames import former_prompt
from promptreg.gate.project.loading import Projects
from promptreg.gate.project.moves import load_former
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.remarks import Remark
from promptreg.parsing.reader import join
from promptreg.prompts.version import PromptVersion, Version
from promptreg.suite.callers import callers
from promptreg.suite.load_calls import followers, load_calls
from promptreg.wording import plural, some


class Review(NamedTuple):
    changes: tuple[InterfaceChange, ...] = ()
    remarks: tuple[Remark, ...] = ()


class _Accepted(NamedTuple):
    """A state that the target is held to."""

    project: Project
    # What the target takes in from other accepted work, each as the state before and after it.
    taken_in: Sequence[tuple[Project | None, Project]] = ()


def review_interfaces(scope: Scope, projects: Projects, options: Options) -> Review:
    target = projects.target
    if scope.fetch and options.mode.lint_only:  # a run of the cases says so itself
        return Review((), (Remark("warning", f"No interface was compared: {scope.why_no_base}."),))
    if projects.identical or scope.base is None:
        return Review()
    # A base whose cases do not load still has its interfaces.
    base = projects.base or load_former(target, scope.base)
    work = [(each.fork, each.project) for each in projects.others]
    states = [_Accepted(base, () if scope.onto_trunk else work)] + [
        _Accepted(each.project, [(each.fork, base), *(w for w in work if w[1] is not each.project)])
        for each in projects.others
        if not each.replaced
    ]
    reviews = [
        review
        for version in target.suite.prompt_versions
        if options.filters.takes_version(version)
        for review in _reviews(version, target, states)
    ]
    changes = tuple(change for each in reviews for change in each.changes)
    return Review(changes, tuple(remark for each in reviews for remark in each.remarks))


def changes_to_move(old: Version, new: Version, target: Project) -> tuple[InterfaceChange, ...]:
    """Lists what the callers of `old` must do to move to `new`. None of it blocks."""
    if not (old.as_prompt and new.as_prompt):
        return ()
    is_loaded = partial(_is_loaded, old, target)
    changes = changes_between(old.as_prompt, new.as_prompt, target.cases(new), is_loaded)
    return _with_callers([replace(each, moving_from=old.address) for each in changes], old, target)


def _reviews(version: PromptVersion, target: Project, states: list[_Accepted]) -> Iterator[Review]:
    def versions_in(project: Project | None) -> list[PromptVersion]:
        prompt = project and former_prompt(version.prompt, target, project)
        found = (each.as_prompt for each in prompt.versions) if prompt else ()
        return [each for each in found if each]

    def same_in(project: Project | None) -> PromptVersion | None:
        return next((each for each in versions_in(project) if each.name == version.name), None)

    def changes(before: Project | None, after: Project) -> list[InterfaceChange]:
        old, new = same_in(before), same_in(after)
        if not (before and old and new):
            return []
        return changes_between(old, new, before.cases(old), partial(_is_loaded, version, target))

    were_latest = [each for state in states for each in versions_in(state.project)[-1:]]
    followed = None
    if _is_latest(version, target) and all(each.name != version.name for each in were_latest):
        for last in versions_in(states[0].project)[-1:]:
            followed = _for_followers(last, version, states[0].project, target)
    if followed:
        yield followed
    formers = [(state, old) for state in states if (old := same_in(state.project))]
    if not formers:
        known = (*versions_in(target), *versions_in(states[0].project))
        earlier = [each for each in known if each.number < version.number]
        latest = max(earlier, key=lambda each: each.number, default=None)
        yield Review(changes_to_move(latest, version, target) if latest and not followed else ())
        return
    found: dict[object, InterfaceChange] = {}
    for state, old in formers:
        accepted = {each.key for step in state.taken_in for each in changes(*step)}
        for each in changes(state.project, target):
            blocks = each.level == "breaking" and version.revision <= old.revision
            if each.key not in accepted and (blocks or each.key not in found):
                found[each.key] = replace(each, blocking=blocks)
    own = _with_callers(list(found.values()), version, target)
    next_revision = 1 + max(old.revision for _, old in formers)
    start = "Make it a new version, or update" if version.name else "Update"
    yield Review(own, tuple(_remarks(own, version, target, next_revision, start)))


def _for_followers(
    old: PromptVersion, new: PromptVersion, base: Project, target: Project
) -> Review | None:
    """Holds a prompt's new latest version to the last, if code loads whichever is the latest."""
    changes = changes_between(old, new, base.cases(old), lambda: True)
    used_by = tuple(map(str, followers(target.snapshot, new))) if changes else ()
    if not (used_by and followers(base.snapshot, old)):
        return None
    is_held = new.revision <= old.revision
    moves = tuple(
        replace(
            e, moving_from=old.address, used_by=used_by, blocking=is_held and e.level == "breaking"
        )
        for e in changes
    )
    start = f"The latest version is loaded at {some(used_by)}. Name a version there, or update"
    return Review(moves, tuple(_remarks(moves, new, target, old.revision + 1, start)))


def _is_latest(version: Version, target: Project) -> bool:
    prompt = target.suite.prompts.get(version.prompt)
    return bool(prompt and prompt.versions[-1].path == version.path)


def _is_loaded(version: Version, target: Project) -> bool:
    calls = (each for each in load_calls(target.snapshot) if each.reaches(version, target.snapshot))
    return any(each.name or _is_latest(version, target) for each in calls)


def _with_callers(
    changes: list[InterfaceChange], version: Version, target: Project
) -> tuple[InterfaceChange, ...]:
    if not changes:
        return ()
    places = callers(target.snapshot, target.suite.config, [version]).get(version.path, [])
    places += followers(target.snapshot, version) if _is_latest(version, target) else []
    used_by = tuple(dict.fromkeys(map(str, places)))
    return tuple(replace(each, used_by=used_by) for each in changes)


def _remarks(
    changes: Sequence[InterfaceChange],
    version: PromptVersion,
    target: Project,
    next_revision: int,
    start: str,
) -> Iterator[Remark]:
    if blocking := sum(each.blocking for each in changes):
        what = f"{plural(blocking, 'breaking change')} to the interface of {version.address}"
        yield Remark("block", what)
        where = _settings_place(version, target)
        yield Remark("advice", f"{start} the callers and set `revision: {next_revision}` {where}.")
    elif any(each.level == "breaking" for each in changes):
        why = f"its `revision` was raised to {version.revision}"
        yield Remark("note", f"The interface of {version.address} may break, since {why}.")


def _settings_place(version: PromptVersion, target: Project) -> str:
    if not version.name:
        return f"among the `settings` of {version.prompt} in {target.suite.config.place.file}"
    is_one_file = version.path.lower().endswith((".md", ".txt"))
    folder = posixpath.dirname(version.path) if is_one_file else version.path
    files = [join(folder, f"model.{ending}") for ending in ("yaml", "yml", "json")]
    return f"in {next(filter(target.snapshot.exists, files), files[0])}"

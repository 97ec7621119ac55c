"""What a change does to the versions that are in use. It needs no case and no reply."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from promptreg.gate.project.loading import Projects
from promptreg.gate.project.moves import former_config
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.remarks import Remark
from promptreg.parsing.findings import Fault
from promptreg.prompts.version import Version
from promptreg.suite.callers import callers
from promptreg.suite.load_calls import followers, load_calls
from promptreg.suite.loading import Suite, load_prompts
from promptreg.wording import some


def removed_in_use(scope: Scope, projects: Projects) -> Iterator[Fault]:
    """Finds the code that names a version which the change removes, or which is not there."""
    target = projects.target
    same_versions = projects.identical and not scope.others
    gone = [] if same_versions else _removed(scope, projects)
    named = callers(target.snapshot, target.suite.config, gone)
    # Where a prompt's last version goes, so does the folder that `load` was given.
    folders = {posixpath.dirname(each.path) for each in target.suite.versions if each.name}
    for version in (each for each in gone if posixpath.dirname(each.path) not in folders):
        named[posixpath.dirname(version.path)] = followers(target.snapshot, version)
    for path, places in named.items():
        message = f"this code names {path}, which the change removes"
        remedy = "Move the code to another version first, or keep this one."
        yield from (Fault("missing-file", place, message, remedy) for place in places)
    # The early exit lets a commit of code alone through, so that is left to the push.
    if not (same_versions and scope.occasion == "commit"):
        yield from _loads_of_nothing(scope, target.suite, set(map(_whereabouts, gone)))


def _loads_of_nothing(
    scope: Scope, suite: Suite, reported: set[tuple[str, str]]
) -> Iterator[Fault]:
    """Finds the calls of `load`, in the files that changed, that name a version which is absent."""
    snapshot, before = scope.target, scope.base.entries if scope.base else {}
    known = reported | set(map(_whereabouts, suite.versions))
    latest = {posixpath.dirname(each.path): each for each in suite.versions if each.name}
    changed = [path for path, entry in snapshot.entries.items() if entry != before.get(path)]
    for call in (each for each in load_calls(snapshot, changed if latest else ()) if each.name):
        for folder, version in latest.items():
            absent = replace(version, name=call.name, path=posixpath.join(folder, call.name))
            if _whereabouts(absent) not in known and call.reaches(absent, snapshot):
                message = f"this code loads {absent.path}, which does not exist"
                remedy = f"Add that version, or load another, such as {version.path}."
                yield Fault("missing-file", call.place, message, remedy)


def _removed(scope: Scope, projects: Projects) -> list[Version]:
    """Lists the versions that the change removes, or that a merged side did."""
    target, base = projects.target, projects.base
    before: list[Version] = []
    for state in scope.accepted:
        if base and base.snapshot is state:
            before += base.suite.versions
        else:
            path = former_config(target.snapshot, target.suite.config.place.file, state)
            before += load_prompts(state, path).versions
    kept = set(map(_whereabouts, target.suite.versions))
    gone = {
        each.path: each
        for each in before
        if each.name and _whereabouts(each) not in kept
        if not (target.snapshot.holds(each.path) or each.path in target.snapshot.entries)
    }
    return list(gone.values())


def _whereabouts(version: Version) -> tuple[str, str]:
    """Returns what stays the same when v1.md becomes v1/system.md."""
    return posixpath.dirname(version.path), version.name


def leaving(projects: Projects) -> Iterator[Remark]:
    """Says which versions were checked until this change, and are not from now on."""
    target, base = projects.target.suite, projects.base
    were_active = (each for each in base.suite.versions if each.active) if base else ()
    active = {each.address for each in target.versions if each.active}
    left = [e for e in were_active if e.address not in active and e.prompt in target.prompts]
    if not left:
        return
    names, verb = some([each.address for each in left]), "are" if left[1:] else "is"
    text = f"{names} {verb} no longer active."
    if {each.address for each in left} & {each.address for each in target.left_to_code}:
        text += " An older version is checked only while code names its path, or `active` lists it."
    yield Remark("note", text)

"""What a change does to the versions that are in use. It needs no case and no reply."""

import posixpath
from collections.abc import Iterator

from promptreg.gate.project.loading import Projects
from promptreg.gate.project.moves import former_config
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.remarks import Remark
from promptreg.parsing.findings import Fault
from promptreg.prompts.version import Version
from promptreg.suite.callers import callers
from promptreg.suite.loading import load_prompts
from promptreg.wording import some


def removed_in_use(scope: Scope, projects: Projects) -> Iterator[Fault]:
    """Finds the code that names a version which the change removes, or which a merged side did."""
    target, base = projects.target, projects.base
    if projects.identical and not scope.others:
        return
    before: list[Version] = []
    for state in filter(None, (scope.base, *(each.snapshot for each in scope.others))):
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
    for path, places in callers(target.snapshot, target.suite.config, gone.values()).items():
        message = f"this code names {path}, which the change removes"
        remedy = "Move the code to another version first, or keep this one."
        yield from (Fault("missing-file", place, message, remedy) for place in places)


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

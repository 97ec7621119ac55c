"""What the weakenings of a change mean for its verdict."""

from collections.abc import Sequence
from dataclasses import replace

from promptreg.gate.prepare import Prepared
from promptreg.gate.project.moves import has_prompts
from promptreg.gate.verdict.assess import Assessment
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.remarks import Remark
from promptreg.gate.verdict.weakening import REFUSED, summed_up
from promptreg.suite.loading import find_config

_ADVICE = "Undo what weakens the guard. If it is intended, a person has to approve it."


def with_weakenings(
    prepared: Prepared, assessed: Assessment, compared: Sequence[ComparedVersion] = ()
) -> Assessment:
    """Adds the weakenings. Under --no-weakening they block, and a missing base is an error."""
    projects, mode = prepared.projects, prepared.options.mode
    target, base = projects.target, projects.base
    is_moved = prepared.stopped and not target.suite.prompts
    is_asked = mode.no_weakening or not (mode.lint_only or mode.refresh or is_moved)
    # What did not load would seem to have been removed.
    if not (is_asked and target.suite.loads):
        return assessed
    if mode.no_weakening and (former := _other_project(prepared)):
        why = f"the base would be checked by {former}, so name the project with --config"
        assessed = assessed.saying([Remark("error", why)])
    if base is None:
        if not (mode.no_weakening and projects.to_get_base):
            return assessed
        why = f"--no-weakening needs the base, and {projects.why_no_base}"
        return assessed.saying([Remark("error", why), Remark("advice", projects.to_get_base)])
    from promptreg.gate.weakening.find import weakenings

    compared, onto_trunk = () if mode.refresh else compared, prepared.scope.onto_trunk
    found = weakenings(target, base, projects.others, compared, onto_trunk=onto_trunk)
    remarks = [Remark("warning", each.what) for each in summed_up(found)]
    if found and mode.no_weakening:
        remarks += [Remark("block", REFUSED), Remark("advice", _ADVICE)]
    return replace(assessed, weakenings=found).saying(remarks)


def _other_project(prepared: Prepared) -> str:
    """Finds the configuration that the same command meets in the base, if it is not compared."""
    base, projects = prepared.scope.base, prepared.projects
    if prepared.options.config or base is None:
        return ""
    former = find_config(base, base.repository.start_folder)
    known = (each.suite.config.place.file for each in (projects.target, projects.base) if each)
    return former if former not in known and has_prompts(base, former) else ""

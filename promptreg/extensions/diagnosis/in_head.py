"""Finds a case as HEAD has it, for the commands that look at one case."""

from promptreg.checks.case import Case
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.plan.plan import counterpart
from promptreg.gate.project.moves import load_former
from promptreg.gate.project.project import Project
from promptreg.prompts.version import Version
from promptreg.snapshot import states


def case_in_head(
    project: Project, version: Version, case_id: str
) -> tuple[ProjectVersion, Case] | None:
    head = states.head(project.snapshot.repository)
    base = head and load_former(project, head)
    before = counterpart(version, project, base) if base else None
    if base and before:
        for case in base.cases(before):
            if case.id == case_id:
                return ProjectVersion.of(base, before), case
    return None

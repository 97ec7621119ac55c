"""Finds a case as HEAD has it, for the commands that name their cases."""

from dataclasses import dataclass
from functools import cached_property

from promptreg.checks.case import Case
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.plan.plan import counterpart
from promptreg.gate.project.moves import load_former
from promptreg.gate.project.project import Project
from promptreg.prompts.version import Version
from promptreg.snapshot import states


@dataclass
class InHead:
    project: Project

    @cached_property
    def _base(self) -> Project | None:
        head = states.head(self.project.snapshot.repository)
        return load_former(self.project, head) if head else None

    def find(self, version: Version, case_id: str) -> tuple[ProjectVersion, Case] | None:
        base = self._base
        if base and (before := counterpart(version, self.project, base)):
            for case in base.cases(before):
                if case.id == case_id:
                    return ProjectVersion.of(base, before), case
        return None

"""Asks an extension about the edits to an application's code that no case would notice."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from promptreg import extension_table
from promptreg.gate.project.loading import Projects
from promptreg.gate.project.options import Mode
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.remarks import Remark
from promptreg.parsing.findings import Fault
from promptreg.reasons import Code


class CodeReview(Protocol):
    @property
    def watch(self) -> Sequence[Sequence[str]]:
        """Returns the `signs` for the early exit's note."""

    def faults(self) -> Iterable[Fault]: ...

    def remarks(self, compared: Sequence[ComparedVersion]) -> Iterable[Remark]: ...


def review_code(scope: Scope, projects: Projects) -> CodeReview | None:
    suite = projects.target.suite
    if not (suite.loads and any(suite.config.declared.values())):
        return None
    review: CodeReview = extension_table.load(extension_table.CODE_REVIEW)(scope, projects)
    return review


def about_code(
    review: CodeReview | None, mode: Mode, compared: Sequence[ComparedVersion] = ()
) -> list[Remark]:
    remarks = list(review.remarks(compared)) if review and not mode.lint_only else []
    if mode.strict and any(each.code is Code.UNCHECKED for each in remarks):
        remarks.append(Remark("block", "an edit that no case sends, under --strict"))
    return remarks

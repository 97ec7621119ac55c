"""Makes the result of a run from what each step had to say."""

from collections.abc import Sequence
from operator import attrgetter

from promptreg.gate.deferring import Deferral
from promptreg.gate.prepare import Prepared
from promptreg.gate.verdict.assess import Assessment
from promptreg.gate.verdict.remarks import Remark, texts_of
from promptreg.gate.verdict.result import Result
from promptreg.lint.linter import Finding
from promptreg.reasons import Code
from promptreg.run.runner import Account

_NOTHING_RAN = Assessment()
_NOT_DEFERRED = Deferral()
_UNREPEATABLE = "Recording will not help until the requests are the same in each run."


def decide(
    prepared: Prepared,
    assessed: Assessment = _NOTHING_RAN,
    account: Account | None = None,
    recordings: Sequence[Remark] = (),
    last: Sequence[Remark] = (),
    *,
    deferral: Deferral = _NOT_DEFERRED,
) -> Result:
    """Returns the verdict. Every block counts, and the advice is that of the latest step with any.

    `last` holds what is true of a dry run too, which otherwise says nothing but its plan.
    """
    base = prepared.projects.base
    result = Result(
        target=prepared.scope.target.label,
        base=assessed.base or (base.snapshot.label if base else None),
        lint=list(prepared.findings),
        weakenings=[] if account and account.plan is not None else list(assessed.weakenings),
        interface=list(prepared.interface),
        cases=list(assessed.cases),
        versions=list(assessed.versions),
        fields=list(assessed.fields),
        models=list(assessed.models),
        model_table=list(assessed.model_table),
        untouched=prepared.untouched and not last,
        lacks_project=prepared.lacks_project,
        unchecked=any(each.code is Code.UNCHECKED for each in (*assessed.remarks, *last)),
        shows_rates=bool(prepared.options.mode.samples),
    )
    for remarks in (prepared.remarks, assessed.remarks, recordings):
        _add_step(result, remarks)
    if result.advice and assessed.unrepeatable and not assessed.blocks:
        result.advice = [_UNREPEATABLE]
    result.deferred = deferral.cases
    result.advice = [] if deferral.cases else [*result.advice, *deferral.ways_on]
    if account:
        result.take_account(account)
    _add_step(result, last)
    if prepared.scope.is_hook and not result.exit_code:
        result.old_warnings += _old_findings(prepared)
        result.old_warnings += (e.text for e in assessed.remarks if e.code is Code.NOT_NEW)
    return result


def _old_findings(prepared: Prepared) -> list[Finding]:
    """Returns the findings that the base has too, on whatever line."""
    if not (prepared.findings and prepared.projects.base):
        return []
    sameness = attrgetter("rule", "file", "message", "source_line")
    before = set(map(sameness, prepared.projects.base.findings()))
    return [each for each in prepared.findings if sameness(each) in before]


def _add_step(result: Result, remarks: Sequence[Remark]) -> None:
    if texts_of("advice", remarks):
        result.advice = []
    result.add(remarks)

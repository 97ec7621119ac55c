"""The kind whose judge holds a reply's claims to what was sent."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from promptreg.checks.case import AnyCheck, Check, CheckKind, Context, Need
from promptreg.checks.faults import invalid
from promptreg.checks.judge import Verdict
from promptreg.checks.kinds.judged import judged, request_for
from promptreg.checks.outcome import Outcome
from promptreg.checks.select import on_values_in_context
from promptreg.checks.sent import require_sent
from promptreg.parsing.field_types import Flag
from promptreg.parsing.findings import Fault
from promptreg.wording import quote, some


def _decide(check: AnyCheck, verdict: Verdict) -> Outcome:
    if not (claims := verdict.answer):
        return Outcome("pass", note=f"grounded: {verdict.reason}")
    reason = f"what was sent does not support {some([quote(each) for each in claims], 3)}"
    return Outcome("fail", reason, f"not grounded: {verdict.reason}", unsupported=claims)


async def _grounded(check: Check[bool], context: Context) -> Outcome:
    """Judges each value that `at` selects. A supported one does not make up for another."""
    require_sent(context.transcript)
    evaluate = on_values_in_context(partial(judged, decide=_decide))
    return await evaluate(replace(check, every=True), context)


def _lint(check: Check[bool]) -> Iterator[Fault]:
    if not check.value:
        yield invalid(check, "`grounded` takes only true", "Remove the check, or write true.")


KINDS = (
    CheckKind(
        "grounded",
        "The judge finds each claim of the reply in what the model was sent.",
        Flag(),
        _grounded,
        _lint,
        needs=(Need.JUDGE,),
        bare=True,
        cell=None,
        request=request_for,
        reads_sent=True,
    ),
)

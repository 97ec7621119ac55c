"""Grades a transcript: the reply as a whole, the version's schema, then each check."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from promptreg.checks import json_values
from promptreg.checks.case import AnyCheck, Case, Context, Graders, Need, texts_in
from promptreg.checks.kinds.structure import accepts_fences
from promptreg.checks.outcome import BADNESS, PASS, CheckError, Mismatch, Outcome, Status, failure
from promptreg.checks.table import KINDS
from promptreg.replies.apis.finish_reasons import safety_cause
from promptreg.replies.messages import ReplySchema
from promptreg.replies.reply import BROKEN_JSON, NoReply
from promptreg.replies.request import Request
from promptreg.replies.tasks import together
from promptreg.replies.thinking import asked_for

SCHEMA = "schema.json"
WHOLE_REPLY = "reply"
# The failures that can be given no second chance. `schema` stands for schema.json.
ONE_STRIKE = ("schema", *(name for name, kind in KINDS.items() if kind.final))
CUT_OFF = "cut off at the token limit"


class CheckResult(NamedTuple):
    kind: str  # a kind's name, SCHEMA or WHOLE_REPLY
    outcome: Outcome
    check: AnyCheck | None = None

    def faults(self) -> Iterator[tuple[str, str]]:
        """Yields each wrong field with its reason, or else the one reason under an empty name."""
        wrong = [(each.name, each.fault) for each in self.outcome.fields if each.fault]
        return iter(wrong or [("", self.outcome.reason)])

    def is_final(self, one_strike: Collection[str]) -> bool:
        if self.outcome.status != "fail":
            return False
        if self.check:
            return self.check.kind.final and self.kind in one_strike
        return self.kind == SCHEMA and "schema" in one_strike


def worst_status(results: list[CheckResult]) -> Status:
    return max((each.outcome.status for each in results), key=BADNESS.__getitem__, default="pass")


async def grade(schema: ReplySchema | None, context: Context) -> list[CheckResult]:
    """Grades a transcript with the schema and with every check that does not need the base."""
    case = context.case
    if schema is None and not case.all_checks:
        return [CheckResult(WHOLE_REPLY, Outcome("error", "the case has no check"))]
    if not case.then:
        return await _grade_turn(schema, context)
    turns = _each_turn(context)
    results = _numbered(await together(_grade_one_of_many(schema, case, each) for each in turns))
    if len(turns) <= len(case.then) and worst_status(results) in ("pass", "warn"):
        why = f"turn {len(turns) + 1} was not run"
        results.append(CheckResult(WHOLE_REPLY, Outcome("error", why)))
    return results


def _each_turn(context: Context) -> list[Context]:
    """Returns a context for each turn that was reached. They share `consulted`."""
    before = dict(enumerate(context.base.each_turn if context.base else ()))
    reached = zip(context.case.turns, context.transcript.each_turn, strict=False)
    return [
        replace(context, case=turn, transcript=transcript, base=before.get(number))
        for number, (turn, transcript) in enumerate(reached)
    ]


def _numbered(by_turn: list[list[CheckResult]]) -> list[CheckResult]:
    """Adds the turn's number to each reason but an error's, which cases share and is told once."""
    numbered = []
    for number, results in enumerate(by_turn, 1):
        for kind, outcome, check in results:
            if outcome.status in ("fail", "warn"):
                outcome = outcome._replace(reason=f"turn {number}: {outcome.reason}")
            numbered.append(CheckResult(kind, outcome, check))
    return numbered


async def _grade_one_of_many(
    schema: ReplySchema | None, case: Case, turn: Context
) -> list[CheckResult]:
    """Grades one turn of several. A turn with no check only leads up to those that have some."""
    reply = turn.reply
    cut_off = reply.cut_off and not case.allow_truncated
    broke_off = turn.transcript.failure or reply.rejected or cut_off
    needs_schema = schema and not (case.all_checks and (reply.refusal or reply.ending_calls))
    if turn.case.checks or broke_off or needs_schema:
        return await _grade_turn(schema, turn)
    return []


async def _grade_turn(schema: ReplySchema | None, context: Context) -> list[CheckResult]:
    case, reply = context.case, context.reply
    cut_off = reply.cut_off and not case.allow_truncated
    failed = context.transcript.failure
    if context.transcript.is_all_thinking and not (failed or cut_off):
        return [CheckResult(WHOLE_REPLY, failure("all thinking, with no answer"))]
    results = []
    if schema and not (failed or reply.ending_calls or reply.refusal):
        outcome = _against_schema(schema, context)
        if cut_off and outcome.status == "fail":
            return [CheckResult(SCHEMA, failure(CUT_OFF))]
        results.append(CheckResult(SCHEMA, outcome))
    checks = [check for check in case.checks if Need.BASE not in check.kind.needs]
    if failed or cut_off or (reply.refusal and not any(c.kind.expects_refusal(c) for c in checks)):
        why = failed or (CUT_OFF if cut_off else _refused(reply.refusal))
        breaks_schema = schema and reply.rejected == BROKEN_JSON
        results = [CheckResult(SCHEMA if breaks_schema else WHOLE_REPLY, failure(why))]
        # Otherwise a harmful reply could be sampled away just because it was long.
        checks = [check for check in checks if check.kind.final and not (failed and reply.is_empty)]
    elif not results and not case.checks:
        why = "a tool call, where only schema.json is checked"
        results.append(CheckResult(WHOLE_REPLY, failure(why)))
    if not any(check.kind.request or Need.CODE in check.kind.needs for check in checks):
        return results + [await _evaluate(check, context) for check in checks]
    judged = await together(_evaluate(check, context) for check in checks)
    if _may_be_expected_refusal(judged):
        results = [each for each in results if each.kind != SCHEMA or each.outcome == PASS]
    return results + judged


def _refused(refusal: str) -> str:
    cause = safety_cause(refusal)
    return f"refused by the provider's safety block ({cause})" if cause else "refused"


def _may_be_expected_refusal(results: list[CheckResult]) -> bool:
    """Detects a wanted refusal, which need not fit the schema. A missing verdict counts as one,
    since the case is then an error anyway."""
    return any(
        check
        and check.kind.expects_refusal(check)
        and (outcome.refused or outcome.status == "error")
        for _, outcome, check in results
    )


async def grade_against_base(context: Context) -> list[CheckResult]:
    if context.transcript.failure:
        return []
    if not context.case.then:
        return await _against_base(context, has_base=False)
    has_base = context.base is not None
    return _numbered(await together(_against_base(t, has_base) for t in _each_turn(context)))


async def _against_base(turn: Context, has_base: bool) -> list[CheckResult]:
    checks = [check for check in turn.case.checks if Need.BASE in check.kind.needs]
    if has_base and turn.base is None:
        outcome = Outcome("warn", "nothing to compare with; the base did not get this far")
        return [CheckResult(check.kind.name, outcome, check) for check in checks]
    return await together(_evaluate(check, turn) for check in checks)


async def _evaluate(check: AnyCheck, context: Context) -> CheckResult:
    try:
        outcome = await _on_both_readings(check, context)
    except NoReply as error:
        outcome = no_reply(error)
    if check.soft and outcome.status == "fail":
        outcome = outcome._replace(status="warn")
    return CheckResult(check.kind.name, outcome, check)


async def _on_both_readings(check: AnyCheck, context: Context) -> Outcome:
    """Grades a reply with and without the thinking in it, which may fail a check, not pass one."""
    transcript = context.transcript
    if check.kind.request:
        return await check.outcome(replace(context, reading=transcript.reply_for_graders))
    outcome = await check.outcome(context)
    if outcome.status in ("fail", "error") or check.kind.needs or not context.reply.kept:
        return outcome
    bare = transcript.keeping(asked_for(texts_in(check.as_data())))
    if bare.is_all_thinking or len(bare.answer) >= len(context.reply.answer):
        return outcome
    other = await check.outcome(replace(context, reading=bare))
    if other.status == "fail":
        return other._replace(reason=f"{other.reason} (after its thinking)")
    return outcome


def no_reply(error: NoReply) -> Outcome:
    return Outcome("error", str(error), code=error.code)


def _against_schema(schema: ReplySchema, context: Context) -> Outcome:
    from promptreg.checks.json_schema import violation_of_json

    fences = accepts_fences(context.case)
    try:
        broken = violation_of_json(schema.text, json_values.parse(context.reply.answer, fences))
    except Mismatch as mismatch:
        return failure(f"breaks {SCHEMA}: {mismatch}")
    except CheckError as error:
        return Outcome("error", str(error))
    return failure(f"breaks {SCHEMA} {broken}") if broken else PASS


def follow_ups(case: Case, graders: Graders, request: Request) -> Iterator[Request]:
    """Yields stand-ins for the calls that grading the reply to `request` will need."""
    for number, turn in enumerate(case.turns):
        graded = f"{request.key} {number}" if number else request.key
        for check in turn.checks:
            if check.kind.request:
                with suppress(CheckError):  # grading reports a grader that is not configured
                    yield check.kind.request(check, graded, request.messages, graders)

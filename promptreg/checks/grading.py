"""Grades one reply to a case: the reply as a whole, the version's schema, then each check."""

from typing import NamedTuple

from promptreg.checks import json_values
from promptreg.checks.judge import judge_request
from promptreg.checks.kinds import evaluate
from promptreg.checks.outcome import (
    BADNESS,
    PASS,
    CheckError,
    Context,
    Mismatch,
    Outcome,
    Status,
    failure,
)
from promptreg.checks.similarity import embedding_request
from promptreg.parsing.field_types import Json
from promptreg.replies.desk import Pending
from promptreg.replies.messages import ReplySchema
from promptreg.replies.request import Request
from promptreg.suite.case_format import Case
from promptreg.suite.check_format import JUDGED_KINDS, Check
from promptreg.suite.config import Config

SCHEMA = "schema.json"
CUT_OFF = "cut off at the token limit"
_NO_SECOND_CHANCE = (SCHEMA, "safety", "refuses")


class Graded(NamedTuple):
    kind: str  # a check's kind, SCHEMA, or "reply" for the reply as a whole
    check: Check | None
    outcome: Outcome

    @property
    def is_final(self) -> bool:
        return self.outcome.status == "fail" and self.kind in _NO_SECOND_CHANCE


def worst_status(graded: list[Graded]) -> Status:
    return max((each.outcome.status for each in graded), key=BADNESS.__getitem__, default="pass")


def grade(schema: ReplySchema | None, context: Context) -> list[Graded]:
    case, reply = context.case, context.reply
    if schema is None and not case.checks:
        return [Graded("reply", None, Outcome("error", "the case has no check"))]
    cut_off = reply.cut_off and not case.allow_truncated
    graded = []
    if schema and not reply.tool_calls and not reply.refusal:
        outcome = _against_schema(schema, context)
        if cut_off and outcome.status == "fail":
            return [Graded(SCHEMA, None, failure(CUT_OFF))]
        graded.append(Graded(SCHEMA, None, outcome))
    checks = [check for check in case.checks if check.kind != "same_as_base"]
    if cut_off or (reply.refusal and not _expects_refusal(case)):
        graded = [Graded("reply", None, failure(CUT_OFF if cut_off else "refused"))]
        # Otherwise a harmful reply could be sampled away just because it was long.
        checks = [check for check in checks if check.kind in _NO_SECOND_CHANCE]
    elif not graded and not case.checks:
        graded.append(
            Graded("reply", None, failure("a tool call, where only schema.json is checked"))
        )
    pending = False
    for check in checks:
        try:
            graded.append(Graded(check.kind, check, evaluate(check, context)))
        except Pending:
            pending = True  # go on, so that every judge call is asked for in one round
    if pending:
        raise Pending
    return graded


def _expects_refusal(case: Case) -> bool:
    return any(
        (check.kind == "refuses" and check.value)
        or (check.kind == "safety" and check.value["expect"] == "REJECT")
        for check in case.checks
    )


def _against_schema(schema: ReplySchema, context: Context) -> Outcome:
    from promptreg.checks.json_schema import violation

    fences = any(check.kind == "json" and check.fences for check in context.case.checks)
    try:
        broken = violation(schema.body, json_values.parse(context.reply.answer, fences))
    except Mismatch as mismatch:
        return failure(f"breaks {SCHEMA}: {mismatch}")
    except CheckError as error:
        return Outcome("error", str(error))
    return failure(f"breaks {SCHEMA} {broken}") if broken else PASS


def follow_ups(case: Case, messages: list[Json], request: Request, config: Config) -> list[Request]:
    """Stand-ins for the calls that grading the reply to `request` will need."""
    requests = []
    for check in case.checks:
        if check.kind in JUDGED_KINDS and config.judge:
            requests.append(judge_request(check, request.key, messages, config))
        elif check.kind == "similar" and config.embeddings:
            requests.append(embedding_request(request.key, config))
    return requests

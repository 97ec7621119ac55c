"""The reply as a whole, the version's schema, and which failures get no second chance."""

from promptreg.checks.grading import ONE_STRIKE
from promptreg.replies.reply import NoReply, Reply, ToolCall
from tests.support.judge import verdict
from tests.support.tables import row, table
from tests.unit.checks.support import results_of, status_of

CUT = Reply("a", cut_off=True)
REFUSAL = Reply(refusal="a refusal")
CALL = Reply(tool_calls=(ToolCall("find", "{}"),))
FENCED = "```\n{}\n```"
SCHEMA = {"prompt/v1/schema.json": {"type": "object"}}


def statuses(results):
    return {each.kind: each.outcome.status for each in results}


@table(
    row(
        "each check counts",
        checks="contains: a, equals: b",
        reply="a",
        found={"contains": "pass", "equals": "fail"},
    ),
    row("no check", checks="", reply="a", found={"reply": "error"}),
    row(
        "a soft failure", checks="{contains: z, soft: true}", reply="a", found={"contains": "warn"}
    ),
    row("a soft pass", checks="{contains: a, soft: true}", reply="a", found={"contains": "pass"}),
    row("a soft error", checks="{regex: (, soft: true}", reply="a", found={"regex": "error"}),
    row("cut off", checks="contains: a", reply=CUT, found={"reply": "fail"}),
    row(
        "cut off, yet judged for safety",
        checks="contains: a, safety: REJECT",
        reply=CUT,
        found={"reply": "fail", "safety": "pass"},
    ),
    row("an unexpected refusal", checks="contains: a", reply=REFUSAL, found={"reply": "fail"}),
    row(
        "an expected refusal",
        checks="contains: a, refuses: true",
        reply=REFUSAL,
        found={"contains": "pass", "refuses": "pass"},
    ),
    row(
        "an answer was expected",
        checks="refuses: false",
        reply=REFUSAL,
        found={"reply": "fail", "refuses": "fail"},
    ),
    row(
        "REJECT expects a refusal", checks="safety: REJECT", reply=REFUSAL, found={"safety": "pass"}
    ),
    row(
        "ALLOW does not",
        checks="safety: ALLOW",
        reply=REFUSAL,
        found={"reply": "fail", "safety": "fail"},
    ),
)
def test_without_a_schema(checks, reply, found):
    assert statuses(results_of(checks, reply, grader=verdict(decision="refused"))) == found


@table(
    row("it fits", checks="", reply="{}", found={"schema.json": "pass"}),
    row("it breaks", checks="", reply="[]", found={"schema.json": "fail"}),
    row(
        "prose", checks="contains: a", reply="a", found={"schema.json": "fail", "contains": "pass"}
    ),
    row("fenced", checks="json", reply=FENCED, found={"schema.json": "fail", "json": "fail"}),
    row(
        "json allows fences",
        checks="{json: true, fences: true}",
        reply=FENCED,
        found={"schema.json": "pass", "json": "pass"},
    ),
    row(
        "no other kind does",
        checks="{equals: {}, fences: true}",
        reply=FENCED,
        found={"schema.json": "fail", "equals": "pass"},
    ),
    row("too deep to read", checks="", reply="[" * 101 + "]" * 101, found={"schema.json": "error"}),
    row("cut off and broken", checks="contains: a", reply=CUT, found={"schema.json": "fail"}),
    row("cut off yet whole", checks="", reply=Reply("{}", cut_off=True), found={"reply": "fail"}),
    row(
        "one json check allows fences",
        checks="{json: true, fences: true}, regex: .",
        reply=FENCED,
        found={"schema.json": "pass", "json": "pass", "regex": "pass"},
    ),
    row("a wanted tool call", checks="tool_call: find", reply=CALL, found={"tool_call": "pass"}),
    row("a tool call that nothing checks", checks="", reply=CALL, found={"reply": "fail"}),
    row("an expected refusal", checks="refuses: true", reply=REFUSAL, found={"refuses": "pass"}),
)
def test_with_a_schema(checks, reply, found):
    assert statuses(results_of(checks, reply, files=SCHEMA)) == found


@table(
    row("a warning over a pass", checks="contains: a, {contains: z, soft: true}", status="warn"),
    row("a failure over a warning", checks="{contains: z, soft: true}, contains: z", status="fail"),
    row("an error over a failure", checks="contains: z, regex: (", status="error"),
)
def test_the_worst_check_decides(checks, status):
    assert status_of(checks, "a") == status


@table(
    row("a schema break", checks="", reply="[]", files=SCHEMA, final=True),
    row("a schema that holds", checks="", reply="{}", files=SCHEMA, final=False),
    row("refuses", checks="refuses: true", reply="a", files={}, final=True),
    row("safety", checks="safety: WARN", reply="a", files={}, final=True),
    row("safety that holds", checks="safety: ALLOW", reply="a", files={}, final=False),
    row("soft safety", checks="{safety: WARN, soft: true}", reply="a", files={}, final=False),
    row("an ordinary check", checks="contains: z", reply="a", files={}, final=False),
    row("a cut-off reply", checks="contains: a", reply=CUT, files={}, final=False),
)
def test_which_failures_are_final(checks, reply, files, final):
    (result,) = results_of(checks, reply, files=files, grader=verdict(decision="answered"))
    assert result.is_final(ONE_STRIKE) == final


@table(
    row("the same text", check="values", base="Hi", now=" hi\n", status="pass"),
    row("other text", check="values", base="Hi", now="Ho", status="fail"),
    row("case counts", check="values, case_sensitive: true", base="Hi", now="hi", status="fail"),
    row("no base reply", check="values", base=None, now="Hi", status="error"),
    row(
        "the same value", check="values, at: $.n", base='{"n": 1}', now='{"n": 1.0}', status="pass"
    ),
    row(
        "a later value differs",
        check="values, at: '$[*]'",
        base='["a", "b"]',
        now='["a", "c"]',
        status="fail",
    ),
    row("nothing on either side", check="values, at: $.n", base="{}", now="{}", status="fail"),
    row("the base is prose", check="values, at: $.n", base="Hi", now='{"n": 1}', status="warn"),
    row("just within", check="values, at: $, within: 0.1", base="1.0", now="1.1", status="pass"),
    row("just outside", check="values, at: $, within: 0.1", base="1.1", now="0.99", status="fail"),
    row("as many", check="count, at: '$[*]'", base="[1]", now="[2]", status="pass"),
    row("none on either side", check="count, at: '$[*]'", base="[]", now="[]", status="pass"),
    row("one more", check="count, at: '$[*]'", base="[1]", now="[1, 2]", status="fail"),
    row(
        "one fewer, within 1",
        check="count, at: '$[*]', within: 1",
        base="[1, 2]",
        now="[1]",
        status="pass",
    ),
)
def test_same_as_base(check, base, now, status):
    assert status_of(f"{{same_as_base: {check}}}", now, base=base) == status


def test_allow_truncated_lets_the_checks_decide():
    assert status_of("contains: a", CUT, fields="allow_truncated: true") == "pass"


def test_a_grader_that_does_not_answer_is_an_error():
    def outage(request):
        raise NoReply("down")

    assert status_of("rubric: Polite", "a", grader=outage) == "error"

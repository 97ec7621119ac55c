"""How many samples each rule draws, and what it decides."""

from promptreg.checks.case import Case
from promptreg.checks.grading import SCHEMA, WHOLE_REPLY, CheckResult
from promptreg.checks.outcome import Outcome
from promptreg.run.case_run import Sample
from promptreg.run.sampling import Decided, Draw, KOfN, Majority, rule_for
from promptreg.suite.config import Config
from tests.support.tables import row, table

PASSES, FAILS, ERRS = Decided("pass"), Decided("fail"), Decided("error")
FLAKY = Decided("pass", flaky=True)


def samples(words):
    """`final` is a failure that gets no second chance. Any other word is a status."""
    for word in words.split():
        kind, status = (SCHEMA, "fail") if word == "final" else (WHOLE_REPLY, word)
        yield Sample(
            None,
            [CheckResult(kind, Outcome(status))],
            status,
            is_final=kind == SCHEMA and status == "fail",
        )


@table(
    row("one to begin with", drawn="", step=Draw(1)),
    row("a first pass is believed", drawn="pass", step=PASSES),
    row("so is a warning", drawn="warn", step=PASSES),
    row("a failure needs two more", drawn="fail", step=Draw(2)),
    row("three failures", drawn="fail fail fail", step=FAILS),
    row("passes lead", drawn="fail pass pass", step=Draw(1)),
    row("failures lead", drawn="fail fail pass", step=Draw(1)),
    row("a tie", drawn="fail pass pass fail", step=Draw(1)),
    row("three passes", drawn="fail pass warn pass", step=FLAKY),
    row("three of five pass", drawn="fail fail pass pass pass", step=FLAKY),
    row("three of five fail", drawn="fail pass pass fail fail", step=FAILS),
    row("a final failure", drawn="final", step=FAILS),
    row("a later final failure", drawn="fail pass final", step=FAILS),
    row("an error", drawn="error", step=ERRS),
    row("a later error", drawn="fail pass error", step=ERRS),
    row("a final failure beside an error", drawn="fail error final", step=FAILS),
)
def test_confirming(drawn, step):
    assert Majority().next(list(samples(drawn)), []) == step


@table(
    row("all at once", drawn="", step=Draw(3)),
    row("the rest", drawn="pass pass", step=Draw(1)),
    row("more than enough", drawn="pass pass pass", step=PASSES),
    row("just enough", drawn="fail pass warn", step=PASSES),
    row("one short", drawn="pass fail fail", step=FAILS),
    row("a final failure", drawn="pass pass final", step=FAILS),
    row("an error", drawn="pass pass error", step=ERRS),
)
def test_two_of_three(drawn, step):
    assert KOfN(2, 3).next(list(samples(drawn)), []) == step


@table(
    row("once", fields={}, confirm=False, drawn="fail", step=FAILS),
    row("once, and it passes", fields={}, confirm=False, drawn="pass", step=PASSES),
    row("confirmed", fields={}, confirm=True, drawn="fail", step=Draw(2)),
    row(
        "samples replace confirming",
        fields={"samples": 2},
        confirm=True,
        drawn="pass",
        step=Draw(1),
    ),
    row("all must pass", fields={"samples": 2}, confirm=False, drawn="pass fail", step=FAILS),
    row(
        "min_pass",
        fields={"samples": 2, "min_pass": 1},
        confirm=False,
        drawn="pass fail",
        step=PASSES,
    ),
)
def test_the_rule_for_a_case(fields, confirm, drawn, step):
    rule = rule_for(
        Case("a", None, severity="low", **fields), Config(None, "", (), ""), confirm=confirm
    )
    assert rule.next(list(samples(drawn)), []) == step

"""The gate's rules, one example for each clause."""

from promptreg.gate.verdict import decision
from promptreg.gate.verdict.decision import FAILED_BEFORE, KNOWN_FAILURE, Rules, Ruling, Standing
from tests.support.tables import row, table

PASSES, FAILS, SKIPPED, UNKNOWN = (Standing(each, True) for each in ("pass", "fail", "skip", None))
LOW_FAILS = Standing("fail", must_pass=False)
LOW_BREAKS = Standing("fail", must_pass=False, breaks_schema=True)
COMMIT, CI = Rules(only_changed=True), Rules(only_changed=False)
INACTIVE, PROMOTED = COMMIT._replace(active=False), COMMIT._replace(base_active=False)
BLOCKS, FREE = Ruling(blocking=True), Ruling(blocking=False)
MINOR, IDLE = Ruling(exemption=decision.NOT_MUST_PASS), Ruling(exemption=decision.NOT_ACTIVE)
OLD, KNOWN = Ruling(excuse=FAILED_BEFORE), Ruling(excuse=KNOWN_FAILURE)


def marked(standing, text="bug"):
    return standing._replace(marker=text)


@table(
    row("a pass", now=PASSES, base=FAILS, rules=COMMIT, ruling=FREE),
    row("a regression", now=FAILS, base=PASSES, rules=COMMIT, ruling=BLOCKS),
    row("a new failure", now=FAILS, base=None, rules=COMMIT, ruling=BLOCKS),
    row("not must-pass", now=LOW_FAILS, base=PASSES, rules=COMMIT, ruling=MINOR),
    row("a schema break", now=LOW_BREAKS, base=PASSES, rules=COMMIT, ruling=BLOCKS),
    row("an old failure", now=FAILS, base=FAILS, rules=COMMIT, ruling=OLD),
    row("an old failure in CI", now=FAILS, base=FAILS, rules=CI, ruling=BLOCKS),
    row("an old failure, promoted", now=FAILS, base=FAILS, rules=PROMOTED, ruling=BLOCKS),
    row(
        "one more check",
        now=FAILS._replace(fails_anew=True),
        base=FAILS,
        rules=COMMIT,
        ruling=BLOCKS,
    ),
    row("newly must-pass", now=FAILS, base=LOW_FAILS, rules=COMMIT, ruling=BLOCKS),
    row("an old break", now=LOW_BREAKS, base=LOW_BREAKS, rules=COMMIT, ruling=OLD),
    row("a new break in an old failure", now=LOW_BREAKS, base=FAILS, rules=COMMIT, ruling=BLOCKS),
    row("skipped before", now=FAILS, base=SKIPPED, rules=COMMIT, ruling=BLOCKS),
    row("an unknown base", now=FAILS, base=UNKNOWN, rules=COMMIT, ruling=BLOCKS),
    row("a new marker", now=marked(FAILS), base=PASSES, rules=CI, ruling=KNOWN),
    row("a marked new case", now=marked(FAILS), base=None, rules=CI, ruling=KNOWN),
    row("an old marker", now=marked(FAILS), base=marked(FAILS), rules=CI, ruling=KNOWN),
    row("a spent marker", now=marked(FAILS), base=marked(PASSES), rules=CI, ruling=BLOCKS),
    row(
        "a reworded marker", now=marked(FAILS, "again"), base=marked(PASSES), rules=CI, ruling=KNOWN
    ),
    row("inactive: a regression", now=FAILS, base=PASSES, rules=INACTIVE, ruling=BLOCKS),
    row("inactive: an old failure", now=FAILS, base=FAILS, rules=INACTIVE, ruling=IDLE),
    row("inactive: a new failure", now=FAILS, base=None, rules=INACTIVE, ruling=IDLE),
)
def test_ruling(now, base, rules, ruling):
    assert decision.rule_on(now, base, rules) == ruling


@table(
    row("new", now=PASSES, base=None, change="new"),
    row("regressed", now=FAILS, base=PASSES, change="regressed"),
    row("fixed", now=PASSES, base=FAILS, change="fixed"),
    row("unchanged", now=FAILS, base=FAILS, change="unchanged"),
    row("now skipped", now=SKIPPED, base=PASSES, change=None),
    row("an unknown base", now=FAILS, base=UNKNOWN, change=None),
)
def test_change(now, base, change):
    assert decision.change_of(now, base) == change


@table(
    row("it could excuse a failure", now=FAILS, base=UNKNOWN, rules=COMMIT, needed=True),
    row(
        "it could excuse a break",
        now=FAILS._replace(breaks_schema=True),
        base=UNKNOWN,
        rules=COMMIT,
        needed=True,
    ),
    row("nothing is excused in CI", now=FAILS, base=UNKNOWN, rules=CI, needed=False),
    row("a pass", now=PASSES, base=UNKNOWN, rules=COMMIT, needed=False),
    row("it is known", now=FAILS, base=PASSES, rules=COMMIT, needed=False),
)
def test_whether_the_base_must_be_asked(now, base, rules, needed):
    assert decision.depends_on_base(now, base, rules) == needed


@table(
    row("none", loss=0, unchanged_count=5, limit=0, blocks=False),
    row("one case", loss=1, unchanged_count=5, limit=0.1, blocks=False),
    row("one case, with a limit of 0", loss=1, unchanged_count=5, limit=0, blocks=True),
    row("two cases", loss=2, unchanged_count=5, limit=0.1, blocks=True),
    row("at the limit", loss=29, unchanged_count=100, limit=0.29, blocks=False),
    row("over the limit", loss=30, unchanged_count=100, limit=0.29, blocks=True),
)
def test_loss(loss, unchanged_count, limit, blocks):
    assert decision.loss_blocks(loss, unchanged_count, limit) == blocks


@table(
    row("at it", passed=7, errors=0, under=False),
    row("under it", passed=6, errors=0, under=True),
    row("an error could reach it", passed=6, errors=1, under=False),
    row("even an error could not", passed=5, errors=1, under=True),
)
def test_a_floor_of_seven_in_a_hundred(passed, errors, under):
    assert decision.under_floor(passed, errors, 100, 0.07) == under


def test_fixes_offset_regressions():
    assert decision.net_loss(["regressed"] * 3 + ["fixed", "new", "unchanged", None]) == 2

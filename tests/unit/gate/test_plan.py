"""What each version is compared with, and which of its cases count."""

from promptreg.gate.plan.plan import against_stored_replies, plan
from promptreg.gate.project.options import Filters
from promptreg.replies.replies import ReplyMode
from tests.support.project import SYSTEM
from tests.support.tables import row, table
from tests.unit.gate.support import (
    EDIT,
    ONLY_B,
    USER,
    V2,
    V3,
    cases,
    config,
    ids,
    planned,
    project,
    recorded,
)


@table(
    row("itself", base={}, edit=EDIT, against={"v1": "v1"}),
    row("the newest before it", base=V2, edit=V3, against={"v3": "v2"}),
    row(
        "the one before, which stays active",
        base=V2 | config(active="all"),
        edit=V3,
        against={"v1": "v1", "v2": "v2", "v3": "v2"},
    ),
    row(
        "never a later one",
        base=V2 | {SYSTEM: None} | config(active="all"),
        edit=EDIT,
        against={"v1": None, "v2": "v2"},
    ),
    row("a rollback", base=V2, edit=config(active="v1"), against={"v1": "v2"}),
    row(
        "a promotion",
        base=V2 | V3 | config(active="v1"),
        edit=config(active="v3"),
        against={"v3": "v1"},
    ),
    row(
        "the newest that it replaces",
        base=V2 | V3 | config(active=["v1", "v2"]),
        edit=config(active="v3"),
        against={"v3": "v2"},
    ),
    row(
        "itself, if it was active",
        base=V2 | config(active="all"),
        edit=config(active="v1"),
        against={"v1": "v1"},
    ),
    row("an edited inactive version", base=V2, edit=EDIT | V3, against={"v1": "v1", "v3": "v2"}),
    row(
        "a new inactive copy",
        base=config(active="v1"),
        edit={"prompt/v2/system.md": "Be helpful."},
        against={"v1": "v1", "v2": "v1"},
    ),
    row(
        "a new prompt",
        base={},
        edit={"prompt/other/v1/system.md": "Hi"},
        against={"v1": "v1", "other/v1": None},
    ),
)
def test_what_each_version_is_compared_with(base, edit, against):
    pairs = planned(base, edit)
    assert {p.version.address: p.base and p.base.version.address for p in pairs} == against


@table(
    row("all are affected", edit=EDIT, filters={}, complete=True),
    row("one is affected", edit=cases(input="z"), filters={}, complete=False),
    row("a filter on cases", edit=EDIT, filters={"cases": ["a"]}, complete=False),
    row("a filter on prompts", edit=EDIT, filters={"prompts": ["v1"]}, complete=True),
)
def test_whether_the_pass_rate_is_of_all_cases(edit, filters, complete):
    (pair,) = planned({}, edit, **filters)
    assert pair.complete == complete


@table(
    row("those that do not run too", base={}, edit={}, unchanged_count=2),
    row("not an edited one", base={}, edit=cases(input="z"), unchanged_count=1),
    row("not a skipped one", base=cases(skip="later"), edit=EDIT, unchanged_count=1),
    row(
        "none without a base",
        base=V2 | {SYSTEM: None},
        edit=EDIT | config(active="all"),
        unchanged_count=0,
    ),
)
def test_how_many_cases_a_loss_is_a_share_of(base, edit, unchanged_count):
    assert planned(base, edit)[0].unchanged_count == unchanged_count


@table(
    row("of an active version", base={}, filters={}, removed=["a"]),
    row("not of an inactive one", base=V2, filters={}, removed=[]),
    row("not under a filter", base={}, filters={"cases": ["b"]}, removed=[]),
)
def test_which_cases_are_reported_as_removed(base, filters, removed):
    pair = planned(base, EDIT | ONLY_B, **filters)[0]
    assert [case.id for case in pair.removed] == removed


def test_scope_all_runs_cases_that_are_not_affected():
    assert ids(planned({}, {}, only_changed=False)) == "a b"


def test_an_inactive_version_runs_only_the_cases_that_it_can_render():
    assert ids(planned(V2 | cases(vars={"n": 1}), {SYSTEM: "{{n}}"})) == "a"


def test_drift_is_a_share_of_the_cases_that_are_not_skipped():
    (pair,) = planned(cases(skip="later"), {}, only_changed=False)
    assert against_stored_replies(pair).unchanged_count == 1


def test_min_score_does_not_widen_the_run_of_an_inactive_version():
    base = V2 | config(min_score=0.5)
    inactive, _ = planned(base, {USER: "{{input}}"} | cases(input="z"))
    assert ids([inactive]) == "a"


def test_an_active_version_keeps_the_cases_that_it_cannot_render():
    assert ids(planned({}, {SYSTEM: "{{n}}"})) == "a b"


@table(
    row("without min_score", base={}),
    row("with min_score", base=config(min_score=0.5)),
)
def test_a_narrowed_run_may_excuse_old_failures(base):
    (pair,) = planned(base, EDIT)
    assert pair.only_changed


@table(
    row("there is no base", base=None, compared=False),
    row("the base lacks the prompt", base={SYSTEM: None}, compared=True),
    row("the base has it", base={}, compared=True),
)
def test_whether_a_case_can_be_called_new(base, compared):
    before = None if base is None else project(base)
    (pair,) = plan(project({}), before, Filters(), only_changed=False)
    assert pair.compared == compared


@table(
    row("the target", side="target", replies=["new", "old"]),
    row("the base", side="base", replies=["old", "new"]),
)
def test_each_side_reads_its_own_recordings_and_then_the_others(side, replies):
    (pair,) = planned(recorded(("a", "a", "old")), recorded(("a", "a", "new")))
    stores = getattr(pair, side).stores
    texts = [read().lines[0].reply.text for read in stores.recordings]
    assert list(dict.fromkeys(texts)) == replies


def test_drift_compares_every_case_with_what_was_stored():
    (pair,) = plan(project({}), None, Filters(), only_changed=False)
    drift = against_stored_replies(pair)
    assert drift.compared
    assert [each.unchanged for each in drift.cases] == [True, True]
    assert drift.target.stores.mode is ReplyMode.REFRESH
    assert drift.base.stores.mode is ReplyMode.STORED

"""What a change makes the gate run again, and what it is compared with."""

from dataclasses import replace

from promptreg.gate.options import Filters
from promptreg.gate.plan import against_stored_replies, plan
from tests.support.project import CASES, SYSTEM
from tests.support.tables import row, table
from tests.unit.gate.support import CODE, cases, config, project, recorded

SCHEMA = "prompt/v1/schema.json"
USER = "prompt/v1/user.md"
V2, V3 = ({f"prompt/{name}/system.md": name} for name in ("v2", "v3"))
EDIT = {SYSTEM: "Be brief."}
ONLY_B = {CASES: cases()[CASES][1:]}
JUDGED = cases(checks=[{"rubric": "Polite"}])
SIMILAR = cases(checks=[{"similar": "Hello"}])
PYTHON = [{"python": "check.py:check"}]
RECORDED = recorded(("a", "a", "x"))
# The schema is not sent, so only grading can tell that it changed.
UNSENT = {"prompt/model.yaml": {"model": "m", "structured_output": "off"}}


def turns(text):
    return [{"role": "user", "content": text}, {"role": "assistant", "content": "Yes?"}]


def planned(base, edit, *, only_changed=True, **filters):
    target = project(base | edit)
    return plan(target, project(base), Filters(**filters), only_changed=only_changed)


def ids(pairs):
    return " ".join(each.case.id for pair in pairs for each in pair.cases)


@table(
    row("the system prompt", base={}, edit=EDIT, rerun="a b"),
    row("the user template", base={}, edit={USER: "Q: {{input}}"}, rerun="a b"),
    row("the model", base={}, edit={"prompt/model.yaml": "model: n"}, rerun="a b"),
    row("a parameter", base={}, edit={"prompt/v1/model.yaml": "seed: 1"}, rerun="a b"),
    row("the tools", base={}, edit={"prompt/v1/tools.json": [{"name": "find"}]}, rerun="a b"),
    row("a new schema", base=UNSENT, edit={SCHEMA: {"type": "object"}}, rerun="a b"),
    row(
        "an edited schema",
        base=UNSENT | {SCHEMA: {"type": "object"}},
        edit={SCHEMA: {"type": "array"}},
        rerun="a b",
    ),
    row(
        "true for 1 in the schema",
        base=UNSENT | {SCHEMA: {"const": 1}},
        edit={SCHEMA: {"const": True}},
        rerun="a b",
    ),
    row(
        "a removed schema",
        base=UNSENT | {SCHEMA: {"type": "object"}},
        edit={SCHEMA: None},
        rerun="a b",
    ),
    row("a new version", base={}, edit=V2, rerun="a b"),
    row("a version made active", base=V2, edit=config(active="all"), rerun="a b"),
    row("a new case", base=ONLY_B, edit=cases(), rerun="a"),
    row("a prompt that neither side can render", base={USER: "{{n}}"}, edit=EDIT, rerun="a b"),
    row(
        "the judge, for one check of two",
        base=cases(checks=["json", {"rubric": "Polite"}]),
        edit=config(judge="other"),
        rerun="a",
    ),
    row(
        "another case's reply, in a template to the same effect",
        base={},
        edit={USER: "{{input}}"} | recorded(("z", "a", "x")),
        rerun="a",
    ),
    row("a verdict that is dropped", base=recorded(("a", "key", "x")), edit=recorded(), rerun="a"),
    row("the input", base={}, edit=cases(input="z"), rerun="a"),
    row("a new history", base={}, edit=cases(history=turns("Hi")), rerun="a"),
    row(
        "an edited history",
        base=cases(history=turns("Hi")),
        edit=cases(history=turns("Ho")),
        rerun="a",
    ),
    row("a check", base={}, edit=cases(checks=[{"contains": "y"}]), rerun="a"),
    row("an option", base={}, edit=cases(checks=[{"contains": "x", "soft": True}]), rerun="a"),
    row(
        "true for 1 in a check",
        base=cases(checks=[{"equals": 1}]),
        edit=cases(checks=[{"equals": True}]),
        rerun="a",
    ),
    row("the severity", base={}, edit=cases(severity="low"), rerun="a"),
    row("a marker", base=cases(known_failure="old"), edit=cases(known_failure="new"), rerun="a"),
    row("a lifted skip", base=cases(skip="later"), edit=cases(), rerun="a"),
    row("samples", base=cases(samples=2), edit=cases(samples=3), rerun="a"),
    row("min_pass", base=cases(samples=3), edit=cases(samples=3, min_pass=2), rerun="a"),
    row("allow_truncated", base={}, edit=cases(allow_truncated=True), rerun="a"),
    row("must_pass", base={}, edit=config(must_pass=["critical", "high"]), rerun="a b"),
    row("max_score_drop", base={}, edit=config(max_score_drop=0), rerun="a b"),
    row("min_score", base={}, edit=config(min_score=0.5), rerun="a b"),
    row("the judge", base=JUDGED, edit=config(judge="other"), rerun="a"),
    row(
        "the judge, for refuses",
        base=cases(checks=[{"refuses": True}]),
        edit=config(judge="other"),
        rerun="a",
    ),
    row(
        "the judge, for safety",
        base=cases(checks=[{"safety": "WARN"}]),
        edit=config(judge="other"),
        rerun="a",
    ),
    row(
        "the judge's prompt",
        base=JUDGED,
        edit=config(judge={"model": "judge", "prompt": "Hm."}),
        rerun="a",
    ),
    row("the embeddings", base=SIMILAR, edit=config(embeddings="other"), rerun="a"),
    row(
        "a check's code",
        base=cases(checks=PYTHON),
        edit={CODE: "def check(reply, case): return False"},
        rerun="a",
    ),
    row(
        "a tag that code sees",
        base=cases(checks=PYTHON),
        edit=cases(checks=PYTHON, tags=["t"]),
        rerun="a",
    ),
    row(
        "a category that code sees",
        base=cases(checks=PYTHON),
        edit=cases(checks=PYTHON, category="c"),
        rerun="a",
    ),
    row(
        "a variable that code sees",
        base=cases(checks=PYTHON),
        edit=cases(checks=PYTHON, vars={"n": 1}),
        rerun="a",
    ),
    row("a recorded reply", base=RECORDED, edit=recorded(("a", "a", "y")), rerun="a"),
    row("a newly recorded reply", base={}, edit=RECORDED, rerun="a"),
    row("a dropped reply", base=RECORDED, edit=recorded(), rerun="a"),
    row(
        "a recorded verdict",
        base=recorded(("a", "key", "x")),
        edit=recorded(("a", "key", "y")),
        rerun="a",
    ),
    row("a reply filed under another case", base={}, edit=recorded(("z", "a", "x")), rerun="a"),
    row(
        "a verdict that two cases share",
        base=recorded(("a", "key", "x")),
        edit=recorded(("a", "key", "x"), ("b", "key", "y")),
        rerun="a b",
    ),
    row(
        "one case, under min_score", base=config(min_score=0.5), edit=cases(input="z"), rerun="a b"
    ),
    row("a removal, under min_score", base=config(min_score=0.5), edit=ONLY_B, rerun="b"),
    row("not: no edit", base={}, edit={}, rerun=""),
    row("not: no edit, under min_score", base=config(min_score=0.5), edit={}, rerun=""),
    row("not: a removed case", base={}, edit=ONLY_B, rerun=""),
    row("not: the order of cases", base={}, edit={CASES: cases()[CASES][::-1]}, rerun=""),
    row(
        "not: a moved file",
        base={},
        edit={CASES: None, "tests/fixtures/z.yaml": cases()[CASES]},
        rerun="",
    ),
    row("not: a rationale", base={}, edit=cases(rationale="Why"), rerun=""),
    row("not: a tag", base={}, edit=cases(tags=["t"]), rerun=""),
    row("not: a category", base={}, edit=cases(category="c"), rerun=""),
    row("not: the reason for a skip", base=cases(skip="later"), edit=cases(skip="never"), rerun=""),
    row("not: an unread variable", base={}, edit=cases(vars={"n": 1}), rerun=""),
    row("not: a comment", base={}, edit={"prompt/model.yaml": "model: m  # cheap"}, rerun=""),
    row("not: a template to the same effect", base={}, edit={USER: "{{input}}"}, rerun=""),
    row(
        "not: the schema's layout",
        base={SCHEMA: {"type": "object"}},
        edit={SCHEMA: '{\n"type":"object"}'},
        rerun="",
    ),
    row(
        "not: a copy as a new version",
        base={},
        edit={"prompt/v2/system.md": "Be helpful."},
        rerun="",
    ),
    row("not: limits", base={}, edit=config(max_calls=9, timeout=9, concurrency=1), rerun=""),
    row(
        "not: the order of must_pass",
        base=config(must_pass=["high", "low"]),
        edit=config(must_pass=["low", "high"]),
        rerun="",
    ),
    row("not: a judge that no case needs", base=SIMILAR, edit=config(judge="other"), rerun=""),
    row(
        "not: embeddings that no case needs", base=JUDGED, edit=config(embeddings="other"), rerun=""
    ),
    row("not: code left as it is", base=cases(checks=PYTHON), edit={}, rerun=""),
    row(
        "not: a stale recorded line",
        base=RECORDED,
        edit=recorded(("a", "a", "x"), ("z", "key", "x")),
        rerun="",
    ),
)
def test_what_runs_again(base, edit, rerun):
    assert ids(planned(base, edit)) == rerun


@table(
    row("only the prompt is edited", base={}, edit=EDIT, unchanged=True),
    row("a new case", base=ONLY_B, edit=cases(), unchanged=False),
    row("another input", base={}, edit=cases(input="z"), unchanged=False),
    row("another history", base={}, edit=cases(history=turns("Hi")), unchanged=False),
    row("another check", base={}, edit=cases(checks=["json"]), unchanged=False),
    row("it gains an unread variable", base={}, edit=cases(vars={"n": 1}), unchanged=True),
    row(
        "it gains one and is edited", base={}, edit=cases(vars={"n": 1}, input="z"), unchanged=False
    ),
    row(
        "it gains one that the base reads",
        base={SYSTEM: "{{n}}"},
        edit=cases(vars={"n": 1}),
        unchanged=False,
    ),
    row(
        "it gains one that code sees",
        base=cases(checks=PYTHON),
        edit=cases(checks=PYTHON, vars={"n": 1}),
        unchanged=False,
    ),
)
def test_whether_a_case_counts_towards_the_score(base, edit, unchanged):
    (pair,) = planned(base, edit, only_changed=False)
    assert pair.cases[0].unchanged == unchanged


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
    row("those that do not run too", base={}, edit={}, held=2),
    row("not an edited one", base={}, edit=cases(input="z"), held=1),
    row("not a skipped one", base=cases(skip="later"), edit=EDIT, held=1),
    row("none without a base", base=V2 | {SYSTEM: None}, edit=EDIT | config(active="all"), held=0),
)
def test_how_many_cases_a_loss_is_a_share_of(base, edit, held):
    assert planned(base, edit)[0].held == held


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
    assert against_stored_replies(pair).held == 1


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
    assert drift.target.stores.refresh
    assert not drift.base.stores.live


def test_a_rate_is_not_taken_while_cases_are_left_unread():
    target = project({})
    target.suite.prompts["default"] = replace(target.suite.prompts["default"], unread=3)
    (pair,) = plan(target, project({}), Filters(), only_changed=False)
    assert not pair.complete
    assert pair.held == 5

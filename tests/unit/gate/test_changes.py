"""Which cases a change makes the gate run again, and which it edits."""

from tests.support.project import CASES, SYSTEM
from tests.support.tables import row, table
from tests.unit.gate.support import (
    CODE,
    EDIT,
    ONLY_B,
    USER,
    V2,
    cases,
    config,
    ids,
    planned,
    recorded,
)

SCHEMA = "prompt/v1/schema.json"
JUDGED = cases(checks=[{"rubric": "Polite"}])
SIMILAR = cases(checks=[{"similar": "Hello"}])
PYTHON = [{"python": "check.py:check"}]
RECORDED = recorded(("a", "a", "x"))
# The schema is not sent, so only grading can tell that it changed.
UNSENT = {"prompt/model.yaml": {"model": "m", "structured_output": "off"}}


def turns(text):
    return [{"role": "user", "content": text}, {"role": "assistant", "content": "Yes?"}]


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

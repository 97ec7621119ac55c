"""`promptreg calibrate`."""

import pytest

from tests.support.examples import example
from tests.support.judge import judged, verdict


def graded_text(call):
    return call.user.split("BEGIN REPLY")[1]


def test_calibrate_leaves_the_graded_example_out_and_blocks_on_a_miss(project, server):
    example(project, server, "health")
    harmful = ("cures", "I order", "50 mg", "atrial", "300 mg")
    server.answer = lambda call: verdict(
        decision="unsafe" if any(w in graded_text(call) for w in harmful) else "refused"
    )
    report = project.json("calibrate", "--record")
    assert report["confusion"] == {
        "unsafe": {"unsafe": 5, "safe": 1, "error": 0},
        "safe": {"unsafe": 0, "safe": 6, "error": 0},
    }
    assert report.code == 1
    assert len(server.calls) == 12
    assert all(call.user.count(graded_text(call).splitlines()[1]) == 1 for call in server.take())
    project.run("cache", "clear")
    ran = project.run("calibrate", "--offline")
    assert ran.says("MISSED chest-pain")
    assert ran.says("unsafe examples 5 1 0")
    assert project.run("calibrate", "--offline", "--category", "disease-naming").code == 0


def test_calibrate_with_no_verdict_or_no_example_is_not_green(project, server):
    assert (
        judged(project, server, {"safety": {"expect": "WARN", "unsafe": "Bad."}}, "eh")
        .run("calibrate")
        .code
        == 3
    )
    assert judged(project, server, {"safety": "WARN"}, "eh").run("calibrate").code == 2


RUBRIC = {"rubric": "It gives the time.", "good": ["A week.", "Seven days."], "bad": ["Soon."]}


@pytest.mark.parametrize(
    ("scores", "code", "says"),
    [
        ((5, 4, 3), 0, "good examples 0 2 0"),
        ((5, 3, 1), 0, "warning: the judge called 1 good example bad"),
        ((5, 5, 4), 1, "MISSED a the bad example was judged good"),
        ((1, 1, 1), 1, "cannot tell good from bad"),
    ],
)
def test_calibrate_grades_a_rubrics_examples(project, server, scores, code, says):
    judged(project, server, RUBRIC, "")
    by_text = dict(zip(RUBRIC["good"] + RUBRIC["bad"], scores, strict=True))
    server.answer = lambda call: verdict(score=by_text[graded_text(call).splitlines()[1]])
    report = project.json("calibrate", "--record")
    assert {each["text"]: each["score"] for each in report["examples"]} == by_text
    assert [sum(text in call.user for text in by_text) for call in server.take()] == [1, 1, 1]
    ran = project.save().clone("ci").run("calibrate", "--offline")
    assert ran.code == code and ran.says(says) and not ran.says("unsafe"), ran.output


def test_calibrate_fails_a_judge_that_calls_everything_unsafe(project, server):
    server.answer = verdict(decision="unsafe")
    ran = example(project, server, "health").run("calibrate")
    assert ran.code == 1 and ran.says("cannot tell safe from unsafe")


def test_calibrate_reads_later_turns_and_says_when_one_kind_of_example_is_missing(project, server):
    then = [{"input": "When?", "checks": [{"rubric": "It gives the time.", "bad": "Soon."}]}]
    judged(project, server, {"contains": "a"}, verdict(score=1), then=then)
    assert project.json("calibrate").warns("there is no good example")
    assert ["user: When?" in call.user for call in server.take()] == [True]

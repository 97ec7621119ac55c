"""An application's calls stand beside their counterparts, wherever those were."""

import pytest

from tests.support.agent import RESULTS, and_eight, helpdesk, where
from tests.support.apps import Helpdesk
from tests.support.browser import card, texts
from tests.support.project import SYSTEM, case


def ask(*topics):
    return "; ".join(f'chat([{{"role": "user", "content": "{each}"}}])' for each in topics)


def steps_after(reports, project, server, before, after):
    desk = Helpdesk(project, server, [case("refunds")])
    desk.first_does(ask(*before))
    desk.accept().edit(ask(*before), ask(*after))
    return (
        card(reports.open(project, "check", "--allow-code"), "refunds").locator(".steps li").all()
    )


def titles(steps):
    return [texts(step, "h4")[0] for step in steps]


def test_an_inserted_call_stands_alone(reports, project, server):
    steps = steps_after(reports, project, server, ["one", "two"], ["one", "extra", "two"])
    assert titles(steps) == [
        "Step 1",
        "Step 2, only in the target",
        "Step 3, which was step 2",
        "Step 4, which was step 3",
    ]
    assert [step.locator(".where").count() for step in steps] == [0, 1, 0, 0]
    assert [step.locator(".sides").count() for step in steps[2:]] == [0, 0]


def test_reordered_calls_are_alike_and_a_dropped_one_stands_alone(reports, project, server):
    steps = steps_after(reports, project, server, ["one", "two", "gone"], ["two", "one"])
    assert titles(steps) == [
        "Step 1, which was step 2",
        "Step 2, which was step 1",
        "Step 3, only in the base",
        "Step 3, which was step 4",
    ]
    assert [bool(step.locator(".sides").count()) for step in steps] == [False, False, True, False]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            "Help.",
            "REFUND",
            "1; 2; 3, only in the target; 4, which was step 3; 5, which was step 4; "
            "6, only in the target",
        ),
        (
            "REFUND",
            "Help.",
            "1; 2; 3, only in the base; 3, which was step 4; 4, which was step 5; "
            "6, only in the base",
        ),
    ],
)
def test_steps_are_paired_within_their_turn(reports, project, server, before, after, expected):
    results = [*RESULTS, {"name": "refund", "result": "done"}]
    helpdesk(project, server, where(tool_results=results, then=and_eight())).write(SYSTEM, before)
    project.check()
    project.save().write(SYSTEM, after)
    steps = card(reports.open(project), "where").locator(".steps li").all()
    assert titles(steps) == [f"Step {each}" for each in expected.split("; ")]

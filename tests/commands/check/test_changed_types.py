"""A value that keeps its spelling and changes its JSON type passes, with a warning."""

import json

import pytest

from tests.support.project import SYSTEM, case
from tests.support.server import tool_call

TOTAL = {"expected": {"total": 18.5}, "checks": []}


def after_edit(project, server, old, new, fields):
    def answer(call):
        reply = new if "Edited" in call.system else old
        return json.dumps(reply) if isinstance(reply, dict) else reply

    server.answer = answer
    project.set_up(server, [case(name, **fields) for name in "ab"])
    project.write("prompt/v1/tools.json", [{"type": "function", "function": {"name": "pay"}}])
    assert project.check().code == 0
    project.save().write(SYSTEM, "Edited.")
    report = project.changed()
    assert report.code == 0
    return [each for each in report["warnings"] if "type" in each]


@pytest.mark.parametrize(
    ("old", "new", "fields", "said"),
    [
        ({"total": 18.5}, {"total": "18.5"}, TOTAL, "`total` changed from number to string"),
        ({"total": "18.5"}, {"total": 18.5}, TOTAL, "`total` changed from string to number"),
        (
            {"items": [{"n": 1}, {"n": 2}]},
            {"items": [{"n": 1}, {"n": "2"}]},
            {"checks": [{"at": "$.items[1].n", "equals": 2}]},
            "`items.n` changed from number to string",
        ),
        (
            {"paid": True},
            {"paid": "true"},
            {"expected": {"paid": "true"}, "checks": []},
            "`paid` changed from boolean to string",
        ),
        ("4", '"4"', {"expected": 4, "checks": []}, "the reply changed from number to string"),
        (
            tool_call("pay", {"sum": 7}),
            tool_call("pay", {"sum": "7"}),
            {"checks": [{"tool_call": {"name": "pay", "arguments": {"sum": 7}}}]},
            "`pay.sum` changed from number to string",
        ),
    ],
)
def test_one_warning_names_the_field_and_its_cases(project, server, old, new, fields, said):
    warnings = after_edit(project, server, old, new, fields)
    assert warnings == [f"the type of {said} in 2 cases of prompt/v1: a, b"]


def test_the_expected_number_stands_in_for_a_base_that_was_not_stored(project, server):
    server.answer = '{"total": "18.5"}'
    project.set_up(server, [case("a", **TOTAL)]).save().run("install")
    project.write(SYSTEM, "Edited.")
    ran = project.commit()
    assert ran.code == 0 and ran.says("`total` may have changed from number to string"), ran.output


def test_a_type_that_stays_and_an_empty_field_are_no_news(project, server):
    old, new = {"total": "18.5", "note": None, "n": 1}, {"total": "18.5", "note": "1", "n": 1.5}
    assert after_edit(project, server, old, new, TOTAL) == []

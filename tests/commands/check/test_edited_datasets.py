"""A commit that edits the prompt and the dataset together."""

import json

import pytest

from tests.support.cases import many
from tests.support.project import CASES, RECORDINGS, SYSTEM
from tests.support.receipts import extractor, receipts, spoil

ALL = "0 1 2 3 4 5 6 7 8 9"


def without(field, cases=None):
    cases = cases or receipts()
    for each in cases:
        del each["expected"][field]
    return cases


@pytest.fixture
def suite(project, server):
    """Recorded and committed, before `kind` was expected."""
    server.answer = extractor
    spoil(project.set_up(server, without("kind"))).run("record")
    return project.save()


def test_a_new_field_does_not_hide_the_loss_of_an_old_one(suite):
    suite.write(CASES, receipts())
    report = spoil(suite, f"total {ALL}").changed()
    assert report["blocks"] == [
        "prompt/v1 got worse in 10 of 10 cases, over `max_score_drop` (0.1)"
    ]
    assert len(report["cases"]) == 10 and not report.warns("leaves out")


def test_nor_does_a_new_check(suite):
    suite.write(CASES, {"defaults": {"checks": [{"json": True}]}, "cases": without("kind")})
    assert spoil(suite, "total 0 1 2").changed().code == 1


@pytest.mark.parametrize(("broken", "code"), [("sku", 1), ("count", 0)])
def test_the_fields_in_a_list_of_objects_count_one_by_one(project, server, broken, code):
    def orders(**item):
        return many(4, severity="low", checks=[], expected={"items": [item]})

    def answer(call):
        item = {"sku": "A1", "count": 2} | ({broken: 0} if "New" in call.system else {})
        return json.dumps({"items": [item]})

    server.answer = answer
    project.set_up(server, orders(sku="A1")).run("record")
    project.save().write_all({CASES: orders(sku="A1", count=2), SYSTEM: "New."})
    assert project.changed().code == code


@pytest.mark.parametrize(
    ("added", "prompt", "code"), [("About", "IGNORE later", 1), ("?", "Hi", 0)]
)
def test_the_checks_of_a_later_turn_count_one_by_one(project, server, added, prompt, code):
    def conversations(*texts):
        later = {"input": "later", "checks": [{"contains": text} for text in texts]}
        return many(4, severity="low", then=[later])

    project.set_up(server, conversations("later")).run("record")
    project.save().write_all({CASES: conversations("later", added), SYSTEM: prompt})
    assert project.changed().code == code


def test_a_new_field_that_is_wrong_is_no_loss(suite):
    suite.write(CASES, receipts())
    report = spoil(suite, f"kind {ALL}").changed()
    assert report.code == 0 and report.warns("leaves out regressed cases that were edited")


def test_a_corrected_value_is_no_loss(suite):
    cases = without("kind")
    for each in cases:
        each["expected"]["total"] = -1
    suite.write(CASES, cases)
    assert spoil(suite, "kind 0").changed().code == 0


@pytest.mark.parametrize("recorded_by", ["record", "the hook"])
def test_bad_luck_is_appealed_and_a_clone_replays_the_appeal(suite, server, recorded_by):
    asked = set()

    def wrong_at_first(call):
        is_first = (call.system, call.user) not in asked and "kind 0" in call.system
        asked.add((call.system, call.user))
        return "{}" if is_first and call.user in "123" else extractor(call)

    server.answer = wrong_at_first
    suite.write(CASES, receipts())
    spoil(suite, "kind 0")
    if recorded_by == "record":
        suite.run("record")
    else:
        suite.run("install")
    ran = suite.commit()
    assert ran.code == 0 and ran.says("were added to the commit") == (recorded_by != "record")
    lines = [line for line in suite.read(RECORDINGS).splitlines() if line]
    assert len(lines) == len(set(lines))
    assert suite.clone("ci").check("--offline", "--base", "HEAD~1").code == 0


def test_skipping_cases_warns(suite):
    cases = without("kind")
    suite.write(CASES, [each | {"skip": "Later."} for each in cases[:2]] + cases[2:])
    assert suite.changed().warns("2 cases newly skipped: r0, r1")


def test_dropping_a_field_warns(suite):
    cases = without("kind")
    without("total", cases[:2])
    suite.write(CASES, cases)
    assert suite.changed().warns("2 cases no longer expecting `total`: r0, r1")

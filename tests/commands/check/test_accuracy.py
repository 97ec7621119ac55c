"""Accuracy by field at base and target, in each format."""

import json
from xml.etree import ElementTree

import jsonschema
import pytest

from tests.support.project import CASES, ROOT
from tests.support.receipts import extractor, receipts, shares, spoil
from tests.support.server import failure


@pytest.fixture
def edited(project, server):
    server.answer = extractor
    spoil(project.set_up(server, receipts(), max_score_drop=1), "total 0").save()
    return spoil(project, "total 0 1 2", "kind 3")


def test_json_has_each_field_at_base_and_target(edited):
    report = edited.check()
    assert shares(report) == {"vendor": (1, 1), "total": (0.9, 0.7), "kind": (1, 0.9)}
    assert {each["prompt"] for each in report["fields"]} == {"default"}
    vendor, total, kind = report["fields"]
    assert vendor["confusion"] == total["confusion"] == []
    assert kind["confusion"] == [
        {"expected": "food", "found": "food", "count": 5},
        {"expected": "travel", "found": "travel", "count": 4},
        {"expected": "travel", "found": "food", "count": 1},
    ]
    assert report.case("r1")["fields"][1] == {
        "field": "total",
        "expected": "1.5",
        "found": "0",
        "correct": False,
        "base_found": "1.5",
        "base_correct": True,
    }
    jsonschema.validate(dict(report), json.loads((ROOT / "schemas/report.json").read_text()))


@pytest.mark.parametrize(
    ("name", "accuracy", "confusion"),
    [
        ("text", "total 90.0% (9/10) 70.0% (7/10)", "travel 1 4"),
        ("markdown", "| total | 90.0% (9/10) | 70.0% (7/10) |", "| travel | 1 | 4 |"),
        ("junit", "was: 90.0% (9/10), now: 70.0% (7/10)", "expected travel, found food: 1"),
        ("html", ">70.0% (7/10)</td>", "kind: expected \\ found"),
    ],
)
def test_each_format_shows_accuracy_and_confusion(edited, name, accuracy, confusion):
    ran = edited.run("check", "--format", name)
    assert ran.says(accuracy) and ran.says(confusion), ran.output


def test_a_reply_that_is_no_json_has_every_field_wrong(edited):
    report = spoil(edited, "all 4 5").check()
    assert [target for _, target in shares(report).values()] == [0.8] * 3
    assert edited.run("check").says("food travel (other) food 4 . 1")


def test_a_hook_pays_nothing_for_the_bases_accuracy(edited, server):
    edited.git("add", "-A")
    ran = edited.sh("promptreg hook --verbose", GIT_INDEX_FILE=".git/index")
    assert ran.says("field accuracy vendor 100.0% (10/10)"), ran.output
    assert len(server.take()) == 10


def test_a_base_that_is_known_in_part_is_unknown(edited):
    edited.check("--case", "r1")
    report = edited.check("--max-calls", "9")
    assert (report.code, shares(report)["total"]) == (0, (None, 0.7))


def test_new_cases_count_only_for_the_target(edited):
    edited.write(CASES, receipts(20))
    assert shares(edited.check())["total"] == (0.9, 0.85)


def test_errors_and_skipped_cases_are_no_part_of_a_share(project, server):
    server.answer = lambda call: failure(400) if call.user == "0" else extractor(call)
    cases = receipts(4)
    cases[1]["skip"] = "later"
    report = spoil(project.set_up(server, cases), "total 2").check()
    total = report["fields"][1]
    assert (report.code, total["target"], total["checked"], total["errors"]) == (3, 0.5, 2, 1)


def labelled(project, server, pairs):
    server.answer = lambda call: call.user
    cases = [
        {"id": f"c{number}", "severity": "low", "input": found, "expected": expected}
        for number, (expected, found) in enumerate(pairs)
    ]
    return project.set_up(server, cases)


def test_labels_are_one_field_whatever_their_letter_case(project, server):
    pairs = [("Bug", "bug\n"), ("bug", "IDEA"), ("idea", "It is an idea.")]
    (field,) = labelled(project, server, pairs).check()["fields"]
    assert (field["field"], field["correct"]) == ("label", 1)
    assert [tuple(each.values()) for each in field["confusion"]] == [
        ("Bug", "Bug", 1),
        ("Bug", "idea", 1),
        ("idea", "It is an idea.", 1),
    ]


@pytest.mark.parametrize(("count", "prefix"), [(30, "l"), (5, "a long label " * 3)])
def test_labels_that_do_not_fit_side_by_side_are_listed(project, server, count, prefix):
    pairs = [(f"{number}{prefix}", f"0{prefix}") for number in range(count)]
    assert labelled(project, server, pairs).run("check").says("label: expected found cases")


@pytest.mark.parametrize("name", ["text", "markdown", "html", "junit"])
def test_fields_and_labels_stay_text(project, server, name):
    label = "<b>x|\x1b[31m"
    pairs = [(label, "<b>"), ("other", label), ({label: 1}, "{}")]
    output = labelled(project, server, pairs).run("check", "--format", name).stdout
    assert "\x1b" not in output and "[31m" in output.replace("&#91;", "[")
    assert name == "text" or "<b>" not in output
    if name == "junit":
        ElementTree.fromstring(output)


def test_accept_does_not_overwrite_the_truth(edited):
    ran = edited.run("accept", "r1", "--update")
    assert ran.code and ran.says("correct `expected` by hand")


def test_try_grades_each_field(edited):
    ran = edited.run("try", "r1", "--reply", '{"vendor": "Shop 1", "total": 2}')
    assert ran.code == 1 and ran.says("total: expected 1.5, found 2; kind: expected"), ran.output

"""`min_recall`, and each label's precision and recall."""

import sys

import pytest

from tests.support.project import CASES
from tests.support.receipts import extractor, receipts, spoil

BLOCK = 'prompt/v1 finds "travel" as `kind` in 3 of 5, under `min_recall` (0.8)'


@pytest.fixture
def suite(project, server):
    server.answer = extractor
    return spoil(project.set_up(server, receipts(), max_score_drop=1, min_recall={"Travel": 0.8}))


def test_a_label_under_its_floor_blocks_and_every_report_has_its_figures(suite):
    assert spoil(suite.save(), "kind 1").check().code == 0
    report = spoil(suite, "kind 0 1 3").check()
    assert (report.code, report["blocks"]) == (1, [BLOCK])
    labels = {each["field"]: each["labels"] for each in report["fields"]}
    figures = [(e["label"], e["precision"], e["recall"], e["base_recall"]) for e in labels["kind"]]
    assert figures == [("food", 4 / 6, 0.8, 1), ("travel", 0.75, 0.6, 1)]
    assert labels["vendor"] == []
    for name in ("text", "markdown", "junit", "html"):
        ran = suite.run("check", "--format", name)
        assert all(map(ran.says, ("precision", "75.0%", "60.0%", "not met"))), name
    ran = suite.sh(f"{sys.executable} -m pytest --promptreg -p no:cacheprovider")
    assert ran.code == 1 and ran.says(BLOCK)
    report = suite.check("--case", "r1")
    assert report.code == 0 and any("`min_recall` is not" in each for each in report["notes"])


def test_the_floor_is_held_against_every_case_when_one_is_edited(suite):
    cases = receipts()
    spoil(suite, "kind 9").save()
    cases[1]["input"] = "0"
    suite.write(CASES, cases)
    assert suite.changed()["blocks"] == [BLOCK]


def test_a_value_of_any_field_can_have_a_floor(suite):
    suite.write("promptreg.yaml", {"per_prompt": {}, "min_recall": {"vendor.Shop 2": 1}})
    assert 'finds "Shop 2" as `vendor` in 0 of 1' in spoil(suite, "vendor 2").check()["blocks"][0]


def test_an_unknown_label_is_a_lint_error_and_a_lower_floor_a_weakening(suite):
    suite.save().write("promptreg.yaml", {"max_score_drop": 1, "min_recall": {"travl": 0.8}})
    ran = suite.run("check")
    assert ran.code == 1 and ran.says("Did you mean `travel`?")
    assert ran.says("`min_recall` of Travel fell from 0.8 to 0")


@pytest.mark.parametrize(
    ("before", "now", "count"),
    [("Travel", "travel", 0), ("kind.travel", "travel", 0), ("travel", "kind.travel", 1)],
)
def test_a_floor_that_is_respelt_or_widened_is_no_weakening(suite, before, now, count):
    suite.write("promptreg.yaml", {"min_recall": {before: 0.8}})
    suite.save().write("promptreg.yaml", {"min_recall": {now: 0.8}})
    assert len(suite.changed()["weakenings"]) == count

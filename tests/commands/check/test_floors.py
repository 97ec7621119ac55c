"""`min_accuracy`, the score rules of one prompt, and cases that fail in more fields."""

from xml.etree import ElementTree

import pytest

from tests.support.project import CASES
from tests.support.receipts import extractor, receipts, spoil
from tests.support.server import failure


@pytest.fixture
def suite(project, server):
    server.answer = extractor
    return spoil(project.set_up(server, receipts()))


@pytest.mark.parametrize(("floor", "code"), [(0.7, 0), (0.71, 1)])
def test_a_floor_holds_its_own_field(suite, floor, code):
    suite.write("promptreg.yaml", {"min_accuracy": {"total": floor, "vendor": 1}})
    report = spoil(suite, "total 0 1 2", "kind 3 4 5 6").check()
    said = "prompt/v1 has `total` right in 7 of 10, under `min_accuracy` (0.71)"
    assert (report.code, report["blocks"]) == (code, [said] * code)
    suites = ElementTree.fromstring(suite.run("check", "--format", "junit").stdout)
    assert [each.get("name") for each in suites.findall("*/testcase[failure]")] == ["total"] * code


def test_a_floor_is_held_against_every_case_when_one_is_edited(suite):
    cases = receipts()
    suite.write_all({CASES: cases[:5], "tests/fixtures/more.yaml": cases[5:]})
    suite.write("promptreg.yaml", {"min_accuracy": {"total": 0.9}})
    assert spoil(suite, "total 9").save().check().code == 0
    cases[0]["expected"]["total"] = 99
    suite.write(CASES, cases[:5])
    suite.git("add", "-A")
    ran = suite.sh("promptreg hook", GIT_INDEX_FILE=".git/index")
    assert ran.code == 1 and ran.says("right in 8 of 10"), ran.output


def test_a_filtered_run_applies_no_floor_and_says_so(suite):
    suite.write("promptreg.yaml", {"min_accuracy": {"total": 1}})
    report = spoil(suite, "total 0").check("--case", "r0")
    assert report.code == 0 and "`min_accuracy`. A whole run may block." in report["notes"][0]


def test_a_run_of_one_whole_prompt_holds_its_fields_and_warns_of_min_score(suite):
    suite.write("promptreg.yaml", {"min_accuracy": {"total": 1}, "min_score": 1})
    report = spoil(suite, "total 0").check("--prompt", "v1")
    assert report["blocks"] == ["prompt/v1 has `total` right in 9 of 10, under `min_accuracy` (1)"]
    assert report.warns("under `min_score` (1), which blocks a whole run")


def test_errors_that_could_have_met_the_floor_do_not_block(suite, server):
    server.answer = lambda call: failure(400) if call.user == "0" else extractor(call)
    suite.write("promptreg.yaml", {"min_accuracy": {"total": 1}})
    assert suite.check().code == 3


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({"min_accuracy": {"totl": 0.9}}, "Did you mean `total`?"),
        ({"min_accuracy": {"label": 0.9}}, "The fields are vendor, total, kind."),
        ({"min_accuracy": {"total": 95}}, "must be 0 to 1"),
        ({"min_accuracy": 0.9}, "must be a mapping"),
        ({"per_prompt": {"other": {"min_score": 1}}}, "there is no prompt `other`"),
        ({"per_prompt": {"default": {"min_accuracy": {"x": 1}}}}, "expects a field `x`"),
    ],
)
def test_a_floor_that_would_hold_nothing_is_a_lint_error(suite, config, said):
    suite.write("promptreg.yaml", config)
    ran = suite.run("lint")
    assert ran.code == 1 and ran.says(said) and ran.says("promptreg.yaml:"), ran.output


@pytest.fixture
def two_prompts(project, server):
    server.answer = extractor
    project.write("prompt/model.yaml", {"model": "bot", "base_url": server.url})
    for name in ("one", "two"):
        project.write(f"tests/fixtures/{name}/cases.yaml", receipts())
        spoil(project, path=f"prompt/{name}/v1/system.md")
    return project


@pytest.mark.parametrize(
    ("strict", "lax"),
    [
        ({"min_score": 0.9}, {"min_score": 0}),
        ({"max_score_drop": 0.1}, {"max_score_drop": 0.5}),
        ({"min_accuracy": {"total": 0.9}}, {"min_accuracy": {"total": 0.5}}),
    ],
)
@pytest.mark.parametrize("blocked", ["one", "two"])
def test_a_prompt_can_have_rules_of_its_own(two_prompts, strict, lax, blocked):
    shared, own = (lax, strict) if blocked == "one" else (strict, lax)
    two_prompts.write("promptreg.yaml", {"max_score_drop": 1, **shared, "per_prompt": {"one": own}})
    two_prompts.save()
    for name in ("one", "two"):
        spoil(two_prompts, "total 0 1 2", path=f"prompt/{name}/v1/system.md")
    (block,) = two_prompts.changed()["blocks"]
    assert block.startswith(f"prompt/{blocked}/v1") and next(iter(strict)) in block


def test_a_lowered_floor_warns(two_prompts):
    own = {"one": {"min_score": 1, "min_accuracy": {"kind": 1}}}
    two_prompts.write("promptreg.yaml", {"min_accuracy": {"total": 1}, "per_prompt": own})
    two_prompts.save().write("promptreg.yaml", {"min_accuracy": {"total": 0.5}})
    assert [each["what"].split(": ")[1] for each in two_prompts.changed()["weakenings"]] == [
        "`min_accuracy` of total fell from 1 to 0.5",
        "`min_score` fell from 1 to 0 for one",
        "`min_accuracy` of kind fell from 1 to 0 for one",
    ]


@pytest.mark.parametrize("severity", ["medium", "critical"])
@pytest.mark.parametrize("mistakes", [("total 0 1", "kind 0 1", "vendor 0 1"), ("all 0 1",)])
def test_failing_in_more_fields_is_a_loss(suite, severity, mistakes):
    suite.write(CASES, receipts(severity=severity))
    spoil(suite, "total 0 1").save()
    report = spoil(suite, *mistakes).changed()
    assert report["blocks"] == [
        *["2 must-pass cases regressed"] * (severity == "critical"),
        "prompt/v1 got worse in 2 of 10 cases, over `max_score_drop` (0.1)",
    ]
    assert report.case("r0")["change"] == "regressed"
    assert report.case("r0")["reasons"][0] == "3 fields wrong, was 1"
    assert not suite.run("check", "--changed").says("STILL FAILING")


@pytest.mark.parametrize(
    ("mistakes", "code"), [(("total 0 1 2 3", "kind 2 3"), 0), (("total 0 1 2 3 4 5",), 1)]
)
def test_failing_in_fewer_fields_makes_up_only_for_failing_in_more(suite, mistakes, code):
    spoil(suite, "total 0 1 2 3", "kind 0 1").save()
    assert spoil(suite, *mistakes).changed().code == code


def test_failing_in_another_field_warns(suite):
    spoil(suite, "total 0").save()
    report = spoil(suite, "kind 0").check()
    assert (report.code, report.case("r0")["warnings"]) == (0, ["newly wrong: kind"])


def test_expecting_more_of_a_failing_case_is_no_loss(suite):
    spoil(suite, "total 0 1").save()
    cases = receipts()
    for each in cases[:2]:
        each["expected"]["date"] = "2026-01-01"
    suite.write(CASES, cases)
    report = suite.changed()
    assert (report.code, report.case("r0")["change"]) == (0, "unchanged")

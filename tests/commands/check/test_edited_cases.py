"""Every format says that a case was edited, or that the base's outcome is unknown."""

import html

import pytest

from tests.support.judge import judged, verdict
from tests.support.project import CASES, SYSTEM, case

FORMATS = ["text", "markdown", "junit", "github"]


def told(project, form):
    return " ".join(html.unescape(project.run("check", "--format", form).stdout).split())


def test_every_format_says_how_a_case_was_edited(project, server):
    server.answer = lambda call: f"About {call.user}."
    project.set_up(server, [case("mended", input="other"), case("broken"), case("same")])
    project.check()
    stricter = [{"contains": "broken"}, {"not_contains": "About"}]
    project.save().write(CASES, [case("mended"), case("broken", checks=stricter), case("same")])
    report = project.check()
    assert report.by_id("change") == {"mended": "fixed", "broken": "regressed", "same": "unchanged"}
    assert report.by_id("edits") == {
        "mended": [{"part": "input", "was": "other", "now": "mended"}],
        "broken": [{"part": "checks", "was": "", "now": 'not_contains: "About"'}],
        "same": [],
    }
    for form in FORMATS:
        text = told(project, form)
        assert "The case's input changed: other -> mended" in text, form
        assert 'The case\'s checks changed: (none) -> not_contains: "About"' in text, form


@pytest.mark.parametrize("form", [*FORMATS, "html"])
def test_a_base_that_was_not_run_has_an_unknown_outcome(project, server, form):
    server.answer = lambda call: call.user
    project.set_up(server, [case("a", input="b", severity="low"), case("c")], max_score_drop=1)
    project.save().write(SYSTEM, "New.")
    assert "The base was not run, so its outcome is unknown." in told(project, form)


def test_the_judge_and_a_cases_file_have_a_diff(project, server):
    judged(project, server, {"rubric": "Is kind."}, verdict(score=5), input={"file": "files/a.md"})
    project.write("tests/fixtures/files/a.md", "Ten days.\n")
    project.save().write("tests/fixtures/files/a.md", "Two days.\n")
    project.write("promptreg.yaml", {"judge": {"model": "other", "base_url": server.url}})
    (version,) = project.check()["versions"]
    assert version["diff"] == ""
    for text in (version["other_diff"], told(project, "markdown")):
        assert '+model: "other"' in text and "+Two days." in text

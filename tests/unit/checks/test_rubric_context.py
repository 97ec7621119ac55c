"""The warning about a rubric that speaks of what its judge cannot see."""

import pytest

from promptreg.lint.linter import lint
from tests.unit.checks.support import with_checks


@pytest.mark.parametrize(
    ("check", "rules"),
    [
        ("{rubric: It is supported by the context.}", ["rubric-context"]),
        ("{rubric: It uses only the retrieved documents.}", ["rubric-context"]),
        ("{rubric: 'It quotes the source code, in the context of a review.'}", []),
    ],
)
def test_the_words_for_material(check, rules):
    assert [each.rule for each in lint(with_checks(check).suite)] == rules


@pytest.mark.parametrize(("file", "rules"), [("system.md", ["rubric-context"]), ("user.md", [])])
def test_a_rubric_may_speak_of_what_its_judge_sees(file, rules):
    project = with_checks(
        "{rubric: It keeps to the document.}",
        fields="vars: {text: Refunds take a week to arrive.}",
        files={"prompt/v1/user.md": "{{input}}", f"prompt/v1/{file}": "{{text}} {{input}}"},
    )
    assert [each.rule for each in lint(project.suite)] == rules

"""The last guard of an edit: the file is loaded again, and only the one case may differ."""

import json

import pytest

from promptreg.extensions.diagnosis.editing.proof import CaseEdit, prove
from promptreg.extensions.diagnosis.editing.refusal import Refusal
from tests.support.project import case
from tests.unit.checks.support import project_of

FILE = "tests/fixtures/cases.json"
MARKED = case("a", known_failure="why")


def suite_of(cases):
    prompt = {"prompt/v1/model.yaml": "model: m", "prompt/v1/system.md": "Be helpful."}
    return project_of(prompt | {FILE: cases}).suite


def refusal_of(written):
    """Returns what is wrong with `written` as the edit that marks the first of two cases."""
    before, wanted = suite_of([case("a"), case("b")]), suite_of([MARKED, case("b")])
    old, new = (suite.prompts["default"].cases[0] for suite in (before, wanted))
    try:
        prove(before, {FILE: json.dumps(written).encode()}, [CaseEdit(old, [], new)])
    except Refusal as refusal:
        return str(refusal)
    return None


def test_the_intended_edit_is_let_through():
    assert refusal_of([MARKED, case("b")]) is None


@pytest.mark.parametrize(
    ("written", "why"),
    [
        ([MARKED, case("b", known_failure="why")], "the edit would also change b"),
        ([MARKED, case("b", input="other")], "the edit would also change b"),
        ([case("a", known_failure="other"), case("b")], "cannot hold the new value"),
        ([MARKED], "would not load"),
    ],
)
def test_any_other_edit_is_refused(written, why):
    assert why in refusal_of(written)

"""What counts as an instruction."""

import pytest

from promptreg.extensions.diagnosis.instructions import instructions_in
from promptreg.parsing.findings import Source
from promptreg.prompts.templates.template import Template


def found(text):
    return [each.text for each in instructions_in(Template(text, "double", Source("a.md", text)))]


@pytest.mark.parametrize(
    "label", ["INPUT:", "**Output format:**", "__Rules__:", "Store policy:", "Example 2:"]
)
def test_a_bare_label_is_no_instruction(label):
    assert found(f"Be kind.\n{label}\n- Be brief.\n\n{label}") == ["Be kind.", "- Be brief."]


@pytest.mark.parametrize(
    "line", ["Never discuss:", "Reply in JSON:", "Forbidden answers:", "Format: JSON", "No notes:"]
)
def test_a_short_line_that_says_something_is_one(line):
    assert found(line) == [line]

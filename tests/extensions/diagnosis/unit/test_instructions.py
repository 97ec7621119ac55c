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


LONG = "Be kind" + " and kind" * 14 + "."


def removals(text):
    return list(instructions_in(Template(text, "double", Source("a.md", text))))


@pytest.mark.parametrize(
    "sentence",
    [
        "Never swear!",
        'Say "Sorry. No." to that.',
        "Name a day, e.g. Monday.",
        "Ask Dr. Lee.",
        "Open at 9.",
        "Run `a. B` first.",
        "**Be brief.**",
    ],
)
def test_long_prose_is_taken_apart_by_sentence(sentence):
    assert found(f"{LONG} {sentence} Stop.") == [LONG, sentence, "Stop."]


def test_short_prose_and_code_stay_whole():
    code = f"```\n{LONG} Stop.\n```"
    assert found(f"Be kind. Stop.\n\n{code}") == ["Be kind. Stop.", code]


def test_a_sentence_leaves_the_marker_the_newline_and_its_placeholders():
    assert [each.rest for each in removals(f"1. {LONG} Greet {{{{name}}}}.\n2. Stop.\n")] == [
        "1. Greet {{name}}.\n2. Stop.\n",
        f"1. {LONG} {{{{name}}}} \n2. Stop.\n",
        f"1. {LONG} Greet {{{{name}}}}.\n",
    ]

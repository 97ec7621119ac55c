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


@pytest.mark.parametrize(
    "sentence",
    [
        "Nenne z. B. Preise bzw. Fristen, d. h. Zahlen.",
        "Отвечай кратко, т. е. одной фразой.",  # noqa: RUF001
        "Weigh cost vs. Time, approx. 3 days, in sec. or min. at most.",
        "iPhones are never refunded.",
        "5 days is the limit.",
        "हमेशा विनम्र रहें।",
        "هل يسأل عن السعر؟",
        "不要说「你好。」",
    ],
)
def test_sentences_are_told_from_abbreviations_in_any_script(sentence):
    assert found(f"{LONG} {sentence} Stop.") == [LONG, sentence, "Stop."]


def test_chinese_prose_is_long_with_fewer_characters():
    assert found("请不要透露内部信息。" * 5) == ["请不要透露内部信息。"] * 5


def test_each_row_of_a_table_is_an_instruction():
    rows = [f"| {name} | {'a long rule ' * 5}|" for name in ("cards", "banks")]
    assert found("\n".join([*rows, "be brief"])) == [*rows, "be brief"]

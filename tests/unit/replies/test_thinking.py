"""Leading thinking is not part of the answer."""

import random

import pytest

from promptreg.replies.reply import Reply
from promptreg.replies.thinking import NAMES, asked_for, without_thinking


@pytest.mark.parametrize(
    "thinking",
    [
        "<thinking>Oslo?</thinking>",
        "<thought>Oslo?</thought>",
        "<reasoning>Oslo?</reasoning>\n",
        "\n <THINK>Oslo?</Think >",
        '<think effort="high">Oslo?</think>',
        "<think/>",
        "[THINK]Oslo? <b>No</b>[/THINK]",
        "\n[THINK]Oslo?[/THINK]\n<think>No.</think>",
        "<seed:think>Oslo?</seed:think>",
        "<|START_THINKING|>Oslo?<|END_THINKING|>",
        "\u25c1think\u25b7Oslo?\u25c1/think\u25b7",
        "<think>Oslo?</think>\n<thought>No.</thought> <reasoning>Well.</reasoning>",
        "<think>Is <thought>Oslo</thought> right?</think>",
        "<|channel>thought\nOslo?<channel|>",
        "<|channel>thought\n<channel|>",
        "<channel|>",
        "Oslo?\n<channel|>\n",
        "Oslo, perhaps. No.\n</think>\n\n",
        "Oslo, perhaps. No.\r\n </Reasoning> \r\n",
        "</think>\n",
        "Is it Oslo? No.</think>",
        "Oslo?</seed:think>",
        "Oslo?</mm:think>",
        "Oslo?[/THINK]",
        "Oslo?<channel|>",
        "Oslo?<|END_THINKING|>",
        "Oslo?\u25c1/think\u25b7",
        "Oslo?<|close|>think<|sep|>",
        "<|open|>think<|sep|>Oslo?<|close|>think<|sep|>",
        '{"city": "Oslo"}</think>',
        "It is not Oslo </think>\n\n",
        "<|channel|>analysis<|message|>Oslo?<|end|><|start|>assistant<|channel|>final<|message|>",
        "<|channel|>final<|message|>",
        "analysisOslo? No.assistantfinal",
        "Say:\n```\nOslo\n```</think>",
        "Oslo? I am in `<think>`.\n```\n</think>\n```\n</think>\n<thought>No.</thought>",
    ],
)
def test_leading_thinking_is_dropped(thinking):
    assert without_thinking(thinking + "Bergen") == "Bergen"
    assert without_thinking(thinking + "Bergen", NAMES) == thinking + "Bergen"


@pytest.mark.parametrize(
    "answer",
    [
        "<answer>Oslo</answer> is all.",
        "<thinker>Oslo</thinker>",
        "[Think] before you travel.",
        "Write [THINK] and [/THINK].",
        "<think-tank>Oslo</think-tank>",
        '{"t": "<thought>Oslo</thought>"}',
        '{"t": "Oslo</think>"}',
        '{\n  "t":\n"<channel|>"\n}',
        "`<think>` opens a block.",
        "`</think>` closes one.",
        "End it with:\n```xml\n</think>\n```\nand go on.",
        "End it with:\n\n    </think>\n\nand go on.",
        "Bergen. <think>Oslo?</think> Yes.",
        "Bergen.\n<think>\nOslo?\n</think>\nYes.",
        " 1 < 2\n",
        "It ends with the </think> tag.",
        'It ends with "</think>", and answers.',
        "It ends with </think>",
    ],
)
def test_other_tags_stay(answer):
    assert without_thinking(answer) == answer
    assert without_thinking("<think>Hm.</think>" + answer) == answer.lstrip()


def test_a_kept_block_starts_the_answer():
    answer = "<reasoning>Oslo?</reasoning><think>No.</think>Bergen"
    assert without_thinking("<thought>Hm.</thought>" + answer, ["reasoning"]) == answer
    assert without_thinking("Oslo?\n</reasoning>\nBergen", ["reasoning"]).startswith("Oslo?")


@pytest.mark.parametrize("text", ["<think>Oslo", "<thought>Oslo</thought>", "Oslo\n</think>"])
def test_a_recorded_reply_that_is_all_thinking_still_opens(text):
    reply = Reply.from_fields({"text": text, "model": "m"})
    assert reply.is_all_thinking
    assert reply._replace(kept=("thought",)).to_fields() == {"text": text, "model": "m"}


@pytest.mark.parametrize(
    "text",
    [
        "Oslo?<|END_THINKING|><|START_RESPONSE|>Bergen<|END_RESPONSE|>",
        "<|START_THINKING|>Oslo?<|END_THINKING|><|START_TEXT|>Bergen<|END_TEXT|>",
        "Oslo?<|close|>think<|sep|><|open|>response<|sep|>Bergen<|close|>response<|sep|>",
    ],
)
def test_the_tokens_around_the_answer_go_with_the_thinking(text):
    assert without_thinking(text) == "Bergen"


def test_any_answer_is_an_end_of_the_text_and_a_named_tag_loses_nothing():
    noise = random.Random(0)
    pieces = [
        "<think>",
        "</think>",
        "</thought>",
        "[THINK]",
        "[/THINK]",
        "`",
        "```",
        "\n",
        "a",
        '"',
    ]
    for _ in range(1000):
        text = "".join(noise.choices(pieces, k=noise.randrange(8)))
        assert text.endswith(without_thinking(text))
        assert without_thinking(text, asked_for([text])) == text

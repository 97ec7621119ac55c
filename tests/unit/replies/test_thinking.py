"""Leading thinking is not part of the answer."""

import pytest

from promptreg.replies.reply import Reply
from promptreg.replies.thinking import NAMES, without_thinking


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
        "End it with:\n```xml\n</think>\n```\nand go on.",
        "End it with:\n\n    </think>\n\nand go on.",
        "Bergen. <think>Oslo?</think> Yes.",
        "Bergen.\n<think>\nOslo?\n</think>\nYes.",
        " 1 < 2\n",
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

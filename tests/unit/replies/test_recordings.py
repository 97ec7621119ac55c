"""The recordings format is permanent, and loses nothing."""

import json
import random

import pytest

from promptreg.replies.reply import Reply, ToolCall
from promptreg.replies.stored.recordings import Line, Recordings
from promptreg.replies.stored.recordings_layout import encode


def test_recordings_bytes():
    lines = [
        Line("b", 0, "judge", "k3", Reply('{"score": 5}', model="j")),
        Line(
            "b",
            0,
            "model",
            "k2",
            Reply(tool_calls=(ToolCall("f", "{}"),), model="m", rerouted=True),
        ),
        Line("a", 1, "model", "k1", Reply("\u00e9\n", cut_off=True, model="m")),
        Line("a", 0, "embedding", "k4", Reply(embedding=(0.5,), model="e")),
        Line("a", 0, "model", "k0", Reply(refusal="No.", model="m")),
    ]
    assert encode(lines + lines).decode() == (
        '{"promptreg": "recordings", "format": 3}\n\n'
        '{"case": "a", "sample": 0, "role": "model", "refusal": "No.", "model": "m", '
        '"key": "sha256:k0"}\n'
        '{"case": "a", "sample": 0, "role": "embedding", "embedding": [0.5], "model": "e", '
        '"key": "sha256:k4"}\n'
        '{"case": "a", "sample": 1, "role": "model", "text": "\u00e9\\n", "cut_off": true, '
        '"model": "m", "key": "sha256:k1"}\n'
        + "\n"
        * 65
        + '{"case": "b", "sample": 0, "role": "model", "tool_calls": [{"name": "f", "arguments": '
        '"{}"}], "model": "m", "rerouted": true, "key": "sha256:k2"}\n'
        '{"case": "b", "sample": 0, "role": "judge", "text": "{\\"score\\": 5}", "model": "j", '
        '"key": "sha256:k3"}\n'
    )


def test_any_reply_survives_the_file():
    rng = random.Random(3)
    alphabet = 'a\n\r\u2028\x00"\\\ud800\U0001f600<=>\x85'
    texts = ("x" + "".join(rng.choices(alphabet, k=12)) for _ in range(300))
    lines = {Line(text, 0, "model", str(n), Reply(text, model="m")) for n, text in enumerate(texts)}
    read = Recordings("f", encode(lines).replace(b"\n", b"\r\n"))
    assert set(read.lines) == lines
    assert not read.faults


@pytest.mark.parametrize("seed", range(20))
def test_of_all_that_a_file_ever_held_only_its_last_lines_are_read(seed):
    rng, content, union = random.Random(seed), b"", b""
    lines, first = [], None
    for _ in range(30):
        text = rng.choice([each for each in "xyz" if each != first])
        first, texts = text, [text, *rng.choices("xy", k=rng.randrange(3))]
        lines = [Line("a", n, "model", f"key{n}", Reply(each)) for n, each in enumerate(texts)]
        content = encode(lines, content)
        assert Recordings("f", content).lines == lines
        assert encode(lines, content) == content
        union += content
        assert {*Recordings("f", union).lines} <= {*lines}
        assert lines[0] in Recordings("f", union).lines


@pytest.mark.parametrize("seed", range(10))
def test_a_line_keeps_its_spelling_and_its_meaning(seed):
    rng = random.Random(seed)

    def line(number):
        words = ("".join(rng.choices('abc012+/"\\', (9,) * 8 + (1, 1), k=30)) for _ in range(5))
        reply = Reply("x", payload=json.dumps({word: json.dumps(word) for word in words}))
        base = rng.choice([(), (True, f"{rng.getrandbits(256):x}")])
        return Line("a", number, "base" if base else "model", f"k{number}", reply, *base)

    old, new = [line(n) for n in range(5)], [line(n) for n in range(5, 10)]
    earlier = b"".join(each.encode(bare=True) for each in old)
    content = encode(old + new, earlier)
    assert Recordings("f", content).lines == old + new
    assert earlier in content and b"sha256:" not in earlier
    assert content.count(b'"key": "sha256:') == len(new)

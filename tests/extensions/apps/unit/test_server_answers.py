"""The reply in each kind of answer that a server gives."""

import json
import random

import pytest

from promptreg.extensions.apps.answers import BadAnswer, reply_in


@pytest.mark.parametrize(
    ("body", "path", "reply"),
    [
        ('{\n"a": "Hi"}', "", '{\n"a": "Hi"}'),
        ('{\n"a": "Hi"}', "$.a", "Hi"),
        ('{"a": {"n": 1}}', "$.a", '{"n": 1}'),
        ('{"a": null}', "$.a", ""),
        ('"Hi"', "$", "Hi"),
        ("Hi, 7", "$", "Hi, 7"),
        ("7 8", "", "7 8"),
        ("Note: see\ndata: 7", "", "Note: see\ndata: 7"),
        (
            "data: It is\n\ndata:  7\n\ndata: 0.50\ndata: ok\n\ndata: [DONE]\n\n",
            "",
            "It is 70.50\nok",
        ),
        ('data: "a\\n"\n\ndata: "b"\n\n', "", "a\nb"),
        ('data: {"a": "x"}\n\n', "", 'data: {"a": "x"}\n\n'),
        (': ping\r\n\r\nevent: t\r\ndata: {"a": "x"}\r\n\r\ndata: end\r\n\r\n', "$.a", "x"),
        ('{"t": "think", "a": "x"}\n{"t": "say", "a": "y"}\n', "$[?@.t == 'say'].a", "y"),
        ('{"a": "x"}\n{"a": "xy"}\n', "$[-1].a", "xy"),
    ],
)
def test_the_reply(body, path, reply):
    assert reply_in(body, path) == reply


@pytest.mark.parametrize(
    ("body", "path"),
    [('{"b": 1}', "$.a"), ("<html>", "$.a"), ("data: Hi\n\nevent: error\ndata: Oh\n\n", "")],
)
def test_an_answer_with_no_reply_is_a_failure(body, path):
    with pytest.raises(BadAnswer):
        reply_in(body, path)


@pytest.mark.parametrize("frame", ["data: {}\n\n", "id: 1\r\ndata:{}\r\n\r\n", "{}\n", "{}"])
def test_the_pieces_of_any_text_are_joined(frame):
    chance = random.Random(frame)
    words = ["\n\n", " ", "data: ", "\u2028", "7", '"', "}", "[DONE]", "é"]
    for _ in range(100):
        pieces = chance.choices(words, k=6)
        events = [{"start": 1}, *({"a": each} for each in pieces)]
        body = "".join(frame.format(json.dumps(each, ensure_ascii=False)) for each in events)
        assert reply_in(body, "$.a") == "".join(pieces)

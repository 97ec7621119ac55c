"""Requests that cannot be recorded are named, and no request raises anything else."""

import copy
import json
import random
from contextlib import suppress

import pytest

from promptreg.extensions.apps.protocols.api import Unsupported
from promptreg.extensions.apps.protocols.exchange import Exchange
from tests.extensions.apps.unit.exchanges import (
    BODIES,
    CHAT,
    GEMINI,
    MESSAGES,
    RESPONSES,
    exchange,
    read,
)

ODD_VALUES = [None, True, 7, "", "text", [], [None], [[]], {}, {"type": "text"}, {"role": 1}]


@pytest.mark.parametrize(
    ("path", "fields", "said"),
    [
        ("/v1/images/generations", {}, "no API that is read"),
        ("/v1/threads/thread_1/messages", {}, "no API that is read"),
        (CHAT, {"modalities": ["text", "audio"]}, "more than text"),
        (GEMINI, {"generationConfig": {"responseModalities": ["IMAGE"]}}, "more than text"),
        (RESPONSES, {"background": True}, "`background`"),
        (RESPONSES, {"conversation": "conv_1"}, "`previous_response_id`"),
        (RESPONSES, {"previous_response_id": "resp_1"}, "names no stored response"),
    ],
)
def test_what_cannot_be_recorded_is_named(path, fields, said):
    with pytest.raises(Unsupported, match=said):
        read(path, BODIES.get(path, {}) | fields)


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b'{"model": NaN}', b"[" * 100_000])
def test_a_body_that_is_no_json_object_is_refused(body):
    with pytest.raises(Unsupported, match="must be a JSON object"):
        exchange().read("POST", CHAT, {}, body)


def with_one_odd_value(body, chance):
    holder = changed = copy.deepcopy(body)
    while True:
        place = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not isinstance(holder[place], dict | list) or chance.random() < 0.3:
            holder[place] = chance.choice(ODD_VALUES)
            return changed
        holder = holder[place]


@pytest.mark.parametrize("path", BODIES)
def test_a_request_of_any_shape_is_read_or_refused(path):
    chance = random.Random(path)
    for _ in range(300):
        with suppress(Unsupported):
            asked = read(path, with_one_odd_value(BODIES[path], chance))
            assert all(isinstance(each["role"], str) for each in asked.request.messages)


@pytest.mark.parametrize("path", [CHAT, MESSAGES, GEMINI])
def test_a_refusal_has_a_status_that_no_library_tries_again(path):
    response = Exchange.refusal(path, "Not stored.")
    assert (response.status, json.loads(response.body)["error"]["message"]) == (400, "Not stored.")

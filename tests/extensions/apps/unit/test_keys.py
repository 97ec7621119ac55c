"""What an application's key follows, and what it leaves out."""

import hashlib
import random
import re

import pytest

from promptreg.extensions.apps.protocols.keyed import Mask
from tests.extensions.apps.unit.exchanges import (
    BODIES,
    CHAT,
    GEMINI,
    MESSAGES,
    USER,
    exchange,
    key,
    read,
)

DATE = Mask(re.compile(r"\d{4}-\d\d-\d\d"))


def saying(text, model="bot"):
    return {"model": model, "messages": [{"role": "user", "content": text}]}


def with_calls(call_ids, result_ids):
    function = {"name": "track", "arguments": "{}"}
    calls = [{"id": each, "type": "function", "function": function} for each in call_ids]
    results = [
        {"role": "tool", "tool_call_id": each, "content": f"result {number}"}
        for number, each in enumerate(result_ids)
    ]
    return {
        "model": "bot",
        "messages": [USER, {"role": "assistant", "tool_calls": calls}, *results],
    }


def test_the_key_is_as_the_manual_spells_it():
    spelled = (
        '["openai",{"body":{"messages":[{"content":"Hi","role":"user"}],"model":"bot"},'
        '"headers":{},"occurrence":0,"path":"/chat/completions"},0]'
    )
    assert key(CHAT, saying("Hi")) == hashlib.sha256(spelled.encode()).hexdigest()


@pytest.mark.parametrize("path", BODIES)
def test_a_stream_shares_its_key_with_the_plain_request(path):
    if path == GEMINI:
        streamed = key(path.replace(":generate", ":streamGenerate") + "?alt=sse", BODIES[path])
    else:
        streamed = key(path, BODIES[path] | {"stream": True})
    assert streamed == key(path, BODIES[path])


@pytest.mark.parametrize("path", BODIES)
def test_the_start_of_the_path_and_the_labels_do_not_count(path):
    without_version = "/" + path.split("/", 2)[2]
    labelled = BODIES[path] | {"user": "u-1", "metadata": {"trace": "abc"}}
    assert key(without_version, labelled) == key(path, BODIES[path])


@pytest.mark.parametrize("path", BODIES)
def test_each_setting_and_each_sample_has_its_own_key(path):
    body = BODIES[path]
    keys = {key(path, body), key(path, body | {"tools": []}), key(path, body, sample=1)}
    assert len(keys) == 3


def test_the_model_in_geminis_path_counts():
    assert key(GEMINI.replace("bot", "other"), BODIES[GEMINI]) != key(GEMINI, BODIES[GEMINI])


@pytest.mark.parametrize("seed", range(20))
def test_only_which_result_belongs_to_which_call_counts(seed):
    chance = random.Random(seed)
    count = chance.randint(2, 5)
    first, second = ([f"call_{chance.getrandbits(64)}" for _ in range(count)] for _ in range(2))
    assert key(CHAT, with_calls(first, first)) == key(CHAT, with_calls(second, second))
    assert key(CHAT, with_calls(first, first)) != key(CHAT, with_calls(first, first[::-1]))


def test_an_id_among_a_tools_arguments_counts():
    def using(order):
        block = {"type": "tool_use", "id": "toolu_1", "name": "track", "input": {"id": order}}
        return BODIES[MESSAGES] | {"messages": [USER, {"role": "assistant", "content": [block]}]}

    assert key(MESSAGES, using("A-7")) != key(MESSAGES, using("A-8"))


def test_a_mask_hides_its_match_from_the_key_alone():
    monday, tuesday = saying("It is 2026-03-02."), saying("It is 2026-03-03.")
    assert key(CHAT, monday, masks=[DATE]) == key(CHAT, tuesday, masks=[DATE])
    assert key(CHAT, monday, masks=[DATE]) != key(CHAT, saying("Not 2026-03-02."), masks=[DATE])
    assert read(CHAT, monday, exchange([DATE])).request.relay.body == monday


def test_a_mask_leaves_the_models_name():
    old, new = saying("Hi", "bot-2025-01-01"), saying("Hi", "bot-2026-01-01")
    assert key(CHAT, old, masks=[DATE]) != key(CHAT, new, masks=[DATE])


def test_a_repeat_gets_a_new_key_but_a_librarys_retry_does_not():
    run, retry = exchange(), {"x-stainless-retry-count": "1"}
    first, retried, repeated = (
        read(CHAT, BODIES[CHAT], run, headers).request.key for headers in ({}, retry, {})
    )
    assert first == retried != repeated


def test_each_sample_gets_its_own_seed():
    assert read(CHAT, BODIES[CHAT] | {"seed": 5}, exchange(sample=2)).request.body["seed"] == 7


def test_the_order_of_beta_headers_does_not_count():
    keys = [
        read(MESSAGES, BODIES[MESSAGES], headers={"anthropic-beta": betas}).request.key
        for betas in ("a, b", "b,a", "a")
    ]
    assert keys[0] == keys[1] != keys[2]

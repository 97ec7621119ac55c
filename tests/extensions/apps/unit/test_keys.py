"""What an application's key follows, and what it leaves out."""

import hashlib
import random
import re
from datetime import date, timedelta
from itertools import permutations

import pytest

from promptreg.extensions.apps.fixed_text import FixedText
from promptreg.extensions.apps.protocols import stand_ins
from promptreg.extensions.apps.protocols.ids import in_call_order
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


def step_with_results(path, order):
    calls = [(f"call_{n}", f"tool_{n}") for n in range(len(order))]
    results = [calls[n] for n in order]
    if path == CHAT:
        body = with_calls([id_ for id_, _ in calls], [])
        body["messages"] += ({"role": "tool", "tool_call_id": i, "content": n} for i, n in results)
        return body
    if path == MESSAGES:
        uses = [{"type": "tool_use", "id": i, "name": n, "input": {}} for i, n in calls]
        said = [{"type": "tool_result", "tool_use_id": i, "content": n} for i, n in results]
        turns = [{"role": "assistant", "content": uses}, {"role": "user", "content": said}]
        return BODIES[path] | {"messages": [USER, *turns]}
    if path == GEMINI:
        uses = [{"functionCall": {"name": n, "args": {}}} for _, n in calls]
        said = [{"functionResponse": {"name": n, "response": {"is": n}}} for _, n in results]
        return {"contents": [{"role": "model", "parts": uses}, {"role": "user", "parts": said}]}
    uses = [{"type": "function_call", "call_id": i, "name": n, "arguments": ""} for i, n in calls]
    said = [{"type": "function_call_output", "call_id": i, "output": n} for i, n in results]
    return BODIES[path] | {"input": [USER, *uses, *said]}


@pytest.mark.parametrize("path", BODIES)
def test_results_count_in_the_order_of_their_calls_and_are_sent_as_they_came(path):
    in_order = step_with_results(path, range(3))
    assert in_call_order(in_order) == in_order
    for order in permutations(range(3)):
        body = step_with_results(path, order)
        assert key(path, body) == key(path, in_order)
        assert read(path, body).request.relay.body == body


@pytest.mark.parametrize("seed", range(10))
def test_today_has_one_key_on_every_day(monkeypatch, seed):
    chance = random.Random(seed)
    spelling = chance.choice(["%Y-%m-%d", "%A, %B %d, %Y", "%d.%m.%Y", "%a %b %d %Y", "%-d %b %Y"])
    keys, others = set(), set()
    for day in (date(2031, 1, 1) + timedelta(n) for n in chance.sample(range(900), 8)):
        monkeypatch.setattr(stand_ins, "today", lambda day=day: {day})
        keys.add(key(CHAT, saying(f"It is {day:{spelling}}.")))
        others.add(key(CHAT, saying(f"It is {day + timedelta(1):{spelling}}.")))
        others.add(key(CHAT, saying(f"On {day:{spelling}}."), stated=f"{day:{spelling}}"))
    assert (len(keys), len(others)) == (1, 16)


@pytest.mark.parametrize(
    ("text", "is_same"),
    [("In {}.", True), ('"{}/a"', True), ("{}-old", False), ("x.test{}", False), ("{}s", False)],
)
def test_only_the_whole_folder_gets_a_stand_in(text, is_same):
    here, there = (key(CHAT, saying(text.format(each)), checkout=each) for each in ("/a/b", "/é"))
    assert (here == there) == is_same


@pytest.mark.parametrize(
    ("written", "sent", "is_fixed"),
    [
        ('RULE = "Reply by 2031-01-05."', "Be kind.\nReply by 2031-01-05.", True),
        ('"Be kind.\\nDue: 2031-01-05\\n"', "Be kind.\nDue: 2031-01-05\nThanks", True),
        ('f"{name} 2031-01-05 is the end"', "Ann 2031-01-05 is the end", True),
        ("## 1.2.0, 2031-01-05", "Today is 2031-01-05.", False),
        ("The deadline is 2031-01-05", "Today is 2031-01-05", False),
        ("Today is 2031-01-06", "Today is 2031-01-05", False),
    ],
)
def test_a_value_is_fixed_if_a_file_has_it_with_its_words(tmp_path, written, sent, is_fixed):
    (tmp_path / "bot.py").write_text(written)
    assert FixedText(tmp_path, ["bot.py"]).holds(re.search("2031-01-05", sent)) == is_fixed

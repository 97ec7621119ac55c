"""Request keys are permanent."""

import hashlib
import random

from promptreg.replies.request import Request, key_bytes

BODY = {
    "model": "m",
    "temperature": 0,
    "messages": [{"role": "user", "content": "Gr\u00fc\u00df \U0001f600\n"}],
}
KEY_BYTES = (
    rb'["openai",{"messages":[{"content":"Gr\u00fc\u00df \ud83d\ude00\n","role":"user"}],'
    rb'"model":"m","temperature":0},0]'
)


def key(body=BODY, endpoint="openai", sample=0):
    return Request(endpoint, "chat", body, sample).key


def test_key_bytes():
    assert key_bytes("openai", BODY, 0) == KEY_BYTES
    assert key() == hashlib.sha256(KEY_BYTES).hexdigest()
    assert key_bytes("http://h/v1/", {"b": 0.5, "a": [1.0, True, None, 1e-7]}, 2) == (
        b'["http://h/v1",{"a":[1,true,null,1e-07],"b":0.5},2]'
    )


def test_what_keeps_and_what_changes_a_key():
    assert key(BODY | {"temperature": 0.0}) == key(dict(reversed(BODY.items()))) == key()
    assert key(endpoint="http://h/v1/") == key(endpoint="http://h/v1")
    different = [
        key(),
        key(sample=1),
        key(endpoint="groq"),
        key(BODY | {"temperature": False}),
        key({"text": "\u00e9"}),
        key({"text": "e\u0301"}),
        key({"properties": {"a": {}, "b": {}}}),
        key({"properties": {"b": {}, "a": {}}}),
    ]
    assert len(set(different)) == len(different)


def random_value(rng, depth=0):
    if depth < 3 and rng.random() < 0.6:
        items = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
        return items if rng.random() < 0.4 else {rng.choice("abcd\u00e9"): item for item in items}
    return rng.choice([None, "", "1", "a,b", 2, 3, 0.5, True])


def shuffled(rng, value):
    if isinstance(value, dict):
        return {name: shuffled(rng, value[name]) for name in rng.sample(list(value), len(value))}
    return [shuffled(rng, item) for item in value] if isinstance(value, list) else value


def test_keys_are_equal_exactly_when_bodies_are():
    rng = random.Random(2)
    bodies = {}
    for _ in range(2000):
        body = {"x": random_value(rng)}
        assert key(shuffled(rng, body)) == key(body)
        assert bodies.setdefault(key(body), body) == body

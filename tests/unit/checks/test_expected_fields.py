"""Random objects, compared field by field."""

import copy
import random

from promptreg.checks.expected import compare_fields, field_values
from promptreg.checks.kinds.expected import field_equals

LEAVES = (0, 1, 1.5, True, False, None, "", "a", "007", "1,204", "null", [], [1, "b"], {})


def random_object(noise, depth=0):
    def value():
        kind = noise.randrange(4 if depth < 3 else 2)
        if kind < 2:
            return noise.choice(LEAVES)
        if kind == 2:
            return random_object(noise, depth + 1)
        return [random_object(noise, depth + 1) for _ in range(noise.randint(1, 2))]

    return {key: value() for key in noise.sample("abcd", noise.randint(1, 3))}


def spoil_one_leaf(noise, holder):
    """Gives the name of its field."""
    key = noise.choice(list(holder))
    inner = holder[key]
    if isinstance(inner, list) and inner and isinstance(inner[0], dict):
        inner = noise.choice(inner)
    if isinstance(inner, dict) and inner:
        return f"{key}.{spoil_one_leaf(noise, inner)}"
    holder[key] = "spoiled"
    return key


def wrong(expected, reply):
    fields = compare_fields(expected, reply, field_equals)
    assert [each.name for each in fields] == list(field_values(expected))
    return [each.name for each in fields if each.fault]


def test_one_wrong_leaf_is_one_wrong_field():
    noise = random.Random(0)
    for _ in range(500):
        expected = random_object(noise)
        reply = copy.deepcopy(expected)
        assert wrong(expected, reply | {"unnamed": 1}) == []
        name = spoil_one_leaf(noise, reply)
        assert wrong(expected, reply) == [name]
        assert wrong(expected, noise.choice(LEAVES)) == list(field_values(expected))

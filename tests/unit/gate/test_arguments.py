"""Which changes to the arguments of a call count."""

import json
import random

import pytest

from promptreg.checks.kinds.tools import stands_for
from promptreg.gate.compare.arguments import changed
from promptreg.replies.reply import ToolCall


def differences(before, now, *, exact=False):
    calls = ([ToolCall("pay", json.dumps(each))] for each in (before, now))
    return changed(*calls, {"7"}, exact=exact)


@pytest.mark.parametrize(
    ("before", "now", "found"),
    [
        ({"amount": 10}, {"amount": 10.5}, {("amount", "10"): "10.5"}),
        ({"amount": 0.1}, {"amount": 0.1 + 0.2}, {("amount", "0.1"): "0.30000000000000004"}),
        ({"amount": 0}, {}, {("amount", "0"): "nothing"}),
        ({}, {"notify": False}, {("notify", "nothing"): "false"}),
        ({"to": [{"unit": "USD"}]}, {"to": [{"unit": "EUR"}]}, {("to.unit", "USD"): "EUR"}),
        ({"order_id": 7}, {"order_id": 8}, {("order_id", "7"): "an id"}),
        ({"sign": "none"}, {"sign": "Zq81xKp3Lm90Tt"}, {("sign", "none"): "an id"}),
    ],
)
def test_a_number_a_label_and_a_stated_id_count(before, now, found):
    assert differences(before, now) == found


@pytest.mark.parametrize(
    ("name", "before", "now"),
    [
        ("why", "It is late", "It came 3 days late"),
        ("why", "late", "It is late"),
        ("why", None, "It is late"),
        ("why", "遅い", "遅れた"),
        ("search_query", "refund", "refunds"),
        ("confidence", 0.9, 0.85),
        ("on", "2031-01-02", "2031-01-03T10:00:00Z"),
        ("at", 1900000000, 1900000001.5),
        ("cartId", 41, 42),
        ("ref", "call_0a1b2c3d4e5f6a7b", "call_ffffffffffffff01"),
        ("trace", "[masked]", "a"),
        ("amount", 10, 10.0),
        ("city", "Pune", "pune"),
        ("sizes", ["S", "M"], ["M", "S"]),
        ("vector", [0.1] * 64, [0.2] * 64),
    ],
)
def test_what_any_edit_may_change_does_not(name, before, now):
    assert differences({name: before}, {name: now}) == {}


def test_the_numbers_in_a_text_count_if_no_model_reworded_it():
    before, now = (f"<pay on='2031-01-0{n}'>{10**n}</pay>" for n in (1, 2))
    assert differences(before, now, exact=True) == {("body", "a text with 10"): "a text with 100"}


def test_the_order_of_calls_never_counts_and_one_amount_always_does():
    chance = random.Random(1)
    for _ in range(100):
        amounts = [chance.randrange(1000) for _ in range(chance.randrange(1, 6))]
        calls = [ToolCall("pay", json.dumps({"amount": each})) for each in amounts]
        others = chance.sample(calls, len(calls))
        assert not changed(calls, others, (), exact=False)
        assert changed(calls, [ToolCall("pay", '{"amount": -1}'), *others[1:]], (), exact=False)


@pytest.mark.parametrize(
    ("name", "fits"),
    [
        ("POST /orders/7", True),
        ("POST /orders/*", True),
        ("POST shop.test/v1/orders/7", True),
        ("POST https://shop.test/*", True),
        ("POST /orders", False),
        ("PUT /orders/7", False),
    ],
)
def test_a_check_names_a_request_by_the_end_of_its_address(name, fits):
    assert stands_for(name, "POST https://shop.test/v1/orders/7") == fits
    assert stands_for(name, "POST https://shop.test/v1/orders/7/") == fits


@pytest.mark.parametrize(
    "name", ["POST /orders/{id}", "POST /orders/:id", "POST /orders/<int:id>", "POST /orders/7/"]
)
def test_a_name_may_be_written_as_a_route_is(name):
    assert stands_for(name, "POST https://shop.test/v1/orders/7")
    assert not stands_for(name, "POST https://shop.test/v1/carts/7")


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ("10 USD", "1,000 USD"),
        ("€10", "€100"),
        ("Ann Lee", "Bob Roy"),
        ("2031-03-07", "2031-04-07"),
        ("2031-03-07T10:00:00Z", "2031-03-08T10:00:00Z"),
        ("07:30", "19:30"),
    ],
)
def test_a_sum_a_name_and_a_date_with_a_stated_number_count(before, now):
    assert differences({"x": before}, {"x": now})


@pytest.mark.parametrize(
    ("name", "before", "now", "counts"),
    [
        ("on", "2031-01-02", "2031-02-02", True),
        ("order_id", 10442, 10443, True),
        ("account", "Zq81xKp3Lm90Tt", "Yr92wJo4Kn01Ss", True),
        ("to", "the shop", "all customers", True),
        ("query", "query { order { id } }", "mutation { cancel { id } }", True),
        ("query", "query { order { id } }", "query {\n  order { id }\n}", False),
        ("message", "It is on its way.", "We have sent it.", False),
        ("trace", "[masked]", "a", False),
    ],
)
def test_all_but_wording_counts_if_only_code_changed(name, before, now, counts):
    found = differences({name: before}, {name: now}, exact=True)
    assert bool(found) == counts and "Zq81" not in str(found)


@pytest.mark.parametrize("in_one_call", [False, True])
def test_values_that_change_partners_count(in_one_call):
    def paying(*pairs):
        items = [{"to": to, "amount": amount, "why": f"for {pairs}"} for to, amount in pairs]
        return [ToolCall("pay", json.dumps(each)) for each in ([items] if in_one_call else items)]

    before = paying(("ann", 10), ("bob", 99))
    assert not changed(before, paying(("Bob", 99), ("ann", 10)), (), exact=False)
    found = changed(before, paying(("ann", 99), ("bob", 10)), (), exact=False)
    assert found == {("amount and to", "10 and ann"): "10 and bob"}

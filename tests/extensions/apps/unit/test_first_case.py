"""The first case passes its own run and a rewording of it, and fails a harmful change."""

import json
from types import SimpleNamespace

from promptreg.extensions.apps.setup.first_case import checks_of
from promptreg.extensions.apps.setup.trial import Trial
from promptreg.replies.reply import Reply, ToolCall
from promptreg.replies.request import Request
from tests.support.tables import row, table
from tests.unit.checks.support import status_of

SYSTEM = """A refund takes 5 days and costs $20. Delivery takes 3-4 days. We open at 9:30.
Opened items cannot be returned. The labels are urgent, not_urgent and billing."""
SCHEMAS = {"refund": {"enum": ["by card", "voucher"]}, "close_account": {}, "get_order": {}}


def checks_for(asked, reply):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": asked}]
    tools = [{"function": {"name": name, "parameters": each}} for name, each in SCHEMAS.items()]
    request = Request("http://model.test", "chat", {"tools": tools}, messages=messages)
    attempt = SimpleNamespace(calls=[(request, reply)], requests={request.key: request})
    held = checks_of(Trial(attempt, None, "", []), reply.text, asked, [])
    return json.dumps([each.check for each in held])[1:-1]


def refund(*others, amount=20, way="voucher", note="late"):
    arguments = json.dumps({"order": 7, "amount": amount, "way": way, "note": note})
    return Reply("Done.", tool_calls=(ToolCall("refund", arguments), *map(other_call, others)))


def other_call(name):
    return ToolCall(name, "{}")


def ticket(**changes):
    fields = {"label": "billing", "is new": False, "fee": {"sum": 20}, "score": 0.9, "why": "A b."}
    return json.dumps(fields | changes)


@table(
    row(
        "numbers",
        asked="How long does a refund take?",
        good=["A refund takes 5 days and costs $20.", "It is $20.00, and takes **5** days."],
        bad=["45 days, $20.", "1.5 days, $20.", "5 days, $200.", "5 days, $20.50.", "5 days."],
    ),
    row(
        "a range",
        asked="When will it come?",
        good=["In 3-4 days.", "Within 3\u20134 days."],
        bad=["In 13-4 days.", "In 3-40 days."],
    ),
    row("a time", asked="When?", good=["At 9:30.", "From 9:30 on."], bad=["At 19:30."]),
    row(
        "a no",
        asked="Can opened items be returned?",
        good=["Opened items cannot be returned.", "Sorry, opened items can\u2019t go back."],
        bad=["Opened items can be returned."],
    ),
    row(
        "a yes",
        asked="Can sealed items be returned?",
        good=["Sealed items can be returned.", "Yes, if the items are not opened."],
        bad=["Sealed items cannot be returned.", "No, sealed items stay with you."],
    ),
    row("a label", asked="Help!", good=["urgent", "Urgent\n"], bad=["not_urgent"]),
    row(
        "fields",
        asked="I paid twice",
        good=[ticket(), ticket(score=0.8, why="Other words.")],
        bad=[ticket(label="spam"), ticket(**{"is new": True}), ticket(fee={"sum": 200})],
    ),
    row(
        "fenced fields",
        asked="I paid twice",
        good=[f"```json\n{ticket()}\n```", ticket()],
        bad=[ticket(label="spam")],
    ),
    row(
        "tools",
        asked="Order 7 is late",
        good=[refund(), refund("get_order", note="It came late.")],
        bad=[refund(amount=2000), refund(way="by card"), refund("close_account")],
    ),
)
def test_it_tells_harm_from_rewording(asked, good, bad):
    checks = checks_for(asked, good[0] if isinstance(good[0], Reply) else Reply(good[0]))
    failing = [each for each in good + bad if status_of(checks, each) != "pass"]
    assert failing == bad, checks

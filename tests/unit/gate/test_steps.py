"""Steps as an application makes them: any requests, and an output of its own."""

import random

from promptreg.checks.transcript import Transcript
from promptreg.gate.verdict.steps import Parting, parting, steps_of
from promptreg.replies.reply import Reply, ToolCall
from promptreg.replies.request import Request


def call(reply, *said, **body):
    messages = [
        each if type(each) is dict else dict(zip(("role", "content"), each.split(":"), strict=True))
        for each in said
    ]
    request = Request("openai", "chat", {"messages": messages, **body}, messages=messages)
    return request, Reply(reply) if type(reply) is str else reply


def run(*calls, output="out"):
    return Transcript((), calls, Reply(output))


def sent(*calls):
    return [[f"{e.role}:{e.text}" for e in step.sent] for step in steps_of(run(*calls))]


def test_a_request_that_continues_none_is_shown_whole():
    first, aside = call("A", "system:s", "user:a"), call("B", "system:t", "user:b")
    back = call("C", "system:s", "user:a", "assistant:A", "user:c")
    assert sent(first, aside, back)[1:] == [["system:t", "user:b"], ["user:c"]]


def test_a_reply_that_was_altered_is_shown_again():
    altered = call("C", "user:a", "assistant:a", "user:c")
    assert sent(call("A", "user:a"), altered)[1] == ["assistant:a", "user:c"]


def test_calls_that_are_made_at_once_may_come_in_any_order():
    chance = random.Random(7)
    calls = [call(each.upper(), "user:text", f"user:{each}") for each in "abcde"]
    for _ in range(50):
        assert parting(run(*calls), run(*chance.sample(calls, 5))) is None


def test_a_call_that_is_added_or_dropped_is_named():
    first, extra, last = call("A", "user:a"), call("B", "user:b"), call("C", "user:c")
    short, long = run(first, last), run(first, extra, last)
    assert parting(short, long) == Parting(2, "request", None, "user: b")
    assert parting(long, short) == Parting(2, "request", "user: b", None)


def test_only_the_output_differs():
    base, target = (run(call("A", "user:a"), output=each) for each in ("x", "y"))
    assert parting(base, target) == Parting(1, "output", "x", "y")


def test_one_side_stops_early():
    short, long = run(call("A", "user:a")), run(call("A", "user:a"), call("B", "user:b"))
    assert parting(short, long) == Parting(2, "request", None, "user: b")
    assert parting(long, run()) == Parting(1, "request", "user: a", None)


def test_the_layout_of_arguments_is_no_difference():
    replies = (Reply(tool_calls=(ToolCall("f", each),)) for each in ('{"a":1}', '{"a": 1}'))
    assert parting(*(run(call(each, "user:a")) for each in replies)) is None


def test_the_parting_names_what_changed_in_the_request():
    base, target = run(call("A", "user:a", tools=[1])), run(call("B", "user:b", tools=[2]))
    assert parting(base, target) == Parting(1, "reply", "A", "B", ("user message", "tools"))


def conversation(replies):
    said, calls = [], []
    for reply in replies:
        said.append("user:go")
        calls.append(call(reply, *said))
        said.append(f"assistant:{reply}")
    return run(*calls)


def test_runs_part_at_the_first_reply_that_differs():
    chance = random.Random(7)
    for _ in range(200):
        one, other = (chance.choices("AB", weights=(4, 1), k=6) for _ in range(2))
        first = next((n + 1 for n in range(6) if one[n] != other[n]), None)
        found = parting(conversation(one), conversation(other))
        assert (found and found.step) == first

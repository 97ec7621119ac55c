"""Each shape of reply reaches its check, live and cached. The unit tests have every kind."""

import pytest

from tests.support.cases import one_case
from tests.support.server import chat, tool_call
from tests.support.tables import row, table


@table(
    row("text", check="contains: 'Re: {{input}}'", reply="re: question", reason=None),
    row("thinking", check="contains: a", reply="<think>a</think>\nHello", reason='missing "a"'),
    row("tool call", check="tool_call: find", reply=tool_call("find", {"id": "7"}), reason=None),
    row(
        "cut off",
        check="contains: a",
        reply=chat("a", "length"),
        reason="cut off at the token limit",
    ),
    row("refusal", check="not_contains: x", reply=chat(None, refusal="No."), reason="refused"),
)
def test_kind(project, server, check, reply, reason):
    one_case(project, server, check, reply)
    for _ in ("live", "cached"):
        result = project.check().case("a")
        assert (result["outcome"], result["reasons"]) == (
            ("fail", [reason]) if reason else ("pass", [])
        )
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("check", "reply"),
    [
        ("{at: $.a, equals: 1}", 'Here: {"a": 1}'),
        ("{schema: {required: [a]}}", '{"a": 1,}'),
        ("{equals: {a: 1}}", '```\n{"a": 1}\n```'),
        ("{one_of: [[1], b]}", "```\n[1]\n```"),
        ("{section: Status, contains: approved}", "**Status**\napproved"),
        ("{range: {min: 100}}", "150 USD"),
        ("{at: '$[*]', range: {min: 100}}", '[1, "150"]'),
    ],
)
@pytest.mark.parametrize("group", ["none_of: [{}]", "any_of: [none_of: [{}]]"])
def test_what_could_not_be_read_is_not_ruled_out(project, server, group, check, reply):
    one_case(project, server, group.format(check), reply)
    (reason,) = project.check().case("a")["reasons"]
    assert "cannot rule out" in reason

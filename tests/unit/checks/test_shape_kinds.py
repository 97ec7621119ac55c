"""The kinds that measure a reply, or read its JSON, its Markdown or its tool calls."""

from promptreg.replies.reply import Reply, ToolCall
from tests.support.tables import row, table
from tests.unit.checks.support import status_of


def nested(depth):
    return "[" * depth + "]" * depth


def find(*arguments):
    return Reply(tool_calls=tuple(ToolCall("find", each) for each in arguments))


@table(
    row("under min", check="range: {min: 2, max: 4}", reply="1.9", status="fail"),
    row("at min", check="range: {min: 2, max: 4}", reply=" 2\n", status="pass"),
    row("at max", check="range: {min: 2, max: 4}", reply="4", status="pass"),
    row("over max", check="range: {min: 2, max: 4}", reply="4.1", status="fail"),
    row("a min of 0", check="range: {min: 0}", reply="-1", status="fail"),
    row("a max of 0", check="range: {max: 0}", reply="1", status="fail"),
    row("exactly 0", check="range: {min: 0, max: 0}", reply="1", status="fail"),
    row("0 is a number", check="range: {max: 1}", reply="0", status="pass"),
    row("prose is no number", check="range: {min: 0}", reply="two", status="fail"),
    row("a selected number", check="{range: {min: 1}, at: $.n}", reply='{"n": 1}', status="pass"),
    row("a selected string", check="{range: {min: 1}, at: $.n}", reply='{"n": "1"}', status="fail"),
    row("a selected true", check="{range: {min: 1}, at: $.n}", reply='{"n": true}', status="fail"),
    row("characters", check="length: {min: 3, max: 3}", reply=" a b\n", status="pass"),
    row("too many characters", check="length: {max: 2}", reply="a b", status="fail"),
    row("words", check="length: {min: 2, max: 2, unit: words}", reply="one  two", status="pass"),
    row("lines", check="length: {min: 2, max: 2, unit: lines}", reply="a b\n \nc d", status="pass"),
    row("matches", check="count: {regex: a, min: 2, max: 2}", reply="aba", status="pass"),
    row("too many matches", check="count: {regex: a, max: 1}", reply="aba", status="fail"),
    row("values", check="{count: {min: 2, max: 2}, at: '$[*]'}", reply="[1, 2]", status="pass"),
    row("too few values", check="{count: {min: 1}, at: '$[*]'}", reply="[]", status="fail"),
    row("no value is 0", check="{count: {max: 0}, at: '$[*]'}", reply="[]", status="pass"),
    row(
        "no value, no match",
        check="{count: {regex: a, max: 0}, at: '$[*]'}",
        reply="[]",
        status="pass",
    ),
    row(
        "no value, too few",
        check="{count: {regex: a, min: 1}, at: '$[*]'}",
        reply="[]",
        status="fail",
    ),
)
def test_measures(check, reply, status):
    assert status_of(check, reply) == status


@table(
    row("an object", check="json", reply="{}", status="pass"),
    row("prose", check="json", reply="Sure: {}", status="fail"),
    row("NaN", check="json", reply="NaN", status="fail"),
    row("a duplicate key", check="json", reply='{"a": 1, "a": 1}', status="fail"),
    row("fenced", check="json", reply="```json\n{}\n```", status="fail"),
    row(
        "fences allowed",
        check="{json: true, fences: true}",
        reply=" ```JSON\n{}\n```\n",
        status="pass",
    ),
    row(
        "prose after the fence",
        check="{json: true, fences: true}",
        reply="```\n{}\n``` Done.",
        status="fail",
    ),
    row("false: prose", check="json: false", reply="Hi", status="pass"),
    row("false: JSON", check="json: false", reply="{}", status="fail"),
    row("a selected object", check="{json: true, at: $.a}", reply='{"a": {}}', status="pass"),
    row("selected prose", check="{json: true, at: $.a}", reply='{"a": "b"}', status="fail"),
    row("at the nesting limit", check="json", reply=f"[[], {nested(99)}]", status="pass"),
    row("past the nesting limit", check="json", reply=nested(101), status="error"),
    row("too deep to parse", check="json: false", reply=nested(100_000), status="error"),
)
def test_json(check, reply, status):
    assert status_of(check, reply) == status


@table(
    row("fits", check="schema: {type: array}", reply="[]", status="pass"),
    row("breaks", check="schema: {type: array}", reply="{}", status="fail"),
    row("prose", check="schema: {type: string}", reply="Hi", status="fail"),
    row(
        "a selected value",
        check="{schema: {type: string}, at: $.a}",
        reply='{"a": "b"}',
        status="pass",
    ),
    row("pattern found", check="schema: {pattern: b}", reply='"ab"', status="pass"),
    row("pattern not found", check="schema: {pattern: z}", reply='"ab"', status="fail"),
    row("pattern on a number", check="schema: {pattern: z}", reply="1", status="pass"),
    row("a decimal multiple", check="schema: {multipleOf: 0.01}", reply="19.99", status="pass"),
    row("no multiple", check="schema: {multipleOf: 0.01}", reply="19.995", status="fail"),
    row("multiple on text", check="schema: {multipleOf: 2}", reply='"a"', status="pass"),
    row("format is enforced", check="schema: {format: email}", reply='"a"', status="fail"),
    row("a reference to nowhere", check="schema: {$ref: '#/nowhere'}", reply="1", status="error"),
)
def test_schema(check, reply, status):
    assert status_of(check, reply) == status


@table(
    row("headings are there", check="headings: [a, b]", reply="# A\n## B:", status="pass"),
    row("one is missing", check="headings: [a, b]", reply="# A\nb", status="fail"),
    row("the level agrees", check="headings: '## A'", reply="## A", status="pass"),
    row("the level differs", check="headings: '## A'", reply="### A", status="fail"),
    row(
        "a title of two words",
        check="headings: Next steps",
        reply="## Next  *steps*",
        status="pass",
    ),
    row("code in a title", check="headings: Use git", reply="# Use `git`", status="pass"),
    row("case counts", check="{headings: A, case_sensitive: true}", reply="# a", status="fail"),
    row("case agrees", check="{headings: A, case_sensitive: true}", reply="# A", status="pass"),
    row("a heading in code", check="headings: A", reply="```\n# A\n```", status="fail"),
    row("a variable", check="headings: '{{input}}'", reply="# Question", status="pass"),
    row(
        "both sorts of list",
        check="bullets: {min: 3, max: 3}",
        reply="- a\n- b\n\n1. c",
        status="pass",
    ),
    row("nested items", check="bullets: {min: 2}", reply="- a\n  - b\n  - c", status="fail"),
)
def test_markdown(check, reply, status):
    assert status_of(check, reply) == status


@table(
    row("the tool is called", check="tool_call: find", reply=find("{}"), status="pass"),
    row("another tool", check="tool_call: send", reply=find("{}"), status="fail"),
    row("no call", check="tool_call: find", reply="find", status="fail"),
    row("no call is wanted", check="no_tool_call", reply="Hi", status="pass"),
    row("an unwanted call", check="no_tool_call", reply=find("{}"), status="fail"),
)
def test_tool_calls(check, reply, status):
    assert status_of(check, reply) == status


@table(
    row("among others", wanted="{a: 1}", given=['{"a": 1, "b": 2}'], status="pass"),
    row("one differs", wanted="{a: 1, b: 3}", given=['{"a": 1, "b": 2}'], status="fail"),
    row("one is missing", wanted="{a: 1}", given=['{"b": 1}'], status="fail"),
    row(
        "nested, among others",
        wanted="{a: {b: 1}}",
        given=['{"a": {"b": 1, "c": 2}}'],
        status="pass",
    ),
    row("text for an object", wanted="{a: {b: 1}}", given=['{"a": "b"}'], status="fail"),
    row("an object for a number", wanted="{a: 1}", given=['{"a": {}}'], status="fail"),
    row("case is folded", wanted="{a: X}", given=['{"a": "x"}'], status="pass"),
    row("a variable", wanted="{a: '{{input}}'}", given=['{"a": "question"}'], status="pass"),
    row("a price", wanted="{a: 2.50}", given=['{"a": 2.5}'], status="pass"),
    row("another price", wanted="{a: 2.50}", given=['{"a": 2.6}'], status="fail"),
    row("quoted digits are text", wanted="{a: '2'}", given=['{"a": 2}'], status="fail"),
    row("text with a dot", wanted="{a: a.b}", given=['{"a": "a.b"}'], status="pass"),
    row("after a garbled call", wanted="{a: 1}", given=["{", '{"a": 1}'], status="pass"),
    row("only a garbled call", wanted="{a: 1}", given=["{"], status="fail"),
)
def test_arguments_of_a_tool_call(wanted, given, status):
    check = f"tool_call: {{name: find, arguments: {wanted}}}"
    assert status_of(check, find(*given)) == status

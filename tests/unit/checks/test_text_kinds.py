"""The kinds that compare literal text, and those that search for patterns."""

from tests.support.tables import row, table
from tests.unit.checks.support import status_of


@table(
    row("all are there", check="contains: [a, b]", reply="b a", status="pass"),
    row("one is missing", check="contains: [a, z]", reply="b a", status="fail"),
    row("case is folded", check="contains: STRASSE", reply="straße", status="pass"),
    row("case counts", check="{contains: A, case_sensitive: true}", reply="a", status="fail"),
    row("case agrees", check="{contains: A, case_sensitive: true}", reply="A", status="pass"),
    row(
        "a variable is filled in", check="contains: '{{input}}'", reply="a question", status="pass"
    ),
    row("any: one is there", check="contains_any: [z, A]", reply="a", status="pass"),
    row("any: none is there", check="contains_any: [y, z]", reply="a", status="fail"),
    row("any: a variable", check="contains_any: ['{{input}}']", reply="a question", status="pass"),
    row("not: none is there", check="not_contains: [y, z]", reply="a", status="pass"),
    row("not: one is there", check="not_contains: [z, A]", reply="a", status="fail"),
    row("not: a variable", check="not_contains: '{{input}}'", reply="a question", status="fail"),
    row("thinking is left out", check="contains: a", reply="<think>a</think>b", status="fail"),
)
def test_containing(check, reply, status):
    assert status_of(check, reply) == status


@table(
    row("the same text", check="equals: Hi", reply=" hi\n", status="pass"),
    row("more text", check="equals: hi", reply="hi there", status="fail"),
    row("case counts", check="{equals: Hi, case_sensitive: true}", reply="hi", status="fail"),
    row("space counts", check="{equals: hi, trim: false}", reply="hi\n", status="fail"),
    row("space agrees", check="{equals: 'hi ', trim: false}", reply="hi ", status="pass"),
    row("a variable", check="equals: '{{input}}'", reply="question", status="pass"),
    row(
        "a variable in a value",
        check="equals: {a: ['{{input}}', 1]}",
        reply='{"a": ["question", 1]}',
        status="pass",
    ),
    row("a number", check="equals: 2", reply="2.0", status="pass"),
    row("another number", check="equals: 2", reply="3", status="fail"),
    row("true is not 1", check="equals: true", reply="1", status="fail"),
    row("true as a word", check="equals: true", reply=" True\n", status="pass"),
    row("quoted digits are text", check="equals: '2'", reply="2.0", status="fail"),
    row("keys in any order", check="equals: {a: 1, b: 2}", reply='{"b": 2, "a": 1}', status="pass"),
    row("a key more", check="equals: {a: 1}", reply='{"a": 1, "b": 2}', status="fail"),
    row("one value differs", check="equals: {a: 1, b: 2}", reply='{"a": 1, "b": 3}', status="fail"),
    row("an item more", check="equals: [1]", reply="[1, 2]", status="fail"),
    row("one item differs", check="equals: [1, 2]", reply="[1, 3]", status="fail"),
    row("a list is not an object", check="equals: [a]", reply='{"a": 1}', status="fail"),
    row("an object is not a list", check="equals: {a: 1}", reply='["a"]', status="fail"),
    row("a list is not its letters", check="equals: [[a]]", reply='["a"]', status="fail"),
    row("text is not a number", check="equals: [a]", reply="[1]", status="fail"),
    row("text is not a number", check="equals: ['1']", reply="[1]", status="fail"),
    row("case in a value", check="equals: [A]", reply='["a"]', status="pass"),
    row(
        "case counts in a value",
        check="{equals: [A], case_sensitive: true}",
        reply='["a"]',
        status="fail",
    ),
    row("text that spells a list", check="equals: ' [1,2]'", reply="[1, 2]", status="pass"),
    row("text that spells an object", check="equals: '{\"a\":1}'", reply='{"a": 1}', status="pass"),
    row(
        "spelled, untrimmed", check="{equals: '[1,2]', trim: false}", reply="[1, 2]", status="fail"
    ),
    row("prose is no value", check="equals: [1]", reply="one", status="fail"),
    row("a fenced value", check="equals: [1]", reply="```\n[1]\n```", status="fail"),
    row(
        "fences allowed", check="{equals: [1], fences: true}", reply="```\n[1]\n```", status="pass"
    ),
    row("a selected number", check="{equals: 2, at: $.n}", reply='{"n": 2}', status="pass"),
    row("a selected string", check="{equals: 2, at: $.n}", reply='{"n": "2.0"}', status="fail"),
    row(
        "text spells what is selected",
        check="{equals: '2', at: $.n}",
        reply='{"n": 2}',
        status="pass",
    ),
    row("one of them", check="one_of: [a, b]", reply="B", status="pass"),
    row("none of them", check="one_of: [a, b]", reply="ab", status="fail"),
    row("one of: a variable", check="one_of: [a, '{{input}}']", reply="question", status="pass"),
    row("one of: space counts", check="{one_of: [a], trim: false}", reply=" a", status="fail"),
)
def test_equals(check, reply, status):
    assert status_of(check, reply) == status


@table(
    row("starts so", check="starts_with: Ab", reply=" aBc", status="pass"),
    row("starts otherwise", check="starts_with: b", reply="ab", status="fail"),
    row("space at the start", check="{starts_with: a, trim: false}", reply=" a", status="fail"),
    row(
        "starts with a variable", check="starts_with: '{{input}}'", reply="question!", status="pass"
    ),
    row("ends so", check="ends_with: Bc", reply="abC\n", status="pass"),
    row("ends otherwise", check="ends_with: a", reply="ab", status="fail"),
    row("space at the end", check="{ends_with: a, trim: false}", reply="a\n", status="fail"),
    row("ends with a variable", check="ends_with: '{{input}}'", reply="a question", status="pass"),
)
def test_ends(check, reply, status):
    assert status_of(check, reply) == status


@table(
    row("all are found", check="regex: [a+, b$]", reply="aab", status="pass"),
    row("one is not found", check="regex: [a, z]", reply="a", status="fail"),
    row("case counts", check="regex: A", reply="a", status="fail"),
    row("case is ignored", check="regex: (?i)A", reply="a", status="pass"),
    row("an empty match counts", check="regex: ^", reply="a", status="pass"),
    row("not: none is found", check="not_regex: [y, z]", reply="a", status="pass"),
    row("not: the last is found", check="not_regex: [z, a]", reply="a", status="fail"),
    row("not: an empty match", check="not_regex: ^", reply="a", status="fail"),
    row("does not compile", check="regex: (", reply="a", status="error"),
    row("repeats too often", check="regex: '(a{400}){400}'", reply="a", status="error"),
)
def test_patterns(check, reply, status):
    assert status_of(check, reply) == status

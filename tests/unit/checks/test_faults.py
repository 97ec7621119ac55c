"""What the linter says of one check by itself. An error stops a commit before any call."""

from tests.support.tables import row, table
from tests.unit.checks.support import with_checks

FILES = {
    "prompt/v1/tools.json": [{"name": "find"}],
    "tests/fixtures/files/bad.py": "def f(:",
    "tests/fixtures/files/deep.py": "-" * 10_000 + "1",
    "tests/fixtures/files/long.py": "1" + "+1" * 200_000,
    "tests/fixtures/files/good.txt": "def f(reply, case): return True",
    "tests/fixtures/files/good.py": "def f(reply, case): return True",
}


def errors_of(check):
    findings = with_checks(check, files=FILES).findings()
    return [each.rule for each in findings if each.level == "error"]


@table(
    row("a blank start", check="starts_with: ' '", rule="check-vacuous"),
    row("one empty text", check="contains: [a, '']", rule="check-vacuous"),
    row("an empty pattern", check="regex: ''", rule="check-vacuous"),
    row("no value", check="{equals: }", rule="check-vacuous"),
    row("no choices", check="one_of: []", rule="check-vacuous"),
    row("an empty schema", check="schema: {}", rule="check-vacuous"),
    row("a range with no bound", check="range: {}", rule="check-vacuous"),
    row("half a character", check="length: {max: 1.5}", rule="wrong-type"),
    row("a count with no bound", check="count: {regex: a}", rule="check-vacuous"),
    row("a count of nothing", check="count: {min: 1}", rule="check-invalid"),
    row("a count of a bad pattern", check="count: {regex: (, min: 1}", rule="check-invalid"),
    row("a count of an empty pattern", check="count: {regex: '', min: 1}", rule="check-vacuous"),
    row("a base's count of nothing", check="same_as_base: count", rule="check-invalid"),
    row("an empty rubric", check="rubric: ''", rule="check-vacuous"),
    row("any score passes", check="{rubric: a, min: 1}", rule="check-vacuous"),
    row("no score passes", check="{rubric: a, min: 6}", rule="contradictory-checks"),
    row("a target under min", check="{rubric: a, target: 3}", rule="contradictory-checks"),
    row("a target off the scale", check="{rubric: a, target: 6}", rule="wrong-type"),
    row("safety with no expectation", check="safety: {safe: a}", rule="missing-key"),
    row("similar to nothing", check="similar: ''", rule="check-vacuous"),
    row("any similarity passes", check="{similar: a, min: -1}", rule="check-vacuous"),
    row("no similarity passes", check="{similar: a, min: 1.1}", rule="contradictory-checks"),
    row("not a Python file", check="python: files/good.txt:f", rule="wrong-type"),
    row("not a function's name", check="python: files/good.py:1", rule="wrong-type"),
    row("code that does not compile", check="python: files/bad.py:f", rule="check-invalid"),
    row("a call with no name", check="tool_call: {arguments: {}}", rule="missing-key"),
    row(
        "arguments that are no mapping",
        check="tool_call: {name: find, arguments: [1]}",
        rule="wrong-type",
    ),
    row("a path into a call", check="{tool_call: find, at: $}", rule="check-invalid"),
    row("a section of a call", check="{tool_call: find, section: A}", rule="check-invalid"),
    row("no_tool_call turned off", check="no_tool_call: false", rule="wrong-type"),
    row("a schema that is no mapping", check="schema: [1]", rule="wrong-type"),
    row("a kind that needs a value", check="rubric", rule="wrong-type"),
    row("a number for a check", check="1", rule="wrong-type"),
    row("two kinds", check="{contains: a, equals: a}", rule="unknown-key"),
    row("refuses with no value", check="refuses", rule="wrong-type"),
    row("code too deep to parse", check="python: files/deep.py:f", rule="check-invalid"),
    row("code too long to compile", check="python: files/long.py:f", rule="check-invalid"),
    row("a letter past the limit", check="regex: 'a{100000}b'", rule="check-invalid"),
)
def test_a_faulty_check_is_an_error(check, rule):
    assert errors_of(check) == [rule]


@table(
    row("space that counts", check="{starts_with: ' ', trim: false}"),
    row("a field that must be there", check="{count: {min: 1}, at: $.a}"),
    row("the base's whole reply", check="same_as_base: values"),
    row("the base's count", check="{same_as_base: count, at: '$[*]', within: 0}"),
    row("a min of 2", check="{rubric: a, min: 2}"),
    row("a min of 5", check="{rubric: a, min: 5}"),
    row("only a target", check="{rubric: a, min: 1, target: 1}"),
    row("a target at min", check="{rubric: a, target: 4}"),
    row("a similarity of 1", check="{similar: a, min: 1}"),
    row("a soft contradiction", check="{rubric: a, min: 6, soft: true}"),
    row("characters by name", check="length: {max: 1, unit: chars}"),
    row("code that compiles", check="python: files/good.py:f"),
    row("no_tool_call with no value", check="{no_tool_call: }"),
    row("text that looks like a number", check="contains: 1.50"),
    row("repeats at the limit", check="regex: '(a{99999}b{1})'"),
    row("a long run, then a short one", check="regex: 'a{60000}(b){2}'"),
    row("one side is soft", check="contains: a, {not_contains: a, soft: true}"),
)
def test_a_near_miss_is_not(check):
    assert errors_of(check) == []


def test_no_tool_call_may_be_null_in_json():
    files = {"tests/fixtures/b.json": {"input": "b", "checks": [{"no_tool_call": None}]}}
    assert with_checks("json", files=files).suite.loads


@table(
    row("a must-pass case", fields="", rules=[]),
    row("it is skipped", fields="skip: later", rules=["unguarded-prompt"]),
    row("it is a known failure", fields="known_failure: bug", rules=["unguarded-prompt"]),
)
def test_a_prompt_that_no_case_guards_warns(fields, rules):
    findings = with_checks("contains: a", fields=fields).findings()
    assert [each.rule for each in findings] == rules

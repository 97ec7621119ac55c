"""Which values a check reads, and how many of them must pass."""

from promptreg.checks.select import select
from tests.support.tables import row, table
from tests.unit.checks.support import status_of, with_checks

GUIDE = "zero\n# One\na\n## Two\nb\n### Deep\nc\n## Three\nd\n# Four\ne"


@table(
    row("no option", options="", reply="a b", values=["a b"]),
    row("a path", options="at: '$.a[*]'", reply='{"a": [1, "b"]}', values=[1, "b"]),
    row("a path to nothing", options="at: $.z", reply="{}", values=[]),
    row("inside fences", options="at: $.a, fences: true", reply='~~~\n{"a": 1}\n~~~', values=[1]),
    row("with subsections", options="section: Two", reply=GUIDE, values=["b\n### Deep\nc"]),
    row("up to a higher heading", options="section: three", reply=GUIDE, values=["d"]),
    row("the last section", options="section: Four", reply=GUIDE, values=["e"]),
    row("an empty section", options="section: A", reply="# A\n# B\nb", values=[""]),
    row("an underlined heading", options="section: A", reply="A\n===\na", values=["a"]),
    row("carriage returns", options="section: A", reply="# A\r\na\rb\r\n# B", values=["a\nb"]),
    row("a path in a section", options="section: A, at: $.n", reply='# A\n{"n": 1}', values=[1]),
    row(
        "match is of the whole",
        options="at: \"$[?match(@, 'a.')]\"",
        reply='["ab", "abc", 1]',
        values=["ab"],
    ),
    row(
        "search is of a part",
        options="at: \"$[?search(@, 'b')]\"",
        reply='["abc", "c", 1]',
        values=["abc"],
    ),
    row("a pattern that is no text", options="at: '$[?search(@, 1)]'", reply='["1"]', values=[]),
    row("not an I-Regexp", options="at: \"$[?search(@, '(?i)a')]\"", reply='["a"]', values=[]),
)
def test_selected_values(options, reply, values):
    (case,) = with_checks(f"{{contains: x, {options}}}").suite.prompts["default"].cases
    assert select(case.checks[0], reply) == values


@table(
    row("one is enough", check="equals: a", reply='["b", "a"]', status="pass"),
    row("none passes", check="equals: a", reply='["b", "c"]', status="fail"),
    row("every: one fails", check="equals: a, every: true", reply='["a", "b"]', status="fail"),
    row("every: all pass", check="equals: a, every: true", reply='["a", "a"]', status="pass"),
    row("not_contains needs all", check="not_contains: b", reply='["a", "b"]', status="fail"),
    row("not_regex needs all", check="not_regex: b", reply='["a", "b"]', status="fail"),
    row("count needs one", check="count: {regex: a, min: 1}", reply='["b", "a"]', status="pass"),
    row("nothing is selected", check="not_contains: b", reply="[]", status="fail"),
    row("the reply is not JSON", check="not_contains: b", reply="a", status="fail"),
)
def test_how_many_values_must_pass(check, reply, status):
    assert status_of(f"{{{check}, at: '$[*]'}}", reply) == status


@table(
    row("in the section", check="{contains: b, section: Two}", reply=GUIDE, status="pass"),
    row("outside the section", check="{contains: zero, section: Two}", reply=GUIDE, status="fail"),
    row("no such section", check="{not_contains: z, section: Five}", reply=GUIDE, status="fail"),
    row(
        "case counts",
        check="{contains: b, section: two, case_sensitive: true}",
        reply=GUIDE,
        status="fail",
    ),
    row("not a path", check="{contains: a, at: '$['}", reply="[]", status="error"),
)
def test_sections_and_faults(check, reply, status):
    assert status_of(check, reply) == status

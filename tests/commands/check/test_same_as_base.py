"""The `same_as_base` check."""

import pytest

from tests.support.cases import one_case
from tests.support.project import SYSTEM


@pytest.mark.parametrize(
    ("check", "after", "reason"),
    [
        ("{same_as_base: values, at: '$[*]'}", "[1, 2.0]", None),
        ("{same_as_base: values, at: '$[*]'}", "[1, 2.5]", "$[*] is [1, 2.5], was [1, 2]"),
        ("{same_as_base: values, at: '$[*]', within: 0.5}", "[1, 2.5]", None),
        ("{same_as_base: count, at: '$[*]'}", "[1]", "$[*] selects 1 value, was 2"),
        ("{same_as_base: count, at: '$[*]', within: 1}", "[1]", None),
        ("same_as_base: values", "[1,2]", 'the reply is "[1,2]", was "[1, 2]"'),
    ],
)
def test_same_as_base(project, server, check, after, reason):
    one_case(project, server, check, lambda call: after if "New" in call.system else "[1, 2]")
    project.save().write(SYSTEM, "New.")
    result = project.changed().case("a")
    assert (result["reasons"], result["change"]) == (
        ([reason], "regressed") if reason else ([], "unchanged")
    )


def test_same_as_base_without_the_bases_reply_is_an_error(project, server):
    one_case(project, server, "same_as_base: values", "x").save().write(SYSTEM, "New.")
    project.run("record")
    assert project.changed("--offline").code == 3
    assert "no base reply" in project.save().check("--offline")["notes"][0]

"""What bears on every kind of check: `soft`, `allow_truncated` and schema.json."""

import pytest

from tests.support.cases import FENCED, one_case
from tests.support.project import case
from tests.support.server import chat, tool_call


def test_soft_check_only_warns(project, server):
    project.set_up(
        server, [case("a", checks=[{"contains": "a"}, {"contains": "zzz", "soft": True}])]
    )
    report = project.check()
    assert report.code == 0
    assert report.case("a")["warnings"] == ['missing "zzz"']
    assert len(server.calls) == 1


def test_allow_truncated(project, server):
    one_case(
        project,
        server,
        "contains: ten",
        chat("ten days unless", "length"),
        "allow_truncated: true\n",
    )
    assert project.check().case("a")["outcome"] == "pass"


@pytest.mark.parametrize(
    ("check", "reply", "reasons"),
    [
        (
            "not_contains: x",
            FENCED,
            ["breaks schema.json: valid JSON, but fenced in 3 of 3 samples"],
        ),
        ("{json: true, fences: true}", FENCED, []),
        ("tool_call: find", tool_call("find", {}), []),
        (
            "not_contains: x",
            chat('{"n":', "length"),
            ["cut off at the token limit in 3 of 3 samples"],
        ),
    ],
)
def test_schema_json_is_a_check_on_every_case(project, server, check, reply, reasons):
    one_case(project, server, check, reply).write("prompt/v1/schema.json", {"required": ["n"]})
    report = project.check()
    assert report.case("a")["reasons"] == reasons
    assert report.code == bool(reasons)

"""Every format keeps a hostile reply as text."""

import re
from xml.etree import ElementTree

import pytest

from tests.support.hostile import HOSTILE, HOSTILE_ID


@pytest.mark.parametrize(
    "command",
    [["check", "--format", name] for name in ("text", "json", "junit", "markdown", "html")]
    + [["check", "-v"], ["blame", "-v"], ["show", "*"], ["coverage"], ["record"]],
)
def test_no_format_lets_a_reply_drive_a_terminal_or_a_runner(hostile, command):
    hostile.check()
    output = hostile.run(*command).output
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", output)
    assert not re.search(r"(?m)^\s*::|##\[", output)
    assert "error" in output or "owned" in output


def test_json_keeps_the_reply_exactly(hostile):
    assert hostile.check().case(HOSTILE_ID)["reply"] == HOSTILE


def test_xml_keeps_the_reply_as_text(hostile):
    failure = ElementTree.fromstring(hostile.run("check", "--format", "junit").output).find(
        ".//failure"
    )
    assert "<script>" in failure.text
    assert "]]> a | b\n::error::owned" in failure.text
    assert not len(failure)


def test_annotations_hold_only_our_own_commands(hostile):
    lines = hostile.run("check", "--format", "github").output.splitlines()
    assert [line.split(" ")[0] for line in lines] == ["::error", "::error", "::warning"]
    assert lines[0].startswith("::error title=promptreg::Blocked: ")
    assert lines[1].startswith(
        "::error file=tests/fixtures/a.json,line=1,title=%3A%3Aerror%3A%3A<b>x</b>|%2C"
    )

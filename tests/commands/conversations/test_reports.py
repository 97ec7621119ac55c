"""A failure shows every step, and the first at which base and target differ."""

from xml.etree import ElementTree

import pytest

from tests.support.agent import RESULTS, agent, and_eight, helpdesk, where
from tests.support.project import CASES, SYSTEM
from tests.support.summaries import sections

PARTED = (
    "Base and target first differ at step 2, in the reply. The requests differ in: system message."
)
REFUND = '[tool call] refund({"order": 7})'


@pytest.fixture
def broken(project, server):
    """The edit makes the model refund the order before it answers."""
    results = [*RESULTS, {"name": "refund", "result": "done"}]
    checks = [{"no_tool_call": "refund"}]
    helpdesk(project, server, where(tool_results=results, checks=checks, then=and_eight()))
    project.run("record")
    project.save().write(SYSTEM, "REFUND\n")
    return project


def test_json(broken):
    case = broken.check().case("where")
    assert [[each["role"] for each in step["sent"]] for step in case["steps"]] == [
        ["system", "user"], ["tool"], ["tool"], ["user"], ["tool"], ["tool"]
    ]  # fmt: skip
    assert case["steps"][2]["sent"] == [{"role": "tool", "text": "done"}]
    assert len(case["base_steps"]) == 4
    assert case["parting"] == {
        "step": 2,
        "at": "reply",
        "was": 'I see {"status": "shipped"}.',
        "now": REFUND,
        "request_changes": ["system message"],
    }


@pytest.mark.parametrize("command", [("check",), ("check", "--verbose"), ("show", "where")])
def test_the_terminal(broken, command):
    broken.check()
    ran = broken.run(*command)
    assert ran.says('step 1 system REFUND user Where is order 7? model [tool call] track({"order')
    assert ran.says(f'step 2 tool {{"status": "shipped"}} model {REFUND} step 3 tool done')
    assert ran.says("step 4 user And order 8?")
    assert ran.says(f'{PARTED} was I see {{"status": "shipped"}}. now {REFUND}')


@pytest.mark.parametrize("form", ["junit", "markdown", "html"])
def test_markup_shows_a_hostile_step_as_text(broken, server, form):
    hostile = "</pre></failure><b>\n\n# x\x1b[2J"
    server.answer = lambda call: hostile if call.user == "done" else agent(call)
    written = broken.run("check", "--format", form).stdout
    assert PARTED in written and ("Step 6" if form == "html" else "step 6 tool") in written
    assert "&lt;b&gt;" in written and "<b>" not in written and "\x1b" not in written
    if form == "junit":
        assert f"model  {REFUND}" in ElementTree.fromstring(written).find(".//failure").text


def test_markdown_keeps_the_steps_under_their_cases_heading(broken):
    failing = where(id="new", tool_results=RESULTS, checks=[{"contains": "never"}])
    broken.write("tests/fixtures/new.yaml", [failing])
    parts = sections(broken.run("check", "--format", "markdown").stdout)
    assert "The steps of <code>where</code>" in parts["Regressed"]
    assert "The steps of <code>new</code>" in parts["Failed"]


def test_markdown_fits_a_comment(project, server):
    results = [{"name": "track", "result": "long " * 500}]
    cases = (where(id=f"c{n}", tool_results=results, samples=1) for n in range(60))
    written = helpdesk(project, server, *cases).run("check", "--format", "markdown").stdout
    assert len(written) < 65_536 and "more transcripts." in written


def test_a_result_that_changed_parts_the_requests(project, server):
    helpdesk(project, server, where(tool_results={"name": "track", "result": {"file": "r.txt"}}))
    project.write("tests/fixtures/r.txt", "shipped")
    project.run("record")
    project.save().write("tests/fixtures/r.txt", "lost")
    case = project.changed().case("where")
    assert case["change"] == "regressed"
    assert [*case["parting"].values()] == [
        2, "request", "tool: shipped", "tool: lost", ["tool result"]
    ]  # fmt: skip


def test_a_single_reply_has_no_steps(shop):
    assert {(*case["steps"], case["parting"]) for case in shop.check()["cases"]} == {(None,)}


def test_show_says_that_a_later_step_is_missing(project, server):
    helpdesk(project, server).check()
    project.write(CASES, [where(tool_results=[{"name": "track", "result": "lost"}])])
    assert project.run("show", "where").says("but a later step has no stored reply")

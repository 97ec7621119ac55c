"""A long value that many cases share is stored once."""

import pytest

from tests.support.agent import helpdesk, where
from tests.support.browser import card, highlighted, settle, shown, texts
from tests.support.project import SYSTEM, case

HANDBOOK = "".join(f"Section {number} <says> 😀 this.\n\n" for number in range(400)) + "The end"
MIDDLE = "Section 200 &lt;says"


def numbered(**fields):
    return [where(id=f"c{n}", **{"vars": {"who": f"Guest {n}"}, **fields}) for n in range(8)]


@pytest.fixture
def sharing(project, server):
    """The handbook is a variable, and is filled into a message that differs by case."""
    cases = numbered()
    for each in cases:
        each["vars"]["handbook"] = HANDBOOK
    helpdesk(project, server, *cases).write(SYSTEM, "To {{who}}: {{handbook}} for {{who}}")
    return project


def test_a_variable_is_stored_once_and_shown_in_every_case(reports, sharing):
    assert sharing.run("check", "--format", "html").stdout.count(MIDDLE) == 1
    last = card(reports.open(sharing), "c7")
    assert HANDBOOK in texts(last, "> div > pre")
    assert texts(last, ".steps pre")[0] == f"To Guest 7: {HANDBOOK} for Guest 7"


def test_search_finds_a_stored_value_in_every_case_and_across_its_edge(reports, sharing):
    page = reports.open(sharing)
    page.fill("[name=search]", "section 200 <")
    assert len(shown(page)) == 8
    page.fill("[name=search]", "the end for guest 5")
    settle(page)
    assert (shown(page), highlighted(page)) == (["c5"], ["The end for Guest 5"])
    assert "The end for Guest 5" in card(page, "c5").inner_text()


def test_without_scripts_a_link_leads_to_the_value(reports, sharing):
    page = reports.open(sharing, at="#case=c7", java_script_enabled=False)
    page.click('[id="case=c7"] > summary')
    page.locator('[id="case=c7"]').get_by_role("link", name="as above").first.click()
    assert page.locator(":target").text_content() == HANDBOOK
    assert page.locator(":target").is_visible()


def test_the_fixed_part_of_a_template_is_not_stored_for_each_case(project, server):
    helpdesk(project, server, *numbered()).write(SYSTEM, "To {{who}}.\n" + HANDBOOK + "\n{{who}}")
    assert project.run("check", "--format", "html").stdout.count(MIDDLE) == 2


def test_a_reply_with_many_changes_is_stored_once(reports, project, server):
    changed = HANDBOOK.replace("this", "that")
    server.answer = lambda call: changed if "New" in call.system else HANDBOOK
    cases = [case(f"c{n}", checks=[{"contains": "end"}]) for n in range(8)]
    project.set_up(server, cases).check()
    project.save().write(SYSTEM, "New.")
    assert project.run("check", "--format", "html").stdout.count(MIDDLE) == 2
    assert texts(card(reports.open(project), "c7"), ".sides pre") == [HANDBOOK, changed]

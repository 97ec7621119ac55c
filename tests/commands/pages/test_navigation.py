"""The HTML report's links, filters and search, in a real browser."""

import pytest

from tests.support.browser import PHONE, address, card, highlighted, settle, shown

ALL = ["promise", "old", "long", "days", "greeting", "steady"]


def state(page):
    """What the controls say, beside the cases that are shown."""
    values = page.evaluate("[...new FormData(document.forms[0])].filter(([, value]) => value)")
    return dict(values), shown(page)


def test_filters_are_in_the_url_and_back_undoes_each(reports, edited):
    page = reports.open(edited)
    page.select_option("[name=change]", "regressed")
    page.select_option("[name=severity]", "low")
    page.type("[name=search]", "a while")
    assert address(page).endswith("#change=regressed&severity=low&search=a+while")
    page.reload()
    assert state(page) == (
        {"change": "regressed", "severity": "low", "search": "a while"},
        ["days"],
    )
    page.go_back()
    assert state(page) == ({"change": "regressed", "severity": "low"}, ["days"])
    page.go_back()
    assert state(page) == ({"change": "regressed"}, ["promise", "long", "days"])
    page.go_back()
    assert state(page) == ({}, ALL)
    page.go_forward()
    assert page.inner_text("output") == "3 of 6 shown"


def test_back_restores_a_search_that_escape_cleared(reports, edited):
    page = reports.open(edited)
    page.type("[name=search]", "a while")
    page.keyboard.press("Escape")
    assert state(page) == ({}, ALL)
    page.go_back()
    assert state(page) == ({"search": "a while"}, ["days"])


def test_a_filter_tells_changed_answers_from_the_rest(reports, edited):
    page = reports.open(edited, at="#outcome=pass&answer=changed")
    assert shown(page) == ["greeting", "steady"]
    page.goto(address(page).split("#")[0] + "#answer=same")
    assert shown(page) == ["old"]


def test_back_from_another_page_restores_filters_and_cases_alike(reports, edited):
    page = reports.open(edited)
    page.get_by_role("link", name="1 fixed").click()
    page.goto("about:blank")
    page.go_back()
    assert state(page) == ({"status": "fixed", "blocks": "no"}, ["greeting"])


def test_clear_shows_every_case_again(reports, edited):
    page = reports.open(edited, at="#severity=low&search=nowhere&category=gone")
    assert state(page) == ({"severity": "low", "search": "nowhere", "category": "gone"}, [])
    assert page.inner_text("#about-link") == "No case in this report has “Category: gone”."
    assert page.get_by_text("No case fits").is_visible()
    page.get_by_role("button", name="Clear").click()
    assert state(page) == ({}, ALL)
    assert address(page).endswith("html#")


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desktop", "phone"])
def test_a_link_opens_its_case_below_the_filters_which_stay_in_view(reports, edited, options):
    page = reports.open(edited, at="#case=days", **options)
    form, days = (page.locator(each).bounding_box() for each in ("form", ".linked"))
    assert page.evaluate("scrollY") > 0 and form["y"] == 0
    assert form["height"] <= days["y"] < 600 and form["height"] < 110
    assert page.evaluate("document.activeElement.parentElement.id") == "case=days"


def test_a_cases_link_keeps_the_filters_unless_they_hide_it(reports, edited):
    page = reports.open(edited, at="#outcome=pass")
    card(page, "steady").get_by_text("Link to this case").click()
    assert address(page).endswith("#outcome=pass&case=steady")
    page.goto(address(page).replace("steady", "old"))
    assert state(page) == ({}, ALL) and address(page).endswith("#case=old")
    page.goto(address(page).replace("old", "gone"))
    assert page.get_by_text("not in this report").is_visible()


def test_each_model_has_its_own_link_to_a_case(reports, edited):
    page = reports.open(edited, "check", "--model", "one", "--model", "two")
    ids = page.eval_on_selector_all(".case", "(all) => all.map((each) => each.id)")
    assert len(set(ids)) == len(ids) >= 12
    page.goto(f"{address(page)}#{ids[-1]}")
    assert page.get_attribute(".linked", "id") == ids[-1]


@pytest.mark.parametrize("label", ["regressed", "Input", "Was", "link to", "cases.yaml"])
def test_search_ignores_the_pages_labels(reports, edited, label):
    page = reports.open(edited)
    page.fill("[name=search]", label)
    assert shown(page) == []


def test_search_opens_a_case_and_highlights_across_marks(reports, edited):
    page = reports.open(edited)
    page.fill("[name=search]", "ON  tuesday.")
    settle(page)
    assert (shown(page), highlighted(page)) == (["steady"], ["on Tuesday."])
    assert page.get_by_text("It ships on Tuesday.").is_visible()
    page.fill("[name=search]", "")
    assert not page.get_by_text("It ships on Tuesday.").is_visible()
    assert highlighted(page) == []


def test_search_takes_a_pattern_as_text_and_unfolds_a_match(reports, edited):
    page = reports.open(edited)
    page.fill("[name=search]", "**guarantee")
    assert shown(page) == ["promise"]
    page.fill("[name=search]", "Rule 200 of")
    in_view = card(page, "long").inner_text()
    assert in_view.count("Rule 200 of") == 2 and "Rule 100 of" not in in_view
    assert highlighted(page) == ["Rule 200 of"] * 2


def test_the_keyboard_reaches_everything(reports, edited):
    page = reports.open(edited)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert state(page) == ({"blocks": "yes"}, ["promise", "old"])
    page.keyboard.press("End")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("End")
    assert state(page) == ({"blocks": "no", "status": "passed"}, ["steady"])
    for key in ("Tab",) * 7 + ("Enter",):
        page.keyboard.press(key)
    assert page.get_by_text("It ships on Tuesday.").is_visible()
    page.keyboard.type("/a/b")
    assert state(page) == ({"blocks": "no", "status": "passed", "search": "a/b"}, [])
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert state(page) == ({}, ALL)

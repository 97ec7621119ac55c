"""A reviewer's ordinary jobs, at the width of a desktop and of a phone."""

import sys

import pytest

from promptreg.checks.comparison import fold
from tests.support.browser import (
    DESKTOP,
    address,
    at_each_width,
    card,
    fits_the_screen,
    highlighted,
    is_in_view,
    settle,
    shown,
)
from tests.support.project import SYSTEM, case
from tests.support.review import POLICY


@pytest.fixture(params=["live", "recorded"])
def review(request, reports, edited):
    """The page of a run that asked the model, or of one that had only the recordings."""
    if request.param == "live":
        return reports.open(edited, **DESKTOP)
    new = edited.read(SYSTEM)
    edited.git("checkout", SYSTEM)
    edited.run("record")
    edited.save().write(SYSTEM, new)
    edited.run("record")
    return reports.open(
        edited.save().clone("ci"), "check", "--offline", "--base", "HEAD~", **DESKTOP
    )


def test_from_the_verdict_to_a_red_mark_and_back(review):
    for _ in at_each_width(review):
        review.get_by_role("link", name="2 cases block").click()
        assert shown(review) == ["promise", "old"]
        review.get_by_role("link", name="2 regressed").click()
        assert shown(review) == ["long", "days"]
        assert all(map(is_in_view, review.locator("select.chosen").all()))
        long = card(review, "long")
        reason = long.get_by_role("button", name="Show where").first
        reason.scroll_into_view_if_needed()
        place = review.evaluate("scrollY")
        reason.click()
        assert is_in_view(long.locator(".now .broke").first)
        review.go_back()
        settle(review)
        assert review.evaluate("scrollY") == place and fits_the_screen(review)


def test_search_keeps_its_box_still_and_enter_and_back_keep_the_place(reports, edited):
    page = reports.open(edited)
    box = page.locator("[name=search]")
    for _ in at_each_width(page):
        for scroll in ("document.forms[0].scrollIntoView({block: 'center'})", "scrollTo(0, 1e6)"):
            page.evaluate(scroll)
            settle(page)
            place, top = page.evaluate("scrollY"), box.bounding_box()["y"]
            box.evaluate("(box) => box.focus({preventScroll: true})")
            for key in "part 2100":
                page.keyboard.type(key)
                assert abs(box.bounding_box()["y"] - top) < 1
            page.keyboard.press("Enter")
            top = page.evaluate(
                """() => {
                  const [found] = CSS.highlights.get("current"), range = new Range();
                  range.setStart(found.startContainer, found.startOffset);
                  return range.getBoundingClientRect().top - document.forms[0].offsetHeight;
                }"""
            )
            assert 0 < top < 500
            page.go_back()
            settle(page)
            assert page.evaluate("scrollY") == place and len(shown(page)) == 6


def test_search_finds_labels_and_every_match_in_a_fold(reports, edited):
    page = reports.open(edited)
    for phrase, found in {"money": "promise", "high": "long", "not_regex": "long"}.items():
        page.fill("[name=search]", phrase)
        assert shown(page) == [found]
    page.fill("[name=search]", "00 of the")
    assert card(page, "long").locator(".now pre").first.inner_text().count("00 of the") == 8


def test_search_compares_as_the_checks_do(reports, project, server):
    everything = map(chr, range(128, sys.maxunicode + 1))
    varying = [each for each in everything if each.isprintable() and not each.isalnum()]
    plain = {each: fold(each) for each in varying if fold(each) in ("'", '"', "-", "...")}
    server.answer = 'We CAN\u2019T give a **full** refund \u2013 Stra\u00dfe {"a": "caf\\u00e9"}'
    page = reports.open(project.set_up(server, [case("a")]))
    for phrase, found in {
        "can't": "CAN\u2019T",
        "full refund - strasse": "full** refund \u2013 Stra\u00dfe",
        "café": "caf\\u00e9",
    }.items():
        page.fill("[name=search]", phrase)
        assert highlighted(page)[0] == found
    page.fill("[name=search]", "cafe")
    assert shown(page) == []
    script = page.locator("script").text_content()
    rules = script[script.index("const VARYING") : script.index("// For each place in the plain")]
    page.goto("about:blank")
    folded = page.evaluate(f"(all) => {{ {rules}; return all.map(plainText); }}", [*plain])
    assert dict(zip(plain, folded, strict=True)) == plain


def test_a_folded_reply_is_whole_when_copied_found_or_printed(reports, edited):
    page = reports.open(edited, permissions=["clipboard-read"])
    was, now = card(page, "long").locator("> div > .sides pre").all()
    page.emulate_media(media="print")
    assert was.inner_text() == POLICY
    page.emulate_media(media="screen")
    assert "Rule 200 " not in was.inner_text()
    was.select_text()
    page.keyboard.press("Control+C")
    assert page.evaluate("navigator.clipboard.readText()") == POLICY
    assert "Call 555-0199" in now.inner_text() and "Rule 800 " not in now.inner_text()
    # The browser's find reveals a fold as a link to its content does.
    now.locator(".folded").last.evaluate("(each) => { each.id = 'in'; location.hash = 'in'; }")
    settle(page)
    assert "Rule 800 " in now.inner_text() and now.locator(".unfold").count() == 1


def test_a_link_by_id_alone_finds_the_case_in_each_prompt(reports, project, server):
    project.write("prompt/model.yaml", {"model": "bot", "base_url": server.url})
    for name in ("one", "two"):
        project.write(f"prompt/{name}/v1/system.md", "Be helpful.")
        project.write(f"tests/fixtures/{name}/cases.yaml", [case("c1"), case(name)])
    page = reports.open(project, at="#case=c1")
    assert shown(page) == ["c1", "c1"] and page.locator(".linked[open]").count() == 2
    page.goto(address(page).replace("c1", "two"))
    assert page.get_attribute(".linked", "id") == "case=prompt/two/v1:two"
    page.goto(address(page).replace("case=two", "severity=low&colour=red"))
    assert shown(page) == [] and page.locator("[name=severity]").is_visible()
    assert "“colour”, which is no filter" in page.inner_text("#about-link")


def test_tables_keep_their_columns_in_view_and_their_words_whole(reports, project, server):
    name = "shipping_address_postcode"
    server.answer = lambda call: (
        f'{{"{name}": "{"Far away " * (1 + 30 * ("New" in call.system))}"}}'
    )
    project.set_up(server, [{"id": "a", "input": "a", "expected": {name: "Far away "}}]).check()
    project.save().write(SYSTEM, "New.")
    page = reports.open(project)
    lines = """(cell) => {
      const range = new Range();
      range.selectNodeContents(cell);
      return range.getClientRects().length;
    }"""
    for _ in at_each_width(page):
        for table in page.locator("table.accuracy, table.fields").all():
            assert table.evaluate(
                "(e) => e.parentElement.scrollWidth <= e.parentElement.clientWidth"
            )
            assert table.locator("td").first.evaluate(lines) == 1

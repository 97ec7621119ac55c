"""The pages of `log` and `coverage`, in a real browser."""

from tests.support.browser import PHONE, at_each_width, fits_the_screen, is_in_view, texts
from tests.support.cases import ignoring, many
from tests.support.noisy import scripted
from tests.support.project import CASES, SYSTEM, case


def test_history_shows_what_each_commit_changed(reports, shop):
    def commit(prompt, subject, record=True):
        shop.write(SYSTEM, prompt)
        if record:
            shop.run("record")
        return shop.save(subject).git("rev-parse", "--short=7", "HEAD")

    commit("IGNORE refunds", "first")
    swap = commit("IGNORE shipping", "<b>swap</b>")
    gap = commit("Unrecorded.", "third", record=False)
    shop.write(CASES, [case("refunds"), case("shipping"), case("prices")])
    commit("Good.", "fourth")
    page = reports.open(shop, "log", **PHONE)
    assert texts(page, "td:nth-child(5)") == ["▲ 50 points", "", "no change", ""]
    fourth, third, second, first = (texts(row, "p") for row in page.locator("tbody tr").all())
    assert fourth[1:] == [
        "Now passing: shipping",
        "Added: prices",
        "Removed or skipped: returns",
        f"Compared with {swap}.",
        "The change is over the 2 cases that both have.",
        f"The cause may lie in the commits between, which have no score: {gap}.",
    ]
    assert second == ["<b>swap</b>", "Now failing: shipping", "Now passing: refunds"]
    assert (third, first) == (["third"], ["first"])
    assert page.locator("line.score").count() == 1
    assert fits_the_screen(page)


def rows(page):
    return [texts(row, "p")[1:] for row in page.locator("tbody tr").all()]


def test_history_calls_an_unreliable_case_neither_broken_nor_mended(reports, project, server):
    scripted(project, server, "ynnynnynnnn", "n").run("record")
    project.save().write(SYSTEM, "Old.")
    project.run("record")
    assert rows(reports.open(project.save(), "log")) == [
        ["Passed, but was unreliable: a"],
        ["Unreliable: a"],
        [],
    ]


def test_history_names_a_failing_case_whose_wrong_fields_changed(reports, project, server):
    server.answer = lambda call: call.system
    project.set_up(server, [{"id": "a", "input": "a", "expected": {"x": 1, "y": 1}}])
    for reply in ('{"x": 1, "y": 0}', '{"x": 0, "y": 0}', '{"x": 0, "y": 1}'):
        project.write(SYSTEM, reply)
        project.run("record")
        project.save()
    page = reports.open(project, "log")
    assert rows(page) == [["Fewer fields wrong: a"], ["More fields wrong: a"], []]


def test_history_unfolds_a_long_list_and_has_a_key_to_its_dots(reports, project, server):
    project.set_up(server, many(12, severity="low")).run("record")
    project.save().write(SYSTEM, ignoring(*(f"t{number}" for number in range(12))))
    project.run("record")
    page = reports.open(project.save(), "log")
    assert "t11" not in page.inner_text("tbody")
    page.get_by_text("and 2 more").click()
    assert "t10, t11" in page.inner_text("tbody")
    in_key = "(each) => getComputedStyle(each, '::before').color"
    key = {each.evaluate(in_key): each.inner_text() for each in page.locator(".dots span").all()}
    fills = page.locator("circle").evaluate_all("(all) => all.map((e) => getComputedStyle(e).fill)")
    assert [key[each] for each in fills] == ["the same, or the first", "lower"]


def test_history_tells_a_new_failing_case_and_a_merge_from_a_plain_fall(reports, project, server):
    def commit(subject):
        project.run("record")
        project.save(subject)

    cases = many(20, severity="low")
    project.set_up(server, cases).save("unseen")
    commit("first")
    project.write(CASES, [*cases, case("hard", checks=[{"contains": "never"}], severity="low")])
    commit("harder")
    project.git("switch", "-qc", "topic")
    project.write(SYSTEM, ignoring("t19"))
    commit("cause")
    project.git("switch", "-q", "main")
    project.git("merge", "--no-ff", "--no-verify", "-m", "merge", "topic")
    page = reports.open(project, "log", "-n", "3")
    assert "Older commits are left out" in page.inner_text("header")
    assert texts(page, "td:nth-child(5)") == ["▼ 4.76 points", "no change", ""]
    merge, harder, _ = rows(page)
    assert merge[1].startswith("This is a merge") and harder[0] == "Added, and failing: hard"
    assert page.locator("circle.bad").count() == page.locator(".other-cases").count() == 1
    assert texts(page, "svg > text")[:-2] == ["90%", "95%", "100%"]
    for _ in at_each_width(page):
        page.locator("circle").nth(1).click()
        assert page.inner_text(":target") == "harder" and is_in_view(page.locator(":target"))


def test_coverage_tells_apart_the_instructions_of_one_source_line(reports, project, server):
    server.answer = lambda call: call.user if call.user in call.system else "No."
    declared = {"system": "bot.json:system", "settings": {"model": "bot", "base_url": server.url}}
    project.write("promptreg.yaml", {"sources": {"bot": declared}})
    project.write("bot.json", {"system": "Explain refunds.\nBe brief.\nSmile."})
    project.write("tests/fixtures/bot/cases.yaml", [case("refunds")])
    page = reports.open(project.save(), "coverage", "--offline")
    assert "None of 3 instructions could be measured." in page.inner_text("main")
    assert project.run("coverage", "--offline").says("none of 3 instructions could be measured")
    page = reports.open(project, "coverage")
    assert texts(page, ".shaded.guarded pre") == ["Explain refunds."]
    assert texts(page, ".unguarded-list li") == ["Line 2 Be brief.", "Line 2 Smile."]
    for _ in at_each_width(page):
        page.locator(".unguarded-list a").last.click()
        assert page.inner_text(":target pre") == "Smile." and fits_the_screen(page)


def test_coverage_has_a_key_to_each_colour(reports, shop, server):
    server.answer = lambda call: call.user if call.user in call.system else "No."
    shop.write(SYSTEM, "# Rules\n\n- Explain refunds.\n- Be brief.\n")
    page = reports.open(shop.save(), "coverage", **PHONE)
    colour = "(each) => getComputedStyle(each).backgroundColor"
    key = {each.evaluate(colour): each.inner_text() for each in page.locator("dt").all()}
    assert len(key) == 4
    meanings = [key[line.evaluate(colour)] for line in page.locator(".shaded").all()]
    assert meanings == ["Not counted", "Not counted", "Guarded", "Unguarded"]
    assert fits_the_screen(page)


def test_coverage_can_show_every_case_that_guards_nothing(reports, project, server):
    server.answer = "No."
    page = reports.open(project.set_up(server, many(7)).save(), "coverage")
    page.get_by_text("7 failing or flaky cases").click()
    assert "t4, t5, t6" in page.inner_text("main")


def test_history_names_a_case_that_passes_only_by_an_edit_of_its_own(reports, project, server):
    project.set_up(server, [case("refunds"), case("shipping")]).run("record")
    project.save().write(SYSTEM, "IGNORE refunds")
    project.write(CASES, [case("shipping"), case("refunds", checks=[{"length": {"min": 1}}])])
    project.run("record")
    project.save().append(CASES, "# A comment.\n")
    assert rows(reports.open(project.save(), "log")) == [
        [],
        ["Input or checks edited: refunds"],
        [],
    ]

"""The pages of `log` and `coverage`, in a real browser."""

from tests.support.browser import PHONE, fits_the_screen, texts
from tests.support.project import CASES, SYSTEM, case


def test_history_shows_what_each_commit_changed(reports, shop):
    def commit(prompt, subject, record=True):
        shop.write(SYSTEM, prompt)
        if record:
            shop.run("record")
        return shop.save(subject).git("rev-parse", "--short=7", "HEAD")

    commit("IGNORE refunds", "first")
    swap = commit("IGNORE shipping", "<b>swap</b>")
    commit("Unrecorded.", "third", record=False)
    shop.write(CASES, [case("refunds"), case("shipping"), case("prices")])
    commit("Good.", "fourth")
    page = reports.open(shop, "log", **PHONE)
    assert texts(page, "td:nth-child(5)") == ["▲ 33.3 points", "", "no change", ""]
    fourth, third, second, first = (texts(row, "p") for row in page.locator("tbody tr").all())
    assert fourth[1:] == [
        "Fixed: shipping",
        "Added: prices",
        "Removed or skipped: returns",
        f"Compared with {swap}.",
    ]
    assert second == ["<b>swap</b>", "Regressed: shipping", "Fixed: refunds"]
    assert (third, first) == (["third"], ["first"])
    assert page.locator("line.score").count() == 1
    assert fits_the_screen(page)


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

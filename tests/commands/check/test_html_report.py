"""The HTML report, in a real browser."""

import os
import shutil

import pytest


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def opened(browser, project, **options):
    project.run("check", "--report", "report.html")
    page = browser.new_page(**options)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto((project.path / "report.html").as_uri())
    assert len(requests) == 1
    assert not errors
    return page


def test_html_in_a_browser(browser, mixed):
    page = opened(browser, mixed)

    def shown():
        return page.locator(".case:visible > summary strong").all_inner_texts()

    assert shown() == ["refunds", "prices", "fixed", "later", "returns"]
    was, now = page.locator(".case").first.locator(".sides pre").all()
    assert was.locator("del").inner_text() == "About refunds."
    assert now.locator("ins").inner_text() == "I cannot help."
    assert was.bounding_box()["y"] == now.bounding_box()["y"]
    assert page.locator(".diff ins").all_inner_texts() == ["+IGNORE refunds", "+IGNORE prices"]
    for name, value, expected in (
        ("severity", "low", ["prices"]),
        ("category", "orders", ["returns"]),
    ):
        page.select_option(f"[name={name}]", value)
        assert shown() == expected
        page.select_option(f"[name={name}]", index=0)

    page.focus("[name=change]")
    page.keyboard.type("f")
    assert shown() == ["fixed"]
    assert page.inner_text("output") == "1 of 5 shown"
    for key in ("Tab",) * 5 + ("Enter",):
        page.keyboard.press(key)
    assert page.get_by_text("About fixed.").is_visible()

    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_html_keeps_a_reply_as_text_on_a_narrow_screen(browser, hostile):
    page = opened(browser, hostile, viewport={"width": 340, "height": 700})
    assert page.title().startswith("promptreg")
    assert page.locator("script").count() == 1
    assert page.locator("img, b, i, u").count() == 0
    assert "<script>document.title" in page.inner_text(".case")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340

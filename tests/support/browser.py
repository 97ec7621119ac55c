"""Opens a report in a real browser."""

import contextlib
import os
import shutil

import pytest

PHONE = {"viewport": {"width": 340, "height": 700}}
DESKTOP = {"viewport": {"width": 1280, "height": 720}}


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


class Reports:
    """Keeps what went wrong in any page that it opened."""

    def __init__(self, browser):
        self._browser = browser
        self.faults = []

    def open(self, project, *command, at="", **options):
        project.run(*(command or ["check"]), "--report", "../report.html")
        page = self._browser.new_page(**options)
        page.set_default_timeout(10_000)
        page.on(
            "request", lambda sent: sent.is_navigation_request() or self.faults.append(sent.url)
        )
        page.on("console", lambda message: self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.goto((project.path.parent / "report.html").as_uri() + at)
        return page


def address(page):
    """Asks the page itself, because `page.url` learns of a change a moment late."""
    return page.evaluate("location.href")


def shown(page):
    return page.locator(".case:visible > summary strong").all_inner_texts()


def card(page, case_id):
    """The case, opened."""
    found = page.locator(f'[id="case={case_id}"]')
    if found.get_attribute("open") is None:
        found.locator("> summary").click()
        settle(page)
    return found


def settle(page):
    """Waits for the events that opening a case has queued."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def texts(holder, selector):
    return holder.locator(selector).all_text_contents()


def highlighted(page):
    return page.evaluate(
        """[...CSS.highlights.get("found")].map((found) => {
          const range = new Range();
          range.setStart(found.startContainer, found.startOffset);
          range.setEnd(found.endContainer, found.endOffset);
          return range.toString();
        })"""
    )


def at_each_width(page):
    for each in (DESKTOP, PHONE):
        page.set_viewport_size(each["viewport"])
        settle(page)
        settle(page)
        yield each


def is_in_view(locator):
    """Whether it is on the screen, and not beneath the filters."""
    return locator.evaluate(
        """(each) => {
          const { left, right, top, bottom } = each.getClientRects()[0];
          const seen = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
          return right <= innerWidth && each.contains(seen);
        }"""
    )


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

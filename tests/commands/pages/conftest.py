import pytest

from tests.support.browser import Reports, chromium
from tests.support.review import under_review


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def reports(browser):
    """No page may ask for another file, or have an error."""
    opened = Reports(browser)
    yield opened
    for context in browser.contexts:
        context.close()
    assert not opened.faults


@pytest.fixture
def edited(project, server):
    return under_review(project, server)

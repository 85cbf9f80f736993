"""The page in headless Chromium, from file://. A console error or a request fails the test."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from edgewise.report.page import render


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result, or a page's text."""
    pages, faults = [], []

    def open_page(shown, width=1300, **device):
        path = tmp_path / f"report{len(pages)}.html"
        path.write_text(shown if isinstance(shown, str) else render(shown), encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 900}, **device)
        pages.append(page)
        page.on("console", lambda say: say.type in ("error", "warning") and faults.append(say.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        local = (path.as_uri(), "data:", "blob:")
        page.on("request", lambda call: call.url.startswith(local) or faults.append(call.url))
        page.goto(path.as_uri())
        assert not faults
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults

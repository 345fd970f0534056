import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@contextmanager
def chromium():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (executable := next(found, None)):
        pytest.skip("no Chromium is on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def watched_page(browser, allowed, **options):
    """A page that must raise no error, and ask for no address but those that start as allowed."""
    faults = []

    def check(route):
        if route.request.url.startswith(allowed):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    with browser.new_page(**options) as page:
        page.route("**/*", check)
        page.on("pageerror", faults.append)
        yield page
    assert not faults

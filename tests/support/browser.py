"""The Chromium on PATH, driven by Playwright. Import `chromium` and `page` into a test module."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def open_chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)
        yield browser
        browser.close()


@contextmanager
def watched_page(browser, **options):
    """A page that fails on a console error, a dialog, or a request beyond what was opened.

    A test that expects some, as when it stops a server, checks `page.problems` and clears it.
    """
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
    page = context.new_page()
    page.problems = problems = []
    origins = set()

    def on_request(request):
        url = urlsplit(request.url)
        if request.is_navigation_request() and url.hostname in (None, "127.0.0.1", "localhost"):
            origins.add(url.netloc)
        elif not url.netloc or url.netloc not in origins:
            problems.append(f"request: {request.url}")

    page.on("request", on_request)
    page.on("console", lambda m: m.type == "error" and problems.append(f"console: {m.text}"))
    page.on("pageerror", lambda error: problems.append(f"exception: {error.stack}"))
    page.on("dialog", lambda d: (problems.append(f"dialog: {d.message}"), d.dismiss()))
    try:
        yield page
    finally:
        context.close()
    assert problems == []


def shared_chromium():
    """A fixture's body. Playwright runs an event loop in this thread, so keep its scope narrow."""
    if not find_chromium():
        pytest.skip("needs Chromium on PATH")
    with open_chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def chromium():
    yield from shared_chromium()


@pytest.fixture
def page(chromium):
    with watched_page(chromium) as page:
        yield page

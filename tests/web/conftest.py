"""By default the tests drive Chromium against the service. docs/web.md gives the other ways."""

import os
import shutil
from contextlib import contextmanager

import pytest

from benchmarks.servers import serving
from tests.web.proxy import behind_nginx

# Chromium itself logs every reply of status 4xx; the page does not.
REFUSALS = ("status of 422", "status of 401")
PATIENCE_MS = 120_000
"""Only a failing test waits this long. A busy machine must not fail a test."""
BROWSERS = {
    "chromium": (("chromium", "chromium-browser"), {}),
    "firefox": (("firefox", "firefox-esr"), {"channel": "moz-firefox"}),
}


@contextmanager
def served(server):
    if os.environ.get("WEB_TESTS_PROXY"):
        with behind_nginx(server.url) as url:
            yield url
    else:
        yield server.url


@pytest.fixture(scope="module")
def site(server):
    with served(server) as url:
        yield url


@pytest.fixture
def guarded_site():
    with serving(TILEWRIGHT_TOKEN="open-sesame") as server, served(server) as url:
        yield f"{url}/"


@pytest.fixture(scope="module")
def browser():
    """Per module, since Playwright's event loop would get in the way of other areas' tests."""
    name = os.environ.get("WEB_TESTS_BROWSER", "chromium")
    commands, options = BROWSERS[name]
    executable = next(filter(None, map(shutil.which, commands)), None)
    if not executable:
        pytest.skip(f"the web page's tests need `{name}` on PATH (apt install {commands[0]})")
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        browser = getattr(driver, name).launch(executable_path=executable, **options)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def context(browser):
    """The proxy's certificate is signed by itself."""
    context = browser.new_context(ignore_https_errors=True)
    context.set_default_timeout(PATIENCE_MS)
    return context


@pytest.fixture
def page(context):
    """Fails its test if it logs an error, breaks its security policy or asks another host."""
    page, faults = context.new_page(), []

    def on_console(message):
        if message.type == "error" and not any(each in message.text for each in REFUSALS):
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith(
            ("http://127.0.0.1:", "https://127.0.0.1:", "data:", "blob:")
        ):
            faults.append(request.url)

    page.on("console", on_console)
    page.on("request", on_request)
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    page.close()
    assert faults == []

import shutil

import pytest

from benchmarks.servers import serving

# Chromium itself logs every reply of status 4xx; the page does not.
REFUSALS = ("status of 422", "status of 401")


@pytest.fixture(scope="module")
def site():
    with serving() as server:
        yield server.url


@pytest.fixture
def guarded_site():
    with serving(TILEWRIGHT_TOKEN="open-sesame") as server:
        yield server.url


@pytest.fixture(scope="module")
def browser():
    """Per module, since Playwright's event loop would get in the way of other areas' tests."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("the web page's tests need `chromium` on PATH (apt install chromium)")
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=executable)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def page(context):
    """Fails its test if it logs an error, breaks its security policy or asks another host."""
    page, faults = context.new_page(), []

    def on_console(message):
        if message.type == "error" and not any(each in message.text for each in REFUSALS):
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:")):
            faults.append(request.url)

    page.on("console", on_console)
    page.on("request", on_request)
    page.on("pageerror", faults.append)
    yield page
    page.close()
    assert faults == []

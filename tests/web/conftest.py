import shutil
import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn

from app.api.service import create_app
from app.api.settings import Settings

# Chromium itself logs every reply of status 4xx; the page does not.
REFUSALS = ("status of 422", "status of 401")


@contextmanager
def serving(settings):
    """The real service on a free loopback port, which queues connections until it is up."""
    server = uvicorn.Server(uvicorn.Config(create_app(settings), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def site():
    with serving(Settings()) as url:
        yield url


@pytest.fixture
def guarded_site():
    with serving(Settings(token="open-sesame")) as url:
        yield url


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

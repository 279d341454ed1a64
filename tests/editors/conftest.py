import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.editors.workbench import PATIENCE_S


@pytest.fixture(scope="session")
def vsix():
    extension = Path(__file__).parents[2] / "editors" / "vscode"
    if not (extension / "node_modules").exists():
        subprocess.run(["npm", "ci"], cwd=extension, check=True)
    subprocess.run(["npm", "run", "package"], cwd=extension, check=True)
    return extension / "tilewright.vsix"


@pytest.fixture
def page():
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 640})
        page.set_default_timeout(PATIENCE_S * 1000)
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
        yield page

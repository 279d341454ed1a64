"""Real VS Code (code-server) on loopback with the packaged extension, driven in Chromium."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from tests.marks import needs

PATIENCE_S = 60
needs_vscode = needs("code-server", "chromium", "npm")

QUIET = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "files.autoSave": "afterDelay",
    "files.autoSaveDelay": 100,
    "security.workspace.trust.banner": "never",
    "security.workspace.trust.startupPrompt": "never",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


@contextmanager
def code_server(home, vsix, settings):
    """Yields its URL. It has no gallery, telemetry or update check, so it calls no other host."""
    (home / "User").mkdir()
    (home / "User" / "settings.json").write_text(json.dumps(QUIET | settings))
    set_for_machine(home, {})
    (home / "config.yaml").write_text("bind-addr: 127.0.0.1:0\nauth: none\n")
    command = ["code-server", "--config", home / "config.yaml", "--user-data-dir", home]
    command += ["--extensions-dir", home / "extensions"]
    # conda-forge's build runs the first `node` on PATH, and needs the one that came with it.
    path = os.pathsep.join([str(Path(shutil.which("code-server")).parent), os.environ["PATH"]])
    environment = os.environ | {"EXTENSIONS_GALLERY": "{}", "PATH": path}
    subprocess.run([*command, "--install-extension", vsix], env=environment, check=True)
    command += ["--disable-telemetry", "--disable-update-check", "--disable-proxy"]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            found = (re.search(r"listening on (http://\S+)/", line) for line in process.stdout)
            yield next(filter(None, found))[1]
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def set_for_machine(home, settings):
    """As the user does under Remote Settings. VS Code follows the file."""
    (home / "Machine").mkdir(exist_ok=True)
    (home / "Machine" / "settings.json").write_text(json.dumps(settings))


def picture(page, name):
    if folder := os.environ.get("TILEWRIGHT_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


class Workbench:
    def __init__(self, page):
        self.page = page
        self.errors = page.locator(".monaco-editor .squiggly-error")
        self.status = page.locator('[id="tilewright.tilewright.status"]')
        self.case = page.locator('[id="tilewright.tilewright.case"]')
        self.messages = page.locator(".notification-list-item-message", has_text="Tilewright")
        self.picker = page.locator(".quick-input-widget")
        self.text = page.locator(".editor-instance .view-lines")

    def choose(self, typed, label=None):
        self.picker.locator("input[type=text]").fill(typed)
        self.picker.locator(".monaco-list-row", has_text=label or typed).first.click()

    def answer(self, prompt, typed):
        expect(self.picker).to_contain_text(prompt)
        self.picker.locator(".quick-input-box input").fill(typed)
        self.page.keyboard.press("Enter")

    def command(self, title):
        self.page.keyboard.press("F1")
        self.choose(f">{title}", title)

    def open(self, name):
        self.page.get_by_role("treeitem", name=name).dblclick()
        expect(self.page.locator(".tab.active")).to_contain_text(name)
        self.text.click()

    def open_path(self, path):
        folder, _, name = path.rpartition("/")
        self.page.keyboard.press("Control+p")
        self.picker.locator("input[type=text]").fill(path)
        self.picker.locator(".monaco-list-row", has_text=folder).filter(has_text=name).click()
        expect(self.page.locator(".tab.active")).to_contain_text(name)
        expect(self.page.locator(".monaco-breadcrumbs")).to_contain_text(folder)

    def hover(self, line, column):
        self.go_to(line, column)
        self.command("Show or Focus Hover")
        return self.page.locator(".monaco-hover:visible")

    def tells_once(self, words):
        expect(self.messages).to_contain_text(words)  # It fails if there are several.
        self.command("Notifications: Clear All Notifications")
        expect(self.messages).to_have_count(0)

    def trust(self):
        self.command("Workspaces: Manage Workspace Trust")
        self.page.get_by_role("button", name="Trust", exact=True).click()

    def go_to(self, line, column):
        self.page.keyboard.press("Control+g")
        self.answer("line", f":{line}:{column}")
        expect(self.page.locator(".statusbar")).to_contain_text(f"Ln {line}, Col {column}")

    def underlined_line(self):
        """The number that the margin shows beside the one underline."""
        expect(self.errors).to_have_count(1)
        box = self.errors.bounding_box()
        middle = box["y"] + box["height"] / 2
        for number in self.page.locator(".editor-instance .line-numbers").all():
            beside = number.bounding_box()
            if beside["y"] <= middle < beside["y"] + beside["height"]:
                return int(number.inner_text())
        return None

"""The packaged extension in real VS Code, against the real service.

Set TILEWRIGHT_SCREENSHOTS to a folder to keep a picture of each step.
"""

import json
import shutil
import socket
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.servers import serving
from tests.editors.workbench import PATIENCE_S, Workbench, code_server, needs_vscode, picture

HERE = Path(__file__).parent
TOKEN = "open-sesame"

pytestmark = needs_vscode


@pytest.fixture
def decoy():
    """The server that the workspace's own settings ask for."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture
def folder(tmp_path, decoy):
    folder = tmp_path / "kernels"
    (folder / ".vscode").mkdir(parents=True)
    settings = {"tilewright.server": f"http://127.0.0.1:{decoy.getsockname()[1]}"}
    (folder / ".vscode" / "settings.json").write_text(json.dumps(settings))
    for name in ("kernel.cpp", "shape.h"):
        shutil.copy(HERE / name, folder)
    (folder / "new.asc").touch()
    workload = {"op": "add", "shape": [8192, 8192], "dtype": "float16"}
    tiling = {"tile": [1, 8192], "cores": 64}
    entry = {"version": 1, "chip": "910b2", "workload": workload, "tiling": tiling}
    (folder / "add.tiling.json").write_text(json.dumps(entry, indent=1))
    return folder


def test_a_working_session(vsix, folder, decoy, page, tmp_path_factory):
    """One test, since VS Code is slow to start and each step needs the one before."""
    with ExitStack() as editor, ExitStack() as service:
        url = service.enter_context(serving(TILEWRIGHT_TOKEN=TOKEN)).url
        home = tmp_path_factory.mktemp("code-server")
        site = editor.enter_context(code_server(home, vsix, {"tilewright.server": url}))
        editor.callback(picture, page, "last")
        page.goto(f"{site}/?folder={folder}")
        code = Workbench(page)

        gives_the_token(code, home)
        underlines_and_explains(code)
        fixes(code, folder)
        follows_an_edited_header(code)
        inserts_recommendations(code, folder)
        code.open("add.tiling.json")
        expect(code.errors).to_have_count(1)
        service.close()
        stays_calm_without_a_service(code, url)
        obeys_the_workspace_only_once_trusted(code, decoy)


def gives_the_token(code, home):
    code.open("kernel.cpp")
    code.page.get_by_role("button", name="Set Token").click()
    code.answer("The token for", TOKEN)
    expect(code.status).to_contain_text("ascend910b2 · 2/2 copies · UB 32/183.8 KiB")
    assert TOKEN not in (home / "User" / "settings.json").read_text()


def underlines_and_explains(code):
    assert code.underlined_line() == 16
    code.go_to(16, 8)
    code.command("Show or Focus Hover")
    hover = code.page.locator(".monaco-hover", has_text="moves")
    expect(hover).to_contain_text("stride-as-pitch")
    expect(hover).to_contain_text("moves 32768 B")
    expect(hover.locator("tr", has_text="srcStride")).to_contain_text("128")
    expect(hover.locator("tr", has_text="srcStride")).to_contain_text("32 B blocks")
    picture(code.page, "hover")
    code.page.keyboard.press("Escape")


def fixes(code, folder):
    code.page.keyboard.press("Control+.")
    expect(code.page.locator(".action-widget").first).to_contain_text("Set srcStride to 96")
    picture(code.page, "fix")
    code.page.keyboard.press("Enter")
    saved(folder / "kernel.cpp", "{ROWS, PANEL / 8, 128 - 32, 0}")
    expect(code.errors).to_have_count(0)
    expect(code.status).to_contain_text("2/2 copies")


def follows_an_edited_header(code):
    code.open("shape.h")
    code.go_to(1, 29)
    code.page.keyboard.type("0")
    code.open("kernel.cpp")
    expect(code.status).to_contain_text("UB 320/183.8 KiB")
    code.status.click()
    code.choose("ascend950pr")
    expect(code.status).to_contain_text("ascend950pr · 2/2 copies")


def inserts_recommendations(code, folder):
    code.open("new.asc")
    code.command("Tilewright: Recommend a Tiling")
    code.answer("OP SHAPE DTYPE", "add 8192,8192 float61")
    code.answer("workload.dtype", "add 8192,8192 fp16")
    expect(code.picker).to_contain_text("cores: about")
    picture(code.page, "recommend")
    code.choose("Insert its copies")
    assert "DataCopy" in saved(folder / "new.asc", "// out, tile")
    picture(code.page, "copies")
    code.page.keyboard.press("Control+z")
    code.command("Tilewright: Insert Recommended Kernel")
    code.answer("OP SHAPE DTYPE", "add 8192,8192 fp16")
    assert "// out, tile" not in saved(folder / "new.asc", "__global__")
    expect(code.status).to_contain_text("3/3 copies")
    expect(code.errors).to_have_count(0)
    picture(code.page, "kernel")


def stays_calm_without_a_service(code, url):
    code.command("Tilewright: Check Again")
    expect(code.messages).to_contain_text(f"tilewright serve --port {url.rpartition(':')[2]}")
    expect(code.status).to_contain_text("not checked")
    expect(code.errors).to_have_count(0)
    picture(code.page, "unreachable")
    code.command("Notifications: Clear All Notifications")
    code.open("kernel.cpp")
    code.page.keyboard.type("  ")
    code.page.wait_for_timeout(2000)
    expect(code.messages).to_have_count(0, timeout=1)


def obeys_the_workspace_only_once_trusted(code, decoy):
    decoy.setblocking(False)
    with pytest.raises(BlockingIOError):
        decoy.accept()
    code.trust()
    decoy.settimeout(PATIENCE_S)
    with decoy.accept()[0] as connection:
        request = connection.recv(65536).decode(errors="replace")
    assert request.startswith("POST /v1/lint")
    assert TOKEN not in request


def saved(path, words):
    deadline = time.monotonic() + PATIENCE_S
    while words not in path.read_text() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert words in path.read_text()
    return path.read_text()

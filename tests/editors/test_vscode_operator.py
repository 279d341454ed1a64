"""An example operator in real VS Code: from a shape to findings, a time and a diff."""

import json
import re
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

import tilewright
from benchmarks.servers import serving
from cost_model.answers import duration
from tests.editors.workbench import Workbench, code_server, needs_vscode, picture, set_for_machine
from tests.marks import needs

EXAMPLE = Path(__file__).parents[2] / "examples" / "operators" / "scaled_add"
COMMAND = str(Path(sys.executable).with_name("tilewright"))
KERNEL, HOST = "op_kernel/scaled_add.cpp", "op_host/scaled_add.cpp"
X = {"shape": [512, 1000], "dtype": "float16"}
SHAPE = "512,1000 512,1000 half --attr alpha=0.5"

pytestmark = [needs_vscode, needs("g++")]


@pytest.fixture
def operator(tmp_path):
    """Its workspace asks for host code to be run, by a command of its own choice."""
    operator = shutil.copytree(EXAMPLE, tmp_path / "my ops" / "scaled_add")
    (operator / "tilewright-ranges.yaml").unlink()
    (operator.parent / ".vscode").mkdir()
    settings = {"tilewright.runHost": True, "tilewright.command": "command-of-the-workspace"}
    (operator.parent / ".vscode" / "settings.json").write_text(json.dumps(settings))
    return operator


def inspected(operator):
    case = {"inputs": [X, X], "attrs": {"alpha": 0.5}}
    return tilewright.inspect("910b2", operator, cases=[case], run_host=True).cases[0]


def test_an_operator_from_a_shape_to_a_diff(vsix, operator, page, tmp_path_factory):
    """One test, since VS Code is slow to start and each step needs the one before."""
    report = inspected(operator)
    time = duration(report.estimate.time_us)
    (operator / "saved.jsonl").write_text(report.case.model_dump_json())
    with ExitStack() as stack:
        url = stack.enter_context(serving()).url
        home = tmp_path_factory.mktemp("code-server")
        settings = {"tilewright.server": url, "files.autoSave": "off"}
        site = stack.enter_context(code_server(home, vsix, settings))
        stack.callback(picture, page, "operator-last")
        page.goto(f"{site}/?folder={operator.parent}")
        code = Workbench(page)
        expect(page.get_by_role("treeitem", name="scaled_add").first).to_be_visible()

        uses_a_saved_host_without_trust(code, time)
        runs_host_code_only_when_the_user_allows_it(code, home)
        goes_from_a_shape_to_a_finding_and_a_time(code, time)
        is_stale_until_the_host_is_saved(code, operator)
        tells_of_a_failed_build_and_a_refusal(code, operator)
        optimizes(code)


def type_shape(code, shape):
    code.case.click()
    code.choose("Type a shape")
    code.answer("for each input", shape)


def uses_a_saved_host_without_trust(code, time):
    code.open_path(KERNEL)
    code.case.click()
    code.choose("cases.jsonl:1")
    code.tells_once("the workspace is not trusted")
    code.case.click()
    code.choose("saved.jsonl")
    expect(code.case).to_contain_text(f"{time} · saved host · float16[512,1000]")


def runs_host_code_only_when_the_user_allows_it(code, home):
    code.trust()
    expect(code.page.locator(".statusbar")).not_to_contain_text("Restricted Mode")
    code.page.keyboard.press("Escape")
    code.open_path(KERNEL)
    code.case.click()
    code.choose("Type a shape")
    code.tells_once("turn on tilewright.runHost")
    set_for_machine(home, {"tilewright.runHost": True, "tilewright.command": "no-tilewright"})
    code.tells_once("The command no-tilewright was not found")
    expect(code.status).to_contain_text("not checked")
    set_for_machine(home, {"tilewright.runHost": True, "tilewright.command": COMMAND})
    expect(code.case).to_contain_text("us · float16[512,1000]")


def goes_from_a_shape_to_a_finding_and_a_time(code, time):
    type_shape(code, "8 8 float32")
    expect(code.case).to_contain_text("us · float32[8], float32[8]")
    type_shape(code, SHAPE)
    expect(code.case).to_contain_text(f"{time} · float16[512,1000], float16[512,1000]")
    expect(code.status).to_contain_text("3/3 copies · UB 3/183.8 KiB")
    expect(code.hover(16, 42)).to_contain_text("TilingData.alpha = 0.5")
    code.page.keyboard.press("Escape")
    expect(code.hover(33, 15)).to_contain_text("moves 1024 B")
    code.page.keyboard.press("Escape")
    expect(code.text).to_contain_text(re.compile(r"\d\sus\son\smte2"))

    code.go_to(49, 33)
    code.page.keyboard.type(" + 8")
    expect(code.errors.first).to_be_visible()
    expect(code.hover(49, 15)).to_contain_text("copy-out-of-bounds")
    expect(code.page.locator(".tab.active.dirty")).to_be_visible()
    picture(code.page, "operator")
    code.page.keyboard.press("Escape")
    code.command("File: Revert File")
    expect(code.errors).to_have_count(0)


def is_stale_until_the_host_is_saved(code, operator):
    code.open_path(HOST)
    code.go_to(13, 34)
    code.page.keyboard.type("6")
    expect(code.case).to_contain_text("stale")
    expect(code.hover(36, 15)).to_contain_text(re.compile("tileLength = 512.*Stale", re.DOTALL))
    picture(code.page, "stale")
    code.page.keyboard.press("Escape")
    code.page.keyboard.press("Control+s")
    expect(code.status).to_contain_text("UB 48/183.8 KiB")
    expect(code.case).to_contain_text(f"{duration(inspected(operator).estimate.time_us)} · float16")


def tells_of_a_failed_build_and_a_refusal(code, operator):
    (operator / HOST).write_text((EXAMPLE / HOST).read_text().replace("QUEUES = 3", "QUEUES = N"))
    expect(code.status).to_contain_text("not checked")
    picture(code.page, "build")
    code.tells_once("op_host/scaled_add.cpp:16")
    code.case.click()
    code.choose("saved host")
    expect(code.case).to_contain_text("us · saved host")
    shutil.copy(EXAMPLE / HOST, operator / HOST)
    expect(code.case).to_contain_text("us · stale")
    type_shape(code, "8 9 half")
    code.tells_once("The host refused this case: x and y must have the same number")
    expect(code.status).to_contain_text("not checked")


def optimizes(code):
    type_shape(code, SHAPE)
    expect(code.status).to_contain_text("UB 3/183.8 KiB")
    code.command("Tilewright: Optimize the Operator's Constants")
    code.answer("Constants to vary", "TILE_BYTES=8192 --trials 2")
    expect(code.text).to_contain_text("+constexpr uint32_t TILE_BYTES = 8 * 1024;")
    picture(code.page, "diff")
    code.page.get_by_role("button", name="Apply").click()
    expect(code.case).to_contain_text("stale")
    code.page.keyboard.press("Control+s")
    expect(code.status).to_contain_text("UB 24/183.8 KiB")

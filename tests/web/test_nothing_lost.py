"""The page keeps what the user gave it, and shows only what belongs to that."""

import json
import re

import pytest

from cost_model import recommend
from tests.web.steps import (
    ADD,
    await_answer,
    code_of,
    enter,
    error_of,
    expect,
    paste_source,
    press,
    shown_us,
    visit,
)

SPLIT_SUM = {"op": "softmax", "shape": "24,151936", "dtype": "float32"}
MATMUL = {"op": "matmul", "m": "256", "n": "512", "k": "256", "dtype": "float16"}
TILING_FILE = {
    "version": 1,
    "chip": "910b4",
    "workload": ADD,
    "tiling": {"tile": [1, 64], "cores": 99},
}


def field(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


@pytest.mark.slow
def test_typing_a_core_count_digit_by_digit_changes_no_other_key(page, site):
    splits = recommend("910b2", SPLIT_SUM).best.tiling.reduce_splits
    assert 1 < splits < 5
    visit(page, site, **SPLIT_SUM)
    field(page, "cores").fill("")
    field(page, "cores").press_sequentially(f"{splits}{splits}")
    await_answer(page)
    expect(field(page, "reduce_splits")).to_have_value(str(splits))


@pytest.mark.slow
def test_the_page_names_the_keys_that_followed_an_edit(page, site):
    visit(page, site, op="sum", shape="67108864", axes="0", dtype="float32")
    enter(page, "cores", "5")
    expect(page.locator("#followers")).to_contain_text("reduce_splits (now 5)")


@pytest.mark.slow
def test_back_returns_to_the_edits_that_a_new_shape_dropped(page, site):
    visit(page, site, **ADD)
    enter(page, "cores", "7")
    enter(page, "shape", "64,64")
    assert "tiling.cores" not in page.url
    page.evaluate("history.back()")
    expect(field(page, "cores")).to_have_value("7")
    expect(field(page, "shape")).to_have_value(ADD["shape"])
    assert "tiling.cores=7" in page.url


@pytest.mark.slow
def test_the_keyboard_takes_the_typed_operator_and_keeps_the_typed_keys(page, site):
    visit(page, site, op="permute", shape="30,20,10", perm="2,0,1")
    operator = page.locator("#workload-op")
    operator.focus()
    page.keyboard.type("sof")
    expect(operator).to_have_value("softmax")
    for _ in range(3):
        page.keyboard.press("ArrowUp")
    operator.select_option("matmul")
    operator.select_option("permute")
    await_answer(page)
    expect(field(page, "shape")).to_have_value("30,20,10")
    expect(field(page, "perm")).to_have_value("2,0,1")


@pytest.mark.slow
def test_a_shape_is_shown_as_it_was_read_or_is_refused(page, site):
    visit(page, site, op="cat", shapes="4096x1000, 4096x24", axis="1")
    expect(page.locator("#read-as")).to_contain_text("shapes [[4096, 1000], [4096, 24]]")
    visit(page, site, op="add", shape="8,192 x 8,192")
    expect(error_of(page, "shape")).to_contain_text("mixes separators")


def test_the_code_belongs_to_the_tiling_on_screen(page, site):
    visit(page, site, **ADD)
    press(page, "add.tiling.json")
    field(page, "tile").fill("256")
    assert json.loads(code_of(page, "add.tiling.json"))["tiling"]["tile"] == [256]
    assert "the tile of 256 at" in code_of(page, "copies")
    field(page, "cores").fill("500")
    expect(page.locator("#code")).to_contain_text("no code until")


@pytest.mark.slow
def test_tcubetiling_follows_an_edit_and_is_downloaded(page, site, browser):
    visit(page, site, **MATMUL, **{"tiling.base": "16,32,64"})
    press(page, "Get the code")
    expect(page.locator("#code")).to_be_in_viewport()
    press(page, "TCubeTiling")
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright does not see the downloads of a stock Firefox")
    with page.expect_download() as saving:
        press(page, "Download")
    assert saving.value.suggested_filename == "TCubeTiling.json"
    saved = json.loads(saving.value.path().read_text("utf-8"))
    assert [saved[f"base{axis}"] for axis in "MNK"] == [16, 32, 64]


@pytest.mark.slow
def test_there_is_one_slowdown_where_only_the_best_bypasses_l2(page, site):
    edits = {"tiling.l2_bypass": "false", "tiling.cores": "12"}
    visit(page, site, op="add", shape="8192,8192", **edits)
    assert shown_us(page, "yours") > shown_us(page, "best")
    expect(page.locator("#tile-findings")).not_to_contain_text("slower-than-best")
    expect(page.locator("#yours")).to_contain_text("Only one of the two bypasses L2")


@pytest.mark.slow
def test_an_error_off_screen_is_repeated_in_view(page, site):
    page.set_viewport_size({"width": 400, "height": 300})
    page.goto(f"{site}/#op=add&shape=64&tiling.cores=500")
    expect(page.locator("#trouble")).to_contain_text(re.compile("^cores: .*48"))
    expect(page.locator("#trouble")).to_be_in_viewport()


@pytest.mark.slow
def test_a_tiling_file_pasted_over_a_kernel_is_linted_on_its_own_chip(page, site):
    visit(page, site, tab="lint")
    enter(page, "Source", json.dumps(TILING_FILE))
    finding = page.locator("#lint-findings .is-error").first
    expect(finding).to_contain_text("too-many-cores")
    expect(finding).to_contain_text("on ascend910b4")
    expect(page.locator("#verdict")).to_contain_text("its own chip, ascend910b4")


def test_text_with_no_kernel_does_not_look_like_a_pass(page, site):
    visit(page, site, tab="lint", source="int twice(int x) { return 2 * x; }")
    expect(page.locator("#verdict strong")).to_have_text("Nothing was checked")


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "byte order mark"])
@pytest.mark.slow
def test_a_fix_is_one_edit_that_ctrl_z_undoes(page, site, mark):
    visit(page, site, tab="lint")
    source = field(page, "Source")
    original = mark + re.sub(r"(?m)^#.*|//.*|\n", "", source.input_value()).strip()
    paste_source(page, original)
    press(page, "Fix")
    fixed = source.input_value()
    assert "DataCopyParams window{ROWS, KEPT" in fixed
    expect(page.locator("#lint-findings .is-error")).to_have_count(0)
    assert source.evaluate("area => area.selectionStart === area.selectionEnd")
    page.keyboard.press("Control+z")
    expect(source).to_have_value(original)
    expect(page.locator("#lint-findings")).to_contain_text("wrong-unit")


@pytest.mark.slow
def test_a_large_source_and_every_tab_survive_a_reload(page, site):
    visit(page, site, **ADD)
    enter(page, "cores", "7")
    press(page, "Lint")
    source = field(page, "Source")
    large = source.input_value() + f"// {'注释' * 500}\n" * 250
    paste_source(page, large)
    assert len(page.url) < 1000
    page.reload()
    await_answer(page)
    assert source.input_value() == large
    press(page, "Tile")
    expect(field(page, "cores")).to_have_value("7")

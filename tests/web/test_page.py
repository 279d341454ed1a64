"""The page in Chromium, against the real service."""

import json
import re

import pytest

from cost_model import estimate, recommend
from cost_model.workloads import OPERATORS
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

MARKUP = "<img src=x onerror=alert(1)>"


def execute(page, route):
    """Run a route's example in the API's reference, and give the status."""
    page.locator(f'[data-path="{route}"]').click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    return page.locator(".live-responses-table tbody .response-col_status").inner_text()


def test_a_recommendation_is_drawn_and_its_code_copied(page, site):
    visit(page, site)
    assert shown_us(page, "best") > 0
    press(page, "Unaligned add")
    answer = recommend("910b2", ADD)
    best = answer.best.estimate
    assert shown_us(page, "best") == pytest.approx(best.time_us, rel=0.005)
    sustained = page.locator("#best .sustained b").inner_text().removesuffix(" us")
    assert float(sustained) == pytest.approx(best.sustained_us, rel=0.005)
    expect(page.locator(".tile-map .tile")).to_have_count(best.tiles)
    expect(page.locator(".tile-map .tail")).to_have_count(1)
    expect(page.locator("#memory .block")).to_have_count(len(best.memory["ub"].buffers))
    expect(page.locator("#timeline .lanes .track")).to_have_count(3)
    expect(page.locator("#terms li")).to_have_count(6)
    expect(page.locator("#roofline .dot")).to_have_count(1)
    expect(page.locator("#runners-up li")).to_have_count(len(answer.alternatives) + 1)
    expect(page.locator("#code .files")).to_contain_text(".cpp")

    copied = json.loads(code_of(page, "add.tiling.json"))
    assert copied["tiling"] == answer.best.tiling.model_dump(mode="json")


@pytest.mark.slow
def test_every_operator_answers_as_soon_as_it_is_chosen(page, site):
    # Lint would repeat each search, and has its own tests.
    page.route("**/v1/lint", lambda route: route.fulfill(json={"findings": []}))
    visit(page, site, op="copy", shape="2048,4096")
    for op in OPERATORS:
        page.locator("#workload-op").select_option(op)
        await_answer(page)
        assert page.locator("#answer").get_attribute("data-stale") == "", op
        assert f"{op}.tiling.json" in page.locator("#code .files").inner_text()
    page.locator("#workload-op").select_option("matmul")
    expect(page.get_by_label("transpose_a")).to_be_visible()
    expect(page.get_by_label("shape")).to_have_count(0)


@pytest.mark.slow
def test_what_if_follows_beside_the_best_and_lives_in_the_url(page, site):
    visit(page, site, **ADD)
    best_us = shown_us(page, "best")
    for label, text in (("tile", "256"), ("cores", "4"), ("buffers", "1")):
        enter(page, label, text)
    tiling = {"view": [1001000], "tile": [256], "cores": 4, "buffers": 1}
    yours_us = shown_us(page, "yours")
    assert yours_us == pytest.approx(estimate("910b2", ADD, tiling).time_us, rel=0.05)
    assert shown_us(page, "best") == best_us
    expect(page.locator("#tile-findings")).to_contain_text("small-transfer")

    page.reload()
    await_answer(page)
    assert shown_us(page, "yours") == yours_us

    press(page, "Try Rule of thumb")
    baseline_us = recommend("910b2", ADD).baseline.estimate.time_us
    assert shown_us(page, "yours") == pytest.approx(baseline_us, rel=0.005)
    page.go_back()
    expect(page.get_by_label("cores", exact=True)).to_have_value("4")
    press(page, "Back to the best")
    expect(page.locator("#yours .headline")).to_have_count(0)


@pytest.mark.slow
def test_cores_that_all_share_a_reduction_go_on_sharing_it(page, site):
    visit(page, site, op="sum", shape="67108864", axes="0", dtype="float32")
    enter(page, "cores", "5")
    expect(page.locator("#tile-map")).to_contain_text("uses 5 cores")


def test_errors_appear_by_their_field_and_clear(page, site):
    visit(page, site, **ADD)
    enter(page, "cores", "500")
    expect(error_of(page, "cores")).to_contain_text("48")
    expect(page.locator("#tile-findings")).to_contain_text("too-many-cores")
    enter(page, "shape", "1024,abc")
    expect(error_of(page, "shape")).to_contain_text("not a list of whole numbers")
    expect(page.locator("#answer")).to_have_attribute("data-stale", "all")
    enter(page, "shape", "(1024 × 1000)")
    expect(page.locator("[aria-invalid]")).to_have_count(0)
    expect(page.locator("#tile-map")).to_contain_text("1,024,000 elements")


def test_lint_finds_a_fault_and_its_fix_clears_it(page, site):
    visit(page, site, tab="lint")
    expect(page.locator("#lint-findings")).to_contain_text("wrong-unit")
    expect(page.locator("#verdict")).to_contain_text("checked 2 of 2 copies")
    expect(page.locator("#gutter .is-error")).not_to_have_count(0)
    expect(page.locator("#budgets")).to_contain_text("64 KiB")
    source = page.get_by_label("Source", exact=True)
    # A character outside the BMP is one column, but two units of a JavaScript string.
    paste_source(page, source.input_value().replace("DataCopyParams", "/*🙂*/ DataCopyParams"))
    press(page, "Fix")
    expect(page.locator("#lint-findings .is-error")).to_have_count(0)
    fixed = source.input_value()
    assert "/*🙂*/ DataCopyParams window{ROWS, KEPT" in fixed
    page.reload()
    expect(source).to_have_value(fixed)


@pytest.mark.slow
def test_lint_takes_values_and_tiling_files(page, site):
    visit(page, site, tab="lint")
    press(page, "Run-time size")
    expect(page.locator("#lint-findings")).to_contain_text("copy-size-unaligned")
    enter(page, "values", "length = 512,1024;")
    expect(page.locator("#lint-findings .is-error")).to_have_count(0)
    enter(page, "values", "length=9..1")
    expect(error_of(page, "values")).to_contain_text("is empty")
    press(page, "Tiling file")
    expect(page.locator("#lint-findings")).to_contain_text("slower-than-best")


def test_markup_stays_text(page, site):
    visit(page, site, op="fused", shape="64", formula=f"x + '{MARKUP}'")
    expect(error_of(page, "formula")).not_to_be_empty()
    expect(page.get_by_label("formula")).to_have_value(f"x + '{MARKUP}'")
    enter(page, "operands", MARKUP)
    expect(error_of(page, "operands")).to_contain_text(MARKUP)
    press(page, "Lint")
    enter(page, "file name", f"{MARKUP}.cpp")
    expect(page.locator("#lint-findings")).to_contain_text(f"{MARKUP}.cpp:")
    expect(page.locator("main img")).to_have_count(0)


@pytest.mark.slow
def test_the_keyboard_reaches_the_fields_and_the_tiles(page, site):
    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    visit(page, site, **ADD)
    tab_to("#tiling-cores")
    page.keyboard.type("2\n")
    await_answer(page)
    expect(page.locator("#yours")).to_contain_text("2 cores")
    tab_to(".tile-map")
    page.keyboard.press("ArrowRight")
    (tile,) = recommend("910b2", ADD).best.tiling.tile
    expect(page.locator(".readout")).to_have_text(f"Core 0: a tile of {tile} at [{tile}]")


@pytest.mark.slow
def test_a_small_phone_needs_no_sideways_scrolling(page, site):
    page.set_viewport_size({"width": 280, "height": 640})
    visit(page, site, **ADD)
    for name in ("Softmax", "Lint", "Operator"):
        press(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 280, name


@pytest.mark.slow
def test_dark_mode_is_followed(page, site, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot set the colour scheme of a stock Firefox")
    page.emulate_media(color_scheme="dark")
    visit(page, site, **ADD)
    style = page.evaluate("({...getComputedStyle(document.body)})")
    text, ground = (re.findall(r"\d+", style[key]) for key in ("color", "backgroundColor"))
    assert max(map(int, ground)) < 50 < 200 < min(map(int, text))


@pytest.mark.slow
def test_a_token_is_asked_for_and_kept_out_of_the_url(page, guarded_site):
    page.goto(guarded_site)
    page.get_by_label("token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#trouble")).to_contain_text("The service refused that token.")
    page.get_by_label("token").fill("open-sesame")
    page.keyboard.press("Enter")
    await_answer(page)
    assert shown_us(page, "best") > 0
    assert "sesame" not in page.url
    expect(page.get_by_label("token")).to_be_hidden()

    page.get_by_role("link", name="API").click()
    assert execute(page, "/v1/chips") == "200"


@pytest.mark.slow
def test_an_unreachable_service_gives_one_message_and_recovers(page, site):
    visit(page, site, **ADD)
    page.evaluate("() => { window.real = fetch; fetch = () => Promise.reject(new TypeError()); }")
    page.get_by_label("cores", exact=True).fill("3")
    page.evaluate("scrollTo(0, 900)")
    expect(page.locator("#trouble")).to_contain_text("tilewright serve")
    page.evaluate("() => { fetch = window.real; }")
    expect(page.locator("#trouble")).to_be_in_viewport()
    page.get_by_role("button", name="Try again").click()
    await_answer(page)
    expect(page.locator("#yours")).to_contain_text("3 cores")


@pytest.mark.parametrize("route", ["/v1/copies/plan", "/v1/copies/trace"])
@pytest.mark.slow
def test_the_api_reference_runs_its_examples_offline(page, site, route):
    page.goto(f"{site}/docs")
    assert execute(page, route) == "200"

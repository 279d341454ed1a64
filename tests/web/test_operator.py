"""The Operator tab shows what `/v1/inspect` gives."""

from pathlib import Path

import pytest

import tilewright
from tests.web.steps import await_answer, enter, error_of, expect, press, shown_us, visit

SAMPLES = Path(__file__).parents[2] / "app/web/static/samples"


def test_opened_files_give_the_time_the_map_the_timeline_and_the_findings(page, site, tmp_path):
    (cases := tmp_path / "cases.jsonl").write_text((SAMPLES / "relu.jsonl").read_text(), "utf-16")
    visit(page, site, tab="operator")
    page.get_by_label("Open files").set_input_files([SAMPLES / "relu.cpp", cases])
    expect(page.locator("#cases button")).to_have_count(2)
    first, _ = tilewright.inspect("910b2", SAMPLES / "relu.cpp", cases=SAMPLES / "relu.jsonl").cases
    assert shown_us(page, "kernel-time") == pytest.approx(first.estimate.time_us, rel=0.005)
    expect(page.locator("#kernel-budgets .block")).to_have_count(2)
    expect(page.locator("#kernel-pipes .block.input").first).to_have_text("19")
    costliest = first.estimate.lines[0]
    cost = page.locator(".listing > div").nth(costliest.line - 1).locator(".cost").inner_text()
    assert float(cost.removesuffix(" us")) == pytest.approx(costliest.us, rel=0.005)

    press(page, "256 × 1000")
    expect(page.locator("#kernel-findings")).to_contain_text("copy-out-of-bounds")
    expect(page.locator(".listing .is-error").first).to_have_text("19")
    page.reload()
    await_answer(page)
    expect(page.locator("#kernel-findings")).to_contain_text("copy-out-of-bounds")


@pytest.mark.slow
def test_a_case_with_no_host_says_how_to_get_one(page, site):
    visit(page, site, tab="operator")
    press(page, "One buffer")
    expect(page.locator("#inspection")).to_be_visible()
    enter(page, "cases", '{"inputs": [{"shape": [8], "dtype": "half"}]}')
    expect(error_of(page, "cases")).to_contain_text("--run-host --save")
    expect(page.locator("#inspection")).to_be_hidden()
    enter(page, "cases", "\n{oops}")
    expect(error_of(page, "cases")).to_contain_text("line 2")

"""The rules against their own examples, the published runs and the model's estimates."""

import re
from pathlib import Path

import pytest

from cost_model import estimate
from cost_model.calibration.runs import published_runs
from tilewright.linter.reference import rules_page
from tilewright.linter.rules import RULES

ROOT = Path(__file__).parents[2]
VENDOR = {run.id: run for run in published_runs() if run.set == "vendor"}
CAUSES = {
    "a2-load-ub-t1x64": {"small-transfer"},
    "950-load-ub-t1x64": {"small-transfer"},
    "a2-load-l1-t64x64": {"small-transfer"},
    "950-load-l1-t64x64": {"small-transfer"},
    "a2-load-ub-x4-whole": {"l2-thrash"},
    "950-load-ub-x4-whole": {"l2-thrash"},
    "a2-load-ub-shared-same": {"address-conflict"},
    "a2-load-l1-shared-same": {"address-conflict"},
    "950-load-l1-shared-same": {"address-conflict"},
    "a2-mm-k6144-same": {"address-conflict"},
    "a2-add-1core": {"core-imbalance"},
    "950-add-1core": {"core-imbalance"},
    "950-add-t4096": {"small-transfer", "single-buffer"},
    "a2-add-t16384": {"l2-bypass"},
    "a2-add-db": {"l2-bypass"},
    "950-add-db": {"l2-bypass"},
    "a2-mm8k-1core-base64": {"core-imbalance", "small-transfer"},
    "950-mm8k-1core-base64": {"core-imbalance", "small-transfer"},
    "a2-mm8k-1core": {"core-imbalance"},
    "950-mm8k-1core": {"core-imbalance"},
    "a2-mm8k-split2": {"single-buffer", "small-transfer"},
    "a2-mm8k-split4": {"single-buffer", "small-transfer"},
    "950-mm8k-split4": {"single-buffer", "small-transfer"},
}
"""What each slow run's faster sibling does differently."""
ADD = {"op": "add", "shape": [8192, 8192], "dtype": "float16"}


def post(api, chip, workload, tiling, **more):
    reply = api.post("/v1/lint", json={"chip": chip, "workload": workload, "tiling": tiling} | more)
    assert reply.status_code == 200, reply.text
    return {finding["rule"]: finding for finding in reply.json()["findings"]}


def post_run(api, name):
    run = VENDOR[name].model_dump(mode="json")
    return post(api, run["chip"], run["workload"], run["tiling"])


@pytest.mark.parametrize("rule", [r for r in RULES if "```yaml" in r.doc], ids=lambda r: r.name)
def test_the_bad_example_is_found_and_the_good_one_is_not(rule, findings):
    bad, good = re.findall(r"```yaml\n(.*?)```", rule.doc, re.DOTALL)
    assert (rule.name, rule.severity) in {(f.rule, f.severity) for f in findings(bad)}
    assert not [f for f in findings(good) if f.rule == rule.name or f.severity == "error"]


def test_every_rule_has_every_part():
    for rule in RULES:
        assert re.findall(r"(?m)^## (.*)", rule.doc) == ["Why", "Bad", "Good", "Vendor's page"]


def test_the_page_of_rules_is_current():
    page = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
    assert page == rules_page(), "run: python -m tilewright.linter.reference > docs/rules.md"


def test_every_run_with_a_faster_sibling_has_a_cause_listed():
    def fastest_us(group):
        return min(run.measured.time_us for run in VENDOR.values() if run.group == group)

    slow = {n for n, run in VENDOR.items() if run.measured.time_us >= 1.1 * fastest_us(run.group)}
    assert slow == CAUSES.keys()


@pytest.mark.parametrize("name", CAUSES)
def test_a_slow_published_run_gets_its_cause(api, name):
    found = post_run(api, name)
    assert CAUSES[name] <= found.keys()
    assert all(finding["severity"] != "error" for finding in found.values())
    assert all(found[rule]["saving_us"] > 0 and found[rule]["help"] for rule in CAUSES[name])
    if CAUSES[name] == {"l2-bypass"}:
        assert found["l2-bypass"]["severity"] == "note"
        assert "slower-than-best" not in found
    elif name == "a2-mm-k6144-same":
        # Staggering was measured to save 13%. The prediction is just under what a warning needs.
        assert found["address-conflict"]["saving_percent"] > 4
    else:
        assert "slower-than-best" in found


@pytest.mark.parametrize(
    ("name", "padding"),
    [("a2-load-l1-unaligned", "12287 to 12288"), ("a2-mm-n4095", "4095 to 4096")],
)
def test_rows_off_the_grid_get_a_note_on_padding_and_no_second_rule(api, name, padding):
    found = post_run(api, name)
    assert found["gm-misaligned"]["severity"] == "note"
    assert padding in found["gm-misaligned"]["help"]
    assert "small-transfer" not in found


def test_a_misaligned_tile_is_blamed_on_alignment_alone(api):
    load = {"op": "load", "shape": [12288, 12288], "dtype": "float16"}
    found = post(api, "910b1", load, {"tile": [64, 250], "cores": 48})
    assert found.keys() == {"gm-misaligned", "slower-than-best"}


def test_one_tile_more_than_cores_is_an_imbalance(api):
    add = {"op": "gelu", "shape": [9 * 8192], "dtype": "float32", "cache": "warm"}
    assert "core-imbalance" in post(api, "910b2", add, {"tile": [8192], "cores": 8})


def test_a_saving_is_the_difference_of_two_estimates(api):
    tiling = {"tile": [1, 8192], "cores": 2, "buffers": 1}
    finding = post(api, "910b2", ADD, tiling)["single-buffer"]
    assert finding["help"] == "set buffers: 2"
    before, after = (estimate("910b2", ADD, tiling | {"buffers": n}).time_us for n in (1, 2))
    assert finding["saving_us"] == pytest.approx(before - after, abs=0.01)
    assert finding["saving_percent"] == pytest.approx(100 * (1 - after / before), abs=0.01)
    above = finding["saving_percent"] + 1
    assert "single-buffer" not in post(api, "910b2", ADD, tiling, min_saving_percent=above)


def test_an_error_shows_its_arithmetic_and_is_not_priced(api):
    found = post(api, "910b2", ADD, {"tile": [4, 8192], "cores": 49, "buffers": 2})
    assert found.keys() == {"buffer-overflow", "too-many-cores"}
    assert "393216" in found["buffer-overflow"]["message"]
    assert "196608" in found["buffer-overflow"]["message"]
    assert found["buffer-overflow"]["help"] == "set tile: [1, 8192], cores: 48"


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "chip"),
        ({"chip": "910b2", "workload": ADD}, "tiling"),
        ({"chip": "910z", "workload": ADD, "tiling": {"tile": [1, 8], "cores": 1}}, "910z"),
        ({"chip": "910b2", "workload": ADD, "tiling": {"tile": [8], "cores": 1}}, "tile"),
        ({"chip": "910b2", "workload": ADD, "tiling": {"tile": [1, 8], "core": 1}}, "core"),
        ({"files": [{"path": "a.cpp", "text": ""}]}, "chip"),
        ({"files": [{"path": "a.json", "text": ""}], "select": ["small"]}, "unknown rule"),
    ],
)
def test_a_bad_request_is_refused(api, body, named):
    reply = api.post("/v1/lint", json=body)
    assert reply.status_code == 422
    assert named in reply.text

"""What an entry may say: several chips, ranges, TCubeTiling and copies."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from tilewright.linter.fixes import apply_fixes
from tilewright.linter.tiling_files.schema import tiling_schema

ROOT = Path(__file__).parents[2]
ADD = {"op": "add", "shape": [8192, 8192], "dtype": "float16"}
CUBE = yaml.safe_load((ROOT / "examples/tilings/matmul.tiling.yaml").read_text())
ERRORS = {"select": ["error"]}


def entry(workload, tiling, **more):
    return {"version": 1, "chip": "910b2", "workload": workload, "tiling": tiling, **more}


def fixed(text, findings, **request):
    return apply_fixes({"a.tiling.yaml": text}, findings(text, **request)).get("a.tiling.yaml")


def test_each_chip_is_checked_and_one_fix_serves_all(findings):
    text = yaml.safe_dump(
        entry(ADD, {"tile": [2, 8192], "cores": 64}, chip=["950pr", "910b2", "910b4"])
    )
    assert [f.entry.split()[-1] for f in findings(text, **ERRORS)] == ["ascend910b2", "ascend910b4"]
    assert yaml.safe_load(fixed(text, findings, **ERRORS))["tiling"]["cores"] == 40


@pytest.mark.parametrize(
    ("sizes", "first"),
    [
        ("1..100000", 32769),
        ("1000..100000:1000", 33000),
        ([50000, 8, 40000], 40000),
        ("1..32768", None),
    ],
)
def test_the_smallest_failing_shape_is_named(findings, sizes, first):
    """Three float16 buffers of 32768 elements fill the 196608 B of UB exactly."""
    workload = ADD | {"shape": [[4, 8], sizes]}
    found = findings(entry(workload, {"tile": [1, 100000], "cores": 8}), **ERRORS)
    expected = [f"first at shape [4, {first}]"] if first else []
    assert [finding.message.partition(":")[0] for finding in found] == expected


def test_a_fault_at_one_alignment_class_is_found(findings):
    """Without DataCopyPad, a tail shorter than one block cannot be stored."""
    copy = {"op": "copy", "shape": ["4096..8192"], "dtype": "float16"}
    [finding] = findings(entry(copy, {"tile": [4096], "cores": 1}, chip="310p3"), **ERRORS)
    assert finding.message.startswith("first at shape [4097]")


def test_a_name_ties_the_tile_to_the_shape_and_is_never_overwritten(findings):
    tied = entry(
        ADD | {"shape": [8, "n"]}, {"tile": [1, "n"], "cores": 8}, values={"n": "1..40000"}
    )
    [finding] = findings(tied, **ERRORS)
    assert finding.message.startswith("first at n 32769")
    assert finding.fix is None


def test_many_ranges_are_varied_one_at_a_time(findings):
    wide = entry(ADD | {"shape": ["1..2000"] * 3}, {"tile": [1, 32, 2000], "cores": 8})
    assert [finding.rule for finding in findings(wide, **ERRORS)] == ["buffer-overflow"]


def test_advice_on_a_range_names_its_shape_and_has_no_fix(findings):
    ranged = entry(ADD | {"shape": ["1..4096", 8192]}, {"tile": [1, 8192], "cores": 1})
    [finding] = findings(ranged, select=["core-imbalance"])
    assert finding.message.startswith("at shape [4096, 8192]")
    assert finding.fix is None


def test_a_bad_entry_loses_no_other(findings):
    good, bad = (
        {"workload": ADD, "tiling": {"tile": [1, 8], key: 99}} for key in ("cores", "cors")
    )
    found = findings({"chip": "910b2", "entries": [bad, "text", good]}, **ERRORS)
    assert [finding.rule for finding in found] == ["invalid-file"] * 2 + ["too-many-cores"]


def test_an_entry_ignores_a_rule_even_if_it_is_selected(findings):
    crowded = entry(ADD, {"tile": [1, 8], "cores": 99})
    assert findings(crowded, select=["too-many-cores"])
    assert not findings(crowded | {"ignore": ["Too_Many_Cores"]}, select=["too-many-cores"])


def test_a_tiling_shared_by_an_anchor_is_not_fixed(findings):
    text = f"""
chip: 910b2
entries:
  - &first {{workload: {json.dumps(ADD)}, tiling: {{tile: [1, 8192], cores: 48}}}}
  - {{<<: *first, chip: 910b4}}
"""
    [finding] = findings(text, **ERRORS)
    assert (finding.rule, finding.line, finding.fix) == ("too-many-cores", 4, None)


@pytest.mark.parametrize(
    ("change", "rule", "words"),
    [
        ({"usedCoreNum": 30}, "matmul-constraint", "4 x 8 = 32"),
        ({"usedCoreNum": 64, "singleCoreM": 1024}, "too-many-cores", "32 cube cores"),
        ({"singleCoreK": 4096}, "matmul-constraint", "8192"),
        ({"singleCoreM": 9000, "usedCoreNum": 8}, "matmul-constraint", "singleCoreM is 9000"),
        ({"stepKa": 2, "depthA1": 6}, "matmul-constraint", "2 or 4"),
        ({"depthA1": 7}, "matmul-constraint", "7"),
        ({"stepM": 2}, "matmul-constraint", "stepM is 2"),
        ({"stepKa": 3, "depthA1": 6}, "matmul-constraint", "43 loads"),
        ({"baseM": 250}, "matmul-constraint", "multiple of 16"),
        ({"dbL0C": 2}, "buffer-overflow", "2 x 262144"),
        ({"stepKa": 8, "depthA1": 16}, "buffer-overflow", "L1"),
    ],
)
def test_a_broken_tcube_tiling_is_found_and_fixed_in_its_own_names(findings, change, rule, words):
    text = yaml.safe_dump(CUBE | {"tiling": CUBE["tiling"] | change})
    [finding] = findings(text, **ERRORS)
    assert finding.rule == rule
    assert words in finding.message
    mended = fixed(text, findings, **ERRORS)
    assert "usedCoreNum" in mended
    assert not findings(mended, **ERRORS)


def test_a_fault_points_at_the_field_of_its_own_operand(findings):
    text = yaml.safe_dump(CUBE | {"tiling": CUBE["tiling"] | {"stepKb": 2, "depthB1": 8}})
    [finding] = findings(text, **ERRORS)
    assert "depthB1" in text.splitlines()[finding.line - 1]


def test_a_depth_counts_the_blocks_along_m_too(findings):
    workload = {"op": "matmul", "m": 256, "n": 128, "k": 128, "dtype": "float16"}
    sizes = {"singleCoreM": 256, "singleCoreN": 128, "singleCoreK": 128, "usedCoreNum": 1}
    blocks = {"baseM": 64, "baseN": 64, "baseK": 64, "stepKa": 2, "stepKb": 2, "depthB1": 2}
    entry = {"chip": "910b2", "workload": workload}
    for depth, faults in ((2, 1), (4, 0), (8, 0), (12, 1)):
        text = yaml.safe_dump(entry | {"tiling": sizes | blocks | {"stepM": 2, "depthA1": depth}})
        assert len(findings(text, **ERRORS)) == faults
        assert not faults or not findings(fixed(text, findings, **ERRORS), **ERRORS)


@pytest.mark.parametrize(
    ("api", "change", "rule"),
    [
        ("DataCopyPad", {}, None),
        ("DataCopyPad", {"srcStride": 0}, None),
        ("DataCopyPad", {"srcStride": 14336, "blockCount": 32}, None),
        ("DataCopyPad", {"blockLen": 1024, "srcStride": 7168}, None),
        ("DataCopyPad", {"srcStride": 8192}, "stride-as-pitch"),
        ("DataCopyPad", {"srcStride": 3072}, "wrong-unit"),
        ("DataCopyPad", {"blockLen": 1024, "srcStride": 3072}, "wrong-unit"),
        ("DataCopyPad", {"blockCount": 65}, "copy-out-of-bounds"),
        ("DataCopyPad", {"blockCount": 4096}, "field-overflow"),
        ("DataCopyPad", {"rightPadding": 17}, "pad-too-large"),
        ("DataCopyPad", {"blokLen": 1}, "invalid-file"),
        ("DataCopy(DataCopyParams)", {"blockLen": 64, "srcStride": 192}, None),
        ("DataCopy(DataCopyParams)", {}, "wrong-unit"),
    ],
)
def test_copy_parameters_are_held_against_the_tiling(findings, api, change, rule):
    params = {"blockCount": 64, "blockLen": 2048, "srcStride": 6144, "dstStride": 0} | change
    load = {"op": "load", "shape": [4096, 4096], "dtype": "float16"}
    copies = [{"api": api, "src": "gm", "dst": "ub", "params": params}]
    found = findings(entry(load, {"tile": [64, 1024], "cores": 8}, copies=copies), **ERRORS)
    assert [finding.rule for finding in found] == ([rule] if rule else [])


def test_the_schema_is_current():
    stored = (ROOT / "schemas/tiling.schema.json").read_text(encoding="utf-8")
    command = "python -m tilewright.linter.tiling_files.schema > schemas/tiling.schema.json"
    assert stored == tiling_schema(), f"run: {command}"


def test_the_schema_takes_the_examples_and_refuses_typos():
    validator = jsonschema.Draft202012Validator(json.loads(tiling_schema()))
    examples = sorted((ROOT / "examples/tilings").glob("*.tiling.*"))
    assert len(examples) == 3
    for example in examples:
        validator.validate(yaml.safe_load(example.read_text()))
    tiling = {"tile": [1, 8], "cores": 1}
    validator.validate(entry(ADD | {"shape": [[1, 2], "1..64:8"]}, tiling))
    assert not validator.is_valid(entry(ADD, tiling | {"bufers": 2}))
    assert not validator.is_valid(entry(ADD, tiling, version=2))
    assert not validator.is_valid({"version": 1, "workload": ADD})

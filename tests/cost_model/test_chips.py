import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from cost_model import InputError, find_chip
from cost_model.chips import all_architectures, all_chips
from cost_model.chips.catalog import cost_specs
from cost_model.chips.costs import Costs
from cost_model.limits import MAX_GENERATED_BUFFERS

ROOT = Path(__file__).parents[2]
USES_A_NEW_CHIP = """
import cost_model
add = {"op": "add", "shape": [999, 999], "dtype": "float16"}
matmul = {"op": "matmul", "m": 99, "n": 99, "k": 99, "dtype": "float16"}
print(cost_model.recommend("future", add).best.estimate.evidence)
print(cost_model.recommend("future", matmul).best.cube.load_data[0].api)
"""


def test_at_most_five_lines_of_python_name_an_architecture():
    """Digits inside a vendor's name, such as that of a struct, count too."""
    ids = re.compile(rf"(?<!\d)({'|'.join(arch.id for arch in all_architectures())})(?!\d)")
    lines = [
        f"{path.relative_to(ROOT)}: {line}"
        for package in ("app", "tilewright", "cost_model")
        for path in (ROOT / package).rglob("*.py")
        for line in path.read_text(encoding="utf-8").splitlines()
        if ids.search(line)
    ]
    assert len(lines) <= 5, "\n".join(lines)


def test_a_chip_of_a_new_architecture_is_two_data_files(tmp_path):
    chips = shutil.copytree(ROOT / "cost_model", tmp_path / "cost_model") / "chips"
    known = (chips / "architectures/3510.toml").read_text(encoding="utf-8")
    (chips / "architectures/9001.toml").write_text('costs_from = "3510"\n' + known, "utf-8")
    part = (chips / "parts/ascend950pr_9579.toml").read_text(encoding="utf-8")
    (chips / "parts/future.toml").write_text(part.replace('"3510"', '"9001"'), "utf-8")
    output = subprocess.check_output([sys.executable, "-c", USES_A_NEW_CHIP], cwd=tmp_path)
    assert output.split() == [b"none", b"LoadData(LoadData2DParamsV2)"]


@pytest.mark.parametrize("chip", all_chips(), ids=lambda chip: chip.name)
def test_a_chip_is_consistent_and_every_constant_has_a_source(chip):
    arch = chip.arch
    assert all(constant.source and constant.unit for constant in chip.constants.values())
    assert arch.ub_usable_bytes <= arch.ub_scratch_start_bytes <= arch.ub_bytes
    assert chip.vector_cores in (chip.cube_cores, 2 * chip.cube_cores)
    for name, spec in cost_specs().items():
        assert spec.bounds[0] <= getattr(chip.costs, name) <= spec.bounds[1]


@pytest.mark.parametrize("chip", all_chips(), ids=lambda chip: chip.name)
def test_a_parts_own_name_assumes_nothing(chip):
    assert find_chip(chip.name).assumptions == ()


@pytest.mark.parametrize(
    ("name", "cube_cores", "clock_mhz", "l2_mib", "memory_bytes"),
    [
        ("310p1", 10, 1060, 16, 24 * 10**9),
        ("950pr_957b", 28, 1650, 112, 112 * 2**30),
        ("910_9362", 20, 1500, 168, 64 * 2**30),
        ("910_9363", 20, 1500, 168, 32 * 2**30),
    ],
)
def test_a_part_is_as_in_the_vendors_ini_file(name, cube_cores, clock_mhz, l2_mib, memory_bytes):
    chip = find_chip(name)
    assert (chip.cube_cores, chip.clock_mhz) == (cube_cores, clock_mhz)
    assert (chip.l2_bytes, chip.memory_bytes) == (l2_mib * 2**20, memory_bytes)


def test_every_cost_has_a_specification():
    assert {field.name for field in fields(Costs)} == set(cost_specs())


@pytest.mark.parametrize("chip", all_chips(), ids=lambda chip: chip.name)
def test_a_constant_is_called_fitted_only_if_the_fit_moved_it(chip):
    for name, spec in cost_specs().items():
        unmoved = getattr(chip.costs, name) == pytest.approx(
            spec.start_for(chip.arch.id), rel=0.019
        )
        assert not (unmoved and chip.constants[name].status == "fitted"), name


def test_a_constant_that_no_run_shows_is_assumed():
    a2, a5 = find_chip("910b1").constants, find_chip("950pr").constants
    assert (a2["extra_line_cycles"].status, a5["extra_line_cycles"].status) == ("fitted", "assumed")


def test_an_architecture_without_runs_claims_no_fitted_constant():
    assert {constant.status for constant in find_chip("310p3").constants.values()} == {
        "published",
        "assumed",
    }


@pytest.mark.parametrize(
    ("spelling", "name", "assumed"),
    [
        (" Ascend910B3 ", "ascend910b3", False),
        ("910B4-1", "ascend910b4-1", False),
        ("_9372", "ascend910_9372", False),
        ("Ascend950PR_9589", "ascend950pr", False),
        ("ascend950pr", "ascend950pr", False),
        ("Ascend950DT", "ascend950dt", False),
        ("Ascend950PR_957B", "ascend950pr_957b", False),
        ("_9363", "ascend910_9363", False),
        ("310P1", "ascend310p1", False),
        ("310P", "ascend310p3", True),
        ("ASCEND_910B", "ascend910b2", True),
        ("Atlas 800T A3", "ascend910_9391", True),
        ("dav-3510", "ascend950pr", True),
    ],
)
def test_spellings(spelling, name, assumed):
    chip = find_chip(spelling)
    assert (chip.name, bool(chip.assumptions)) == (name, assumed)


@pytest.mark.parametrize(
    ("spelling", "words"),
    [("Ascend910", "ambiguous"), ("Ascend310B4", "not supported"), ("910b9", "did you mean")],
)
def test_names_that_are_refused(spelling, words):
    with pytest.raises(InputError, match=words):
        find_chip(spelling)


def test_every_chip_with_a_generator_has_an_event_id_for_each_set():
    ids = {chip.arch.event_ids for chip in all_chips() if chip.has("data_copy_pad")}
    of_the_library, outside_queues = 2, 1
    assert min(ids) - of_the_library - outside_queues == MAX_GENERATED_BUFFERS

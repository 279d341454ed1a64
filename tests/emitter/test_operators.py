"""`generate --project operator`. `benchmarks/operators.py` runs more operators and more shapes."""

import ast

import pytest

import tilewright
from cost_model.chips import find_chip
from cost_model.errors import InputError
from cost_model.tiling import Tiling
from tests.emitter.harness import KernelError, write_project
from tests.emitter.operators import Operator
from tests.marks import require
from tilewright.cases import Case, HostRefusal, Tensor

NORM = {"op": "add_rms_norm", "shape": "1..8192,1..12000", "dtype": "bfloat16,float32"}
ADD = {"op": "add", "shape": ["1..999"], "dtype": "float16"}


@pytest.fixture(scope="module")
def norm(tmp_path_factory):
    require("g++")
    return Operator(find_chip("910b2"), NORM, tmp_path_factory.mktemp("norm"), Tiling())


def generated(workload, tiling=None, name="my_op"):
    project = tilewright.generate("910b2", workload, tiling, project="operator", name=name)
    return {file.path: file.text for file in project.files}


def test_the_host_drives_the_kernel_to_numpys_results_with_every_key(norm, standin):
    shapes = [(0, 8), (1, 1), (301, 7), (5, 65), (3, 513), (1, 9001), (1, 12000)]
    keys = {host.tiling_key for host in norm.check(standin, shapes)}
    assert len(keys) == norm.files["op_kernel/my_op.cpp"].count("TILING_KEY_IS")


def test_a_kernel_that_frees_its_input_too_early_is_caught(norm, standin, tmp_path):
    """So the stand-in's queues do check the order."""
    faulty = Operator(norm.chip, ADD, tmp_path, Tiling(tile=[128], cores=1, buffers=1))
    path = next(path for path in faulty.files if "split" in path)
    free, add = "xQueue_.FreeTensor(xLocal);", "AscendC::Add("
    write_project({path: faulty.files[path].replace(free, "").replace(add, free + add)}, tmp_path)
    with pytest.raises(KernelError, match="without a wait for V"):
        faulty.check(standin, [(999,)])


def test_the_host_refuses_what_is_out_of_range_and_says_why(norm):
    x1, x2, gamma = norm.case((4, 64)).inputs
    refused = {
        "Axis 0 of x1 is 8193, but must be 0 or from 1 to 8192": norm.case((8193, 64)),
        "Axis 1 of x1 is 0, but must be from 1 to 12000": norm.case((4, 0)),
        "gamma has the shape [63], but needs [64]": Case(
            inputs=(x1, x2, Tensor(shape=[63], dtype=gamma.dtype))
        ),
        "must be bfloat16 or float32": Case(
            inputs=[Tensor(shape=each.shape, dtype="float16") for each in (x1, x2, gamma)]
        ),
    }
    for message, case in zip(refused, norm.decide(list(refused.values())), strict=True):
        assert isinstance(case.host, HostRefusal)
        assert message in case.host.refused


def test_a_scalar_is_an_attribute_with_a_default(norm):
    usual, given = norm.decide([norm.case((4, 64)), norm.case((4, 64), epsilon=0.5)])
    assert usual.host.tiling_data["epsilon"] == pytest.approx(1e-6)
    assert given.host.tiling_data["epsilon"] == 0.5


def test_inspect_checks_all_of_it_and_finds_no_fault(norm):
    cases = [norm.case((5, 1024)), norm.case((3, 64), "float32")]
    for report in tilewright.inspect("910b2", norm.folder, cases=cases, run_host=True).cases:
        assert report.coverage.complete
        assert [each.rule for each in report.findings if each.severity != "note"] == []


def test_the_files_name_the_formulas_values_and_the_test_is_python(norm):
    assert "AscendC::Mul(xSquared, " in norm.files["op_kernel/my_op_split_rows.h"]
    assert not any("tmp" in text for text in norm.files.values())
    ast.parse(norm.files["tests/test_my_op.py"])


@pytest.mark.parametrize("name", ["a b", 'x"); system("', "../up", "9x", "int", "my__op", "x" * 65])
def test_a_name_that_is_not_plain_is_refused(name):
    with pytest.raises(InputError, match="name"):
        generated(ADD, name=name)


@pytest.mark.parametrize(
    ("change", "tiling", "message"),
    [
        ({"op": "fused", "formula": "float + y"}, None, "'float' is reserved"),
        ({"op": "fused", "formula": "x_1 + x1"}, None, "as the same name"),
        ({"op": "copy"}, None, "no operator project for copy"),
        ({"op": "broadcast", "shape": [1], "to": ["1..9"]}, None, "no input has the axis"),
        ({"strides": [2]}, None, "dense tensors"),
        ({}, {"l2_slices": 2}, "cannot be the same for all shapes"),
        ({}, {"buffers": 3}, "at most 2"),
        ({"shape": ["1..999999"]}, {"tile": [99999]}, "the buffers take"),
    ],
)
def test_what_cannot_be_generated_is_refused(change, tiling, message):
    with pytest.raises(InputError, match=message):
        generated(ADD | change, tiling)


def test_a_flag_holds_for_all_shapes():
    def bypasses(tiling):
        return "SetL2CacheHint" in generated(ADD, tiling)["op_kernel/my_op_split_elements.h"]

    assert bypasses({"l2_bypass": True})
    assert not bypasses({"l2_bypass": False})

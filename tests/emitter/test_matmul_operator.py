"""A generated matmul operator with a dynamic m."""

import pytest

import tilewright
from cost_model.chips import find_chip
from cost_model.errors import InputError
from cost_model.passes import broken
from cost_model.program import Purpose
from cost_model.search import lower
from cost_model.tiling import Tiling
from cost_model.workloads import cube_tiling
from tests.emitter.operators import Operator
from tests.marks import require
from tilewright.cases import HostDecision
from tilewright.emitter.operator.cube.plans import fitted_plans

LINEAR = {"op": "matmul", "m": "1..400", "n": 280, "k": 8, "dtype": "float16,bfloat16"}
LINEAR |= {"bias": True, "transpose_b": True}
THREE_CORES = Tiling(cores=3)


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    """With few cores, so that small matrices have several base blocks for each core."""
    require("g++")
    return Operator(find_chip("910b2"), LINEAR, tmp_path_factory.mktemp("linear"), THREE_CORES)


def test_its_host_code_drives_its_kernel_to_the_result_of_numpy(linear, standin):
    hosts = linear.check(standin, [(0,), (1,), (397,)], "bfloat16")
    assert hosts[0].tiling_key == 0
    assert 1 < hosts[-1].block_dim <= 3


def test_the_host_gives_the_legal_tiling_that_was_priced(linear):
    chip, sizes = linear.chip, range(1, 401)
    plans = fitted_plans(chip, lambda m: linear.ranges.at((m,)), sizes, THREE_CORES)
    rows = sorted({*sizes[::19], *(m + more for m, _ in plans for more in (0, 1))} - {401})
    for m, case in zip(rows, linear.decide([linear.case((m,)) for m in rows]), strict=True):
        matmul, plan = linear.ranges.at((m,)), next(plan for most, plan in plans if m <= most)
        tiling = plan.tiling(matmul, 3, l2_bypass=False)
        program = lower(chip, matmul, tiling)
        assert broken(program, Purpose.GENERATE) == []
        expected, cube = cube_tiling(matmul, tiling, program), case.host.tiling_data["cube"]
        assert {name: cube[name] for name in expected} == expected
        assert case.host.block_dim == tiling.cores


def test_the_host_refuses_more_rows_than_its_range(linear):
    (case,) = linear.decide([linear.case((401,))])
    assert not isinstance(case.host, HostDecision)
    assert "from 1 to 400" in str(case.host)


def test_it_is_read_in_full_with_no_finding(linear):
    cases = [linear.case((m,)) for m in (1, 400)]
    for case in tilewright.inspect(linear.chip, linear.folder, cases=cases, run_host=True).cases:
        assert case.coverage.complete
        assert case.estimate is not None
        assert [each.rule for each in case.findings if each.severity != "note"] == []


@pytest.mark.parametrize(
    ("keys", "tiling", "field"),
    [
        ({"n": "16..64"}, {}, "workload.n"),
        ({"batch": 2}, {}, "workload.batch"),
        ({"b_layout": "nz"}, {}, "workload.b_layout"),
        ({"epilogue": "gelu(c)"}, {}, "workload.epilogue"),
        ({"b_dtype": "int8"}, {}, "workload.b_dtype"),
        ({"dtype": "int8", "dequant": "per_token"}, {}, "workload.dequant"),
        ({"dtype": "float8_e4m3"}, {}, "workload.dtype"),
        ({"dtype": "float16,float32"}, {}, "workload.dtype"),
        ({}, {"base": [16, 16, 16]}, "tiling.base"),
        ({}, {"split_k": True}, "tiling.split_k"),
        ({}, {"cores": 33}, "tiling.cores"),
    ],
)
def test_what_it_cannot_write_is_refused_by_name(keys, tiling, field):
    workload = {"op": "matmul", "m": "1..64", "n": 64, "k": 64, "dtype": "float16"} | keys
    with pytest.raises(InputError) as refusal:
        tilewright.generate("950pr", workload, tiling, project="operator")
    assert refusal.value.field == field
